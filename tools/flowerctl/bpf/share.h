/* SPDX-License-Identifier: GPL-2.0-only */
/* The job's meter, and how a connection is held to its share: meter.bpf.c works that out. */
#ifndef BPF_SHARE_H
#define BPF_SHARE_H

#include <stdbool.h>
#include <asm/socket.h>

#include "../meter.h"
#include "options.h"

#define FAMILY_INET	2	/* <sys/socket.h> does not compile for BPF */
#define LOOPBACK_NET	127
#define NO_SHARE	0xffffffffU
#define MOST_PACING	0x7fffffff	/* BPF sets it as an int */

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct meter);
} meter SEC(".maps");

static __always_inline struct meter *job_meter(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&meter, &key);
}

static __always_inline bool is_on_this_host(const struct bpf_sock_ops *ops)
{
	if (ops->family == FAMILY_INET)
		return ops->remote_ip4 == ops->local_ip4 ||
		       bpf_ntohl(ops->remote_ip4) >> 24 == LOOPBACK_NET;
	return ops->remote_ip6[0] == ops->local_ip6[0] && ops->remote_ip6[1] == ops->local_ip6[1] &&
	       ops->remote_ip6[2] == ops->local_ip6[2] && ops->remote_ip6[3] == ops->local_ip6[3];
}

/* Pace what the socket sends.  Returns the window that holds what it receives, or NO_SHARE. */
static __always_inline __u32 share_sockops(struct bpf_sock_ops *ops)
{
	struct meter *m = job_meter();
	__u64 rtt_us, share;

	if (!m)
		return NO_SHARE;
	if (ops->op == BPF_SOCK_OPS_ACTIVE_ESTABLISHED_CB ||
	    ops->op == BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB)
		bpf_sock_ops_cb_flags_set(ops, ops->bpf_sock_ops_cb_flags |
					  BPF_SOCK_OPS_WRITE_HDR_OPT_CB_FLAG);
	if (ops->op != BPF_SOCK_OPS_HDR_OPT_LEN_CB || !ops->is_fullsock || is_on_this_host(ops))
		return NO_SHARE;

	share = m->way[SEND].share;
	if (share)
		set_int(ops, SOL_SOCKET, SO_MAX_PACING_RATE,
			share < MOST_PACING ? share : MOST_PACING);

	rtt_us = ops->srtt_us >> 3;
	if (rtt_us > m->way[RECEIVE].rtt_us)
		m->way[RECEIVE].rtt_us = rtt_us;
	share = m->way[RECEIVE].share * rtt_us / 1000000;
	return m->way[RECEIVE].share && share < NO_SHARE ? share : NO_SHARE;
}

#endif /* BPF_SHARE_H */
