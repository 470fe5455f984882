/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * LEDBAT++: "LEDBAT++: Congestion Control for Background Traffic", version 01 of
 * the IRTF's draft.  It measures round trips, not one-way delays.  With
 *
 *	GAIN = 1 / min(16, ceil(2 * target / base round trip))
 *
 * the window W changes in each round trip by
 *
 *	GAIN						below the target
 *	max(GAIN - W * (delay / target - 1), -W / 2)	above it
 *
 * Slow start is scaled by GAIN too, and periodic slowdowns drain the queue so
 * that every flow sees the base delay:
 *
 *	INITIAL --(3/4 of the target)--> STEADY --(2 round trips)--> FROZEN
 *					   ^	(later: 9 slowdowns)   |
 *					   |			 (2 round trips)
 *					   +--(the old window)-- RAMP <-+
 *
 * Differences from the draft:
 *
 * - Windows count packets, not bytes, and the change of a round trip is spread
 *   over its ACKs.
 * - A slowdown begins as a round ends, so up to one round trip late.
 * - The least window is kept together as a pair, as in ledbat.h.
 * - Slowdowns are at most ten minutes apart, the span of the base history.  An
 *   idle sender could otherwise stretch one, and so put off the next for hours.
 * - Where the draft is silent: loss halves the window, or the remembered one if
 *   frozen, and ends any slow start.  A timeout ramps from one packet to half the
 *   window.  After an idle time the initial slow start runs again.  The window
 *   does not grow while it is unused or in recovery.
 *
 * Ranges: those of ledbat.h.
 */
#ifndef FLOWER_LEDBATPP_H
#define FLOWER_LEDBATPP_H

#include "published/ledbat.h"

#define LEDBATPP_GAIN_DIVISOR_MAX	16
#define LEDBATPP_SETTLE_ROUNDS		2	/* before the first slowdown */
#define LEDBATPP_FROZEN_ROUNDS		2
#define LEDBATPP_INTERVAL		9	/* slowdowns take a tenth of the time */
#define LEDBATPP_INTERVAL_MAX_US	(BASE_HISTORY * 60 * USEC_PER_SEC)

enum ledbatpp_phase {
	LEDBATPP_INITIAL,
	LEDBATPP_STEADY,
	LEDBATPP_FROZEN,
	LEDBATPP_RAMP,
};

struct ledbatpp_params {
	u32	target_us;	/* 1 ms to 1 s */
};

struct ledbatpp {
	struct ledbat	ledbat;
	u64		since_us;	/* when the slowdown, or the wait for it, began */
	u32		wait_us;
	u32		old_window;	/* where the ramp ends */
	u8		phase;
	u8		frozen_rounds;
};

/* GAIN, in STEP_UNITs. */
static inline s32 ledbatpp_gain(u32 base_us, u32 target_us)
{
	u32 divisor = (2 * target_us + base_us - 1) / base_us;

	return STEP_UNIT / min_t(u32, divisor, LEDBATPP_GAIN_DIVISOR_MAX);
}

/* The change per round trip outside slow start. */
static inline s64 ledbatpp_step(const struct control *c, s32 gain, u32 target_us)
{
	s64 window = (s64)c->window << RESIDUE_BITS;
	u32 over_us;

	if (c->qdelay_us <= target_us)
		return gain;

	/* By twice the target the bound of half a window has long been reached. */
	over_us = min(c->qdelay_us - target_us, target_us);
	return max_t(s64, gain - (div_u64((u64)c->window * over_us, target_us) << RESIDUE_BITS),
		     -window / 2);
}

/* Leave either slow start, and set the time of the next slowdown. */
static inline void ledbatpp_settle(struct ledbatpp *pp, const struct ack *ack)
{
	u32 rtt_us = ack->min_rtt_us + pp->ledbat.control.qdelay_us;

	if (pp->phase == LEDBATPP_INITIAL)
		pp->wait_us = LEDBATPP_SETTLE_ROUNDS * rtt_us;
	else
		pp->wait_us = LEDBATPP_INTERVAL *
			      min_t(u64, ack->now_us - pp->since_us,
				    LEDBATPP_INTERVAL_MAX_US / LEDBATPP_INTERVAL);
	pp->since_us = ack->now_us;
	pp->phase = LEDBATPP_STEADY;
}

