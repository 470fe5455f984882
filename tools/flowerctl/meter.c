// SPDX-License-Identifier: GPL-2.0-only
/* Put the programs of meter.bpf.c on a cgroup, and read what they have counted. */
#include <errno.h>
#include <bpf/bpf.h>

#include "flowerctl.h"
#include "meter.skel.h"

static const __u32 only_key;

/* @map is the policy's.  Returns -1 with errno set. */
int meter_attach(const struct policy *policy, int map, int cgroup)
{
	__u64 cap = policy->max_rate_bps / 8;
	struct meter_bpf *bpf = meter_bpf__open();
	const struct meter_way capped = { .cap = cap, .share = cap };
	struct meter meter = {};
	int error;

	if (!bpf)
		return -1;
	if (*policy->cc)
		meter.way[SEND] = capped;
	if (policy->receive != DOWNLOAD_ONLY_SEND)
		meter.way[RECEIVE] = capped;

	error = bpf_map_update_elem(map, &only_key, &meter, BPF_ANY) ?:
		bpf_map__reuse_fd(bpf->maps.meter, map) ?: meter_bpf__load(bpf) ?:
		programs_attach_beside(bpf->obj, cgroup);
	meter_bpf__destroy(bpf);
	errno = -error;
	return error ? -1 : 0;
}

void meter_read(const struct bpf_object *bpf, struct meter *meter)
{
	bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(bpf, "meter"), &only_key, meter);
}
