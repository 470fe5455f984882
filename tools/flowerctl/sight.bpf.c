// SPDX-License-Identifier: GPL-2.0-only
/* Counts foreground traffic for send.bpf.c, which works without it if a kernel refuses it. */

#include <linux/if_ether.h>

#include "bpf/lookouts.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sk_buff {
	struct net_device	*dev;
	struct sock		*sk;
	char			cb[48];
	u32			len, data_len, priority;
	u16			network_header;
	unsigned char		*head, *data;
};

#pragma clang attribute pop

#define dev_net(dev)		((dev)->nd_net.net)
#define skb_network_offset(skb)	((long)(skb)->head + (skb)->network_header - (long)(skb)->data)
/* The first field of struct qdisc_skb_cb. */
#define qdisc_pkt_len(skb)	(*(const u32 *)(skb)->cb)

static __always_inline void lookout_add(struct lookout *l, u32 bytes)
{
	__sync_fetch_and_add(&l->bytes, bytes);
}

/* Any version of flower, under either of its names. */
static __always_inline bool skb_is_ours(const struct sk_buff *skb)
{
	struct tcp_sock *tp = skb->sk ? bpf_skc_to_tcp_sock(skb->sk) : NULL;
	const char *name;

	if (!tp)
		return false;
	name = inet_csk(tp)->icsk_ca_ops->name;
	return name[0] == 'f' && name[1] == 'l' && name[2] == 'o' && name[3] == 'w' &&
	       name[4] == 'e' && name[5] == 'r';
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
