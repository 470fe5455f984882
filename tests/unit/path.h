/* SPDX-License-Identifier: GPL-2.0-only */
/* A path with the queues and the peer's clock that a test asks for. */
#ifndef TESTS_PATH_H
#define TESTS_PATH_H

#include "core/control.h"

#define MS	1000
#define SECOND	(1000 * MS)
#define MINUTE	(60ULL * SECOND)

struct path {
	u64	now_us;
	u32	base_us;	/* the empty round trip, half in each direction */
	u32	forward_us;	/* the queue that data meets */
	u32	reverse_us;	/* the queue that ACKs meet */
	u32	tick_us;	/* of the peer's clock; 0 if it sends no stamps */
	u32	offset;		/* its reading at our time 0 */
	s32	drift_ppm;	/* how much faster it runs than ours */
};

static inline u32 path_rtt_us(const struct path *p)
{
	return p->base_us + p->forward_us + p->reverse_us;
}

static inline u32 path_tsval(const struct path *p)
{
	s64 stamped_us = (s64)p->now_us - p->base_us / 2 - p->reverse_us;

	stamped_us += stamped_us * p->drift_ppm / 1000000;
	return (u32)(p->offset + stamped_us / p->tick_us);
}

/* An ACK of one packet, @gap_us later, to a busy sender that is past slow start. */
static inline struct ack path_ack(struct path *p, u64 gap_us)
{
	p->now_us += gap_us;
	return (struct ack) {
		.now_us		= p->now_us,
		.rtt_us		= path_rtt_us(p),
		.min_rtt_us	= p->base_us,
		.tsval		= p->tick_us ? path_tsval(p) : 0,
		.has_tsval	= p->tick_us,
		.acked		= 1,
		.flight		= PACKETS_MAX,
		.ssthresh	= 2,
	};
}

/* The same, one round trip later, and ending the round. */
static inline struct ack path_round(struct path *p)
{
	struct ack ack = path_ack(p, path_rtt_us(p));

	ack.round_end = true;
	return ack;
}

#endif /* TESTS_PATH_H */
