// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives one IPv4 host another TCP timestamp clock, by rewriting its packets in
 * the router next to it, and traces how long the packets for that host waited.
 * For the testbed's guests, which have one CPU: nothing is locked.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <net/ip.h>
#include <net/tcp.h>

#define CREATE_TRACE_POINTS
#include "waits_trace.h"

/* A tenth of the cases' round trip, and few enough events for a run of hours. */
#define WAITS_SPAN_US	20000

static char peer[INET_ADDRSTRLEN];
module_param_string(peer, peer, sizeof(peer), 0644);
MODULE_PARM_DESC(peer, "The host's address");

static char device[IFNAMSIZ] = "access";
module_param_string(device, device, sizeof(device), 0644);
MODULE_PARM_DESC(device, "The router's device on the host's side");

static uint tick_us = 1000;
module_param(tick_us, uint, 0644);
MODULE_PARM_DESC(tick_us, "Length of a tick");

static int drift_ppm;
module_param(drift_ppm, int, 0644);
MODULE_PARM_DESC(drift_ppm, "How much the clock gains");

static uint first_stamp = 1000000;
module_param(first_stamp, uint, 0644);
MODULE_PARM_DESC(first_stamp, "The stamp of the host's first packet");

static char fault[16];
module_param_string(fault, fault, sizeof(fault), 0644);
MODULE_PARM_DESC(fault, "jump, frozen, random or hiding");

static uint fault_at_s;
module_param(fault_at_s, uint, 0644);
MODULE_PARM_DESC(fault_at_s, "When the fault begins, after the first packet");

static int jump_ms;
module_param(jump_ms, int, 0644);
MODULE_PARM_DESC(jump_ms, "Size of the jump");

static bool unaligned;
module_param(unaligned, bool, 0644);
MODULE_PARM_DESC(unaligned, "Put the timestamps before their padding, as some stacks do");

static u64 first_packet_us;
static u32 last_stamp, last_echo;

static u32 stamp_after(s64 elapsed_us)
{
	elapsed_us += div_s64(elapsed_us * drift_ppm, USEC_PER_SEC);
	return first_stamp + div_s64(elapsed_us, max(tick_us, 1U));
}

static u32 odd_stamp(u32 echo)
{
	u64 now_us = tcp_clock_us(), elapsed_us;

	if (!first_packet_us)
		first_packet_us = now_us;
	elapsed_us = now_us - first_packet_us;

	if (elapsed_us > (u64)fault_at_s * USEC_PER_SEC) {
		if (sysfs_streq(fault, "jump"))
			return stamp_after(elapsed_us + (s64)jump_ms * USEC_PER_MSEC);
		if (sysfs_streq(fault, "frozen"))
			return last_stamp;
		/* Any value, but never one that PAWS would keep from the controller. */
		if (sysfs_streq(fault, "random")) {
			last_stamp += get_random_u32() / 8;
			return last_stamp;
		}
		/* Follow the sender's clock, so that all data seems to take equally long. */
		if (sysfs_streq(fault, "hiding"))
			return last_stamp + echo - last_echo;
	}
	last_echo = echo;
	last_stamp = stamp_after(elapsed_us);
	return last_stamp;
}

/*
 * One event gives the range of the waits of the packets sent within a span, and
 * how long ago that began.  A packet still carries the time when TCP sent it,
 * and has passed the queue but not yet the path's delay.
 */
static void note_wait(const struct sk_buff *skb)
{
	static u64 span_start_us;
	static u32 least_us, most_us;
	u64 now_us = tcp_clock_us(), sent_us = tcp_skb_timestamp_us(skb);
	u32 wait_us = now_us - sent_us;

	if (sent_us >= span_start_us + WAITS_SPAN_US) {
		if (span_start_us)
			trace_odd_clock_waits(now_us - span_start_us, least_us, most_us);
		span_start_us = sent_us;
		least_us = U32_MAX;
		most_us = 0;
	}
	least_us = min(least_us, wait_us);
	most_us = max(most_us, wait_us);
}

/* The stamp and the echo, which Linux always aligns, or NULL. */
static __be32 *find_timestamps(struct tcphdr *th)
{
	u8 *option = (u8 *)(th + 1), *end = (u8 *)th + __tcp_hdrlen(th);

	while (option + TCPOLEN_TIMESTAMP <= end && option[0] != TCPOPT_EOL) {
		if (option[0] == TCPOPT_TIMESTAMP)
			return (__be32 *)(option + 2);
		option += option[0] == TCPOPT_NOP ? 1 : max_t(u8, option[1], 2);
	}
	return NULL;
}

static void replace(struct sk_buff *skb, struct tcphdr *th, __be32 *field, u32 value)
{
	inet_proto_csum_replace4(&th->check, skb, *field, htonl(value), false);
	*field = htonl(value);
}

/* Whole 16-bit words change places, so the checksum stays right. */
static void move_before_padding(struct tcphdr *th, __be32 *stamps)
{
	u8 *first = (u8 *)(th + 1);

	if ((u8 *)stamps != first + 4 || first[0] != TCPOPT_NOP)
		return;
	memmove(first, first + 2, TCPOLEN_TIMESTAMP);
	memset(first + TCPOLEN_TIMESTAMP, TCPOPT_NOP, 2);
}

static struct tcphdr *tcp_header(const struct sk_buff *skb)
{
	return (struct tcphdr *)(skb->data + ip_hdrlen(skb));
}

static unsigned int rewrite(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool from_peer = sysfs_streq(device, state->in->name);
	const struct iphdr *ip = ip_hdr(skb);
	__be32 *stamps;

	if (ip->protocol != IPPROTO_TCP || !(from_peer || sysfs_streq(device, state->out->name)) ||
	    (from_peer ? ip->saddr : ip->daddr) != in_aton(peer))
		return NF_ACCEPT;
	if (skb_ensure_writable(skb, ip_hdrlen(skb) + sizeof(struct tcphdr)) ||
	    skb_ensure_writable(skb, ip_hdrlen(skb) + __tcp_hdrlen(tcp_header(skb))))
		return NF_DROP;

	if (!from_peer && skb->tstamp)
		note_wait(skb);

	stamps = find_timestamps(tcp_header(skb));
	if (stamps && from_peer)
		replace(skb, tcp_header(skb), &stamps[0], odd_stamp(ntohl(stamps[1])));
	else if (stamps)
		replace(skb, tcp_header(skb), &stamps[1], 0);	/* an echo that it never sent */
	if (stamps && from_peer && unaligned)
		move_before_padding(tcp_header(skb), stamps);
	return NF_ACCEPT;
}

static const struct nf_hook_ops hook = {
	.hook		= rewrite,
	.pf		= NFPROTO_IPV4,
	.hooknum	= NF_INET_FORWARD,
	.priority	= NF_IP_PRI_MANGLE,
};

static int __net_init odd_clock_net_init(struct net *net)
{
	return nf_register_net_hook(net, &hook);
}

static void __net_exit odd_clock_net_exit(struct net *net)
{
	nf_unregister_net_hook(net, &hook);
}

static struct pernet_operations odd_clock = {
	.init = odd_clock_net_init,
	.exit = odd_clock_net_exit,
};

module_driver(odd_clock, register_pernet_subsys, unregister_pernet_subsys);

MODULE_DESCRIPTION("Rewrites a host's TCP timestamps, for tests");
MODULE_LICENSE("GPL");
