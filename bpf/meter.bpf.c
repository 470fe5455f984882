// SPDX-License-Identifier: GPL-2.0-only
/*
 * Count a job's bytes, and hold them to --max-rate or to a pause.
 *
 * Every connection gets the same limit, which is raised or lowered until their sum is
 * the cap.  So what one leaves goes to the others.  policy.bpf.c applies it, by pacing
 * and by the window.  Neither holds back a connection's first packets, and no window is
 * small enough on a short path, so a job that gets too far ahead has its data dropped.
 * In a pause the same goes for each socket, at the rate that cap.h has given it.
 *
 * The programs of every job around a socket see its packets, but only the innermost policy
 * runs.  So each job hands the outer shares down, and the round trip up.
 */
#include <stdbool.h>
#include <stddef.h>
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include "bpf/share.h"

#define NSEC_PER_USEC		1000

#define LOOPBACK_INDEX		1
/* IP and TCP with timestamps, which a bundle of packets has only once. */
#define IPV4_HEADERS_BYTES	52
#define IPV6_HEADERS_BYTES	72
/* Longer than any ACK, SYN or FIN. */
#define BARE_BYTES		120

/* A window takes a round trip to show, so an epoch has two, and at least this. */
#define EPOCH_NS		(SECOND_NS / 4)
/* And the time in which the cap passes enough to measure by, or a first flight would swamp it. */
#define EPOCH_BYTES		12000
/* An excess is made up for over so many epochs.  Faster would swing. */
#define REPAY_EPOCHS		4
/* How far behind its cap a job may fall and still catch up, and how far ahead it may get. */
#define CREDIT_NS		SECOND_NS
#define DEBT_NS			(2 * SECOND_NS)
/* TCP gives up on a closed socket's data after eight tries, which can be as little as 51 s. */
#define PATIENCE_NS		(20 * SECOND_NS)
/* In a pause a socket may save up for the packets of a round trip, which come together. */
#define PAUSED_CREDIT_NS	(8 * SECOND_NS)
/* And the job for a new connection's TLS handshake or a name's lookup: 16 kB at LEAST_SHARE. */
#define SPARE_CREDIT_NS		(32 * SECOND_NS)
/* Enough for a QUIC connection to outlast its idle timeout. */
#define PAUSED_UDP_RATE		1000
/* As a full queue does.  DENY would fail a UDP program's call. */
#define DROP_QUIETLY		2

/* Filled in by the loader, as is the map if there is a job around this one. */
bool is_nested;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct meter);
} outer_meter SEC(".maps");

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
	    epoch_ns < EPOCH_BYTES * SECOND_NS / way->cap)
		return;
	/* One CPU ends the epoch. */
	if (__sync_val_compare_and_swap(&way->epoch_ns, begun_ns, now_ns) != begun_ns)
		return;
	way->epoch_bytes += bytes;
	way->rtt_us = 0;

	/* The goal is the rate that is level with the cap at the end of the span. */
	rate = bytes * 1000000 / (epoch_ns / NSEC_PER_USEC) + 1;
	span_us = within(REPAY_EPOCHS * epoch_ns, 0, 60 * SECOND_NS) / NSEC_PER_USEC;
	goal = within(now_ns + span_us * NSEC_PER_USEC, way->paid_ns, ~0ULL) - way->paid_ns;
	goal = within(goal / NSEC_PER_USEC, span_us / 2, span_us * 5 / 4) * way->cap / span_us;

	/* In 1024ths.  One connection may need more than the cap, if its round trip has grown. */
	way->share = within(way->share * within(goal * 1024 / rate, 128, 2048) / 1024, LEAST_SHARE,
			    way->cap * 3 / 2);
	if (rate > goal * 3 / 4 && way->paid_ns + CREDIT_NS / 2 > now_ns)
		way->capped_ns = now_ns;
}

static __always_inline bool is_tcp(const struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;

	return sk && bpf_tcp_sock(sk);
}

static __always_inline bool is_bare_tcp(const struct __sk_buff *skb)
{
	return skb->len <= BARE_BYTES && is_tcp(skb);
}

static __always_inline struct hold *hold_of(const struct __sk_buff *skb, bool create)
{
	struct bpf_sock *sk = skb->sk;

	if (!sk)
		return NULL;
	return bpf_sk_storage_get(&holds, sk, NULL, create ? BPF_SK_STORAGE_GET_F_CREATE : 0);
}

