// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job within a job, and a second policy for one unit, can only tighten the first.  The kernel
 * runs just the innermost policy, so that takes over what the others ask.  They are read from
 * their BPF programs, which unlike a ledger no user can forge.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "job/job.h"

#define POLICY_PROGRAM	"flower_sockops"
#define MOST_MAPS	16

static bool has_map_name(const struct bpf_map_info *map, const char *end)
{
	size_t length = strlen(map->name);

	return length >= strlen(end) && !strcmp(map->name + length - strlen(end), end);
}

static void read_maps(const __u32 *ids, __u32 count, struct found_policy *found)
{
	for (__u32 i = 0; i < count && i < MOST_MAPS; i++) {
		int fd = bpf_map_get_fd_by_id(ids[i]);
		struct bpf_map_info map = {};
		__u32 size = sizeof(map), key = 0;

		bpf_obj_get_info_by_fd(fd, &map, &size);
		if (has_map_name(&map, ".data") && map.value_size == sizeof(found->policy)) {
			found->is_readable = !bpf_map_lookup_elem(fd, &key, &found->policy);
			found->policy_id = ids[i];
		} else if (!strcmp(map.name, "meter")) {
			found->meter_id = ids[i];
		} else if (!strcmp(map.name, "refusals")) {
			found->refusals_id = ids[i];
		}
		close(fd);
	}
}

static bool read_program(__u32 id, struct found_policy *found)
{
	__u32 maps[MOST_MAPS], size = sizeof(struct bpf_prog_info);
	struct bpf_prog_info info = { .nr_map_ids = MOST_MAPS, .map_ids = (uintptr_t)maps };
	int program = bpf_prog_get_fd_by_id(id);
	bool is_ours;

	is_ours = !bpf_obj_get_info_by_fd(program, &info, &size) &&
		  !strcmp(info.name, POLICY_PROGRAM);
	if (is_ours)
		read_maps(maps, info.nr_map_ids, found);
	close(program);
	return is_ours;
}

/* The policy on @cgroup, or with @or_above the one that holds there.  It prints nothing. */
bool policy_find(const char *cgroup, bool or_above, struct found_policy *found)
{
	int dir = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	__u32 ids[MOST_PROGRAMS], count = MOST_PROGRAMS;

	*found = (struct found_policy){};
	if (bpf_prog_query(dir, BPF_CGROUP_SOCK_OPS, or_above ? BPF_F_QUERY_EFFECTIVE : 0, NULL,
			   ids, &count))
		count = 0;
	close(dir);
	for (__u32 i = 0; i < count; i++) {
		if (read_program(ids[i], found))
			return true;
	}
	return false;
}

/* Of two controllers flower gives way most.  Otherwise the first choice stays. */
void policy_tighten(struct policy *policy, const struct policy *first)
{
	if (first->is_detached && !first->mark && strcmp(first->cc, "flower"))
		return;
	if (*first->cc && strcmp(policy->cc, "flower") && strcmp(policy->cc, first->cc)) {
		if (*policy->cc)
			fail("'%s' is not used, as this job has '%s' already", policy->cc,
			     first->cc);
		memcpy(policy->cc, first->cc, CC_NAME_SIZE);
	}
	policy->mark |= first->mark;
	if (first->receive == DOWNLOAD_STEERED)
		policy->receive = DOWNLOAD_STEERED;
}

/* For a policy below @parent.  The outer job's cap stays its own: see meter.bpf.c. */
int policy_inherit(struct policy *policy, const char *parent)
{
	struct found_policy outer;

	if (!policy_find(parent, true, &outer) && (can_see_bpf() || !is_in_job(parent)))
		return 0;
	if (!outer.is_readable)
		return fail("this is in a job already, whose policy cannot be read: %s",
			    can_see_bpf() ? "another version of flowerctl began it" :
					    "that takes CAP_SYS_ADMIN");
	policy_tighten(policy, &outer.policy);
	return 0;
}
