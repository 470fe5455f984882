// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl run: move into a new cgroup that carries the policy, then become
 * the command.  As no process stands in between, signals, job control, the
 * standard streams and the exit status are simply the command's own.  Only
 * --summary and --name need one: see parent.c.
 */
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "commands/commands.h"

#define INHERITED_DOWNLOAD "what the inherited socket %d receives is NOT in the background"

/* Under inetd the standard error is the connection, and a warning there would break it. */
static void warn_of_download(int fd)
{
	if (is_tcp(STDERR_FILENO))
		syslog(LOG_WARNING, INHERITED_DOWNLOAD, fd);
	else
		fail(INHERITED_DOWNLOAD, fd);
}

static void note_inherited(int fd, const void *job)
{
	((struct job *)job)->is_adopted |= is_tcp(fd);
}

/* As under inetd or ">/dev/tcp/". */
static void take_inherited(int fd, const void *data)
{
	const struct job *job = data;
	const struct policy *policy = &job->policy;
	struct terms terms = job_first_terms(job);

	if (!is_tcp(fd))
		return;

	/* Until the janitor's first look it would run free, and it may be done by then. */
	if (terms_hold_back(&terms)) {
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

/* We keep one end of the socket for the exit status, and the janitor has the other. */
static int enter_as_root(struct job *job)
{
	int ends[2], error;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail("cannot open a socket: %s", strerror(errno));
	job->exit_socket = ends[0];
	error = job_enter(job);
	close(ends[0]);
	job->exit_socket = ends[1];
	return error;
}

/* Until the command has been started, any exit is a refusal that the summary must tell of. */
static const struct options *unstarted;
static pid_t own_pid;

static void note_refusal(int exit_status, void *unused)
{
	const struct options *options = unstarted;
	const char *name;

	if (!options || getpid() != own_pid)
		return;
	name = options->name ?: basename(options->operands[0] ?: "");
	if (options->name && is_a_name(name) && !geteuid())
		outcome_write(0, name, &(struct outcome){ .exit_status = exit_status });
	if (options->summary_path && !become_commands_user(options->user))
		summary_of_refusal(options->summary_path, name, exit_status);
}

/* Or last night's summary and outcome would stay, and pass for this run's. */
void run_expect_refusal(const struct options *options)
{
	unstarted = options;
	own_pid = getpid();
	on_exit(note_refusal, NULL);
}

static int enter_background(struct job *job)
{
	visit_inherited_fds(note_inherited, job);
	if (geteuid() ? service_start_job(job) : enter_as_root(job))
		return -1;
	visit_inherited_fds(take_inherited, job);
	return 0;
}

static int run_run(const struct options *options)
{
	char **argv = options->operands;
	struct job job;
	int error;

	if (!argv[0])
		usage_error("run needs a command");
	if (options->user && geteuid() && find_user(options->user)->pw_uid != geteuid()) {
		fail("only root can run a command as '%s': use sudo", options->user);
		return EXIT_NO_EFFECT;
	}
	job = job_from(options, basename(argv[0]));
	job.pid = getpid();
	job.is_awaited = options->has_summary;
	job.tells_outcome = options->has_summary || options->name;
	if (enter_background(&job))
		return EXIT_NO_EFFECT;
	unstarted = NULL;
	if (become_commands_user(options->user) ||
	    (job.tells_outcome && summary_supervise(&job, options->summary_path)))
		return EXIT_NO_EFFECT;

	execvp(argv[0], argv);
	error = errno;
	fail("cannot run '%s': %s", argv[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static void take_summary(struct options *options, const struct option_spec *spec, const char *text)
{
	if (text && !*text)
		usage_error("--summary= needs the name of a file");
	options->has_summary = true;
	options->summary_path = text;
}

static void take_user(struct options *options, const struct option_spec *spec, const char *text)
{
	if (!find_user(text))
		value_error(spec, text, "there is no such user");
	options->user = text;
}

const struct command run_command = {
	"run", "[--] COMMAND [ARGUMENT...]", "run a command and its children in the background",
	run_run,
	OPTIONS(&option_name, &option_max_rate, &option_budget, &option_metered, &option_lan,
		&option_only, &option_cc, &option_no_mark,
		OPTION("summary", "FILE", "at the end, say what the job did; to FILE, as JSON",
		       take_summary, .is_optional = true),
		OPTION("user", "NAME", "run the command as NAME (default: whoever typed sudo)",
		       take_user, "@users")),
	.takes_command = true,
};