static __always_inline bool peer_is_on_lan(struct __sk_buff *skb, enum direction direction)
{
	struct in6_addr peer = { .in6_u.u6_addr32[2] = bpf_htonl(0xffff) };

	if (skb->protocol == bpf_htons(ETH_P_IP))
		bpf_skb_load_bytes(skb, direction == SEND ? offsetof(struct iphdr, daddr) :
							    offsetof(struct iphdr, saddr),
				   &peer.in6_u.u6_addr32[3], sizeof(__be32));
	else
		bpf_skb_load_bytes(skb, direction == SEND ? offsetof(struct ipv6hdr, daddr) :
							    offsetof(struct ipv6hdr, saddr),
				   &peer, sizeof(peer));
	return is_on_lan(&peer);
}

/* Only TCP's data, and never for so long that the connection would fail. */
static __always_inline bool cap_drops(const struct __sk_buff *skb, enum direction direction,
				      bool is_in_debt, __u64 now_ns)
{
	struct hold *hold = skb->len > BARE_BYTES && is_tcp(skb) ? hold_of(skb, is_in_debt) : NULL;

	if (!hold)
		return false;
	if (!hold->dropping_ns[direction])
		hold->dropping_ns[direction] = now_ns;
	if (is_in_debt && now_ns < hold->dropping_ns[direction] + PATIENCE_NS)
		return true;
	hold->dropping_ns[direction] = 0;
	return false;
}

/* Take @bytes out of a token bucket, unless it is empty. */
static __always_inline bool pays(__u64 *paid_ns, __u64 bytes, __u64 rate, __u64 credit_ns)
{
	__u64 now_ns = bpf_ktime_get_ns();

	if (*paid_ns > now_ns)
		return false;
	if (*paid_ns + credit_ns < now_ns)
		*paid_ns = now_ns - credit_ns;
	*paid_ns += bytes * SECOND_NS / rate;
	return true;
}

/* A TCP socket without a rate belongs to a job within this one, which holds it. */
static __always_inline bool pause_drops(const struct __sk_buff *skb, struct meter *m,
					enum direction direction, __u64 bytes)
{
	struct hold *hold = is_bare_tcp(skb) ? NULL : hold_of(skb, !is_tcp(skb));
	__u32 rate;

	if (!hold)
		return false;
	rate = is_tcp(skb) ? hold->paused_rate[direction] : PAUSED_UDP_RATE;
	return rate && !pays(&hold->paid_ns[direction], bytes, rate, PAUSED_CREDIT_NS) &&
	       !pays(&m->spare_ns, bytes, LEAST_SHARE, SPARE_CREDIT_NS);
}

static __always_inline void follow_outer(struct meter *m, enum direction dir, __u64 bytes)
{
	struct meter *around = is_nested ? bpf_map_lookup_elem(&outer_meter, &(__u32){ 0 }) : NULL;
	struct meter_way *way = &m->way[dir], *outer;

	if (!around)
		return;
	outer = &around->way[dir];
	__sync_fetch_and_add(&outer->inner_bytes, bytes);
	way->outer_share = share_of(outer, false);
	m->outer_is_paused = is_paused(around, false);
	if (around->was_held)
		m->was_held = true;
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
		__sync_fetch_and_add(&way->paid_ns, bytes * SECOND_NS / way->cap);
	__sync_fetch_and_add(&way->charged_bytes, bytes);
	set_share(way, now_ns);
}

/* What is dropped on its way in has crossed the link, and so counts. */
static __always_inline int count(struct __sk_buff *skb, enum direction direction)
{
	struct meter *m = job_meter();
	__u64 bytes = packet_bytes(skb), now_ns;
	struct meter_way *way;
	bool is_local, drop;

	if (!m || skb->ifindex == LOOPBACK_INDEX)
		return ALLOW;
	way = &m->way[direction];
	is_local = m->lan.count && peer_is_on_lan(skb, direction);
	drop = is_paused(m, is_local) && pause_drops(skb, m, direction, bytes);
	if (drop && direction == SEND) {
		follow_outer(m, direction, 0);
		return is_tcp(skb) ? DENY : DROP_QUIETLY;
	}

	if (is_local) {
		bytes = 0;
	} else if (way->cap && (m->way[!direction].cap || !is_bare_tcp(skb))) {
		/* The ACKs of a direction without a cap cannot be slowed, so they are left out. */
		now_ns = bpf_ktime_get_ns();
		drop |= cap_drops(skb, direction, way->paid_ns > now_ns + DEBT_NS, now_ns);
		if (drop && direction == SEND)
			return DENY;
		charge(way, bytes, now_ns);
	}
	__sync_fetch_and_add(&way->bytes, bytes);
	follow_outer(m, direction, bytes);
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
