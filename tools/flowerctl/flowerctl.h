/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unless its comment says otherwise, a function here that returns int returns 0,
 * or -1 after it has printed the reason.
 */
#ifndef FLOWERCTL_H
#define FLOWERCTL_H

#include <arpa/inet.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdnoreturn.h>
#include <sys/types.h>
#include <linux/const.h>
#include <linux/tcp.h>

#include "meter.h"
#include "policy.h"
#include "upload.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(number)		_BITUL(number)
#define ATTRIBUTE(attribute)	__attribute__((attribute))
#define __printf(string, first)	ATTRIBUTE(format(printf, string, first))

#define USEC_PER_MSEC	1e3
#define USEC_PER_SEC	1e6
#define BITS_PER_MBIT	1e6

#define JSON_VERSION	1
#define COMM_SIZE	16	/* of a process's name in the kernel */

/* The default and the limit of the module's parameter. */
#define FLOWER_TARGET_MS	10
#define MAX_TARGET_MS		1000

/* Beside EXIT_SUCCESS and EXIT_FAILURE.  The last three are those of env(1). */
enum {
	EXIT_USAGE		= 2,
	EXIT_NO_EFFECT		= 125,
	EXIT_CANNOT_EXECUTE	= 126,
	EXIT_NOT_FOUND		= 127,
};

/* options.c: the command line */
enum option_id {
	OPT_CC		= BIT(0),
	OPT_NO_MARK	= BIT(1),
	OPT_JSON	= BIT(2),
	OPT_WATCH	= BIT(3),
	OPT_INTERVAL	= BIT(4),
	OPT_RATE	= BIT(5),
	OPT_RTT		= BIT(6),
	OPT_PEER	= BIT(7),
	OPT_ONLY	= BIT(8),
	OPT_TIME	= BIT(9),
	OPT_SUMMARY	= BIT(10),
	OPT_MAX_RATE	= BIT(11),
	OPT_PROMETHEUS	= BIT(12),
	OPT_TARGET	= BIT(13),
	OPT_USER	= BIT(14),
	OPT_DEBUG	= BIT(15),
	OPT_HELP	= BIT(16),	/* or --version; only in a preview */
};

struct options {
	unsigned int	given;		/* enum option_id */
	struct policy	policy;
	bool		only_receive;
	double		interval_us;
	double		max_rate_bps;
	double		rate_bps[WAYS];
	double		rtt_us;
	double		phase_us;
	unsigned int	target_ms;
	char		peer_host[256];
	const char	*peer_port;
	const char	*summary_path;	/* or NULL */
	const char	*user;		/* or NULL */
	char		**operands;	/* ends in NULL */
};

void options_preview(struct options *options, char **argv);
void options_parse(struct options *options, char **argv);
void options_settle(struct options *options);
bool parse_host(struct options *options, const char *text, const char *default_port);
bool is_a_cap(double rate_bps);
const char *option_name(unsigned int ids);
__printf(1, 2) noreturn void usage_error(const char *format, ...);

/* The commands, each in the file of its name.  They return the exit status. */
int run_command(const struct options *options);
int attach_command(const struct options *options);
int adopt_command(const struct options *options);
int serve_command(const struct options *options);
int status_command(const struct options *options);
int doctor_command(const struct options *options);
int test_command(const struct options *options);
int load_command(const struct options *options);
int unload_command(const struct options *options);	/* in load.c */

/* units.c: quantities as people type them */
enum rate_meaning {
	RATE_UNKNOWN,
	RATE_BITS,
	RATE_BYTES,
	RATE_BARE,	/* "500k": bytes in 1024s to rsync, curl and rclone, but bits to iperf3 */
	RATE_EITHER,
};

struct rate {
	enum rate_meaning	meaning;
	double			bps;
	double			number;		/* as typed */
	const char		*prefix;	/* likewise, but in the usual case */
};

struct rate parse_rate(const char *text);
double parse_time_us(const char *text);		/* 0 if @text is not one */

/* text.c: output */
__printf(1, 2) int fail(const char *format, ...);
void turn_to_syslog(void);
void make_printable(char *text);
void print_json_string(const char *text);
bool starts_with(const char *text, const char *start);
bool is_listed(const char *word, const char *list);
#define QUOTED_SIZE(size)	(4 * (size) + 2)
const char *quote_for_shell(char *quoted, const char *text);

/* system.c: small readers, which print nothing */
double now_us(void);
double unix_time_s(void);
bool read_text(const char *path, char *text, size_t size);
int write_setting(const char *path, const char *text);
void prepare_for_helpers(void);
bool read_output(const char *const argv[], char *text, size_t size);
void visit_inherited_fds(void (*visit)(int fd, const void *data), const void *data);
void close_inherited_fds(void);
bool is_tcp(int fd);
bool is_same_file(const char *path, const char *other);

/* cgroup.c: @path has PATH_MAX bytes */
enum place {
	NOWHERE,	/* the process has gone */
	INSIDE,
	OUTSIDE,
};

