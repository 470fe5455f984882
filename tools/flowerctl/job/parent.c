// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stand between the caller and the command, as if nobody did.
 *
 * A signal for us alone must be passed on, but one for the process group or the cgroup has
 * reached the command already, and nothing in it says which it was.  So a third process, the
 * witness, notes the signals that it gets too.  It also passes on a stop, which we cannot catch.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/job.h"

#define LOOK_NS		100000000	/* how often the witness looks whether we are stopped */
/* systemd signals a unit's processes one by one, so the witness may hear this much later. */
#define WITNESS_US	(100 * USEC_PER_MSEC)
/* And on a busy host it may have heard this much earlier. */
#define SAME_SIGNAL_US	(2 * USEC_PER_SEC)

/* By signal, when the witness last got it; in memory that it shares with us. */
static double *heard_us;

static bool has_heard(int number, double at_us)
{
	double when_us;

	__atomic_load(&heard_us[number], &when_us, __ATOMIC_RELAXED);
	return when_us && when_us > at_us - SAME_SIGNAL_US;
}

static void set_heard(int number, double when_us)
{
	__atomic_store(&heard_us[number], &when_us, __ATOMIC_RELAXED);
}

static bool is_a_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static noreturn void witness(pid_t parent, pid_t command)
{
	const struct timespec pause = { .tv_nsec = LOOK_NS };
	bool all_stop = false;
	sigset_t all;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	while (getppid() == parent) {
		int number = sigtimedwait(&all, NULL, &pause);

		if (number > 0) {
			set_heard(number, now_us());
			all_stop = number != SIGCONT && (all_stop || is_a_stop(number));
		} else if (!all_stop && process_is_stopped(parent) &&
			   !process_is_stopped(command)) {
			kill(command, SIGSTOP);
			/* It may have gone on, and passed that on, since we looked. */
			if (!process_is_stopped(parent))
				kill(command, SIGCONT);
		}
	}
	_exit(EXIT_SUCCESS);
}

static void pass_on(int number, pid_t command)
{
	double at_us = now_us();

	while (!has_heard(number, at_us) && now_us() < at_us + WITNESS_US)
		usleep(WITNESS_US / 10);
	if (!has_heard(number, at_us))
		kill(command, number);
	set_heard(number, 0);
}

static int wait_for(pid_t command, const sigset_t *signals)
{
	int status;

	while (waitpid(command, &status, WNOHANG) != command) {
		int number = sigwaitinfo(signals, NULL);

		if (number > 0 && number != SIGCHLD)
			pass_on(number, command);
	}
	return status;
}

/*
 * Returns 0 in a child, which is to become the command.  In the parent it returns 1 when that has
 * ended, with its @status, and with all signals blocked that do not stop a process.
 */
int parent_stay(int *status)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t self = getpid(), command, third;
	sigset_t signals, inherited_mask;

	sigfillset(&signals);
	for (int number = 1; number < NSIG; number++) {
		if (is_a_stop(number))
			sigdelset(&signals, number);
	}
	sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
	heard_us = mmap(NULL, NSIG * sizeof(*heard_us), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	command = heard_us == MAP_FAILED ? -1 : fork();
	if (command < 0)
		return fail("cannot start a process: %s", strerror(errno));
	if (!command) {
		/* SIGKILL cannot be passed on. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signal(SIGCHLD, inherited);
		sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
		return 0;
	}

	close_inherited_fds();
	third = fork();
	if (!third)
		witness(self, command);
	*status = wait_for(command, &signals);
	if (third > 0 && !kill(third, SIGKILL))
		waitpid(third, NULL, 0);
	return 1;
}

void parent_end_as(int status)
{
	const struct rlimit no_core = {};
	sigset_t own;

	if (WIFSIGNALED(status)) {
		setrlimit(RLIMIT_CORE, &no_core);
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
		sigemptyset(&own);
		sigaddset(&own, WTERMSIG(status));
		sigprocmask(SIG_UNBLOCK, &own, NULL);
	}
	exit(WEXITSTATUS(status));
}
