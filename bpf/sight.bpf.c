// SPDX-License-Identifier: GPL-2.0-only
/* Counts foreground traffic for send.bpf.c, which works without it if a kernel refuses it. */

#include <linux/if_ether.h>

#include "bpf/lookouts.h"

enum { SOCK_STREAM = 1, IPPROTO_TCP = 6 };
enum { TCP_TIME_WAIT = 6, TCP_NEW_SYN_RECV = 12 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sk_buff {
	struct net_device	*dev;
	struct sock		*sk;
	char			cb[48];
	u32			len, data_len, priority, hash;
	u16			network_header;
	unsigned char		*head, *data;
};

#pragma clang attribute pop

#define dev_net(dev)		((dev)->nd_net.net)
/* The first field of struct qdisc_skb_cb. */
#define qdisc_pkt_len(skb)	(*(const u32 *)(skb)->cb)

static __always_inline long skb_network_offset(const struct sk_buff *skb)
{
	return (long)skb->head + skb->network_header - (long)skb->data;
}

static __always_inline bool sk_is_full_tcp(const struct sock *sk)
{
	return sk->sk_state != TCP_TIME_WAIT && sk->sk_state != TCP_NEW_SYN_RECV &&
	       sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP;
}

static __always_inline void lookout_add(struct lookout *l, u32 bytes)
{
	__sync_fetch_and_add(&l->bytes, bytes);
}

/* Any version of flower, under either name.  Not every kernel lets a packet's socket be cast. */
static __always_inline bool skb_is_ours(const struct sk_buff *skb)
{
	const struct tcp_congestion_ops___kernel *ops;
	const struct sock *sk = skb->sk;
	union {
		char	text[sizeof(u64)];
		u64	word;
	} ours = { "flower" }, name = {};

	if (!sk || !sk_is_full_tcp(sk))
		return false;
	ops = BPF_CORE_READ((struct inet_connection_sock *)sk, icsk_ca_ops);
	bpf_core_read(&name, sizeof("flower") - 1, &ops->name);
	return name.word == ours.word;
}

static __always_inline bool skb_peek_at(const struct sk_buff *skb, u32 offset, void *to, u32 bytes)
{
	return (u64)offset + bytes <= skb->len - skb->data_len &&
	       !bpf_probe_read_kernel(to, bytes, skb->data + offset);
}

#include "kernel/foreground.h"

SEC("tp_btf/net_dev_queue")
int flower_sight(u64 *parameters)
{
	foreground_count((void *)parameters[0]);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
