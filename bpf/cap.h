/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hold a connection to its share of --max-rate, or in a pause to the least that keeps its
 * programs from giving up.  core/alive/ says how much that is.
 */
#ifndef BPF_CAP_H
#define BPF_CAP_H

#include <asm/socket.h>

#include "bpf/share.h"
#include "bpf/window.h"
#include "core/alive/upload.h"

#define LOOPBACK_NET	127
#define NO_SHARE	0xffffffffU
#define MOST_PACING	0x7fffffff	/* BPF sets it as an int */

/*
 * Charge a new connection for its first packets, or a program that opens one for each file
 * would never be paused.
 */
#define PAUSE_DEBT_NS	(3 * SECOND_NS)
/* A window cannot be taken back, so what it has let in is not dropped for so many round trips. */
#define PAUSE_GRACE_TRIPS 4
/* From here on a packet a round trip is little, and a server is slow to recover from a drop. */
#define PAUSE_LONG_RTT_US 200000

/**
 * struct pacing_limit - a socket's SO_MAX_PACING_RATE
 * @ours: as we last set it
 * @own: any other value that we have found there is the program's
 * @paused_ns: since when its job has been paused; or 0
 * @alive: in a pause, what its programs wait for
 * @least_rate: and what that takes, in bytes a second
 */
struct pacing_limit {
	__u32			ours;
	__u32			own;
	__u64			paused_ns;
	struct alive_upload	alive;
	__u32			least_rate;
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct pacing_limit);
} pacing_limits SEC(".maps");

static __always_inline bool is_on_this_host(const struct bpf_sock_ops *ops)
{
	if (ops->family == FAMILY_INET)
		return ops->remote_ip4 == ops->local_ip4 ||
		       bpf_ntohl(ops->remote_ip4) >> 24 == LOOPBACK_NET;
	return ops->remote_ip6[0] == ops->local_ip6[0] && ops->remote_ip6[1] == ops->local_ip6[1] &&
	       ops->remote_ip6[2] == ops->local_ip6[2] && ops->remote_ip6[3] == ops->local_ip6[3];
}

static __always_inline bool peer_is_on_lan(const struct bpf_sock_ops *ops)
{
	struct in6_addr peer = {};

	if (ops->family == FAMILY_INET) {
		path_key_map(peer.in6_u.u6_addr32, ops->remote_ip4);
	} else {
		peer.in6_u.u6_addr32[0] = ops->remote_ip6[0];
		peer.in6_u.u6_addr32[1] = ops->remote_ip6[1];
		peer.in6_u.u6_addr32[2] = ops->remote_ip6[2];
		peer.in6_u.u6_addr32[3] = ops->remote_ip6[3];
	}
	return is_on_lan(&peer);
}

/* Without a @share the program's own limit comes back. */
static __always_inline void cap_pacing(struct bpf_sock_ops *ops, struct pacing_limit *limit,
				       __u64 share)
{
	__u32 rate = get_int(ops, SOL_SOCKET, SO_MAX_PACING_RATE);

	if (rate != limit->ours)
		limit->own = rate;
	limit->ours = share ? tighter(tighter(share, limit->own), MOST_PACING) : limit->own;
	if (rate != limit->ours)
		set_int(ops, SOL_SOCKET, SO_MAX_PACING_RATE, limit->ours);
}

/* This hook cannot see how much the program has written, so take the socket to be full. */
static __always_inline u32 pause_upload_rate(struct bpf_sock_ops *ops, struct alive_upload *alive,
					     u32 now_ms)
{
	u32 unsent_bytes = tighter((u32)get_int(ops, IPPROTO_TCP, TCP_NOTSENT_LOWAT),
				   (u32)get_int(ops, SOL_SOCKET, SO_SNDBUF) / ALIVE_WAKE_PARTS);
	struct alive_stream stream = {
		.now_ms		= now_ms,
		.written	= ops->snd_nxt + unsent_bytes,
		.acked		= ops->snd_una,
		.heard		= ops->data_segs_in,
		.rtt_us		= USEC_PER_SEC,	/* which makes the flight a rate */
		.mss		= ops->mss_cache,
	};

	/* The bound on unsent data falls with the rate, but what was written before it stays. */
	if (alive->most_bytes && seq_after(alive->written, stream.written))
		stream.written = alive->written;
	return max_t(u32, alive_upload_round(alive, &stream), LEAST_SHARE);
}

