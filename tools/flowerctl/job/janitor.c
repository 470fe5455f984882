// SPDX-License-Identifier: GPL-2.0-only
/*
 * "flowerctl run" becomes the command, and "attach" ends before the service starts.
 * So a second process does what is left: it keeps the controller's module loaded, warns
 * of what escapes the policy, keeps the job's ledger, follows its terms, and at the end removes
 * a command's cgroup or logs a service's summary.
 *
 * The policy and the cap in force hold without it.  But a timetable or a budget would stand
 * still, so for those a deputy waits to take its place.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <bpf/libbpf.h>

#include "job/accounts.h"

enum {
	COMMAND,	/* its pidfd */
	EVENTS,		/* the cgroup's file cgroup.events */
	REFUSALS,	/* the BPF programs' ring buffer */
	WAITS
};

struct janitor {
	const struct job	*job;
	struct pollfd		wait[WAITS];
	struct ring_buffer	*ring;
	struct family		family;
	struct accounts		accounts;
	__u32			number;		/* among the job's janitors */
	pid_t			deputy;		/* or 0 */
};

static int warn_of_refusal(void *cc, void *port, size_t size)
{
	fail("a connection to port %u cannot use '%s' (does its route lock another?) %s",
	     *(__u32 *)port, (char *)cc, "and is held to two packets per round trip");
	return 0;
}

static void dismiss_deputy(struct janitor *janitor)
{
	if (janitor->deputy > 0 && !kill(janitor->deputy, SIGKILL))
		waitpid(janitor->deputy, NULL, 0);
	janitor->deputy = 0;
}

/* The deputy is a copy of us, and returns from here once we have died. */
static void keep_deputy(struct janitor *janitor)
{
	struct pollfd self = { .events = POLLIN };

	if (!janitor->accounts.ledger.standing.needs_watcher) {
		dismiss_deputy(janitor);
		return;
	}
	if (janitor->deputy > 0 && !waitpid(janitor->deputy, NULL, WNOHANG))
		return;
	/* At a shutdown the job ends first, and its last bytes are still to be charged. */
	signal(SIGTERM, SIG_IGN);
	self.fd = pidfd_open(getpid(), 0);
	janitor->deputy = self.fd < 0 ? -1 : fork();
	if (!janitor->deputy) {
		while (poll(&self, 1, -1) < 1)
			;
		fail("the process that watched %s has died, and another goes on",
		     janitor->job->name);
		reading_free(&janitor->accounts.before);
		accounts_open(&janitor->accounts, janitor->job);
	}
	close(self.fd);
}

static void look(struct janitor *janitor)
{
	/* We were taken for dead. */
	if (janitor->job->memory->janitor != janitor->number) {
		dismiss_deputy(janitor);
		_exit(EXIT_SUCCESS);
	}
	accounts_update(&janitor->accounts, janitor->job);
	keep_deputy(janitor);
}

static void store_outcome(const struct job *job, double end_us)
{
	struct outcome outcome = {
		.elapsed_us = end_us - job->start_us,
		.bytes = { job_bytes(job, SEND), job_bytes(job, RECEIVE) },
	};
	int status;

	if (!job->tells_outcome)
		return;
	if (!job->is_service &&
	    recv(job->exit_socket, &status, sizeof(status), MSG_DONTWAIT) == sizeof(status))
		job->memory->exit_status = status;
	outcome.exit_status = job->memory->exit_status;
	outcome_write(job->owner, job->name, &outcome);
}

/* Until something happens, or the next look is due. */
static void watch(struct janitor *janitor)
{
	double left_ms = LOOK_MS - (now_us() - janitor->accounts.ledger.look_us) / USEC_PER_MSEC;

	if (left_ms > 0 && poll(janitor->wait, WAITS, left_ms + 1) <= 0)
		left_ms = 0;
	if (janitor->ring)
		ring_buffer__consume(janitor->ring);
	if (left_ms <= 0 || janitor->wait[EVENTS].revents)
		janitor->accounts.ledger.escapes += warn_of_escapes(&janitor->family, janitor->job);
	if (janitor->wait[COMMAND].revents) {
		janitor->wait[COMMAND] = (struct pollfd){ .fd = -1 };
		store_outcome(janitor->job, now_us());
		/* Whoever reads our warnings must not wait for a daemon that it left behind. */
		turn_to_syslog();
	}
	if (left_ms <= 0)
		look(janitor);
}

