// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl attach: put the policy on the systemd unit that is starting us.
 *
 * systemd's own BPFProgram= starts the service even if attaching fails.  A
 * failed command stops it, and needs nothing pinned or loaded at boot.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"

/* Cut @path back to the unit's own cgroup: with Delegate=, we run below it. */
static int cut_to_unit(char *path, const char *unit)
{
	char *slash;

	while ((slash = strrchr(path, '/'))) {
		const char *name = slash + 1;

		/* systemd escapes a name that could be one of the kernel's files. */
		if (*name == '_')
			name++;
		if (strchr(name, '.') && !strcmp(name, unit))
			return 0;
		*slash = '\0';
	}
	return fail("not started by '%s': attach belongs in that unit's ExecCondition=", unit);
}

/*
 * A unit may attach twice, in its own file and in a drop-in.  A policy that an earlier run has
 * left in the cgroup is replaced.  Returns 1 if the one that is there asks all that ours does.
 */
static int tighten_first(struct job *job, struct terms *terms, bool is_named)
{
	struct job first;

	if (!job_open(job->cgroup, &first) ||
	    strcmp(first.policy.invocation, job->policy.invocation))
		return 0;
	policy_tighten(&job->policy, &first.policy);
	if (!terms_tighten(terms, &first.memory->terms))
		return fail("%s has two timetables already", first.name);
	if (!is_named)
		job_set_name(job, first.name);
	return !memcmp(&job->policy, &first.policy, sizeof(first.policy)) &&
	       !memcmp(terms, &first.memory->terms, sizeof(*terms)) &&
	       !strcmp(job->name, first.name) && !(job->change.parts & CHANGE_BUDGET);
}

/* From ExecStopPost=, to which systemd says how the service ended. */
static int note_outcome(const struct job *ended)
{
	unsigned long status = 0;
	struct job job;

	if (!getenv("SERVICE_RESULT"))
		usage_error("attach --outcome belongs in the unit's ExecStopPost=");
	if (!job_open(ended->cgroup, &job) ||
	    strcmp(job.policy.invocation, ended->policy.invocation))
		return outcome_write(0, ended->name,
				     &(struct outcome){ .exit_status = EXIT_NO_EFFECT });
	parse_whole(getenv("EXIT_STATUS") ?: "", UCHAR_MAX, &status);
	job.memory->exit_status = !strcmp(getenv("SERVICE_RESULT"), "success") ? EXIT_SUCCESS :
				  status ?: EXIT_FAILURE;
	return 0;
}

static int attach(struct job *job, bool is_named)
{
	struct terms terms = job_first_terms(job);
	char parent[PATH_MAX];
	int is_enough;

	if (!geteuid() && policy_inherit(&job->policy, cgroup_parent(job->cgroup, parent)))
		return -1;
	is_enough = tighten_first(job, &terms, is_named);
	if (is_enough)
		return MIN(is_enough, 0);
	if (controller_hold(&job->policy) < 0 || policy_attach(job) ||
	    policy_verify(&job->policy) || job_begin(job, &terms))
		return -1;

	/*
	 * Without systemd, nothing would end the janitor or keep its words.  And it cannot start in
	 * a container whose topmost cgroup takes no process, but the policy still holds.
	 */
	if (*job->policy.invocation && janitor_start(job))
		fail("%s is in the background, but will have no figures and no warnings",
		     job->name);
	return 0;
}

static int attach_run(const struct options *options)
{
	const char *unit = options->operands[0];
	struct job job;

	if (!unit || options->operands[1])
		usage_error("attach needs the name of one unit");
	job = job_from(options, unit);
	job.is_service = true;
	job.is_apart = true;
	job.tells_outcome = true;
	snprintf(job.policy.invocation, INVOCATION_SIZE, "%s", getenv("INVOCATION_ID") ?: "");
	if (cgroup_of(getpid(), job.cgroup) || cut_to_unit(job.cgroup, unit) ||
	    (options->is_outcome ? note_outcome(&job) : attach(&job, options->name)))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command attach_command = {
	"attach", "UNIT", "put a systemd unit in the background, from its ExecCondition=",
	attach_run,
	OPTIONS(&option_name, &option_max_rate, &option_budget, &option_metered, &option_lan,
		&option_only, &option_cc, &option_no_mark,
		FLAG("outcome", "from its ExecStopPost=: only keep how it has ended", is_outcome)),
};
