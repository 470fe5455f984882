/* SPDX-License-Identifier: GPL-2.0-only */
/* A job is a cgroup that carries the policy: a command, a service, or an adopted process. */
#ifndef JOB_H
#define JOB_H

#include "observe/observe.h"

/* timetable.c: these print nothing */
#define TIMETABLE_ENTRIES	64
#define EVERY_DAY		7	/* beside the days of struct tm */

struct tariff {
	__u8	weekday;
	__u8	is_paused;
	__u16	minute;		/* of the day, from which it holds */
	double	cap_bps[WAYS];	/* 0 for none */
};

/* A plain cap is one tariff, and no cap is none. */
struct timetable {
	__u32		count;
	struct tariff	tariff[TIMETABLE_ENTRIES];
};

const char *timetable_parse(const char *text, struct timetable *timetable);
bool timetable_is_valid(const struct timetable *timetable);
struct tariff timetable_at(const struct timetable *timetable, const struct tm *when);

/* terms.c: these print nothing */

/**
 * struct terms - how far a job may go.  Its budget belongs to its name: see names.c.
 * @rates: each holds.  The second is that of a unit's second attach.
 * @lan: peers that are left out
 * @is_left_alone: by direction: --only has kept it out of any cap that names no direction
 * @is_paused: by hand
 * @heeds_meter: it pauses while NetworkManager calls the link metered
 * @is_detached: it has been taken out of the background
 */
struct terms {
	struct timetable	rates[2];
	struct prefixes		lan;
	__u8			is_left_alone[WAYS];
	__u8			is_paused;
	__u8			heeds_meter;
	__u8			is_detached;
};

/* Less is gone with a few handshakes, and more could not be counted to the byte. */
#define MIN_BUDGET_BYTES	1e5
#define MAX_BUDGET_BYTES	1e15

enum change_part {
	CHANGE_RATES	= BIT(0),
	CHANGE_BUDGET	= BIT(1),
	CHANGE_METER	= BIT(2),
	CHANGE_LAN	= BIT(3),
	CHANGE_PAUSE	= BIT(4),
	CHANGE_DETACH	= BIT(5),
};

/* What a command line asks for.  Only the @parts that it names are valid. */
struct change {
	__u32			parts;
	struct timetable	rates;
	struct budget		budget;
	struct prefixes		lan;
	__u8			names_directions;	/* as UP:DOWN */
	__u8			is_paused;
	__u8			heeds_meter;
};

/* Of two caps, where 0 is none. */
static inline double tighter_cap(double a, double b)
{
	return a && b ? MIN(a, b) : a + b;
}

bool change_is_valid(const struct change *change);
void terms_change(struct terms *terms, const struct change *change);
bool terms_tighten(struct terms *terms, const struct terms *first);
bool terms_hold_back(const struct terms *terms);

/* job.c */

/**
 * struct job - as those who start and watch it know it
 * @policy: what its sockets get
 * @change: the terms that it begins with
 * @name: of the command or unit, or from --name
 * @cgroup: its path
 * @id: and its number
 * @owner: who may steer it, beside root
 * @group: and who may read its ledger, if that is not root
 * @memory: what all of its processes share
 * @refusals: the ring buffer of policy.bpf.c; or -1
 * @pid: the command; 0 if there is none to wait for
 * @pidfd: for @pid
 * @exit_socket: with @tells_outcome, where the command's exit status will come; or -1
 * @start_us: by now_us()
 * @form: of its sender's controller then
 * @has_meter: its bytes can be counted and held
 * @is_service: systemd makes and removes its cgroup
 * @is_apart: the janitor must outlast the unit or session that starts it
 * @is_adopted: it has sockets that stayed in another cgroup
 * @is_awaited: the job itself will read its last figures
 * @tells_outcome: how it ends is to be stored
 * @uses_syslog: nobody would read the janitor's standard error
 */
struct job {
	struct policy		policy;
	struct change		change;
	char			name[JOB_NAME_SIZE];
	char			cgroup[PATH_MAX];
	__u64			id;
	uid_t			owner;
	gid_t			group;
	struct job_memory	*memory;
	int			refusals;
	pid_t			pid;
	int			pidfd;
	int			exit_socket;
	double			start_us;
	enum form		form;
	bool			has_meter;
	bool			is_service;
	bool			is_apart;
	bool			is_adopted;
	bool			is_awaited;
	bool			tells_outcome;
	bool			uses_syslog;
};

