// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl run: move into a new cgroup that carries the policy, then become
 * the command.  As no process stands in between, signals, job control, the
 * standard streams and the exit status are simply the command's own.  Only
 * --summary needs one: see parent.c.
 */
#include <errno.h>
#include <pwd.h>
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

	if (policy_has_cap(policy)) {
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

/* Until the command has been started, any exit is a refusal that the summary must tell of. */
static const struct options *unstarted;
static pid_t own_pid;

static void note_refusal(int exit_status, void *unused)
{
	const struct options *options = unstarted;

	if (options && getpid() == own_pid && !become_commands_user(options->user))
		summary_of_refusal(options->summary_path, basename(options->operands[0] ?: ""),
				   exit_status);
}

/* Or last night's summary would stay, and pass for this run's. */
void run_expect_refusal(const struct options *options)
{
	unstarted = options->summary_path ? options : NULL;
	own_pid = getpid();
	on_exit(note_refusal, NULL);
}

static int enter_background(struct job *job)
{
	if (geteuid() ? ask_for_job(job) : enter_as_root(job))
		return -1;
	visit_inherited_fds(take_inherited, &job->policy);
	return 0;
}

int run_command(const struct options *options)
{
	char **argv = options->operands;
	struct job job = {
		.policy = options->policy,
		.pid = getpid(),
		.is_awaited = options->given & OPT_SUMMARY,
		.uses_syslog = is_tcp(STDERR_FILENO),
	};
	int error;

	if (!argv[0])
		usage_error("run needs a command");
	if (options->user && geteuid() && find_user(options->user)->pw_uid != geteuid()) {
		fail("only root can run a command as '%s': use sudo", options->user);
		return EXIT_NO_EFFECT;
	}
	snprintf(job.name, sizeof(job.name), "%s", basename(argv[0]));
	if (enter_background(&job))
		return EXIT_NO_EFFECT;
	unstarted = NULL;
	if (become_commands_user(options->user) ||
	    (job.is_awaited && summary_supervise(options->summary_path)))
		return EXIT_NO_EFFECT;

	execvp(argv[0], argv);
	error = errno;
	fail("cannot run '%s': %s", argv[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
