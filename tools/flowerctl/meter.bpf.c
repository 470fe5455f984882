// SPDX-License-Identifier: GPL-2.0-only
/*
 * Count a job's bytes, and hold them to --max-rate.
 *
 * Every connection gets the same limit, which is raised or lowered until their sum is
 * the cap.  So what one leaves goes to the others.  policy.bpf.c applies it, by pacing
 * and by the window.  Neither holds back a connection's first packets, and no window is
 * small enough on a short path, so a job that gets too far ahead has its data dropped.
 *
 * The programs of every job around a socket see its packets, but only the innermost policy
 * runs.  So each job hands the outer shares down, and the round trip up.
 */
#include <stdbool.h>
#include <linux/if_ether.h>

#include "bpf/share.h"

#define NSEC_PER_SEC		1000000000ULL
#define NSEC_PER_USEC		1000

#define LOOPBACK_INDEX		1
/* IP and TCP with timestamps, which a bundle of packets has only once. */
#define IPV4_HEADERS_BYTES	52
#define IPV6_HEADERS_BYTES	72
/* Longer than any ACK, SYN or FIN. */
#define BARE_BYTES		120

/* A window takes a round trip to show, so an epoch has two, and at least this. */
#define EPOCH_NS		(NSEC_PER_SEC / 4)
/* And enough packets to measure by. */
#define EPOCH_BYTES		12000
/* An excess is made up for over so many epochs.  Faster would swing. */
#define REPAY_EPOCHS		4
/* How far behind its cap a job may fall and still catch up, and how far ahead it may get. */
#define CREDIT_NS		NSEC_PER_SEC
#define DEBT_NS			(2 * NSEC_PER_SEC)
/* A packet every few seconds, which keeps a connection alive. */
#define LEAST_SHARE		500
/* TCP gives up on a closed socket's data after eight tries, which can be as little as 51 s. */
#define PATIENCE_NS		(20 * NSEC_PER_SEC)

/* Filled in by the loader, as is the map if there is a job around this one. */
bool is_nested;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct meter);
} outer_meter SEC(".maps");

/* By direction, since when all of a socket's data has been dropped; or 0. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64[WAYS]);
} dropping SEC(".maps");

static __always_inline __u64 within(__u64 value, __u64 least, __u64 most)
{
	return value < least ? least : value > most ? most : value;
}

static __always_inline __u64 packet_bytes(const struct __sk_buff *skb)
{
	__u32 headers = skb->protocol == bpf_htons(ETH_P_IP) ? IPV4_HEADERS_BYTES :
							       IPV6_HEADERS_BYTES;

	return skb->len + (skb->gso_segs > 1 ? (skb->gso_segs - 1) * headers : 0);
}

static __always_inline void set_share(struct meter_way *way, __u64 now_ns)
{
	__u64 begun_ns = way->epoch_ns, epoch_ns = now_ns - begun_ns;
	__u64 bytes = way->charged_bytes - way->epoch_bytes, span_us, rate, goal;

	if (now_ns < begun_ns + EPOCH_NS || epoch_ns < 2 * way->rtt_us * NSEC_PER_USEC ||
	    bytes < EPOCH_BYTES)
		return;
	/* One CPU ends the epoch. */
	if (__sync_val_compare_and_swap(&way->epoch_ns, begun_ns, now_ns) != begun_ns)
		return;
	way->epoch_bytes += bytes;
	way->rtt_us = 0;

	/* The goal is the rate that is level with the cap at the end of the span. */
	rate = bytes * 1000000 / (epoch_ns / NSEC_PER_USEC) + 1;
	span_us = within(REPAY_EPOCHS * epoch_ns, 0, 60 * NSEC_PER_SEC) / NSEC_PER_USEC;
	goal = within(now_ns + span_us * NSEC_PER_USEC, way->paid_ns, ~0ULL) - way->paid_ns;
	goal = within(goal / NSEC_PER_USEC, span_us / 2, span_us * 5 / 4) * way->cap / span_us;

	/* In 1024ths.  One connection may need more than the cap, if its round trip has grown. */
	way->share = within(way->share * within(goal * 1024 / rate, 128, 2048) / 1024, LEAST_SHARE,
			    way->cap * 3 / 2);
	if (rate > goal * 3 / 4 && way->paid_ns + CREDIT_NS / 2 > now_ns)
		way->capped_ns = now_ns;
}

