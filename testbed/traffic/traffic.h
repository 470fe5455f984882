/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The testbed's traffic program: both ends of every flow in one process.
 *
 * It reads a plan, plays it on the dumbbell and logs what it saw.  Both files
 * are private to the testbed: plan.py writes one and record.py reads the other.
 * Times are nanoseconds since the start of the run.
 *
 * A system call costs more than a packet in User-Mode Linux, so everything is
 * done in batches, and the kernel does the fine timing.
 */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdnoreturn.h>
#include <time.h>

#define NSEC_PER_SEC	1000000000L
#define NSEC_PER_MSEC	1000000L
#define NEVER		INT64_MAX

/* The namespaces, in the order in which forward packets cross them.  Further hosts follow. */
enum node { SENDER, NEAR, FAR, RECEIVER, NODES, MAX_NODES = 128 };

/* Something that acts at a time, when a descriptor is ready, or both. */
struct task {
	struct task *next;
	long due;
	int order;		/* of add_later() */
	bool ended;		/* the loop may forget it */
	void (*on_time)(struct task *task);
	void (*on_ready)(struct task *task, uint32_t events);
	void (*on_sample)(struct task *task);
	void (*on_end)(struct task *task);
};

#define task_owner(ptr, type, member) \
	((type *)((char *)(ptr) - offsetof(type, member)))

/* One end of a flow. */
struct endpoint {
	enum node node;
	struct sockaddr_in address;
};

extern long now;

static inline long smaller(long a, long b)
{
	return a < b ? a : b;
}

/* main.c */
void add_task(struct task *task);
void add_later(struct task *task);
void watch(struct task *task, int fd, uint32_t events);
long run_to_monotonic(long time);
long realtime_to_run(const struct timespec *stamp);

/* system.c */
noreturn void die(const char *format, ...);
long check(long result, const char *what);
void *allocate(size_t size);
void enter(enum node node);
void join_cgroup(const char *name);
int open_socket(const struct endpoint *end, int type);
void set_option(int fd, int level, int name, int value);

/* plan.c */
struct verb {
	const char *name;
	void (*add)(void);
};

void read_plan(const char *path, const struct verb *verbs);
const char *plan_text(const char *key);
long plan_number(const char *key);
void plan_endpoints(struct endpoint *source, struct endpoint *sink);

/* link.c */
void start_replay(long monotonic);

/* Each of these takes its settings from the plan's current line. */
void add_clock(void);
void add_buffers(void);
void add_tcp(void);
void add_swarm(void);
void add_udp(void);
void add_probe(void);
void add_queue(void);
void add_change(void);

#endif /* TRAFFIC_H */
