// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl run: move into a new cgroup that carries the policy, then become
 * the command.  As no process stands in between, signals, job control, the
 * standard streams and the exit status are simply the command's own.  Only
 * --summary needs one: see summary.c.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "job.h"

#define INHERITED_DOWNLOAD "what the inherited socket %d receives is NOT in the background"

/* Under inetd the standard error is the connection, and a warning there would break it. */
static void warn_of_download(int fd)
{
	if (is_tcp(STDERR_FILENO))
		syslog(LOG_WARNING, INHERITED_DOWNLOAD, fd);
	else
		fail(INHERITED_DOWNLOAD, fd);
}

/* As under inetd or ">/dev/tcp/". */
static void take_inherited(int fd, const void *data)
{
	const struct policy *policy = data;

	if (!is_tcp(fd))
		return;

	if (policy->max_rate_bps) {
		fail("--max-rate cannot hold the inherited socket %d", fd);
		exit(EXIT_NO_EFFECT);
	}
	if (policy->receive == DOWNLOAD_STEERED)
		warn_of_download(fd);
	if (!*policy->cc)
		exit(EXIT_NO_EFFECT);
	if (adopt_socket(fd, policy) < 0) {
		fail("the inherited socket %d cannot use '%s': %s", fd, policy->cc,
		     strerror(errno));
		exit(EXIT_NO_EFFECT);
	}
}

static int enter_as_root(struct job *job)
{
	if (job_prepare(job))
		return -1;
	if (janitor_start(job)) {
		rmdir(job->cgroup);
		return -1;
	}
	return 0;
}

static int enter_background(struct job *job)
{
	bool is_root = !geteuid();

	if (is_root ? enter_as_root(job) : ask_for_job(job))
		return -1;
	visit_inherited_fds(take_inherited, job->policy);
	return is_root ? become_sudo_caller() : 0;
}

int run_command(const struct options *options)
{
	char **argv = options->operands;
	struct job job = {
		.policy = &options->policy,
		.pid = getpid(),
		.is_awaited = options->given & OPT_SUMMARY,
		.uses_syslog = is_tcp(STDERR_FILENO),
	};
	int error;

	if (!argv[0])
		usage_error("run needs a command");
	snprintf(job.name, sizeof(job.name), "%s", basename(argv[0]));
	if (enter_background(&job) || (job.is_awaited && summary_supervise(options->summary_path)))
		return EXIT_NO_EFFECT;

	execvp(argv[0], argv);
	error = errno;
	fail("cannot run '%s': %s", argv[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
