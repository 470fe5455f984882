/* SPDX-License-Identifier: GPL-2.0-only */
/* What meter.bpf.c works out for cap.h, and back. */
#ifndef BPF_SHARE_H
#define BPF_SHARE_H

#include <stdbool.h>
#include <linux/in6.h>

#include "bpf/apart.h"
#include "bpf/options.h"
#include "bpf/shared.h"

#define SECOND_NS	1000000000ULL

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct meter);
} meter SEC(".maps");

/**
 * struct hold - a socket of a job that is held back, by direction
 * @dropping_ns: since when the cap has dropped all of its data; or 0
 * @paid_ns: in a pause, when its bytes will have been within @paused_rate
 * @paused_rate: the bytes a second beyond which a pause drops its data; 0 for no limit
 */
struct hold {
	__u64	dropping_ns[WAYS];
	__u64	paid_ns[WAYS];
	__u32	paused_rate[WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct hold);
} holds SEC(".maps");

static __always_inline struct meter *job_meter(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&meter, &key);
}

/* Apart, or the verifier would follow the rest of the program once for each prefix. */
GLOBAL int is_on_lan(const struct in6_addr *peer)
{
	struct meter *m = job_meter();

	for (__u32 i = 0; m && peer && i < LAN_PREFIXES && i < m->lan.count; i++) {
		if (prefix_has(&m->lan.prefix[i], peer->in6_u.u6_addr32))
			return true;
	}
	return false;
}

/* For a socket that @is_local, only the jobs around this one count. */
static __always_inline bool is_paused(const struct meter *m, bool is_local)
{
	__u64 bytes = m->way[SEND].bytes + m->way[RECEIVE].bytes;

	return m->outer_is_paused ||
	       (!is_local && (m->is_paused || (m->allowed_bytes && bytes >= m->allowed_bytes)));
}

/* Of two limits, where 0 is none. */
static __always_inline __u64 tighter(__u64 a, __u64 b)
{
	return a && (!b || a < b) ? a : b;
}

static __always_inline __u64 share_of(const struct meter_way *way, bool is_local)
{
	return tighter(is_local || !way->cap ? 0 : way->share, way->outer_share);
}

#endif /* BPF_SHARE_H */