/* Unless it is steered, all that is known of the server's window is that it was no more. */
static __always_inline u32 pause_download_rate(struct bpf_sock_ops *ops)
{
	struct download *d = download_of(ops->sk, 0);
	struct alive_download alive = {};

	if (d && d->is_open && d->receiver.alive.rate)
		return d->receiver.alive.rate;
	alive_download_round(&alive, min_t(u64, ops->bytes_received, ALIVE_BUFFER_MAX));
	return alive.rate;
}

/*
 * Work out the least rates, and those beyond which meter.bpf.c drops.  Returns the window
 * for what it receives.
 */
static __always_inline u32 pause_socket(struct bpf_sock_ops *ops, struct pacing_limit *limit,
					struct hold *hold)
{
	u32 rtt_us = ops->srtt_us >> 3, rate = pause_download_rate(ops);
	u32 window = scale(rate, rtt_us, USEC_PER_SEC), mss = ops->mss_cache;
	u64 now_ns = bpf_ktime_get_ns();
	u32 now_ms = now_ns / (SECOND_NS / MILLI);

	if (!limit->paused_ns) {
		limit->paused_ns = now_ns;
		limit->alive = (struct alive_upload){ .look_ms = now_ms - ALIVE_LOOK_MS };
		hold->paid_ns[SEND] = now_ns + PAUSE_DEBT_NS;
		hold->paid_ns[RECEIVE] = now_ns + PAUSE_DEBT_NS;
	}
	if (now_ms - limit->alive.look_ms >= ALIVE_LOOK_MS)
		limit->least_rate = pause_upload_rate(ops, &limit->alive, now_ms);
	hold->paused_rate[SEND] = 2 * limit->least_rate;

	if (ops->bytes_received <= TRAIN_PACKETS * mss)
		hold->paused_rate[RECEIVE] = ALIVE_LEAST_RATE;
	else if (now_ns < limit->paused_ns + PAUSE_GRACE_TRIPS * 1000ULL * rtt_us)
		hold->paused_rate[RECEIVE] = 0;
	else if (rtt_us >= PAUSE_LONG_RTT_US)
		hold->paused_rate[RECEIVE] = 2 * (rate + scale(mss, USEC_PER_SEC, rtt_us));
	else
		hold->paused_rate[RECEIVE] = rate + rate / 2;
	return window;
}

/* Pace what the socket sends.  Returns the window that holds what it receives, or NO_SHARE. */
static __always_inline __u32 cap_sockops(struct bpf_sock_ops *ops)
{
	struct meter *m = job_meter();
	struct bpf_sock *sk = ops->sk;
	__u64 rtt_us, up, down, window;
	struct pacing_limit *limit;
	bool is_local;

	if (!m || !m->was_held || ops->op != BPF_SOCK_OPS_HDR_OPT_LEN_CB || !sk ||
	    !ops->is_fullsock || is_on_this_host(ops))
		return NO_SHARE;
	limit = bpf_sk_storage_get(&pacing_limits, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (!limit)
		return NO_SHARE;
	is_local = m->lan.count && peer_is_on_lan(ops);
	up = share_of(&m->way[SEND], is_local);
	down = share_of(&m->way[RECEIVE], is_local);

	rtt_us = ops->srtt_us >> 3;
	if (rtt_us > m->way[RECEIVE].rtt_us)
		m->way[RECEIVE].rtt_us = rtt_us;
	window = down ? down * rtt_us / USEC_PER_SEC : NO_SHARE;
	if (is_paused(m, is_local)) {
		struct hold *hold = bpf_sk_storage_get(&holds, sk, NULL,
						       BPF_SK_STORAGE_GET_F_CREATE);

		window = hold ? pause_socket(ops, limit, hold) : 0;
		up = tighter(up, limit->least_rate);
	} else {
		limit->paused_ns = 0;
	}
	cap_pacing(ops, limit, up);
	return min_t(u64, window, NO_SHARE);
}

#endif /* BPF_CAP_H */
