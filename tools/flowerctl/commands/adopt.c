// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl adopt: put a running process, its children and their connections in the background. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"

/* A connection that has had data this lately, and more than it sent, is a download. */
#define RECEIVING_MS	10000

struct adoption {
	const struct job	*job;
	char			home[PATH_MAX];
	pid_t			parent;		/* whose children are being taken */
	unsigned int		processes;
	unsigned int		sockets;
	unsigned int		downloads;
	bool			failed;
};

static bool is_downloading(int fd)
{
	struct tcp_info tcp = {};

	getsockopt(fd, IPPROTO_TCP, TCP_INFO, &tcp, &(socklen_t){ sizeof(tcp) });
	return tcp.tcpi_bytes_received > MAX(tcp.tcpi_bytes_acked, CHATTER_BYTES) &&
	       tcp.tcpi_last_data_recv < RECEIVING_MS;
}

/* What has closed or exited meanwhile needs nothing. */
static void take_socket(pid_t pid, int number, __u32 inode, void *data)
{
	struct adoption *adoption = data;
	int fd = process_borrow(pid, number);
	int taken = fd < 0 ? -1 : adopt_socket(fd, &adoption->job->policy);

	if (taken >= 0) {
		adoption->sockets += taken;
		adoption->downloads += taken && is_downloading(fd);
	} else if (errno != EBADF && errno != ESRCH) {
		fail("socket %d of process %d is NOT in the background: %s", number, pid,
		     strerror(errno));
		adoption->failed = true;
	}
	close(fd);
}

static void take_if_child(pid_t pid, void *data);

/*
 * After its move, so that no socket is opened between the two.  With its children: rsync's
 * connection, for one, belongs to ssh.
 */
static void take_process(struct adoption *adoption, pid_t pid)
{
	pid_t parent = adoption->parent;

	adoption->processes++;
	process_visit_sockets(pid, take_socket, adoption);
	adoption->parent = pid;
	processes_visit(take_if_child, adoption);
	adoption->parent = parent;
}

static void take_if_child(pid_t pid, void *data)
{
	struct adoption *adoption = data;
	char name[COMM_SIZE], cgroup[PATH_MAX];

	if (pid == getpid() || process_parent(pid) != adoption->parent || !cgroup_read(pid, cgroup))
		return;

	/* Taking it out of a cgroup of its own would lift that cgroup's limits. */
	if (strcmp(cgroup, adoption->home) && strcmp(cgroup, adoption->job->cgroup)) {
		process_name(pid, name);
		fail("the child %s[%d] has another cgroup: adopt it too", name, pid);
		adoption->failed = true;
	} else if (cgroup_join(adoption->job->cgroup, pid)) {
		adoption->failed = true;
	} else {
		take_process(adoption, pid);
	}
}

static pid_t parse_pid(char **operands)
{
	unsigned long pid;

	if (!operands[0] || operands[1])
		usage_error("adopt needs the ID of one process");
	/* 1 is the whole system. */
	if (!parse_whole(operands[0], INT_MAX, &pid) || pid <= 1)
		usage_error("'%s': give a process ID above 1", operands[0]);
	return pid;
}

static int adopt_run(const struct options *options)
{
	pid_t pid = parse_pid(options->operands);
	struct job job;
	struct adoption adoption = { .job = &job };
	char name[COMM_SIZE];

	/* One cgroup more for each try would gain nothing. */
	if (cgroup_read(pid, adoption.home) && is_in_job(adoption.home)) {
		fail("process %d is in the background already", pid);
		return EXIT_FAILURE;
	}
	process_name(pid, name);
	job = job_from(options, name);
	job.pid = pid;
	job.is_apart = true;
	job.is_adopted = true;
	job.uses_syslog = true;
	if (job_enter(&job))
		return EXIT_FAILURE;
	take_process(&adoption, pid);

	printf("In the background: %u process(es), and %u open TCP socket(s).\n",
	       adoption.processes, adoption.sockets);
	if (adoption.sockets)
		puts("What those receive is NOT controlled: only new connections can be.");
	if (adoption.downloads)
		fail("%u download(s) will not give way: cap them with flowerctl set, or start anew",
		     adoption.downloads);
	return adoption.failed || adoption.downloads ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command adopt_command = {
	"adopt", "PID", "put a running process in the background", adopt_run,
	OPTIONS(&option_name, &option_max_rate, &option_budget, &option_metered, &option_lan,
		&option_cc, &option_no_mark), "@pids",
};
