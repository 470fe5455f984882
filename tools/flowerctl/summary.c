// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a job has done.  The summary must be there when "flowerctl run" ends, so with
 * --summary flowerctl stays, as the command's parent, and ends as the command did.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"

#define POLL_NS		100000000	/* a tenth of the time between the janitor's looks */
/* A janitor that has not looked for so long is gone. */
#define GONE_US		(30 * LOOK_MS * USEC_PER_MSEC)

static const int passed_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

static double mean_rate_bps(const struct ledger_way *way, double elapsed_us)
{
	return 8 * way->bytes * USEC_PER_SEC / elapsed_us;
}

/* The last look comes after the end. */
static double yielding_share(const struct ledger_way *way, double elapsed_us)
{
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
	printf(",\"%s\":{\"bytes\":%.0f,\"rate_bps\":%.0f,\"yielding_share\":%.3f", name,
	       way->bytes, mean_rate_bps(way, elapsed_us), yielding_share(way, elapsed_us));
	if (way->busy_us)
		printf(",\"qdelay_us\":%.0f,\"peak_qdelay_us\":%.0f}", way->queue_us,
		       way->peak_queue_us);
	else
		printf(",\"qdelay_us\":null,\"peak_qdelay_us\":null}");
}

static void print_json(const struct ledger *ledger, double elapsed_us, int status)
{
	printf("{\"version\":%d,\"time\":%.3f,\"name\":", JSON_VERSION, unix_time_s());
	print_json_string(ledger->name);
	printf(",\"exit_status\":%d,\"elapsed_us\":%.0f,\"escapes\":%u",
	       WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), elapsed_us,
	       ledger->escapes);
	printf(",\"form\":%s", form_keys[ledger->form]);
	print_json_way("send", &ledger->way[SEND], elapsed_us);
	print_json_way("receive", &ledger->way[RECEIVE], elapsed_us);
	puts("}");
}

static int wait_for_command(pid_t command, const sigset_t *signals)
{
	siginfo_t signal;
	int status;

	while (waitpid(command, &status, WNOHANG) != command) {
		/* What the terminal sends has reached the command too. */
		if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
		    signal.si_code != SI_KERNEL)
			kill(command, signal.si_signo);
	}
	return status;
}

/*
 * A ledger from after the end.  The kernel goes on sending what a program has left in its
 * sockets, so that moves @end_us on, unless someone loses patience.
 */
static bool wait_for_ledger(const char *cgroup, struct ledger *ledger, double *end_us,
			    const sigset_t *signals, bool patient)
{
	const struct timespec pause = { .tv_nsec = POLL_NS };

	while (ledger_read(cgroup, ledger) && now_us() - *end_us < GONE_US) {
		int number;

		if (ledger->look_us > *end_us) {
			if (!ledger->is_draining || !patient)
				return true;
			*end_us = ledger->look_us;
		}
		number = sigtimedwait(signals, NULL, &pause);
		patient &= number < 0 || number == SIGCHLD;
	}
	return false;
}

static noreturn void end_as(int status)
{
	const struct rlimit no_core = {};
	sigset_t none;

	if (WIFSIGNALED(status)) {
		setrlimit(RLIMIT_CORE, &no_core);
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
	}
	exit(WEXITSTATUS(status));
}

static noreturn void supervise(pid_t command, const char *cgroup, int file, const sigset_t *signals)
{
	int status = wait_for_command(command, signals);
	double end_us = now_us();
	struct ledger ledger;
	int error = 0;

	if (!wait_for_ledger(cgroup, &ledger, &end_us, signals, !WIFSIGNALED(status))) {
		error = fail("no summary: the process that kept the job's figures has been killed");
	} else if (file < 0) {
		summary_print(&ledger, end_us - ledger.start_us);
	} else {
		dup2(file, STDOUT_FILENO);
		print_json(&ledger, end_us - ledger.start_us, status);
		if (fflush(stdout))
			error = fail("cannot write the summary: %s", strerror(errno));
	}
	end_as(error && !status ? W_EXITCODE(EXIT_FAILURE, 0) : status);
}

/* From inside the job.  It returns only in the child, which is to become the command. */
int summary_supervise(const char *path)
{
	int file = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
	sigset_t signals, inherited_mask;
	sighandler_t inherited;
	char cgroup[PATH_MAX];
	pid_t command;

	if (path && file < 0)
		return fail("cannot write the summary to '%s': %s", path, strerror(errno));
	if (cgroup_of(getpid(), cgroup))
		return -1;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(passed_signals); i++)
		sigaddset(&signals, passed_signals[i]);
	sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
	inherited = signal(SIGCHLD, SIG_DFL);

	command = fork();
	if (command < 0)
		return fail("cannot start a process: %s", strerror(errno));
	if (command) {
		close_inherited_fds();
		signal(SIGPIPE, SIG_IGN);
		supervise(command, cgroup, file, &signals);
	}

	/* SIGKILL cannot be passed on. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGCHLD, inherited);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
	return 0;
}
