// SPDX-License-Identifier: GPL-2.0-only
/*
 * Warn of a job's processes that have moved to another cgroup, as a snap does, and
 * anything under "runuser -l", "systemd-run --scope" or PAMName=.  The kernel tells
 * nobody of a move, so we look.  They are not brought back: a snap refuses to run
 * anywhere else, and a session's limits would be lost.
 *
 * A process is the job's if it has been seen in the cgroup, if its parent is, or if
 * systemd started it for the same run of the same unit.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"

/* Strangers are examined only while they are new, but for long enough to get through PAM. */
#define YOUNG_LOOKS	5

#define ENVIRONMENT_BYTES	65536	/* systemd puts its own variables first */

enum kinship {
	STRANGER,
	MEMBER,
	ESCAPED,
};

struct process {
	pid_t		pid;
	unsigned int	looks;
	enum kinship	kinship;
};

static int compare_pids(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static struct process *find(const struct family *family, pid_t pid)
{
	const struct process key = { .pid = pid };

	if (!family->count)
		return NULL;
	return bsearch(&key, family->process, family->count, sizeof(key), compare_pids);
}

struct renewal {
	const struct family	*old;
	struct family		now;
};

static void add_process(pid_t pid, void *data)
{
	struct renewal *renewal = data;
	const struct process new = { .pid = pid };
	struct process *added;

	added = pid == getpid() ? NULL : APPEND(renewal->now.process, renewal->now.count);
	if (added)
		*added = *(find(renewal->old, pid) ?: &new);
}

/* All that exist now, with what was known of them.  If none has begun, the list still does. */
static void renew(struct family *family)
{
	struct renewal renewal = { .old = family, .now.newest = process_newest() };

	if (family->newest && family->newest == renewal.now.newest)
		return;
	processes_visit(add_process, &renewal);
	free(family->process);
	*family = renewal.now;
}

static bool has_invocation(pid_t pid, const char *invocation)
{
	static char environment[ENVIRONMENT_BYTES];
	char path[32], variable[32 + INVOCATION_SIZE];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	snprintf(variable, sizeof(variable), "INVOCATION_ID=%s", invocation);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, environment, sizeof(environment));
	close(fd);
	return length > 0 && memmem(environment, length, variable, strlen(variable));
}

static enum kinship kinship_of(const struct family *family, const struct job *job, pid_t pid)
{
	const struct process *parent = find(family, process_parent(pid));

	/* One warning is enough for a process and its children. */
	if (parent && parent->kinship != STRANGER)
		return parent->kinship;
	if (pid == job->pid || cgroup_place(job->cgroup, pid) == INSIDE ||
	    (*job->policy.invocation && has_invocation(pid, job->policy.invocation)))
		return MEMBER;
	return STRANGER;
}

/*
 * The janitor of a second attach, or of an adopt within the job, stands apart on purpose.  A
 * process that has ended has no program, and no connections.
 */
static bool may_leave(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return is_same_file(path, "/proc/self/exe") || (access(path, F_OK) && errno == ENOENT);
}

/* Returns how many escapes are new. */
unsigned int warn_of_escapes(struct family *family, const struct job *job)
{
	unsigned int escapes = 0;
	char name[COMM_SIZE];

	renew(family);
	for (size_t i = 0; i < family->count; i++) {
		struct process *process = &family->process[i];

		if (process->kinship == STRANGER && process->looks < YOUNG_LOOKS) {
			process->looks++;
			process->kinship = kinship_of(family, job, process->pid);
		}
		if (process->kinship != MEMBER ||
		    cgroup_place(job->cgroup, process->pid) != OUTSIDE || may_leave(process->pid))
			continue;

		process->kinship = ESCAPED;
		process_name(process->pid, name);
		fail("%s[%d] has moved to another cgroup, so its new connections are %s %d", name,
		     process->pid, "NOT in the background: try sudo flowerctl adopt", process->pid);
		escapes++;
	}
	return escapes;
}
