// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a job has done.  The summary must be there when "flowerctl run" ends, so with
 * --summary flowerctl stays, as the command's parent, and ends as the command did: see
 * parent.c.  So it does with --name, since only a parent learns the exit status.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/job.h"

#define POLL_NS		100000000	/* a tenth of the time between the janitor's looks */
/* A janitor that has not looked for so long is gone. */
#define GONE_US		(30 * LOOK_MS * USEC_PER_MSEC)

static double mean_rate_bps(const struct ledger_way *way, double elapsed_us)
{
	return way->bytes ? 8 * way->bytes * USEC_PER_SEC / elapsed_us : 0;
}

/* The last look comes after the end. */
static double yielding_share(const struct ledger_way *way, double elapsed_us)
{
	if (!way->yielding_us)
		return 0;
	return way->yielding_us < elapsed_us ? way->yielding_us / elapsed_us : 1;
}

static void print_way(const char *verb, const struct ledger_way *way, double elapsed_us)
{
	char queue[128] = "";

	if (way->busy_us)
		snprintf(queue, sizeof(queue),
			 ", yielding %.0f %% of the time, with a queue of %.0f ms (at most %.0f)",
			 100 * yielding_share(way, elapsed_us), way->queue_us / USEC_PER_MSEC,
			 way->peak_queue_us / USEC_PER_MSEC);
	fail("%s %.2f MB at %.2f Mbit/s%s", verb, way->bytes / 1e6,
	     mean_rate_bps(way, elapsed_us) / BITS_PER_MBIT, queue);
}

/* To standard error. */
void summary_print(const struct ledger *ledger, double elapsed_us)
{
	fail("%s took %.1f s%s%s", ledger->name, elapsed_us / USEC_PER_SEC,
	     ledger->form ? ", with its controller " : "", form_words[ledger->form] ?: "");
	print_way("sent", &ledger->way[SEND], elapsed_us);
	print_way("received", &ledger->way[RECEIVE], elapsed_us);
	if (ledger->escapes)
		fail("%u of its processes left the background, and are not counted",
		     ledger->escapes);
}

static void print_json_way(const char *name, const struct ledger_way *way, double elapsed_us)
{
	json_object(name);
	json_number("bytes", way->bytes);
	json_number("rate_bps", mean_rate_bps(way, elapsed_us));
	json_decimal("yielding_share", yielding_share(way, elapsed_us));
	json_number("qdelay_us", way->busy_us ? way->queue_us : NAN);
	json_number("peak_qdelay_us", way->busy_us ? way->peak_queue_us : NAN);
	json_end();
}

/* As a shell gives it. */
static int exit_status_of(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void print_json(const struct ledger *ledger, double elapsed_us, int status)
{
	json_begin();
	json_decimal("time", unix_time_s());
	json_string("name", ledger->name);
	json_number("exit_status", exit_status_of(status));
	json_number("elapsed_us", elapsed_us);
	json_number("escapes", ledger->escapes);
	json_string("form", form_keys[ledger->form]);
	for (enum direction way = 0; way < WAYS; way++)
		print_json_way(way_names[way], &ledger->way[way], elapsed_us);
	json_end();
}

/* A line is shorter than the stream's buffer, so a reader finds all of it or nothing. */
static int write_json(int file, const struct ledger *ledger, double elapsed_us, int status)
{
	signal(SIGPIPE, SIG_IGN);
	dup2(file, STDOUT_FILENO);
	print_json(ledger, elapsed_us, status);
	if (!fflush(stdout))
		return 0;
	return fail("cannot write the summary: %s", strerror(errno));
}

struct stream_search {
	const char	*path;
	int		*fd;
};

static void match_stream(int fd, const void *data)
{
	const struct stream_search *search = data;
	char own[32];

	snprintf(own, sizeof(own), "/proc/self/fd/%d", fd);
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && is_same_file(search->path, own))
		*search->fd = fd;
}

/* A file that the caller has opened for us, as a log, is added to.  Any other is emptied. */
static int open_summary(const char *path)
{
	int file, stream = strcmp(path, "-") ? -1 : STDOUT_FILENO;

	if (stream < 0)
		visit_inherited_fds(match_stream, &(struct stream_search){ path, &stream });
	file = stream < 0 ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) :
			    fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (file < 0)
		return fail("cannot write the summary to '%s': %s", path, strerror(errno));
	return file;
}

/* The command @name has not been run. */
void summary_of_refusal(const char *path, const char *name, int exit_status)
{
	int file = open_summary(path);
	struct ledger ledger = {};

	snprintf(ledger.name, sizeof(ledger.name), "%s", name);
	if (file >= 0)
		write_json(file, &ledger, 0, W_EXITCODE(exit_status, 0));
}

/*
 * A ledger from after the end.  The kernel goes on sending what a program has left in its
 * sockets, so that moves @end_us on, unless someone loses patience.
 */
static bool wait_for_ledger(const char *cgroup, struct ledger *ledger, double *end_us, bool patient)
{
	const struct timespec pause = { .tv_nsec = POLL_NS };
	sigset_t impatience;

	sigemptyset(&impatience);
	sigaddset(&impatience, SIGHUP);
	sigaddset(&impatience, SIGINT);
	sigaddset(&impatience, SIGQUIT);
	sigaddset(&impatience, SIGTERM);
	while (ledger_read(cgroup, ledger) && now_us() - *end_us < GONE_US) {
		if (ledger->look_us > *end_us) {
			if (!ledger->is_draining || !patient)
				return true;
			*end_us = ledger->look_us;
		}
		patient &= sigtimedwait(&impatience, NULL, &pause) < 0;
	}
	return false;
}

static noreturn void report_end(const char *cgroup, int file, int status)
{
	double end_us = now_us();
	struct ledger ledger;
	int error = 0;

	if (!wait_for_ledger(cgroup, &ledger, &end_us, !WIFSIGNALED(status)))
		error = fail("no summary: the process that kept the job's figures has been killed");
	else if (file < 0)
		summary_print(&ledger, end_us - ledger.start_us);
	else
		error = write_json(file, &ledger, end_us - ledger.start_us, status);
	parent_end_as(error && !status ? W_EXITCODE(EXIT_FAILURE, 0) : status);
}

/* From inside the job.  It returns only in the child, which is to become the command. */
int summary_supervise(const struct job *job, const char *path)
{
	int file = path ? open_summary(path) : -1, status, role;
	char cgroup[PATH_MAX];

	if ((path && file < 0) || cgroup_of(getpid(), cgroup))
		return -1;
	role = parent_stay(&status);
	if (role <= 0)
		return role;
	send(job->exit_socket, &(int){ exit_status_of(status) }, sizeof(int), MSG_NOSIGNAL);
	if (job->is_awaited)
		report_end(cgroup, file, status);
	parent_end_as(status);
}
