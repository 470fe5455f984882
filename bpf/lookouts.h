/* SPDX-License-Identifier: GPL-2.0-only */
/* The lookouts in BPF, which send.bpf.c and sight.bpf.c share: the counterpart of the module's. */
#ifndef BPF_LOOKOUTS_H
#define BPF_LOOKOUTS_H

#include "bpf/tcp.h"
#include "core/path/lookout.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, LOOKOUTS);
	__type(key, u32);
	__type(value, struct lookout);
} lookouts SEC(".maps");

static __always_inline struct lookout *lookout_at(u32 index)
{
	return bpf_map_lookup_elem(&lookouts, &index);
}

#endif /* BPF_LOOKOUTS_H */
