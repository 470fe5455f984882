/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Small helpers, which know nothing of jobs.
 *
 * In all of flowerctl, unless its comment says otherwise, a function that returns int
 * returns 0, or -1 after it has printed the reason.
 */
#ifndef LIB_H
#define LIB_H

#include <arpa/inet.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdnoreturn.h>
#include <sys/param.h>
#include <sys/types.h>
#include <linux/const.h>

#include "bpf/shared.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(number)		_BITUL(number)
#define ATTRIBUTE(attribute)	__attribute__((attribute))
#define __printf(string, first)	ATTRIBUTE(format(printf, string, first))

#define USEC_PER_MSEC	1e3
#define USEC_PER_SEC	1e6
#define BITS_PER_MBIT	1e6

#define COMM_SIZE	16	/* of a process's name in the kernel */
#define WHY_SIZE	512

/* Beside EXIT_SUCCESS and EXIT_FAILURE.  The last three are those of env(1). */
enum {
	EXIT_USAGE		= 2,
	EXIT_NO_EFFECT		= 125,
	EXIT_CANNOT_EXECUTE	= 126,
	EXIT_NOT_FOUND		= 127,
};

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
double parse_size_bytes(const char *text);	/* likewise */
bool parse_whole(const char *text, unsigned long most, unsigned long *number);

/* address.c: IPv4 is mapped into IPv6 */
#define PREFIX_SIZE	(INET6_ADDRSTRLEN + sizeof("/128"))

struct in6_addr address_of(int family, const void *bytes);
const char *address_text(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);
bool parse_prefix(const char *text, struct prefix *prefix);
const char *prefix_text(const struct prefix *prefix, char text[PREFIX_SIZE]);
void visit_own_networks(void (*visit)(const struct prefix *network, void *data), void *data);

/* text.c: output */
__printf(1, 2) int fail(const char *format, ...);
void turn_to_syslog(void);
void make_printable(char *text);
size_t utf8_length(const char *text);
bool starts_with(const char *text, const char *start);
bool is_listed(const char *word, const char *list);
bool is_one_of(const char *word, const char *list);
char *trimmed(char *text);
#define QUOTED_SIZE(size)	(4 * (size) + 2)
const char *quote_for_shell(char *quoted, const char *text);

/* json.c: one object a line, to standard output.  Within an array @key is NULL. */
void json_begin(void);
void json_object(const char *key);
void json_array(const char *key);
void json_end(void);
void json_string(const char *key, const char *text);	/* NULL is null */
void json_number(const char *key, double value);	/* rounded; NAN is null */
void json_decimal(const char *key, double value);
void json_bool(const char *key, bool value);

/* record.c: a small file of named numbers.  A list of fields ends in one without a key. */
struct field {
	const char	*key;
	size_t		offset;		/* of a double in the record */
};

int record_read(const char *path, const char *kind, const struct field *fields, void *record);
int record_write(const char *path, const char *kind, const struct field *fields,
		 const void *record);

/* system.c: these print nothing, but for write_setting() */
void *array_add(void *array, size_t *count, size_t size);
/* A zeroed element at the end of @array, which is from malloc() or NULL; or NULL. */
#define APPEND(array, count) ({						\
	typeof(array) *at = &(array);					\
	typeof(array) added = array_add(at, &(count), sizeof(**at));	\
	added;								\
})

double now_us(void);
double unix_time_s(void);
struct tm local_time(void);
bool read_text(const char *path, char *text, size_t size);
int write_setting(const char *path, const char *text);
void prepare_for_helpers(void);
bool read_output(const char *const argv[], char *text, size_t size);
bool succeeds_aloud(const char *const argv[]);
void visit_inherited_fds(void (*visit)(int fd, const void *data), const void *data);
void close_inherited_fds(void);
int set_option(int fd, int level, int name, int value);
bool is_tcp(int fd);
bool is_same_file(const char *path, const char *other);

/* process.c: these print nothing */
typedef void process_visitor(pid_t pid, void *data);
typedef void socket_visitor(pid_t pid, int fd, __u32 inode, void *data);

void processes_visit(process_visitor *visit, void *data);
pid_t process_newest(void);
void process_name(pid_t pid, char name[COMM_SIZE]);
pid_t process_parent(pid_t pid);		/* 0 if unknown */
bool process_is_stopped(pid_t pid);
void process_visit_sockets(pid_t pid, socket_visitor *visit, void *data);
int process_borrow(pid_t pid, int fd);		/* returns a copy, or -1 with errno set */

/* cgroup.c: @path has PATH_MAX bytes */
#define OPEN_FOLDERS	16	/* for nftw() */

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
void cgroup_visit_processes(const char *path, process_visitor *visit, void *data);
int cgroup_join(const char *path, pid_t pid);

/* maps.c */
bool can_see_bpf(void);
void maps_visit(const char *name, void (*visit)(int map, void *data), void *data);

/* refusal.c.  Each *_try() loads programs and drops them, and returns NULL or this cause. */
void refusal_listen(bool debug);
void refusal_note(const char *text);
const char *refusal_cause(void);

#endif /* LIB_H */
