/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * LEDBAT: RFC 6817, "Low Extra Delay Background Transport".  For each ACK
 *
 *	off_target = (TARGET - queuing delay) / TARGET
 *	cwnd += GAIN * off_target * newly acked / cwnd
 *
 * within MIN_CWND and flight size + ALLOWED_INCREASE.  Loss halves the window
 * once per round trip, and a timeout leaves one packet.
 *
 * Differences from the RFC:
 *
 * - Windows count packets, not bytes, as Linux does.
 * - The flight size is the largest of the last round trip.  That of the moment
 *   dips whenever the stack batches segments, and would drag the window down.
 * - The filter forgets by rounds (delay.h).  With fewer than four ACKs in a round
 *   it can hold a sample for up to two round trips, where the RFC allows one.
 * - The congestion timeout is TCP's retransmission timer, with its back-off.
 * - The window does not grow during loss recovery, where lost packets are
 *   repaired at the pace of the ACKs, and it shrinks over an idle time
 *   (tcp_glue.h).
 * - GAIN may be set above 1, WHICH THE RFC FORBIDS: the window then grows faster
 *   than TCP's.  It is there for Abu and Gordon's comparison (dgledbat.h), whose
 *   gain of 40 is a GAIN of 1.  ALLOWED_INCREASE is then the step of a round trip.
 * - At the least window, two packets that have drifted apart are sent together
 *   again (tcp_glue.h).
 * - MIN_CWND may be set to 1, as the papers' simulators have it.  That needs a
 *   receiver that does not delay its ACKs: see WINDOW_PAIR.
 * - Pacing, which the RFC does not mention, is an option.  Rossi et al. spread a
 *   window over the whole round trip.  We take four fifths of it, as Linux does,
 *   so that the window and not the pacing rate remains the limit.
 *
 * Ranges: delays to DELAY_MAX_US (16.7 s), windows to PACKETS_MAX, and a change
 * per round trip of at most PACKETS_MAX.  All saturate.
 */
#ifndef FLOWER_LEDBAT_H
#define FLOWER_LEDBAT_H

#include "core/delay.h"

#define LEDBAT_ALLOWED_INCREASE	1

/* off_target can be -2^38 in STEP_UNITs, and the product must fit 63 bits. */
#define LEDBAT_GAIN_MAX		(16000 * MILLI)

/* The RFC leaves slow start open. */
enum ledbat_slow_start {
	LEDBAT_NO_SLOW_START,
	LEDBAT_UNTIL_TARGET,	/* or until a loss, if that comes first */
	LEDBAT_UNTIL_LOSS,	/* Rossi et al.'s: then again, to half that window */
};

struct ledbat_params {
	u32	target_us;		/* 1 ms to 1 s */
	u32	gain_milli;		/* at most LEDBAT_GAIN_MAX */
	u32	decrease_gain_milli;	/* likewise */
	u32	slow_start;		/* enum ledbat_slow_start */
	u32	min_window;		/* WINDOW_UNIT or WINDOW_PAIR */
};

struct ledbat {
	struct control		control;
	struct delay_estimator	delay;
	struct delay_filter	filter;
	u32			round_qdelay_us;	/* as the last round ended */
};

/* off_target, from -ERROR_MAX to ERROR_MAX. */
static inline s16 ledbat_error(u32 qdelay_us, u32 target_us)
{
	s32 off_us = target_us - qdelay_us;

	return max_t(s64, div_s64((s64)off_us * ERROR_MAX, target_us), -ERROR_MAX);
}

/* Bring the queuing delay, its trend and the error up to date. */
static inline void ledbat_measure(struct ledbat *l, const struct ack *ack, u32 target_us)
{
	struct control *c = &l->control;

	/* Samples from before a silence are older than a round trip. */
	if (ack->events & (EVENT_IDLE | EVENT_TIMEOUT))
		l->filter = (struct delay_filter) { };
	if (!ack->rtt_us)
		return;

	c->qdelay_us = delay_filter_us(&l->filter, delay_sample_us(&l->delay, ack),
				       ack->round_end);
	c->mode = peer_clock_mode(&l->delay.clock);
	if (!ack->round_end)
		return;

	c->error = ledbat_error(c->qdelay_us, target_us);
	c->trend_us = (s32)l->round_qdelay_us - (s32)c->qdelay_us;
	l->round_qdelay_us = c->qdelay_us;
}

/*
 * Answer loss, timeouts and idleness.  Returns whether that is all for this ACK.
 * A timeout came before it, and the stack has sent the one packet already.
 */