const char *cgroup_top(void);			/* NULL if not mounted */
bool cgroup_read(pid_t pid, char *path);	/* cgroup_of(), but prints nothing */
__u64 cgroup_id(const char *path);		/* 0 if it does not exist */
enum place cgroup_place(const char *path, pid_t pid);
int cgroup_of(pid_t pid, char *path);
char *cgroup_parent(const char *path, char *parent);
bool cgroup_is_populated(const char *path);
int cgroup_open(const char *path, const char *file, int flags);
int cgroup_join(const char *path, pid_t pid);

/* sweep.c */
#define OPEN_FOLDERS	16	/* for nftw() */

int cgroup_create(const char *parent, char *path);
void cgroup_remove(const char *path);
void cgroups_sweep(void);

/* ledger.c */
bool is_in_job(const char *cgroup);

/* load.c: how a sender's controller is in the kernel */
enum form {
	FORM_NONE,
	FORM_MODULE,
	FORM_BPF,
};

extern const char *const form_keys[];	/* as JSON */
extern const char *const form_words[];

enum form controller_form(void);			/* flower's */
int controller_hold(const struct policy *policy);	/* returns a socket */

/* send.c: flower in BPF */
#define WHY_SIZE	512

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

/* maps.c */
bool can_see_bpf(void);
void maps_visit(const char *name, void (*visit)(int map, void *data), void *data);

/* refusal.c.  Each *_try() loads programs and drops them, and returns NULL or this cause. */
void refusal_listen(bool debug);
void refusal_note(const char *text);
const char *refusal_cause(void);

/* policy.c: the BPF programs */
#define MOST_PROGRAMS	64	/* the kernel's BPF_CGROUP_MAX_PROGS */

struct bpf_object;
struct bpf_object *policy_attach(const struct policy *policy, const char *cgroup);
int policy_verify(const struct policy *policy);
int programs_attach_beside(const struct bpf_object *bpf, int cgroup);
const char *policy_try(void);

/* nesting.c */
struct found_policy {
	struct policy	policy;
	bool		is_readable;	/* it is of this version, so @policy is valid */
	__u32		meter_id;
};

bool policy_find(const char *cgroup, bool or_above, struct found_policy *found);
void policy_tighten(struct policy *policy, const struct policy *first);
int policy_inherit(struct policy *policy, const char *parent);

/* receive.c */
const char *receive_try(void);
int receive_attach(int downloads, int cgroup);

/* meter.c */
const char *meter_try(void);
int meter_attach(const struct policy *policy, int map, __u32 outer_id, int cgroup);
void meter_read(const struct bpf_object *bpf, struct meter *meter);

/* target.c */
unsigned int target_ms(void);
void target_write_map(int map, void *ms);
int target_set(unsigned int ms);

/* user.c */
const struct passwd *find_user(const char *name);
int become_commands_user(const char *name);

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
	char			process[COMM_SIZE];
};

struct flows {
	struct flow	*flow;		/* sorted by cookie */
	size_t		count;
};

__u32 flow_base_us(const struct flow *flow);	/* 0 if unknown */
int flows_read(struct flows *flows);
const struct flow *flows_find(const struct flows *flows, const struct flow *same);

/* process.c: these print nothing */
typedef void socket_visitor(pid_t pid, int fd, __u32 inode, void *data);

void process_name(pid_t pid, char name[COMM_SIZE]);
pid_t process_parent(pid_t pid);		/* 0 if unknown */
bool process_is_stopped(pid_t pid);
void process_visit_sockets(pid_t pid, socket_visitor *visit, void *data);
void flows_find_processes(struct flows *flows);

/* peer.c: these print nothing */
struct peer {
	struct addrinfo	*all;		/* for freeaddrinfo(), unless NULL */
	struct addrinfo	*chosen;
	char		address[64];	/* with room for a scope */
	double		handshake_us;
	char		error[512];
};

struct ping {
	double	least_us;
	double	mean_us;
};

bool peer_reach(struct peer *peer, const char *host, const char *port);
struct ping ping(const char *address, unsigned int count);
bool is_proxied(double tcp_us, double path_us);

/* doctor.c and its checks, in check_*.c */
struct report;
__printf(3, 4) void report_ok(struct report *report, const char *check, const char *format, ...);
__printf(3, 4) void report_unchecked(struct report *report, const char *check,
				     const char *format, ...);
__printf(4, 5) void report_problem(struct report *report, const char *check, const char *fix,
				   const char *format, ...);

void check_modules(struct report *report);
void check_programs(struct report *report);
void check_timestamps(struct report *report, const struct flows *flows);
void check_buffers(struct report *report, const struct options *options);
void check_queues(struct report *report, const struct options *options, const struct flows *flows);
void check_proxy(struct report *report, const struct options *options, const struct flows *flows);

#endif /* FLOWERCTL_H */
