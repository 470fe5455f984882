// SPDX-License-Identifier: GPL-2.0-only
/*
 * "flowerctl run" becomes the command, and "attach" ends before the service starts.
 * So a second process does what is left: it keeps the controller's module loaded, warns
 * of what escapes the policy, keeps the job's ledger, and at the end removes a command's
 * cgroup or logs a service's summary.  The policy and the cap hold without it.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/libbpf.h>

#include "accounts.h"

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
};

static int warn_of_refusal(void *cc, void *port, size_t size)
{
	fail("a connection to port %u cannot use '%s' (does its route lock another?) %s",
	     *(__u32 *)port, (char *)cc, "and is held to two packets per round trip");
	return 0;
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
		/* Whoever reads our warnings must not wait for a daemon that it left behind. */
		turn_to_syslog();
	}
	if (left_ms <= 0)
		accounts_update(&janitor->accounts, janitor->job);
}

/* Reading also rearms poll(), which tells of the next change.  It fails once the cgroup is gone. */
static bool has_event(const struct janitor *janitor, const char *event)
{
	char text[64] = "";

	return pread(janitor->wait[EVENTS].fd, text, sizeof(text) - 1, 0) > 0 &&
	       strstr(text, event);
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
	accounts_update(accounts, janitor->job);
	while (accounts->ledger.is_draining) {
		poll(NULL, 0, LOOK_MS);
		accounts_update(accounts, janitor->job);
		end_us = now_us();
	}
	summary_print(&accounts->ledger, end_us - accounts->ledger.start_us);
}

void janitor_work(const struct job *job)
{
	int refusals = bpf_object__find_map_fd_by_name(job->bpf, "refusals");
	struct janitor janitor = {
		.job = job,
		.wait[COMMAND] = { .fd = job->pid ? job->pidfd : -1, .events = POLLIN },
		.wait[EVENTS] = {
			.fd = cgroup_open(job->cgroup, "cgroup.events", O_RDONLY),
			.events = POLLPRI,
		},
		.ring = ring_buffer__new(refusals, warn_of_refusal, (void *)job->policy.cc, NULL),
	};

	janitor.wait[REFUSALS] = (struct pollfd){ janitor.ring ? refusals : -1, POLLIN };
	if (job->uses_syslog)
		turn_to_syslog();
	/* systemd stops a unit by sending this to all of it, and the job has yet to read. */
	if (job->is_awaited)
		signal(SIGTERM, SIG_IGN);
	accounts_open(&janitor.accounts, job);
	if (job->pid)
		watch_command(&janitor);
	else
		watch_service(&janitor);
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
