/* SPDX-License-Identifier: GPL-2.0-only */
/* A round trip less the reverse queue, which the peer's timestamps reveal: see peer_clock.h. */
#ifndef FLOWER_ONE_WAY_H
#define FLOWER_ONE_WAY_H

#include "core/flower/scale.h"
#include "core/peer_clock.h"

/**
 * struct one_way - the way back
 * @clock: the peer's
 * @stretch: the reverse queue as a share of the delay, in STRETCH_UNITs
 */
struct one_way {
	struct peer_clock clock;
	u32	stretch;
};

/* What peer_clock.h needs of a sample. */
static inline struct ack one_way_stamp(const struct flower_sample *s, bool round_end)
{
	return (struct ack) {
		.now_us		= s->now_us,
		.rtt_us		= s->rtt_us,
		.tsval		= s->tsval,
		.round_end	= round_end,
	};
}

/*
 * The reverse queue can only be a part of what the round trip has gained, so a
 * lag beyond that is a jump of the peer's clock.  A lag below zero that stays
 * within it is a fast clock or a shorter way back, and moves the anchor.
 */
static inline u32 one_way_judge_lag(struct peer_clock *pc, u32 rtt_us, s32 lag_us, u32 base_us,
				    u32 noise_us)
{
	s32 doubt_us = pc->tick_us + CLOCK_SLACK_US + base_us / CLOCK_DOUBT_PARTS + 2 * noise_us;
	s32 gain_us = (s32)rtt_us - (s32)base_us;

	if (lag_us > max(gain_us, 0) + doubt_us || lag_us < min(gain_us, 0) - doubt_us)
		peer_clock_strike(pc);
	else if (lag_us < 0)
		peer_clock_shift(pc, lag_us);
	else
		return max_t(s32, (s32)rtt_us - (lag_us - pc->tick_us), 1);
	return rtt_us;
}

/* Follow reverse queue / delay without dividing: each step closes half the gap or more. */
static inline void one_way_follow_stretch(struct one_way *w, u32 reverse_us, u32 delay_us)
{
	s64 miss = (s64)reverse_us * STRETCH_UNIT - (s64)w->stretch * delay_us;

	w->stretch = clamp_t(s64, w->stretch + (miss >> fls(delay_us)), 0, U16_MAX);
}

/* The delay of a sample that has a round trip: from 1 to DELAY_MAX_US. */
static __always_inline u32 one_way_delay_us(struct one_way *w, const struct flower_sample *s,
					    bool round_end, u32 base_us, u32 noise_us)
{
	const struct ack stamp = one_way_stamp(s, round_end);
	struct peer_clock *pc = &w->clock;
	u32 delay_us = s->rtt_us;

	if (s->has_tsval && flower_is_built(WITH_ONE_WAY)) {
		s32 lag_us = peer_clock_lag_us(pc, &stamp);

		/* Within a tick the lag is rounding, and our own clock is the finer. */
		if (!pc->tick_us)
			peer_clock_watch(pc, &stamp, base_us);
		else if (lag_us < 0 || lag_us > pc->tick_us)
			delay_us = one_way_judge_lag(pc, s->rtt_us, lag_us, base_us, noise_us);
	}
	if (w->stretch || delay_us != s->rtt_us)
		one_way_follow_stretch(w, s->rtt_us - delay_us, delay_us);
	return delay_us;
}

/*
 * A slow peer's clock looks like a reverse queue that keeps growing.  So while
 * that queue is short, wear it down faster than crystals drift; one_way_judge_lag()
 * takes back what was too much.
 */
static inline void one_way_wear_down(struct one_way *w, const struct flower_sample *s,
				     u64 since_us)
{
	u64 drift_us = (s->now_us >> CLOCK_DRIFT_SHIFT) - (since_us >> CLOCK_DRIFT_SHIFT);
	const struct ack stamp = one_way_stamp(s, true);
	struct peer_clock *pc = &w->clock;

	if (pc->tick_us && s->has_tsval &&
	    peer_clock_lag_us(pc, &stamp) < 2 * pc->tick_us + 4 * CLOCK_SLACK_US)
		peer_clock_shift(pc, min_t(u64, drift_us, U16_MAX));
}

#endif /* FLOWER_ONE_WAY_H */
