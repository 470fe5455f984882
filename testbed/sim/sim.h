/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The simulator: flower's real core, among simple models of TCP and of the link.
 *
 * It reads the plan of the traffic program, with a line for each direction of
 * the link, and writes the same log.  Times are nanoseconds.
 */
#ifndef SIM_H
#define SIM_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "testbed/traffic/traffic.h"

#define NSEC_PER_USEC	1000L
#define PACKET_BYTES	1500
#define HEADER_BYTES	52
#define MSS		(PACKET_BYTES - HEADER_BYTES)

struct timer {
	long due;
	int place;		/* in the heap; 0 if not set */
	void (*fire)(struct timer *timer);
};

struct packet {
	struct packet *prev, *next;
	void (*arrive)(struct packet *packet);
	void *owner;
	int *queued;		/* counts it for as long as it is in the bottleneck */
	long flow, bytes, number;
	long time;		/* of entering the queue, and later of arrival */
	long stamp, edge;
};

struct fifo {
	struct packet *head, *tail;
	long packets, bytes;
};

/* main.c */
extern FILE *trace_log;
extern long target_us;
void set_timer(struct timer *timer, long due);
void on_each_sample(void (*sample)(void *owner), void *owner);
double dice(void);
extern long foreground_bytes[];		/* that each node has sent */
void count_foreground(long node, long bytes);
bool is_unmarked(void);

/* link.c; direction 0 is forward and 1 reverse, and each bypass has two more */
void add_link(void);
void add_conditions(void);
void transmit(int direction, struct packet packet);
bool is_on_sender(int direction);
struct packet *fifo_pop(struct fifo *fifo);
void fifo_push(struct fifo *fifo, struct packet *packet);
void drop(struct packet *packet);

/* queue.c */
struct queue *queue_create(const char *kind, long limit);
void queue_push(struct queue *queue, struct packet *packet, long others);
struct packet *queue_peek(struct queue *queue);
void queue_take(struct queue *queue);
long queue_bytes(const struct queue *queue);
void queue_log(const struct queue *queue, const char *direction);

#endif /* SIM_H */