/**
 * struct job_memory - a BPF map, so it lasts as long as the job's programs, and only root has it
 * @meter: the part that those use
 * @job: as it began
 * @terms: as they are now, under memory_lock()
 * @edition: counts their changes
 * @janitor: counts the janitors.  One that is not the latest ends.
 * @exit_status: of the command or service; -1 if unknown
 * @adopted_bytes: by direction, of sockets that BPF does not see
 * @saved_bytes: the part of all bytes that needs no more charging to a budget
 */
struct job_memory {
	struct meter	meter;
	struct job	job;
	struct terms	terms;
	__u32		edition;
	__u32		janitor;
	int		exit_status;
	double		adopted_bytes[WAYS];
	double		saved_bytes;
};

void job_set_name(struct job *job, const char *name);
struct terms job_first_terms(const struct job *job);
int job_begin(struct job *job, const struct terms *terms);
int job_prepare(struct job *job);
int job_enter(struct job *job);
int detach(int (*prepare)(const void *data), void (*work)(const void *data), const void *data);

/* memory.c */
int memory_create(struct job_memory **memory);
int memory_lock(const struct job *job);
bool job_open(const char *cgroup, struct job *job);
void job_close(struct job *job);

/* steer.c */
int jobs_steer(const char *wanted, const struct change *change, uid_t asker);
void jobs_revive(void);

/* metered.c */
#define NO_MANAGER	"NetworkManager does not answer, so nothing tells if the link is metered"

int link_is_metered(void);	/* 1, 0, or -1 if NetworkManager does not answer */

/* janitor.c */
int janitor_start(const struct job *job);
void janitor_work(const struct job *job);

/* escapes.c: all processes, and which are the job's; zero at first */
struct family {
	struct process	*process;
	size_t		count;
	pid_t		newest;
};

unsigned int warn_of_escapes(struct family *family, const struct job *job);

/* adopted.c */
int adopt_socket(int fd, const struct policy *policy);

/* summary.c */
void summary_print(const struct ledger *ledger, double elapsed_us);
int summary_supervise(const struct job *job, const char *path);
void summary_of_refusal(const char *path, const char *name, int exit_status);

/* parent.c */
int parent_stay(int *status);
noreturn void parent_end_as(int status);

/* service.c: an ordinary user's way to root */
int service_start_job(struct job *job);
int service_steer(const char *wanted, const struct change *change);
int service_answer(const struct ucred *client);

/* sweep.c */
int cgroup_create(const char *parent, char *path);
void cgroup_remove(const char *path);
void cgroups_sweep(void);

/* controller.c: these two print nothing */
enum form controller_form(void);			/* flower's */
void controller_default(char name[CC_NAME_SIZE]);

int controller_hold(const struct policy *policy);	/* returns a socket */
int controller_replace_bpf(void);

/* send.c: flower in BPF */
enum send_name {
	MAIN_NAME,
	SPARE,
};

struct send_bpf *send_load(char why[WHY_SIZE]);
void send_free(struct send_bpf *bpf);
int send_register(struct send_bpf *bpf, enum send_name name);
void send_unregister(enum send_name name);

/* sight.c */
#define WITHOUT_SIGHT	"it cannot count this host's traffic, since BPF may not trace here"

void sight_attach(int lookouts);
void sight_detach(void);
bool sight_is_attached(void);

/* policy.c: the BPF programs.  Each *_try() loads and drops some, as refusal.c says. */
#define MOST_PROGRAMS	64	/* the kernel's BPF_CGROUP_MAX_PROGS */

int policy_attach(struct job *job);
int policy_verify(const struct policy *policy);
const char *policy_try(void);
const char *receive_try(void);
const char *meter_try(void);

/* nesting.c */
struct found_policy {
	struct policy	policy;
	bool		is_readable;	/* it is of this version, so @policy is valid */
	__u32		policy_id;	/* of its maps */
	__u32		meter_id;
	__u32		refusals_id;
};

bool policy_find(const char *cgroup, bool or_above, struct found_policy *found);
void policy_tighten(struct policy *policy, const struct policy *first);
int policy_inherit(struct policy *policy, const char *parent);

/* target.c.  The default and the limit are those of the module's parameter. */
#define FLOWER_TARGET_MS	10
#define MAX_TARGET_MS		1000

unsigned int target_ms(void);
void target_write_map(int map, void *ms);
int target_set(unsigned int ms);

/* user.c */
const struct passwd *find_user(const char *name);
int become_commands_user(const char *name);

#endif /* JOB_H */
