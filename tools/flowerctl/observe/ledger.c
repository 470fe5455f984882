// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job's ledger is an extended attribute of its cgroup.  There any user can read it,
 * unlike a BPF map, and it goes when the cgroup does, unlike a file.  A user can also
 * write one on a cgroup of their own, so nothing in it is trusted.
 */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "observe/observe.h"

#define NO_JOB	((size_t)-1)

/* A janitor that has missed so many looks is taken for dead. */
#define STALE_LOOKS	5

bool ledger_write(const char *cgroup, const struct ledger *ledger)
{
	return !setxattr(cgroup, LEDGER_ATTRIBUTE, ledger, sizeof(*ledger), 0);
}

static bool has_numbers(const struct ledger_way *way)
{
	return isfinite(way->bytes + way->busy_us + way->yielding_us + way->queue_us +
			way->peak_queue_us);
}

static bool is_a_standing(const struct standing *standing)
{
	return isfinite(standing->cap_bps[SEND] + standing->cap_bps[RECEIVE] +
			standing->budget_bytes + standing->left_bytes) &&
	       standing->period < PERIODS &&
	       MAX(standing->reason[SEND], standing->reason[RECEIVE]) < REASONS;
}

bool ledger_read(const char *cgroup, struct ledger *ledger)
{
	*ledger = (struct ledger){};
	if (getxattr(cgroup, LEDGER_ATTRIBUTE, ledger, sizeof(*ledger)) <= JOB_NAME_SIZE)
		return false;
	ledger->name[JOB_NAME_SIZE - 1] = '\0';
	return isfinite(ledger->start_us + ledger->inner_bytes[SEND] +
			ledger->inner_bytes[RECEIVE]) && ledger->form <= FORM_BPF &&
	       has_numbers(&ledger->way[SEND]) && has_numbers(&ledger->way[RECEIVE]) &&
	       is_a_standing(&ledger->standing);
}

bool ledger_is_stale(const struct ledger *ledger)
{
	return now_us() - MAX(ledger->look_us, ledger->start_us) >
	       STALE_LOOKS * LOOK_MS * USEC_PER_MSEC;
}

/* The system's jobs are for all to see, as its units are. */
bool may_see(uid_t owner)
{
	return !owner || !geteuid() || owner == geteuid();
}

bool is_in_job(const char *cgroup)
{
	char path[PATH_MAX], *slash;
	struct ledger ledger;

	snprintf(path, sizeof(path), "%s", cgroup);
	while (!ledger_read(path, &ledger)) {
		slash = strrchr(path, '/');
		if (!slash)
			return false;
		*slash = '\0';
	}
	return true;
}

/* Returns the job that the cgroup belongs to: its own, or else @outer. */
static size_t add_cgroup(struct jobs *jobs, const char *path, size_t outer)
{
	__u64 id = cgroup_id(path);
	struct job_cgroup *cgroup;
	struct ledger ledger;

	if (ledger_read(path, &ledger)) {
		struct listed_job *job;

		job = may_see(ledger.owner) ? APPEND(jobs->job, jobs->count) : NULL;
		if (!job)
			return NO_JOB;
		for (enum direction way = 0; way < WAYS; way++)
			ledger.way[way].bytes -= MIN(ledger.inner_bytes[way],
						     ledger.way[way].bytes);
		*job = (struct listed_job){ id, strdup(path), ledger };
		outer = job - jobs->job;
	}
	cgroup = outer != NO_JOB && id ? APPEND(jobs->cgroup, jobs->cgroups) : NULL;
	if (cgroup)
		*cgroup = (struct job_cgroup){ .id = id, .job = outer };
	return outer;
}

static void walk(struct jobs *jobs, char *path, size_t outer)
{
	size_t length = strlen(path), job = add_cgroup(jobs, path, outer);
	const struct dirent *entry;
	DIR *dir = opendir(path);

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		if (entry->d_type != DT_DIR || is_listed(entry->d_name, ". ..") ||
		    length + 1 + strlen(entry->d_name) >= PATH_MAX)
			continue;
		sprintf(path + length, "/%s", entry->d_name);
		walk(jobs, path, job);
	}
	closedir(dir);
}

static int compare_ids(const void *left, const void *right)
{
	const struct job_cgroup *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

/* Those at and below the cgroup @top, which may be NULL. */
void jobs_read(struct jobs *jobs, const char *top)
{
	char path[PATH_MAX];

	*jobs = (struct jobs){};
	if (!top)
		return;
	snprintf(path, sizeof(path), "%s", top);
	walk(jobs, path, NO_JOB);
	if (jobs->cgroups)
		qsort(jobs->cgroup, jobs->cgroups, sizeof(*jobs->cgroup), compare_ids);
}

/* The innermost that has the cgroup @id, or NULL. */
const struct listed_job *jobs_find(const struct jobs *jobs, __u64 id)
{
	const struct job_cgroup key = { .id = id }, *found;

	if (!jobs->cgroups)
		return NULL;
	found = bsearch(&key, jobs->cgroup, jobs->cgroups, sizeof(key), compare_ids);
	return found ? &jobs->job[found->job] : NULL;
}

/* By its name, by that less ".service" as systemctl allows, or by its ID. */
bool job_is_called(const char *name, __u64 id, const char *wanted)
{
	char number[24];

	snprintf(number, sizeof(number), "%llu", (unsigned long long)id);
	if (!strcmp(wanted, number))
		return true;
	return starts_with(name, wanted) &&
	       (!name[strlen(wanted)] || !strcmp(name + strlen(wanted), ".service"));
}

void jobs_free(struct jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		free(jobs->job[i].cgroup);
	free(jobs->job);
	free(jobs->cgroup);
}
