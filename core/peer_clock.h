/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One-way delay from TCP timestamps.
 *
 * The peer stamps each ACK with its own clock, so (arrival - stamp) is the
 * delay of the reverse path plus a constant.  Take the constant from an ACK that
 * crossed an empty path, and what is left is the reverse queue.  The round trip
 * less that queue is RFC 6817's one-way delay, again up to a constant, which the
 * base delay cancels.  Written this way, one-way delays and round trips share a
 * scale, and either can take over from the other without losing the base delay.
 *
 * TCP does not negotiate the clock's rate.  We compare it with ours until only
 * one of the usual rates fits, and use the round trip until then.
 *
 * Both clocks wrap, and all arithmetic on them is modulo 2^32.
 */
#ifndef FLOWER_PEER_CLOCK_H
#define FLOWER_PEER_CLOCK_H

#include "core/control.h"

/* Round rates, 300 Hz and powers of two.  Coarser clocks would hide our queues. */
static const u16 peer_ticks_us[] = {
	10000, 7813, 5000, 4000, 3906, 3333, 2500, 2000, 1953, 1000, 977,
	500, 250, 200, 100, 50, 20, 10, 5, 2, 1,
};

/* Measure to a tenth at least, or any clock would fit some rate. */
#define CLOCK_PRECISION		10

/* Watch a clock for a second; four times as long for each time it has failed. */
#define CLOCK_WATCH_US		((u32)USEC_PER_SEC)
#define CLOCK_STRIKES_MAX	4

/* An anchor this old is renewed, long before our own clock wraps. */
#define CLOCK_ANCHOR_MAX_US	(U32_MAX / 4)

/* Crystals are good to 100 ppm at each end; 2^-12 is 244 ppm. */
#define CLOCK_DRIFT_SHIFT	12

/* Time from the stamp to the wire, and from the wire to our clock. */
#define CLOCK_SLACK_US		2000

struct peer_clock {
	u32	anchor_us;	/* our time at the anchor; once locked, at stamp 0 */
	u32	anchor_tsval;
	u16	tick_us;	/* 0 until the rate is known */
	u8	strikes;
	bool	anchored;
};

/* Stop trusting the clock, and be slower to trust it again. */
static inline void peer_clock_strike(struct peer_clock *pc)
{
	pc->tick_us = 0;
	pc->anchored = false;
	if (pc->strikes < CLOCK_STRIKES_MAX)
		pc->strikes++;
}

static inline void peer_clock_find_tick(struct peer_clock *pc, const struct ack *ack,
					u32 queued_us)
{
	u32 elapsed_us = (u32)ack->now_us - pc->anchor_us;
	u32 ticks = ack->tsval - pc->anchor_tsval;
	u32 i, found_us = 0;

	if (elapsed_us > CLOCK_ANCHOR_MAX_US) {
		pc->anchored = false;
		return;
	}
	if (elapsed_us < CLOCK_WATCH_US << (2 * pc->strikes))
		return;

	for (i = 0; i < ARRAY_SIZE(peer_ticks_us); i++) {
		u32 tick_us = peer_ticks_us[i];
		/* Any part of the queue may be on the reverse path. */
		u32 doubt_us = queued_us + tick_us + CLOCK_SLACK_US +
			       (elapsed_us >> CLOCK_DRIFT_SHIFT);
		u64 peer_us = (u64)ticks * tick_us;

		if (peer_us + doubt_us >= elapsed_us && peer_us <= elapsed_us + doubt_us) {
			if (found_us || doubt_us * CLOCK_PRECISION > elapsed_us)
				return;
			found_us = tick_us;
		}
	}
	if (found_us) {
		pc->tick_us = found_us;
		pc->anchor_us -= pc->anchor_tsval * found_us;
	}
}

/* Look for the clock's rate.  @base_us is the least round trip before this one. */
static inline void peer_clock_watch(struct peer_clock *pc, const struct ack *ack,
				    u32 base_us)
{
	bool new_low = ack->rtt_us + CLOCK_SLACK_US / 4 < base_us;
	bool near_base = ack->rtt_us <= base_us + base_us / 16 + CLOCK_SLACK_US;

	if (new_low || (near_base && !pc->anchored)) {
		pc->anchor_us = ack->now_us;
		pc->anchor_tsval = ack->tsval;
		pc->anchored = true;
	} else if (pc->anchored && ack->round_end) {
		peer_clock_find_tick(pc, ack, ack->rtt_us - min(base_us, ack->rtt_us));
	}
}

/* How much longer this ACK took to come back than the anchor did. */
static inline s32 peer_clock_lag_us(const struct peer_clock *pc, const struct ack *ack)
{
	return (u32)ack->now_us - pc->anchor_us - ack->tsval * pc->tick_us;
}

/* Make every later lag @shift_us smaller. */
static inline void peer_clock_shift(struct peer_clock *pc, s32 shift_us)
{
	pc->anchor_us += shift_us;
}

/*
 * The round trip less the reverse queue, from 1 to DELAY_MAX_US.  If the stamp
 * is impossible the clock is dropped, and this is the plain round trip.
 */
static inline u32 peer_clock_delay_us(struct peer_clock *pc, const struct ack *ack,
				      u32 base_us)
{
	s32 tick_us = pc->tick_us, lag_us, limit_us;

	if (!ack->has_tsval)
		return ack->rtt_us;
	if (!tick_us) {
		peer_clock_watch(pc, ack, base_us);
		return ack->rtt_us;
	}

	/* The stamp was made during the round trip, or the clock has jumped. */
	lag_us = peer_clock_lag_us(pc, ack);
	limit_us = ack->rtt_us + tick_us + CLOCK_SLACK_US;
	if (lag_us > limit_us || lag_us < -limit_us) {
		peer_clock_strike(pc);
		return ack->rtt_us;
	}

	/* Within a tick the lag is rounding, and our own clock is the finer. */
	lag_us -= clamp_t(s32, lag_us, -tick_us, tick_us);
	return clamp_t(s32, (s32)ack->rtt_us - lag_us, 1, DELAY_MAX_US);
}

static inline enum flower_mode peer_clock_mode(const struct peer_clock *pc)
{
	return pc->tick_us ? FLOWER_MODE_OWD : FLOWER_MODE_RTT;
}

#endif /* FLOWER_PEER_CLOCK_H */
