/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The queuing-delay estimator of RFC 6817, section 2.4.2:
 *
 *	queuing delay = FILTER(current delays) - MIN(base delays)
 *
 * It does not correct for drift between the two clocks; the error is the drift
 * over the ten minutes of the base history.
 */
#ifndef FLOWER_DELAY_H
#define FLOWER_DELAY_H

#include "core/peer_clock.h"

#define BASE_HISTORY	10	/* minutes, as the RFC recommends */
#define CURRENT_FILTER	4	/* samples */

/* Minutes are timed in units of 2^20 us, so that 16 bits span 19 hours. */
#define MINUTE_SHIFT	20
#define MINUTE_UNITS	57

struct base_delay {
	u32	least_us;		/* over the whole history; 0 at first */
	u32	minute_us;		/* over the minute in progress */
	u16	minute_start;
	u16	past[BASE_HISTORY - 1];	/* packed, newest first */
};

struct delay_estimator {
	struct peer_clock	clock;
	struct base_delay	base;
};

struct delay_filter {
	u16	older[CURRENT_FILTER - 1];	/* packed, newest first */
	u8	valid;				/* how many of them count */
	u8	this_round;			/* how many are of this round */
};

static inline void base_delay_reset(struct base_delay *b, u32 delay_us, u64 now_us)
{
	b->least_us = delay_us;
	b->minute_us = delay_us;
	b->minute_start = now_us >> MINUTE_SHIFT;
	memset(b->past, 0xff, sizeof(b->past));
}

/* Close @minutes minutes.  Those after the first were idle, and hold nothing. */
static inline void base_delay_roll(struct base_delay *b, u32 minutes)
{
	u32 i;

	b->minute_start += minutes * MINUTE_UNITS;
	for (i = 0; i < min_t(u32, minutes, BASE_HISTORY); i++) {
		memmove(&b->past[1], &b->past[0], sizeof(b->past) - sizeof(b->past[0]));
		b->past[0] = delay_pack(b->minute_us);
		b->minute_us = DELAY_MAX_US;
	}

	/* Round up, or an empty queue would never again read as empty. */
	b->least_us = DELAY_MAX_US;
	for (i = 0; i < ARRAY_SIZE(b->past); i++)
		b->least_us = min_t(u32, b->least_us,
				    delay_unpack(b->past[i]) + delay_unpack(1) - 1);
}

static inline void base_delay_update(struct base_delay *b, u32 delay_us, u64 now_us)
{
	u16 age = (now_us >> MINUTE_SHIFT) - b->minute_start;

	if (age >= MINUTE_UNITS)
		base_delay_roll(b, age / MINUTE_UNITS);
	b->minute_us = min(b->minute_us, delay_us);
	b->least_us = min(b->least_us, delay_us);
}

/*
 * The base delay to begin from.  After a switch of controller the queue may be
 * full already; otherwise the stack's minimum is that of the handshake, whose
 * small packets cross a slow link sooner than data can.
 */
static inline u32 delay_first_base_us(const struct ack *ack)
{
	return ack->was_mid_flow ? min(ack->min_rtt_us, ack->rtt_us) : ack->rtt_us;
}

/* The queuing delay that one ACK saw.  It must have an RTT sample. */
static inline u32 delay_sample_us(struct delay_estimator *e, const struct ack *ack)
{
	bool was_locked = e->clock.tick_us;
	u32 delay_us;

	if (!e->base.least_us)
		base_delay_reset(&e->base, delay_first_base_us(ack), ack->now_us);

	delay_us = peer_clock_delay_us(&e->clock, ack, e->base.least_us);

	/* A clock that has failed may have spoilt the history first. */
	if (was_locked && !e->clock.tick_us)
		base_delay_reset(&e->base, ack->min_rtt_us, ack->now_us);

	base_delay_update(&e->base, delay_us, ack->now_us);
	return delay_us - e->base.least_us;
}

/*
 * The least of the last few samples.  None may be older than a round trip, so
 * the end of a round forgets those of the round before.
 */
static inline u32 delay_filter_us(struct delay_filter *f, u32 qdelay_us, bool round_end)
{
	u32 least_us = qdelay_us, i;

	if (round_end)
		f->valid = min(f->valid, f->this_round);
	for (i = 0; i < f->valid; i++)
		least_us = min(least_us, delay_unpack(f->older[i]));

	memmove(&f->older[1], &f->older[0], sizeof(f->older) - sizeof(f->older[0]));
	f->older[0] = delay_pack(qdelay_us);
	f->valid = min_t(u32, f->valid + 1, ARRAY_SIZE(f->older));
	f->this_round = round_end ? 0 : min_t(u32, f->this_round + 1, ARRAY_SIZE(f->older));
	return least_us;
}

#endif /* FLOWER_DELAY_H */
