// SPDX-License-Identifier: GPL-2.0-only
/* Put the programs of meter.bpf.c on a cgroup, and read what they have counted. */
#include <errno.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "flowerctl.h"
#include "meter.skel.h"

static const __u32 only_key;

/* Returns 0 or a negative errno. */
static int follow_outer(struct meter_bpf *bpf, __u32 outer_id)
{
	int outer = bpf_map_get_fd_by_id(outer_id), error;

	bpf->bss->is_nested = true;
	error = outer < 0 ? outer : bpf_map__reuse_fd(bpf->maps.outer_meter, outer);
	close(outer);
	return error;
}

/* @map is the policy's, and @outer_id that of the job around, or 0.  Returns -1 with errno set. */
int meter_attach(const struct policy *policy, int map, __u32 outer_id, int cgroup)
{
	struct meter_bpf *bpf = meter_bpf__open();
	struct meter meter = {};
	int error;

	if (!bpf)
		return -1;
	for (enum direction way = 0; way < WAYS; way++) {
		meter.way[way].cap = policy->max_rate_bps[way] / 8;
		meter.way[way].share = meter.way[way].cap;
	}

	error = (outer_id ? follow_outer(bpf, outer_id) : 0) ?:
		bpf_map_update_elem(map, &only_key, &meter, BPF_ANY) ?:
		bpf_map__reuse_fd(bpf->maps.meter, map) ?: meter_bpf__load(bpf) ?:
		programs_attach_beside(bpf->obj, cgroup);
	meter_bpf__destroy(bpf);
	errno = -error;
	return error ? -1 : 0;
}

const char *meter_try(void)
{
	struct meter_bpf *bpf = meter_bpf__open_and_load();
	const char *cause = bpf ? NULL : refusal_cause();

	meter_bpf__destroy(bpf);
	return cause;
}

void meter_read(const struct bpf_object *bpf, struct meter *meter)
{
	bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(bpf, "meter"), &only_key, meter);
}
