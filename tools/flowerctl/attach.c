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

#include "job.h"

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

/* It can fail in a container, whose topmost cgroup takes no process.  The policy still holds. */
static void start_watching(struct job *job, const char *unit)
{
	snprintf(job->name, sizeof(job->name), "%s", unit);
	job_open_ledger(job);
	if (janitor_start(job))
		fail("%s is in the background, but will have no figures and no warnings", unit);
}

/*
 * A unit may attach twice, in its own file and in a drop-in.  A policy that an earlier run has
 * left in the cgroup is replaced.  Returns whether the one that is there asks all that ours does.
 */
static bool is_attached_already(struct job *job)
{
	struct found_policy first;

	if (!policy_find(job->cgroup, false, &first) || !first.is_readable ||
	    strcmp(first.policy.invocation, job->policy.invocation))
		return false;
	policy_tighten(&job->policy, &first.policy);
	return !memcmp(&job->policy, &first.policy, sizeof(first.policy));
}

int attach_command(const struct options *options)
{
	const char *unit = options->operands[0];
	struct job job = {
		.policy = options->policy,
		.is_apart = true,
		.uses_syslog = is_tcp(STDERR_FILENO),
	};
	char parent[PATH_MAX];

	if (!unit || options->operands[1])
		usage_error("attach needs the name of one unit");
	snprintf(job.policy.invocation, INVOCATION_SIZE, "%s", getenv("INVOCATION_ID") ?: "");
	if (cgroup_of(getpid(), job.cgroup) || cut_to_unit(job.cgroup, unit) ||
	    (!geteuid() && policy_inherit(&job.policy, cgroup_parent(job.cgroup, parent))))
		return EXIT_FAILURE;
	if (is_attached_already(&job))
		return EXIT_SUCCESS;
	if (controller_hold(&job.policy) < 0)
		return EXIT_FAILURE;
	job.bpf = policy_attach(&job.policy, job.cgroup);
	if (!job.bpf || policy_verify(&job.policy))
		return EXIT_FAILURE;

	/* Without systemd, nothing would end the janitor or keep its words. */
	if (*job.policy.invocation)
		start_watching(&job, unit);
	return EXIT_SUCCESS;
}