/* Reading also rearms poll(), which tells of the next change.  It fails once the cgroup is gone. */
static bool has_event(const struct janitor *janitor, const char *event)
{
	char text[64] = "";

	return pread(janitor->wait[EVENTS].fd, text, sizeof(text) - 1, 0) > 0 &&
	       strstr(text, event);
}

/* Closed sockets go on sending.  Returns when they had done, or @end_us if they had before. */
static double wait_for_closed_sockets(struct janitor *janitor, double end_us)
{
	for (look(janitor); janitor->accounts.ledger.is_draining; look(janitor)) {
		poll(NULL, 0, LOOK_MS);
		end_us = now_us();
	}
	return end_us;
}

static void watch_command(struct janitor *janitor)
{
	const char *cgroup = janitor->job->cgroup;

	while (has_event(janitor, "populated 1") || janitor->wait[COMMAND].fd >= 0) {
		/* A cgroup that someone else has removed would wake us without end. */
		if (!has_event(janitor, "populated"))
			janitor->wait[EVENTS].fd = -1;
		watch(janitor);
	}
	if (janitor->accounts.ledger.standing.needs_watcher)
		wait_for_closed_sockets(janitor, 0);
	if (!janitor->job->pid)
		store_outcome(janitor->job, now_us());
	cgroup_remove(cgroup);
}

/* A second attach has tightened the policy, and its janitor goes on. */
static bool is_relieved(const struct job *job)
{
	struct found_policy now;

	return cgroup_id(job->cgroup) == job->id && policy_find(job->cgroup, false, &now) &&
	       !strcmp(now.policy.invocation, job->policy.invocation);
}

/* Its cgroup is empty between its commands, and systemd removes it at the end. */
static void watch_service(struct janitor *janitor)
{
	struct accounts *accounts = &janitor->accounts;
	double end_us = now_us();

	while (has_event(janitor, "populated") && !accounts->is_over) {
		bool is_running = has_event(janitor, "populated 1") || accounts->ledger.escapes;

		watch(janitor);
		if (is_running)
			end_us = now_us();
	}

	if (accounts->is_over && is_relieved(janitor->job))
		return;
	end_us = wait_for_closed_sockets(janitor, end_us);
	store_outcome(janitor->job, end_us);
	summary_print(&accounts->ledger, end_us - accounts->ledger.start_us);
}

void janitor_work(const struct job *job)
{
	int refusals = job->refusals;
	struct janitor janitor = {
		.job = job,
		.wait[COMMAND] = { .fd = job->pid ? job->pidfd : -1, .events = POLLIN },
		.wait[EVENTS] = {
			.fd = cgroup_open(job->cgroup, "cgroup.events", O_RDONLY),
			.events = POLLPRI,
		},
		.ring = ring_buffer__new(refusals, warn_of_refusal, (void *)job->policy.cc, NULL),
		.number = ++job->memory->janitor,
	};

	janitor.wait[REFUSALS] = (struct pollfd){ janitor.ring ? refusals : -1, POLLIN };
	if (job->uses_syslog)
		turn_to_syslog();
	/* systemd stops a unit by sending this to all of it, and the job has yet to read. */
	if (job->is_awaited)
		signal(SIGTERM, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	accounts_open(&janitor.accounts, job);
	enforce_terms(&janitor.accounts, job);
	keep_deputy(&janitor);
	if (job->is_service)
		watch_service(&janitor);
	else
		watch_command(&janitor);
	charge_budget(&janitor.accounts, job);
	dismiss_deputy(&janitor);
}

struct start {
	const struct job	*job;
	int			go[2];	/* a pipe, which gets a byte once the job has begun */
};

/* systemd kills what is left in a unit.  The journal still gives it our standard error. */
static int stand_apart(const void *data)
{
	const struct start *start = data;

	return start->job->is_apart ? cgroup_join(cgroup_top(), getpid()) : 0;
}

static void work_once_begun(const void *data)
{
	const struct start *start = data;
	char byte;

	close(start->go[1]);
	if (read(start->go[0], &byte, 1) == 1)
		janitor_work(start->job);
}

/* And only then move @job->pid, if any, into the cgroup, so that the janitor stays outside. */
int janitor_start(const struct job *job)
{
	struct start start = { .job = job };
	int error;

	if (pipe2(start.go, O_CLOEXEC))
		return fail("cannot open a pipe: %s", strerror(errno));

	error = detach(stand_apart, work_once_begun, &start);
	if (!error && job->pid)
		error = cgroup_join(job->cgroup, job->pid);
	if (!error && write(start.go[1], "", 1) != 1)
		error = fail("cannot start a second process: %s", strerror(errno));
	close(start.go[0]);
	close(start.go[1]);
	return error;
}
