/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The delay of the data's own way, from the server's timestamps.  It leaves out the
 * queue that our ACKs meet and the server's waiting, and every segment has it.
 *
 * Arrival less stamp is that delay plus a constant, which drifts.  Round trips pin the
 * constant from both sides: the delay is at most the same packet's round trip, and at
 * least the shortest one.  So the two share a scale, and a clock that lies cannot
 * lower the base.
 */
#ifndef RECEIVER_FORWARD_H
#define RECEIVER_FORWARD_H

#include "core/peer_clock.h"
#include "core/receiver/segment.h"

/**
 * struct forward - the way from the server
 * @clock: the server's.  Once its rate is known, its lag is the delay.
 * @least_us: the shortest round trip; 0 before the first
 * @pinned_us: when the last round trip was taken, modulo 2^32
 */
struct forward {
	struct peer_clock clock;
	u32	least_us;
	u32	pinned_us;
};

static inline struct ack forward_stamp(const struct receiver_segment *seg, u32 rtt_us)
{
	return (struct ack) {
		.now_us		= seg->now_us,
		.rtt_us		= rtt_us,
		.tsval		= seg->tsval,
		.round_end	= true,
	};
}

/* Below this, a difference between round trip and delay is rounding or drift. */
static inline u32 forward_blur_us(const struct forward *w)
{
	return 2 * w->clock.tick_us + CLOCK_SLACK_US;
}

static inline void forward_pin(struct forward *w, const struct ack *stamp)
{
	struct peer_clock *pc = &w->clock;
	s32 doubt_us = forward_blur_us(w) + w->least_us / CLOCK_DOUBT_PARTS;
	s32 delay_us = peer_clock_lag_us(pc, stamp), rtt_us = stamp->rtt_us;
	s32 least_us = w->least_us - pc->tick_us;
	u32 drift_us = ((u32)stamp->now_us >> CLOCK_DRIFT_SHIFT) -
		       (w->pinned_us >> CLOCK_DRIFT_SHIFT);

	if (delay_us > rtt_us + doubt_us || delay_us < least_us - doubt_us)
		peer_clock_strike(pc);
	else if (delay_us > rtt_us)
		peer_clock_shift(pc, delay_us - rtt_us);
	else if (delay_us < least_us)
		peer_clock_shift(pc, delay_us - least_us);
	/* A fast clock looks like a queue of ACKs that keeps growing, so wear a short one down. */
	else if (rtt_us - delay_us < 2 * (s32)forward_blur_us(w))
		peer_clock_shift(pc, -min_t(u32, drift_us, rtt_us - delay_us));
}

/* Learn from a segment that has a round trip. */
static inline void forward_learn(struct forward *w, const struct receiver_segment *seg, u32 rtt_us)
{
	const struct ack stamp = forward_stamp(seg, rtt_us);
	u32 old_least_us = w->least_us ?: DELAY_MAX_US;
	struct peer_clock *pc = &w->clock;

	w->least_us = min(old_least_us, rtt_us);
	if (!seg->has_stamps)
		return;
	if (pc->tick_us) {
		forward_pin(w, &stamp);
	} else {
		peer_clock_watch(pc, &stamp, old_least_us);
		if (pc->tick_us)
			peer_clock_shift(pc, -w->least_us);
	}
	w->pinned_us = seg->now_us;
}

/* Is the segment's delay clearly below the shortest round trip, or unknown? */
static inline bool forward_may_be_short(const struct forward *w, const struct receiver_segment *seg)
{
	const struct ack stamp = forward_stamp(seg, 0);

	return !w->clock.tick_us || !seg->has_stamps ||
	       peer_clock_lag_us(&w->clock, &stamp) < (s32)(w->least_us - forward_blur_us(w));
}

/* From @w->least_us to DELAY_MAX_US, or 0 if the server's clock is unknown. */
static inline u32 forward_delay_us(const struct forward *w, const struct receiver_segment *seg)
{
	const struct ack stamp = forward_stamp(seg, 0);

	if (!w->clock.tick_us || !seg->has_stamps)
		return 0;
	return clamp_t(s32, peer_clock_lag_us(&w->clock, &stamp), w->least_us, DELAY_MAX_US);
}

#endif /* RECEIVER_FORWARD_H */
