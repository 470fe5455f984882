/* SPDX-License-Identifier: GPL-2.0-only */
/* Hold a connection to its share of --max-rate. */
#ifndef BPF_CAP_H
#define BPF_CAP_H

#include <asm/socket.h>

#include "share.h"

#define LOOPBACK_NET	127
#define NO_SHARE	0xffffffffU
#define MOST_PACING	0x7fffffff	/* BPF sets it as an int */

/**
 * struct pacing_limit - a socket's SO_MAX_PACING_RATE
 * @ours: as we last set it
 * @own: any other value that we have found there is the program's
 */
struct pacing_limit {
	__u32	ours;
	__u32	own;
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

static __always_inline void cap_pacing(struct bpf_sock_ops *ops, __u64 share)
{
	__u32 rate = get_int(ops, SOL_SOCKET, SO_MAX_PACING_RATE);
	struct pacing_limit *limit = NULL;
	struct bpf_sock *sk = ops->sk;

	if (sk)
		limit = bpf_sk_storage_get(&pacing_limits, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (!limit)
		return;
	if (rate != limit->ours)
		limit->own = rate;
	limit->ours = tighter(tighter(share, limit->own), MOST_PACING);
	if (rate != limit->ours)
		set_int(ops, SOL_SOCKET, SO_MAX_PACING_RATE, limit->ours);
}

/* Pace what the socket sends.  Returns the window that holds what it receives, or NO_SHARE. */
static __always_inline __u32 cap_sockops(struct bpf_sock_ops *ops)
{
	struct meter *m = job_meter();
	__u64 rtt_us, up, down, window;

	if (!m || ops->op != BPF_SOCK_OPS_HDR_OPT_LEN_CB)
		return NO_SHARE;
	up = share_of(&m->way[SEND]);
	down = share_of(&m->way[RECEIVE]);
	if (!(up | down) || !ops->is_fullsock || is_on_this_host(ops))
		return NO_SHARE;

	if (up)
		cap_pacing(ops, up);
	rtt_us = ops->srtt_us >> 3;
	if (rtt_us > m->way[RECEIVE].rtt_us)
		m->way[RECEIVE].rtt_us = rtt_us;
	window = down * rtt_us / 1000000;
	return down && window < NO_SHARE ? window : NO_SHARE;
}

#endif /* BPF_CAP_H */