static inline bool ledbat_events(struct control *c, const struct ack *ack, u32 floor)
{
	if (ack->events & EVENT_TIMEOUT) {
		window_set(c, WINDOW_UNIT, WINDOW_UNIT);
		c->state = FLOWER_STARTING;
	} else if (ack->events & EVENT_LOSS) {
		window_set(c, c->window / 2, min(c->window, floor));
		c->state = FLOWER_YIELDING;
		return true;
	} else if (ack->events & (EVENT_IDLE | EVENT_UNDO)) {
		c->state = FLOWER_STARTING;
	}
	return !ack->acked;
}

static inline bool ledbat_in_slow_start(const struct control *c, const struct ack *ack,
					const struct ledbat_params *p)
{
	if (c->state != FLOWER_STARTING || window_packets(c) >= ack->ssthresh)
		return false;
	return p->slow_start == LEDBAT_UNTIL_LOSS ||
	       (p->slow_start == LEDBAT_UNTIL_TARGET && c->qdelay_us < p->target_us);
}

/* Rossi et al. answer a loss in slow start as Tahoe does, which drains the queue. */
static inline bool ledbat_starts_over(const struct control *c, const struct ack *ack,
				      const struct ledbat_params *p)
{
	return p->slow_start == LEDBAT_UNTIL_LOSS && c->state == FLOWER_STARTING &&
	       (ack->events & (EVENT_LOSS | EVENT_TIMEOUT)) == EVENT_LOSS;
}

/* Slow start stops at ssthresh, however many packets one ACK covers. */
static inline void ledbat_open_window(struct control *c, const struct ack *ack)
{
	window_slow_start(c, ack);
	if (window_packets(c) > ack->ssthresh)
		window_set(c, ack->ssthresh * WINDOW_UNIT, WINDOW_UNIT);
}

/* GAIN * off_target: the change per round trip, at most the largest window. */
static inline s64 ledbat_step(u32 qdelay_us, const struct ledbat_params *p)
{
	s32 off_us = p->target_us - qdelay_us;
	u32 gain_milli = off_us < 0 ? p->decrease_gain_milli : p->gain_milli;
	s64 off_target = div_s64((s64)off_us * STEP_UNIT, p->target_us);

	return max_t(s64, div_s64(off_target * gain_milli, MILLI),
		     -(s64)PACKETS_MAX * STEP_UNIT);
}

/* Apply this ACK's part of a change of @step per round trip. */
static inline void ledbat_spread(struct control *c, const struct ack *ack, s64 step, u32 floor)
{
	s64 each = div_s64(step * WINDOW_UNIT, max(c->window, WINDOW_UNIT));
	u32 acked = min(ack->acked, window_packets(c) + 1);

	control_set_output(c, step);
	/* A small gain must still move a large window. */
	if (!each && step)
		each = step > 0 ? 1 : -1;
	if (step > 0 && ack->recovering)
		each = 0;
	window_add(c, each * acked, floor);
}

/* The same for the descendants, which have no cap: an unused window just waits. */
static inline void ledbat_spread_if_used(struct control *c, const struct ack *ack, s64 step,
					 u32 floor)
{
	ledbat_spread(c, ack, step > 0 && !window_is_used(c, ack) ? 0 : step, floor);
}

/* The same with the RFC's cap, flight size + ALLOWED_INCREASE. */
static inline void ledbat_advance(struct control *c, const struct ack *ack, s64 step, u32 floor)
{
	u32 increase = max_t(s64, div_s64(step, STEP_UNIT), LEDBAT_ALLOWED_INCREASE);
	u32 allowed = (ack->flight + increase) * WINDOW_UNIT;

	ledbat_spread(c, ack, step, floor);
	if (c->window > allowed)
		window_set(c, allowed, floor);
}

static inline void ledbat_ack(struct ledbat *l, const struct ack *ack,
			      const struct ledbat_params *p)
{
	struct control *c = &l->control;

	ledbat_measure(l, ack, p->target_us);
	if (ledbat_starts_over(c, ack, p)) {
		window_set(c, p->min_window, p->min_window);
		return;
	}
	if (ledbat_events(c, ack, p->min_window))
		return;

	if (!ledbat_in_slow_start(c, ack, p))
		ledbat_advance(c, ack, ledbat_step(c->qdelay_us, p), p->min_window);
	else if (!ack->recovering)
		ledbat_open_window(c, ack);
}

#endif /* FLOWER_LEDBAT_H */
