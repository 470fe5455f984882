/* SPDX-License-Identifier: GPL-2.0-only */
/* A job is a cgroup that carries the policy: a command, a service, or an adopted process. */
#ifndef JOB_H
#define JOB_H

#include <limits.h>
#include <stdio.h>

#include "flowerctl.h"

#define JOB_NAME_SIZE	128
#define LEDGER_ATTRIBUTE "user.flower.ledger1"	/* new fields go at the end */
#define LOOK_MS		1000	/* how often the janitor looks at its job */

/**
 * struct job - as those who start and watch it know it
 * @policy: what its sockets get
 * @name: of the command or unit
 * @cgroup: its path
 * @id: and its number
 * @bpf: the policy's programs and maps
 * @pid: the command; 0 for a service
 * @pidfd: for @pid
 * @start_us: by now_us()
 * @form: of its sender's controller then
 * @is_apart: the janitor must outlast the unit or session that starts it
 * @is_adopted: it has sockets that stayed in another cgroup
 * @is_awaited: the job itself will read its last figures
 * @uses_syslog: nobody would read the janitor's standard error
 */
struct job {
	struct policy		policy;
	char			name[JOB_NAME_SIZE];
	char			cgroup[PATH_MAX];
	__u64			id;
	struct bpf_object	*bpf;
	pid_t			pid;
	int			pidfd;
	double			start_us;
	enum form		form;
	bool			is_apart;
	bool			is_adopted;
	bool			is_awaited;
	bool			uses_syslog;
};

/**
 * struct ledger_way - one direction of a job, since it began
 * @bytes: of IP packets
 * @busy_us: the time in which it had data to move in the background
 * @yielding_us: the part of that in which it gave way
 * @queue_us: the mean queue over @busy_us
 * @peak_queue_us: and the highest
 * @is_capped: it is now held by --max-rate
 */
struct ledger_way {
	double	bytes;
	double	busy_us;
	double	yielding_us;
	double	queue_us;
	double	peak_queue_us;
	__u8	is_capped;
};

/**
 * struct ledger - what a job has done, as of its janitor's last look
 * @name: of the job
 * @start_us: when it began, by now_us()
 * @look_us: when the rest was written
 * @way: by enum direction
 * @escapes: processes that have left its cgroup
 * @form: enum form, of the controller that it began to send with
 * @is_draining: sockets that their program has closed are still getting data through
 * @inner_bytes: by direction, the part of the bytes that jobs within this one have moved
 */
struct ledger {
	char			name[JOB_NAME_SIZE];
	double			start_us;
	double			look_us;
	struct ledger_way	way[WAYS];
	__u32			escapes;
	__u8			form;
	__u8			is_draining;
	double			inner_bytes[WAYS];
};

/* job.c */
void job_open_ledger(struct job *job);
int job_prepare(struct job *job);
int detach(int (*prepare)(const void *data), void (*work)(const void *data), const void *data);

/* janitor.c */
int janitor_start(const struct job *job);
void janitor_work(const struct job *job);

/* escapes.c: all processes, and which are the job's; zero at first */
struct family {
	struct process	*process;
	size_t		count;
};

unsigned int warn_of_escapes(struct family *family, const struct job *job);

/* ledger.c: these print nothing */
struct listed_job {
	__u64		id;		/* of its cgroup */
	struct ledger	ledger;		/* with its bytes less @inner_bytes */
};

struct jobs {
	struct listed_job	*job;
	size_t			count;
	struct job_cgroup	*cgroup;	/* each that belongs to one of them */
	size_t			cgroups;
};

bool ledger_write(const char *cgroup, const struct ledger *ledger);
bool ledger_read(const char *cgroup, struct ledger *ledger);
void jobs_read(struct jobs *jobs, const char *top);
const struct listed_job *jobs_find(const struct jobs *jobs, __u64 id);
void jobs_free(struct jobs *jobs);

/* summary.c */
void summary_print(const struct ledger *ledger, double elapsed_us);
int summary_supervise(const char *path);
void summary_of_refusal(const char *path, const char *name, int exit_status);

/* parent.c */
int parent_stay(int *status);
noreturn void parent_end_as(int status);

/* run.c */
void run_expect_refusal(const struct options *options);

/* adopt.c */
int adopt_socket(int fd, const struct policy *policy);

/* serve.c */
int ask_for_job(const struct job *job);

#endif /* JOB_H */
