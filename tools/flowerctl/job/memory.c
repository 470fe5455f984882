// SPDX-License-Identifier: GPL-2.0-only
/* Make a job's shared memory, and find it again from another process. */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "job/job.h"

static struct job_memory *memory_map(int map)
{
	void *memory = mmap(NULL, sizeof(struct job_memory), PROT_READ | PROT_WRITE, MAP_SHARED,
			    map, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Returns the map, or -1 with errno set. */
int memory_create(struct job_memory **memory)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "meter", sizeof(__u32), sizeof(**memory), 1,
				 &options);

	*memory = map < 0 ? NULL : memory_map(map);
	if (*memory)
		return map;
	close(map);
	return -1;
}

/*
 * Returns a descriptor to close.  The lock is on the one file of a cgroup that others cannot
 * open, and so cannot hold.  Nothing is written to it.
 */
int memory_lock(const struct job *job)
{
	int lock = cgroup_open(job->cgroup, "cgroup.kill", O_WRONLY);

	flock(lock, LOCK_EX);
	return lock;
}

/* The job that this version of flowerctl has begun on @cgroup, if any.  It prints nothing. */
bool job_open(const char *cgroup, struct job *job)
{
	struct job_memory *memory = NULL;
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);
	struct found_policy found;
	int map;

	if (!policy_find(cgroup, false, &found) || !found.is_readable)
		return false;
	map = bpf_map_get_fd_by_id(found.meter_id);
	if (!bpf_obj_get_info_by_fd(map, &info, &size) && info.value_size == sizeof(*memory))
		memory = memory_map(map);
	close(map);
	if (!memory)
		return false;

	*job = memory->job;
	job->policy = found.policy;
	job->memory = memory;
	job->refusals = bpf_map_get_fd_by_id(found.refusals_id);
	job->pid = 0;
	job->exit_socket = -1;
	snprintf(job->cgroup, sizeof(job->cgroup), "%s", cgroup);
	return true;
}

void job_close(struct job *job)
{
	munmap(job->memory, sizeof(*job->memory));
	close(job->refusals);
}
