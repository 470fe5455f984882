// SPDX-License-Identifier: GPL-2.0-only
/* Make a job's cgroup ready, and start the processes that work beside it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/accounts.h"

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

/* One that is taken from a process or a path may not do for a file's. */
void job_set_name(struct job *job, const char *name)
{
	snprintf(job->name, sizeof(job->name), "%s", *name ? name : "_");
	for (char *slash = job->name; (slash = strchr(slash, '/'));)
		*slash = '_';
}

/* Before the policy has taken anything over from another. */
struct terms job_first_terms(const struct job *job)
{
	struct terms terms;

	memset(&terms, 0, sizeof(terms));
	terms.is_left_alone[SEND] = !*job->policy.cc;
	terms.is_left_alone[RECEIVE] = job->policy.receive == DOWNLOAD_ONLY_SEND;
	terms_change(&terms, &job->change);
	return terms;
}

/* A job must not begin with terms that cannot hold. */
static int check_terms(const struct job *job, const struct terms *terms)
{
	struct budget budget;

	if (terms->heeds_meter && link_is_metered() < 0)
		return fail(NO_MANAGER);
	if (job->change.parts & CHANGE_BUDGET &&
	    budget_set(job->owner, job->name, &job->change.budget))
		return -1;
	if (budget_read(job->owner, job->name, &budget))
		return fail("cannot read the budget of %s in %s (--budget off removes it): %s",
			    job->name, STATE_FOLDER, strerror(errno));
	if (!job->has_meter && (budget.limit_bytes || terms_hold_back(terms)))
		return fail("so %s cannot be held back", job->name);
	return 0;
}

/* Once the programs are on its cgroup: put @terms into effect, and open the ledger. */
int job_begin(struct job *job, const struct terms *terms)
{
	struct accounts accounts;

	if (check_terms(job, terms))
		return -1;
	job->id = cgroup_id(job->cgroup);
	job->start_us = now_us();
	if (*job->policy.cc)
		job->form = strcmp(job->policy.cc, "flower") ? FORM_MODULE : controller_form();
	job->memory->job = *job;
	job->memory->terms = *terms;
	job->memory->exit_status = -1;

	accounts_open(&accounts, job);
	enforce_terms(&accounts, job);
	ledger_write(job->cgroup, &accounts.ledger);
	reading_free(&accounts.before);
	return 0;
}

/* Reading a ledger takes the right to read its folder. */
static int hide_from_others(const struct job *job)
{
	if (job->owner && (chown(job->cgroup, 0, job->group) || chmod(job->cgroup, 0751)))
		return fail("cannot prepare the cgroup %s: %s", job->cgroup, strerror(errno));
	return 0;
}

/*
 * A cgroup below that of @job->pid, in which the policy has been seen to work.  This
 * process holds the controller's module from then on, and so does a janitor that it starts.
 */
int job_prepare(struct job *job)
{
	struct terms terms = job_first_terms(job);
	char parent[PATH_MAX];

	job->pidfd = pidfd_open(job->pid, 0);
	if (job->pidfd < 0)
		return fail("cannot watch process %d: %s", job->pid, strerror(errno));
	if (cgroup_of(job->pid, parent) || (!geteuid() && policy_inherit(&job->policy, parent)) ||
	    controller_hold(&job->policy) < 0 || cgroup_create(parent, job->cgroup))
		return -1;

	if (hide_from_others(job) || policy_attach(job) || succeeds(verify_inside, job) ||
	    job_begin(job, &terms)) {
		rmdir(job->cgroup);
		return -1;
	}
	return 0;
}

/* Move @job->pid into a new job, which has its janitor. */
int job_enter(struct job *job)
{
	if (job_prepare(job))
		return -1;
	if (janitor_start(job)) {
		rmdir(job->cgroup);
		return -1;
	}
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
