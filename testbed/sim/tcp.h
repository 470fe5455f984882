/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SIM_TCP_H
#define SIM_TCP_H

#include "sim.h"

/* Of each connection's rings, and so the most that it has outstanding. */
#define RING		32768
#define INITIAL_WINDOW	10

enum tcp_state { TCP_OPEN, TCP_RECOVERY, TCP_LOSS };

/* A piece of the stream. */
struct segment {
	long start;
	int bytes;
	bool received, acked, lost;
};

/* One sending of a segment. */
struct sending {
	long segment, time, delivered, delivered_time, first_time, echo;
	bool in_flight, is_repair, app_limited;
};

/* What an ACK has told the sender. */
struct news {
	const struct sending *newest;
	long acked, bytes, lost, rtt, stamp;
};

struct connection {
	const struct controller *controller;
	void *private;
	struct flow *flow;
	struct timer pacer, watchdog, ack_timer;
	int direction, id, queued;
	bool is_open;

	/* For the controller to set.  A rate of 0 is unpaced. */
	double cwnd, ssthresh, bytes_per_s;
	long next_send;

	/* The sender.  @unsent is for the program to raise. */
	long unsent, in_flight, lost, holes, delivered, delivered_bytes, delivered_time, first_time;
	long segments, first_unacked, next_repair, sendings, oldest, acks, repairs, heard;
	long srtt, rttvar, min_rtt, last_send, recover_until, app_limited_until, reorder_window;
	long highest_acked, most_in_flight, flight_round, backoff, sent_bytes, edge, echo;
	long probe_at;
	enum tcp_state state;
	bool cwnd_limited, was_cwnd_limited, probed;
	struct segment *stream;
	struct sending *log;

	/* The receiver */
	long *arrivals, arrived, answered, in_order, received_bytes, highest;
	long quick_acks, last_arrival;
	struct download *download;	/* NULL unless flower steers the window */
};

struct controller {
	const char *name;
	void (*start)(struct connection *c);
	void (*acked)(struct connection *c, const struct news *news);
	/* Before @state takes effect.  TCP_OPEN means that the loss was not one. */
	void (*lost)(struct connection *c, enum tcp_state state);
	void (*sending)(struct connection *c);		/* with nothing in flight */
	void (*end)(struct connection *c);
	void (*look)(struct connection *c);		/* before it may send */
};

struct flow {
	struct timer timer, reader;
	struct connection *connection;
	const struct controller *controller;
	long id, direction, start, stop, size, chunk, pause, every, window, read_every;
	long greetings, greeting, apart, greeted, released, chunks;
	long source_node, sink_node;
	const char *source, *sink;
	bool fetch, timestamps, is_download, is_foreground;
};

/* tcp.c */
struct connection *connect_flow(struct flow *flow);
void send_data(struct connection *c);
void send_ack(struct connection *c);
long rto_of(const struct connection *c);

/* flower.c */
struct flower_info;
void trace_round(const struct connection *c, const struct flower_info *report, u32 aim_us);

/* paths.c */
struct flower_path;
struct path_member;
struct flower_host *host_of(const struct connection *c);
void find_path(const struct connection *c, struct flower_path **path, struct path_member *m);

/* download.c */
void download_start(struct connection *c);
void download_take(struct connection *c, const struct packet *packet, const struct segment *piece);
long download_edge(struct connection *c);
void download_end(struct connection *c);

/* programs.c */
void program_connected(struct flow *flow);
void program_received(struct flow *flow);
void program_acked(struct flow *flow);

extern const struct controller reno, cubic, bbr, flower;

#endif /* SIM_TCP_H */
