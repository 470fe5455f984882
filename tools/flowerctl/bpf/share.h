/* SPDX-License-Identifier: GPL-2.0-only */
/* The job's meter, in which meter.bpf.c works out each connection's share for cap.h. */
#ifndef BPF_SHARE_H
#define BPF_SHARE_H

#include <stdbool.h>

#include "../meter.h"
#include "options.h"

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

/* Of two limits, where 0 is none. */
static __always_inline __u64 tighter(__u64 a, __u64 b)
{
	return a && (!b || a < b) ? a : b;
}

static __always_inline __u64 share_of(const struct meter_way *way)
{
	return tighter(way->share, way->outer_share);
}

#endif /* BPF_SHARE_H */