static __always_inline bool is_bare_tcp(const struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;

	return skb->len <= BARE_BYTES && sk && bpf_tcp_sock(sk);
}

/* Only TCP's data, and never for so long that the connection would fail. */
static __always_inline bool must_drop(const struct __sk_buff *skb, enum direction direction,
				      bool is_in_debt, __u64 now_ns)
{
	struct bpf_sock *sk = skb->sk;
	__u64 *since_ns;

	if (skb->len <= BARE_BYTES || !sk || !bpf_tcp_sock(sk))
		return false;
	since_ns = bpf_sk_storage_get(&dropping, sk, NULL,
				      is_in_debt ? BPF_SK_STORAGE_GET_F_CREATE : 0);
	if (!since_ns)
		return false;

	if (!since_ns[direction])
		since_ns[direction] = now_ns;
	if (is_in_debt && now_ns < since_ns[direction] + PATIENCE_NS)
		return true;
	since_ns[direction] = 0;
	return false;
}

static __always_inline void follow_outer(struct meter_way *way, enum direction direction,
					 __u64 bytes)
{
	struct meter *m = is_nested ? bpf_map_lookup_elem(&outer_meter, &(__u32){ 0 }) : NULL;
	struct meter_way *outer;

	if (!m)
		return;
	outer = &m->way[direction];
	__sync_fetch_and_add(&outer->inner_bytes, bytes);
	way->outer_share = share_of(outer);
	if (outer->capped_ns > way->capped_ns)
		way->capped_ns = outer->capped_ns;
	if (way->rtt_us > outer->rtt_us)
		outer->rtt_us = way->rtt_us;
	if (!way->cap)
		way->rtt_us = 0;
}

static __always_inline void charge(struct meter_way *way, __u64 bytes, __u64 now_ns)
{
	if (way->paid_ns + CREDIT_NS < now_ns)
		way->paid_ns = now_ns - CREDIT_NS;
	/* UDP cannot be held back, and must not run up a debt without end. */
	if (way->paid_ns < now_ns + 2 * DEBT_NS)
		__sync_fetch_and_add(&way->paid_ns, bytes * NSEC_PER_SEC / way->cap);
	__sync_fetch_and_add(&way->charged_bytes, bytes);
	set_share(way, now_ns);
}

/* What is dropped on its way in has crossed the link, and so counts. */
static __always_inline int count(struct __sk_buff *skb, enum direction direction)
{
	struct meter *m = job_meter();
	__u64 bytes = packet_bytes(skb), now_ns;
	struct meter_way *way;
	bool drop = false;

	if (!m || skb->ifindex == LOOPBACK_INDEX)
		return ALLOW;
	way = &m->way[direction];

	/* The ACKs of a direction that has no cap cannot be slowed, and would use this one up. */
	if (way->cap && (m->way[!direction].cap || !is_bare_tcp(skb))) {
		now_ns = bpf_ktime_get_ns();
		drop = must_drop(skb, direction, way->paid_ns > now_ns + DEBT_NS, now_ns);
		if (drop && direction == SEND)
			return DENY;
		charge(way, bytes, now_ns);
	}
	__sync_fetch_and_add(&way->bytes, bytes);
	follow_outer(way, direction, bytes);
	return drop ? DENY : ALLOW;
}

SEC("cgroup_skb/egress")
int flower_sent(struct __sk_buff *skb)
{
	return count(skb, SEND);
}

SEC("cgroup_skb/ingress")
int flower_received(struct __sk_buff *skb)
{
	return count(skb, RECEIVE);
}

char LICENSE[] SEC("license") = "GPL";
