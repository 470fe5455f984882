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

#include "job.h"

#define NO_JOB	((size_t)-1)

struct job_cgroup {
	__u64	id;
	size_t	job;
};

bool ledger_write(const char *cgroup, const struct ledger *ledger)
{
	return !setxattr(cgroup, LEDGER_ATTRIBUTE, ledger, sizeof(*ledger), 0);
}

static bool has_numbers(const struct ledger_way *way)
{
	return isfinite(way->bytes + way->busy_us + way->yielding_us + way->queue_us +
			way->peak_queue_us);
}

bool ledger_read(const char *cgroup, struct ledger *ledger)
{
	*ledger = (struct ledger){};
	if (getxattr(cgroup, LEDGER_ATTRIBUTE, ledger, sizeof(*ledger)) <= JOB_NAME_SIZE)
		return false;
	ledger->name[JOB_NAME_SIZE - 1] = '\0';
	return isfinite(ledger->start_us + ledger->inner_bytes[SEND] +
			ledger->inner_bytes[RECEIVE]) && ledger->form <= FORM_BPF &&
	       has_numbers(&ledger->way[SEND]) && has_numbers(&ledger->way[RECEIVE]);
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
	struct job_cgroup *cgroups;
	struct listed_job job, *grown;

	job.id = cgroup_id(path);
	if (ledger_read(path, &job.ledger)) {
		grown = reallocarray(jobs->job, jobs->count + 1, sizeof(job));
		if (!grown)
			return outer;
		for (enum direction way = 0; way < WAYS; way++)
			job.ledger.way[way].bytes -= job.ledger.inner_bytes[way];
		jobs->job = grown;
		outer = jobs->count++;
		grown[outer] = job;
	}
	if (outer == NO_JOB || !job.id)
		return outer;

	cgroups = reallocarray(jobs->cgroup, jobs->cgroups + 1, sizeof(*cgroups));
	if (cgroups) {
		jobs->cgroup = cgroups;
		cgroups[jobs->cgroups++] = (struct job_cgroup){ .id = job.id, .job = outer };
	}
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

/* Those at and below the cgroup @top, which may be NULL. */
void jobs_read(struct jobs *jobs, const char *top)
{
	char path[PATH_MAX];

	*jobs = (struct jobs){};
	if (!top)
		return;
	snprintf(path, sizeof(path), "%s", top);
	walk(jobs, path, NO_JOB);
}

/* The innermost, or NULL. */
const struct listed_job *jobs_find(const struct jobs *jobs, __u64 id)
{
	for (size_t i = 0; i < jobs->cgroups; i++) {
		if (jobs->cgroup[i].id == id)
			return &jobs->job[jobs->cgroup[i].job];
	}
	return NULL;
}

void jobs_free(struct jobs *jobs)
{
	free(jobs->job);
	free(jobs->cgroup);
}
