// SPDX-License-Identifier: GPL-2.0-only
/* Make a job's cgroup ready, and start the processes that work beside it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"

/* If our caller ignores SIGCHLD, the kernel keeps no status for us. */
static int succeeds(int (*step)(const void *data), const void *data)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	int status = -1;

	if (!child)
		_exit(step(data) ? EXIT_FAILURE : EXIT_SUCCESS);
	if (child < 0)
		fail("cannot start a process: %s", strerror(errno));
	else
		waitpid(child, &status, 0);
	signal(SIGCHLD, inherited);
	return status ? -1 : 0;
}

static int verify_inside(const void *data)
{
	const struct job *job = data;

	return cgroup_join(job->cgroup, getpid()) ?: policy_verify(&job->policy);
}

void job_open_ledger(struct job *job)
{
	struct ledger ledger = { .start_us = now_us() };

	job->id = cgroup_id(job->cgroup);
	job->start_us = ledger.start_us;
	if (*job->policy.cc)
		job->form = strcmp(job->policy.cc, "flower") ? FORM_MODULE : controller_form();
	ledger.form = job->form;
	memcpy(ledger.name, job->name, sizeof(ledger.name));
	ledger_write(job->cgroup, &ledger);
}

/*
 * A cgroup below that of @job->pid, in which the policy has been seen to work.  This
 * process holds the controller's module from then on, and so does a janitor that it starts.
 */
int job_prepare(struct job *job)
{
	char parent[PATH_MAX];

	job->pidfd = syscall(SYS_pidfd_open, job->pid, 0);
	if (job->pidfd < 0)
		return fail("cannot watch process %d: %s", job->pid, strerror(errno));
	if (cgroup_of(job->pid, parent) || (!geteuid() && policy_inherit(&job->policy, parent)) ||
	    controller_hold(&job->policy) < 0 || cgroup_create(parent, job->cgroup))
		return -1;

	job->bpf = policy_attach(&job->policy, job->cgroup);
	if (!job->bpf || succeeds(verify_inside, job)) {
		rmdir(job->cgroup);
		return -1;
	}
	job_open_ledger(job);
	return 0;
}

struct errand {
	int		(*prepare)(const void *data);
	void		(*work)(const void *data);
	const void	*data;
};

static int fork_again(const void *data)
{
	const struct errand *errand = data;
	pid_t child;

	setsid();
	if (errand->prepare && errand->prepare(errand->data))
		return -1;
	child = fork();
	if (child)
		return child < 0 ? fail("cannot start a process: %s", strerror(errno)) : 0;

	close_inherited_fds();
	/* Keep no file system busy. */
	if (chdir("/"))
		fail("cannot leave the working directory: %s", strerror(errno));
	signal(SIGPIPE, SIG_IGN);
	errand->work(errand->data);
	return 0;
}

/*
 * In its own session and forked twice, so it is neither the command's job nor its child.
 * @prepare, unless NULL, is done before this returns.
 */
int detach(int (*prepare)(const void *data), void (*work)(const void *data), const void *data)
{
	return succeeds(fork_again, &(struct errand){ prepare, work, data });
}
