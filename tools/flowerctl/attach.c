// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl attach: put the policy on the systemd unit that is starting us.
 *
 * systemd's own BPFProgram= starts the service even if attaching fails.  A
 * failed ExecStartPre= stops it, and needs nothing pinned or loaded at boot.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "flowerctl.h"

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
	return fail("not started by '%s': attach belongs in that unit's ExecStartPre=", unit);
}

int attach_command(const struct options *options)
{
	const struct policy *policy = &options->policy;
	const char *unit = options->operands[0];
	char cgroup[PATH_MAX];

	if (!unit || options->operands[1])
		usage_error("attach needs the name of one unit");

	if (cgroup_of(getpid(), cgroup) || cut_to_unit(cgroup, unit) ||
	    controller_hold(policy) < 0 || !policy_attach(policy, cgroup) || policy_verify(policy))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
