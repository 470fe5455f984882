/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FLOW_H
#define FLOW_H

#include "traffic.h"

#define MAX_FLOWS	20000
#define MAX_MESSAGE	16000	/* bytes of a greeting or a reply */

struct swarm {
	long first, count;
	double persistence;
};

struct flow {
	struct task timer, listener, writer, reader;
	struct endpoint source, sink;
	const struct swarm *swarm;
	const char *cc, *receiver;
	long id, start, stop, size, tos, window;
	long chunk, pause, every, reply;
	long greetings, greeting, apart;
	long read_batch, write_batch, read_every;
	bool fetch;		/* the sink connects, as a browser does */
	bool reconnect;		/* for each chunk */
	bool started, established;
	bool resting;		/* a swarm's member that awaits its turn */
	int listen_fd, source_fd, sink_fd;
	long next_chunk, next_write, next_read;		/* times; NEVER if none is due */
	/* Of the current connection: */
	long allowed, written, received, low_water;
	long greeted, chunks_released, chunks_received, reply_received;
	/* Of the earlier ones: */
	long past_bytes, past_retransmits;
};

/* tcp.c */
extern struct flow *flows[MAX_FLOWS];
void open_connection(struct flow *flow);
void hang_up(struct flow *flow);
void write_data(struct flow *flow);
void set_low_water(struct flow *flow);

/* chunks.c */
void release_chunk(struct flow *flow);
bool greet(struct flow *flow);
long next_chunk_end(const struct flow *flow);
void chunks_arrived(struct flow *flow);
void check_chunk_answered(struct flow *flow, uint32_t events);

#endif /* FLOW_H */
