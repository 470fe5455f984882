// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl adopt: put a running process, its children and their connections in the background. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "job.h"

/*
 * A socket stays in the cgroup where it was opened, so the BPF programs never see it.
 * Returns 1 for a TCP socket, 0 for anything else, or -1 with errno set.
 */
int adopt_socket(int fd, const struct policy *policy)
{
	int tos = TOS_LE;

	if (!is_tcp(fd))
		return 0;
	if (setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, policy->cc, strlen(policy->cc)))
		return -1;
	if (policy->mark) {
		setsockopt(fd, IPPROTO_IP, IP_TOS, &tos, sizeof(tos));
		setsockopt(fd, IPPROTO_IPV6, IPV6_TCLASS, &tos, sizeof(tos));
	}
	return 1;
}

struct adoption {
	const struct job	*job;
	char			home[PATH_MAX];
	int			pidfd;
	unsigned int		processes;
	unsigned int		sockets;
	bool			failed;
};

/* What has closed or exited meanwhile needs nothing. */
static void take_socket(pid_t pid, int number, __u32 inode, void *data)
{
	struct adoption *adoption = data;
	int fd = syscall(SYS_pidfd_getfd, adoption->pidfd, number, 0);
	int taken = fd < 0 ? -1 : adopt_socket(fd, &adoption->job->policy);

	if (taken >= 0) {
		adoption->sockets += taken;
	} else if (errno != EBADF && errno != ESRCH) {
		fail("socket %d of process %d is NOT in the background: %s", number, pid,
		     strerror(errno));
		adoption->failed = true;
	}
	close(fd);
}

/* After the move, so that no socket is opened between the two. */
static void take_sockets(struct adoption *adoption, pid_t pid)
{
	adoption->processes++;
	adoption->pidfd = syscall(SYS_pidfd_open, pid, 0);
	if (adoption->pidfd >= 0)
		process_visit_sockets(pid, take_socket, adoption);
	close(adoption->pidfd);
}

/* rsync's connection, for one, belongs to its child ssh. */
static void take_children(struct adoption *adoption, pid_t parent)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	char name[COMM_SIZE], cgroup[PATH_MAX];

	while (proc && (entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);

		if (pid <= 0 || pid == getpid() || process_parent(pid) != parent ||
		    !cgroup_read(pid, cgroup))
			continue;

		/* Taking it out of a cgroup of its own would lift that cgroup's limits. */
		if (strcmp(cgroup, adoption->home) && strcmp(cgroup, adoption->job->cgroup)) {
			process_name(pid, name);
			fail("the child %s[%d] has another cgroup: adopt it too", name, pid);
			adoption->failed = true;
		} else if (cgroup_join(adoption->job->cgroup, pid)) {
			adoption->failed = true;
		} else {
			take_sockets(adoption, pid);
			take_children(adoption, pid);
		}
	}
	if (proc)
		closedir(proc);
}

static pid_t parse_pid(char **operands)
{
	const char *text = operands[0];

	if (!text || operands[1])
		usage_error("adopt needs the ID of one process");
	/* No ID has more than seven digits, and 1 is the whole system. */
	if (text[strspn(text, "0123456789")] || strlen(text) > 7 || atoi(text) <= 1)
		usage_error("'%s': give a process ID above 1", text);
	return atoi(text);
}

int adopt_command(const struct options *options)
{
	struct job job = {
		.policy = options->policy,
		.pid = parse_pid(options->operands),
		.is_apart = true,
		.is_adopted = true,
		.uses_syslog = true,
	};
	struct adoption adoption = { .job = &job };

	/* One cgroup more for each try would gain nothing. */
	if (cgroup_read(job.pid, adoption.home) && is_in_job(adoption.home)) {
		fail("process %d is in the background already", job.pid);
		return EXIT_FAILURE;
	}
	process_name(job.pid, job.name);
	if (job_prepare(&job))
		return EXIT_FAILURE;
	if (janitor_start(&job)) {
		rmdir(job.cgroup);
		return EXIT_FAILURE;
	}
	take_sockets(&adoption, job.pid);
	take_children(&adoption, job.pid);

	printf("In the background: %u process(es), and %u open TCP socket(s).\n",
	       adoption.processes, adoption.sockets);
	if (adoption.sockets)
		puts("What those receive is NOT controlled: only new connections can be.");
	return adoption.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