static inline void ledbatpp_slow_down(struct ledbatpp *pp, const struct ack *ack,
				      enum ledbatpp_phase phase, u32 old_window)
{
	pp->phase = phase;
	pp->old_window = old_window;
	pp->since_us = ack->now_us;
	pp->frozen_rounds = 0;
}

/* Move between the phases on loss, timeouts and idleness. */
static inline void ledbatpp_events(struct ledbatpp *pp, const struct ack *ack)
{
	if (pp->phase == LEDBATPP_FROZEN) {
		if (ack->events & (EVENT_LOSS | EVENT_TIMEOUT))
			pp->old_window /= 2;
	} else if (ack->events & EVENT_TIMEOUT) {
		ledbatpp_slow_down(pp, ack, LEDBATPP_RAMP, pp->ledbat.control.window / 2);
	} else if (ack->events & EVENT_LOSS) {
		if (pp->phase != LEDBATPP_STEADY)
			ledbatpp_settle(pp, ack);
	} else if (ack->events & EVENT_IDLE) {
		pp->phase = LEDBATPP_INITIAL;
	}
}

/* Move between the phases as the diagram shows. */
static inline void ledbatpp_next_phase(struct ledbatpp *pp, const struct ack *ack, u32 target_us)
{
	const struct control *c = &pp->ledbat.control;

	if (pp->phase == LEDBATPP_INITIAL) {
		if (c->qdelay_us > target_us * 3 / 4 || window_packets(c) >= ack->ssthresh)
			ledbatpp_settle(pp, ack);
	} else if (pp->phase == LEDBATPP_STEADY) {
		if (ack->round_end && ack->now_us - pp->since_us >= pp->wait_us)
			ledbatpp_slow_down(pp, ack, LEDBATPP_FROZEN, c->window);
	} else if (pp->phase == LEDBATPP_FROZEN) {
		if (ack->round_end && ++pp->frozen_rounds == LEDBATPP_FROZEN_ROUNDS)
			pp->phase = LEDBATPP_RAMP;
	} else if (c->window >= pp->old_window) {
		ledbatpp_settle(pp, ack);
	}
}

static inline void ledbatpp_slow_start(struct ledbatpp *pp, const struct ack *ack, s32 gain)
{
	struct control *c = &pp->ledbat.control;
	u32 limit = pp->phase == LEDBATPP_RAMP ? pp->old_window : WINDOW_MAX;

	c->state = FLOWER_STARTING;
	if (window_packets(c) < 2 * ack->flight && !ack->recovering)
		window_add(c, (s64)ack->acked * gain, WINDOW_PAIR);
	if (c->window > limit)
		window_set(c, limit, WINDOW_PAIR);
}

static inline void ledbatpp_ack(struct ledbatpp *pp, const struct ack *ack,
				const struct ledbatpp_params *p)
{
	const struct ack round_trip = ack_without_tsval(ack);
	s32 gain = ledbatpp_gain(ack->min_rtt_us, p->target_us);
	struct control *c = &pp->ledbat.control;

	ledbat_measure(&pp->ledbat, &round_trip, p->target_us);
	ledbatpp_events(pp, ack);
	if (ledbat_events(c, ack, WINDOW_PAIR))
		return;

	ledbatpp_next_phase(pp, ack, p->target_us);
	if (pp->phase == LEDBATPP_STEADY) {
		ledbat_spread_if_used(c, ack, ledbatpp_step(c, gain, p->target_us), WINDOW_PAIR);
	} else if (pp->phase == LEDBATPP_FROZEN) {
		window_set(c, WINDOW_PAIR, WINDOW_PAIR);
		control_set_output(c, 0);
	} else {
		ledbatpp_slow_start(pp, ack, gain);
	}
}

#endif /* FLOWER_LEDBATPP_H */
