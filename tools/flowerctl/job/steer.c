// SPDX-License-Identifier: GPL-2.0-only
/*
 * Change the terms of running jobs.  Only a job's janitor puts them into effect, so one that has
 * died is replaced first.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "job/job.h"

#define POLL_US		50000
/* Long enough to find a janitor dead, and for the next to look. */
#define PATIENCE_US	(15 * USEC_PER_SEC)

static int revive(struct job *job)
{
	struct ledger ledger;

	/* Or each command until the new janitor's first look would start another. */
	if (ledger_read(job->cgroup, &ledger)) {
		ledger.look_us = now_us();
		ledger_write(job->cgroup, &ledger);
	}
	job->is_apart = true;
	job->uses_syslog = true;
	return janitor_start(job);
}

/* Those whose timetable, budget or metered link nobody follows any more.  Only root can. */
void jobs_revive(void)
{
	struct jobs jobs;
	struct job job;

	jobs_read(&jobs, geteuid() ? NULL : cgroup_top());
	for (size_t i = 0; i < jobs.count; i++) {
		const struct listed_job *listed = &jobs.job[i];

		if (!listed->ledger.standing.needs_watcher || !ledger_is_stale(&listed->ledger) ||
		    !job_open(listed->cgroup, &job))
			continue;
		if (!revive(&job))
			fail("nobody was watching %s, so a new process does", job.name);
		job_close(&job);
	}
	jobs_free(&jobs);
}

/* From its next packet on, each socket has the host's controller, unless a job is around it. */
static int undo_policy(const struct job *job)
{
	struct policy policy = { .receive = DOWNLOAD_DETACHED, .is_detached = true };
	struct found_policy own, outer;
	char parent[PATH_MAX];
	int map, error;

	memcpy(policy.invocation, job->policy.invocation, INVOCATION_SIZE);
	if (policy_find(cgroup_parent(job->cgroup, parent), true, &outer) &&
	    policy_inherit(&policy, parent))
		return -1;
	if (!*policy.cc && *job->policy.cc)
		controller_default(policy.cc);

	policy_find(job->cgroup, false, &own);
	map = bpf_map_get_fd_by_id(own.policy_id);
	error = bpf_map_update_elem(map, &(__u32){ 0 }, &policy, BPF_ANY);
	close(map);
	return error ? fail("cannot detach %s: %s", job->name, strerror(-error)) : 0;
}

static int change_job(struct job *job, const struct change *change)
{
	int lock;

	if (!job->has_meter && change->parts != CHANGE_DETACH)
		return fail("%s cannot be steered: the kernel refused its meter", job->name);
	if ((change->parts & CHANGE_BUDGET && budget_set(job->owner, job->name, &change->budget)) ||
	    (change->parts & CHANGE_DETACH && undo_policy(job)))
		return -1;
	lock = memory_lock(job);
	terms_change(&job->memory->terms, change);
	job->memory->edition++;
	close(lock);
	return 0;
}

/* A job that has ended meanwhile needs nothing. */
static int wait_until_in_effect(struct job *job)
{
	double end_us = now_us() + PATIENCE_US;
	__u32 edition = job->memory->edition;
	struct ledger ledger;

	while (ledger_read(job->cgroup, &ledger) && ledger.standing.edition < edition) {
		if (now_us() > end_us)
			return fail("the new terms of %s are not yet in effect", job->name);
		if (ledger_is_stale(&ledger) && revive(job))
			return -1;
		usleep(POLL_US);
	}
	return 0;
}

/* Between its runs, a name that has a budget can still have that changed. */
static int steer_name(const char *wanted, const struct change *change, uid_t asker)
{
	struct kept_names names;
	size_t found = 0;
	int error = 0;

	names_read(&names);
	for (size_t i = 0; change->parts == CHANGE_BUDGET && i < names.count; i++) {
		const struct kept_name *kept = &names.kept[i];

		if (kept->owner == asker && job_is_called(kept->name, 0, wanted)) {
			error |= budget_set(asker, kept->name, &change->budget);
			found++;
		}
	}
	free(names.kept);
	return found ? error : fail("there is no job '%s': see flowerctl list", wanted);
}

struct chosen {
	struct job	*job;
	size_t		count;
};

/* A ledger only leads to a job: its name and its owner are those in the memory. */
static int choose(const struct listed_job *listed, const char *wanted, uid_t asker,
		  struct chosen *chosen)
{
	struct job job, *added = NULL;

	if (!job_is_called(listed->ledger.name, listed->id, wanted) ||
	    (asker && listed->ledger.owner != asker))
		return 0;
	if (!job_open(listed->cgroup, &job))
		return fail("%s cannot be steered: %s", listed->ledger.name, can_see_bpf() ?
			    "another version of flowerctl began it" : "that takes CAP_SYS_ADMIN");
	if (job_is_called(job.name, job.id, wanted) && (!asker || job.owner == asker))
		added = APPEND(chosen->job, chosen->count);
	if (added)
		*added = job;
	else
		job_close(&job);
	return 0;
}

/* All that are called @wanted, and belong to @asker unless that is root. */
int jobs_steer(const char *wanted, const struct change *change, uid_t asker)
{
	struct chosen chosen = {};
	struct jobs jobs;
	int error = 0;

	if (change->parts & CHANGE_METER && change->heeds_meter && link_is_metered() < 0)
		return fail(NO_MANAGER);
	jobs_read(&jobs, cgroup_top());
	for (size_t i = 0; i < jobs.count; i++)
		error |= choose(&jobs.job[i], wanted, asker, &chosen);
	jobs_free(&jobs);
	if (!chosen.count)
		return error ?: steer_name(wanted, change, asker);

	for (size_t i = 0; i < chosen.count; i++)
		error |= change_job(&chosen.job[i], change);
	for (size_t i = 0; i < chosen.count; i++) {
		error |= wait_until_in_effect(&chosen.job[i]);
		job_close(&chosen.job[i]);
	}
	free(chosen.job);
	return error;
}
