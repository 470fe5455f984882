/* SPDX-License-Identifier: GPL-2.0-only */
/* What anyone can learn of connections and jobs, and how it is shown. */
#ifndef OBSERVE_H
#define OBSERVE_H

#include <linux/tcp.h>

#include "lib/lib.h"

#define JOB_NAME_SIZE	128
#define LEDGER_ATTRIBUTE "user.flower.ledger1"	/* new fields go at the end */
#define LOOK_MS		1000	/* how often a janitor looks at its job */

/* ledger.c: these print nothing */

/* How a sender's controller is in the kernel. */
enum form {
	FORM_NONE,
	FORM_MODULE,
	FORM_BPF,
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

enum period {
	DAY,
	MONTH,
	PERIODS
};

/* Why a direction is held back.  From FIRST_PAUSE on, both are paused. */
enum reason {
	UNHELD,
	CAPPED,
	CAPPED_BY_TIMETABLE,
	FIRST_PAUSE,
	PAUSED_BY_HAND = FIRST_PAUSE,
	PAUSED_BY_BUDGET,
	PAUSED_BY_METER,
	PAUSED_BY_TIMETABLE,
	REASONS
};

/**
 * struct standing - what a job's terms come to now
 * @cap_bps: by direction; 0 if none.  A pause overrides it.
 * @budget_bytes: for each @period; 0 if none
 * @left_bytes: of that
 * @edition: of the terms
 * @reason: enum reason, by direction
 * @period: enum period
 * @needs_watcher: without one it would not follow the clock, its budget or the link
 * @is_detached: it no longer gives way
 */
struct standing {
	double	cap_bps[WAYS];
	double	budget_bytes;
	double	left_bytes;
	__u32	edition;
	__u8	reason[WAYS];
	__u8	period;
	__u8	needs_watcher;
	__u8	is_detached;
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
 * @owner: who may steer it, beside root
 * @standing: its cap and its budget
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
	__u32			owner;
	struct standing		standing;
};

struct listed_job {
	__u64		id;		/* of its cgroup */
	char		*cgroup;
	struct ledger	ledger;		/* with its bytes less @inner_bytes */
};

struct job_cgroup {
	__u64	id;
	size_t	job;
};

struct jobs {
	struct listed_job	*job;
	size_t			count;
	struct job_cgroup	*cgroup;	/* each that belongs to one of them, by id */
	size_t			cgroups;
};

bool ledger_write(const char *cgroup, const struct ledger *ledger);
bool ledger_read(const char *cgroup, struct ledger *ledger);
bool ledger_is_stale(const struct ledger *ledger);
bool is_in_job(const char *cgroup);
bool may_see(uid_t owner);
void jobs_read(struct jobs *jobs, const char *top);
const struct listed_job *jobs_find(const struct jobs *jobs, __u64 id);
bool job_is_called(const char *name, __u64 id, const char *wanted);
void jobs_free(struct jobs *jobs);

/* names.c: what is stored for a user's name of a job, beyond its run */
#define STATE_FOLDER	"/var/lib/flowerctl"

/**
 * struct budget - of IP packets in both directions
 * @limit_bytes: for each @period; 0 if there is none
 * @period: enum period
 * @date: the local day of the count, as YYYYMMDD
 * @spent_bytes: on that day and in its month
 */
struct budget {
	double	limit_bytes;
	double	period;
	double	date;
	double	spent_bytes[PERIODS];
};

/**
 * struct outcome - of the last run that has ended
 * @end_s: when, in seconds since 1970; 0 if none has
 * @success_s: likewise, of the last one that succeeded
 * @exit_status: -1 if unknown
 * @elapsed_us: how long it took
 * @bytes: what it moved, by direction
 */
struct outcome {
	double	end_s;
	double	success_s;
	double	exit_status;
	double	elapsed_us;
	double	bytes[WAYS];
};

struct kept_name {
	uid_t		owner;
	char		name[JOB_NAME_SIZE];
	struct budget	budget;
	struct outcome	outcome;
};

struct kept_names {
	struct kept_name	*kept;
	size_t			count;
};

bool is_a_name(const char *name);
double budget_left_bytes(const struct budget *budget);
int budget_read(uid_t owner, const char *name, struct budget *budget);
int budget_set(uid_t owner, const char *name, const struct budget *wanted);
int budget_spend(uid_t owner, const char *name, double bytes);
int outcome_write(uid_t owner, const char *name, struct outcome *outcome);
void names_read(struct kept_names *names);

/* relayed.c: the figures of the gateway in this network namespace */
struct relayed {
	double	look_us;	/* when they were written */
	double	open;
	double	connections;
	double	passed;		/* untouched, for want of room or of an answer */
	double	quic_passed;
	double	quic_refused;
};

void relayed_write(struct relayed *relayed);
void relayed_remove(void);
bool relayed_read(struct relayed *relayed);

/* diag.c: the connections that are in the background, in either direction */
struct endpoint {
	char		address[INET6_ADDRSTRLEN];
	unsigned int	port;
};

struct flow {
	__u64			cookie;
	__u64			cgroup_id;
	__u32			inode;		/* 0 once its program has closed it */
	struct endpoint		local;
	struct endpoint		peer;
	char			cc[CC_NAME_SIZE];
	bool			marked;
	__u32			sndbuf_bytes;
	__u32			queued_bytes;
	struct tcp_info		tcp;
	enum form		sender;		/* if one of our controllers, so it has @info */
	struct flower_info	info;
	struct flower_path_info	path_info;
	struct download_report	download;
	__u32			rcvbuf_bytes;
	__u32			unread_bytes;
	pid_t			pid;		/* 0 if unknown */
	int			fd;		/* in that process */
	char			process[COMM_SIZE];
};

struct flows {
	struct flow	*flow;		/* sorted by cookie */
	size_t		count;
};

__u32 flow_base_us(const struct flow *flow);	/* 0 if unknown */
int flows_read(struct flows *flows, const struct jobs *jobs, bool only_theirs);
const struct flow *flows_find(const struct flows *flows, const struct flow *same);
void flows_find_processes(struct flows *flows, const char *cgroup);

/* reading.c: what the background connections did between two moments */

/* TCP's initial window, which no controller holds back. */
#define CHATTER_BYTES	15000

struct reading {
	struct flows	flows;
	struct jobs	jobs;
	double		time_us;
};

/* What holds a connection's rate where it is. */
struct limit {
	const char	*key;		/* for JSON */
	const char	*words;
	bool		wants_more;	/* it would go faster if flower let it */
};

/* One direction of a connection. */
struct way {
	const char		*cc;		/* NULL unless it is in the background */
	const struct flower_info *info;
	const struct flower_info *old_info;	/* at the earlier reading */
	const struct flower_path_info *path_info;
	unsigned int		path;		/* numbered from 1 in each reading; 0 if none */
	const struct limit	*limit;
	double			total_bytes;
	double			bytes;
	double			rate_bps;
	__u32			base_us;
	double			silence_us;	/* since the peer last answered or sent */
	bool			keeps_alive;	/* as in struct download_report */
};

struct row {
	const struct flow	*flow;
	const struct listed_job	*job;		/* or NULL */
	struct way		way[WAYS];
};

/* One direction of several connections. */
struct sum {
	unsigned int	connections;
	unsigned int	moving;		/* those that have more than chatter to move */
	unsigned int	wanting;	/* whose limit wants more */
	unsigned int	yielding;
	unsigned int	seen_pct;	/* the greatest way_seen_pct() */
	double		rate_bps;
	double		queue_us;	/* the mean of the moving ones */
};

/* A row for each flow of @now. */
struct rows {
	const struct reading	*now;
	struct row		*row;
	size_t			count;
	struct sum		*sums;		/* for each job and direction */
};

extern const char *const way_names[WAYS];

int reading_take(struct reading *reading, const char *top_cgroup);
void reading_free(struct reading *reading);
int rows_make(struct rows *rows, const struct reading *before, const struct reading *now);
void rows_free(struct rows *rows);
unsigned int way_seen_pct(const struct way *way);
struct sum rows_sum(const struct rows *rows, const struct listed_job *job, enum direction way);
bool sum_is_yielding(const struct sum *sum);

/* limit.c */
extern const struct limit rival_limit, stalled_limit;

const struct limit *flow_limit(const struct flow *before, const struct flow *now,
			       double elapsed_us);
const struct limit *download_limit(const struct flow *flow, double bytes, double elapsed_us);
void rows_settle_limits(struct row **to_one_peer, size_t count);

/* show.c: for people, and as members of a JSON object */
#define WORDS_SIZE	256

extern const char *const form_keys[];
extern const char *const form_words[];
extern const char *const reason_keys[REASONS];
extern const char *const period_names[PERIODS];

const char *standing_words(const struct ledger *ledger, char words[WORDS_SIZE]);
const char *budget_words(double left_bytes, double limit_bytes, enum period period,
			 char words[WORDS_SIZE]);
void json_job(const struct listed_job *job);
void json_job_way(const struct listed_job *job, enum direction way);
void json_kept_names(const struct kept_names *names);

/* prometheus.c */
void print_prometheus(const struct rows *rows);

#endif /* OBSERVE_H */
