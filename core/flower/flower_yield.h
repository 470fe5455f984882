/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower gives way.  A delay well above the target has one of three causes,
 * and cutting the window tells them apart:
 *
 *	the delay falls to the base	the queue was ours: go on
 *	it does not move		there is no queue: the path got longer
 *	anything else			someone else wants the link: leave
 */
#ifndef FLOWER_YIELD_H
#define FLOWER_YIELD_H

#include "core/flower/flower_state.h"

/*
 * Two alarms within this time come from one rival.  It spans BBR's cycle of
 * eight round trips, and twice that where the queue is known to drop packets,
 * as CUBIC takes longer to refill it.  On a short path that is seconds.
 */
#define MEMORY_ROUNDS	12
#define MEMORY_MIN_MS	2000
#define MEMORY_MAX_MS	16000

/* Every rival pauses for a round trip or two when it repairs a loss. */
#define HOLD_MIN_ROUNDS	3
#define HOLD_MIN_MS	1000

/* Reno moves the queue by a packet each round; CUBIC rests for a few seconds. */
#define LEVEL_ROUNDS	8
#define LEVEL_MS	4000

/* A cut must be this many times what the delay moved, to show that no queue is there. */
#define CUT_PROOF	3

/* On a smaller path each packet counts, and a train would be a large part of the link. */
#define SMALL_BDP	(32 * WINDOW_UNIT)

/* Take @cut off the window, and start a round whose end shows the effect. */
static inline void flower_cut(struct flower *f, const struct ack *ack, u32 cut)
{
	struct control *c = &f->control;

	flower_enter(f, PHASE_CUT);
	c->round_delivered = ack->delivered;
	f->wall = c->window;
	f->level_us = f->path.last_us;
	flower_set_window(f, c->window - cut);
}

/* The last packet from before the cut is back: we know how many were in flight. */
static inline void flower_cut_done(struct flower *f, const struct ack *ack)
{
	u64 flight = (u64)(ack->round_packets + ack->acked) * WINDOW_UNIT;

	f->wall = min_t(u64, f->wall, div_u64(flight * STRETCH_UNIT,
					      STRETCH_UNIT + f->path.stretch));
	f->phase = PHASE_CHECK;
}

static inline u32 flower_least_hold_ms(const struct flower *f)
{
	return max_t(u32, HOLD_MIN_ROUNDS * f->path.base_us >> MS_SHIFT, HOLD_MIN_MS);
}

static inline bool flower_remembers_rival(const struct flower *f)
{
	u32 rounds = f->depth ? 2 * MEMORY_ROUNDS : MEMORY_ROUNDS;

	return f->calm_ms < clamp_t(u32, rounds * f->path.base_us >> MS_SHIFT,
				    MEMORY_MIN_MS, MEMORY_MAX_MS);
}

/*
 * Someone else is sending.  If they were before, the lull between was no
 * farewell: sit out the next one.  A shorter lull takes back half the difference.
 */
static inline void flower_note_rival(struct flower *f)
{
	if (flower_remembers_rival(f) && f->calm_ms > flower_least_hold_ms(f))
		f->hold_ms = max_t(u32, f->calm_ms, (f->hold_ms + f->calm_ms) / 2);
	f->calm_ms = 0;
}

static inline void flower_leave(struct flower *f)
{
	flower_note_rival(f);
	flower_enter(f, PHASE_AWAY);
	f->control.state = FLOWER_YIELDING;
	f->level_us = f->path.last_us;
	flower_set_window(f, 0);
}

/*
 * Rounding the window up can overflow a small path with a shallow buffer.  While
 * we fill it by ourselves, that is no sign of anyone else.
 */
static inline bool flower_overfills(const struct flower *f)
{
	u32 bdp = path_window(&f->path, f->path.base_us);

	return f->depth && bdp < SMALL_BDP && f->control.window >= bdp;
}

static inline void flower_alarm(struct flower *f, const struct ack *ack)
{
	struct control *c = &f->control;
	/* A rival with long lulls is recovering from drops, which our probes add to. */
	bool harmful = f->depth && f->hold_ms > 2 * flower_least_hold_ms(f);

	c->state = FLOWER_YIELDING;
	if (flower_overfills(f)) {
		flower_cut(f, ack, c->window / 4);
		return;
	}
	if ((!f->pushed || harmful) && flower_remembers_rival(f)) {
		flower_leave(f);
		return;
	}
	/* Our own overshoot is no news, unless it ran into a rival that we know of. */
	if (!f->pushed || flower_remembers_rival(f))
		flower_note_rival(f);
	flower_cut(f, ack, c->window / 2);
}

/* What looked like a queue is part of the path. */
static inline void flower_rebase(struct flower *f)
{
	struct flower_path *p = &f->path;

	p->base_us = max(p->base_us, less_or_zero(p->low_us, path_noise_us(p) / 2));
	f->calm_ms = CALM_ALONE;
}

/*
 * Did the delay stay put, although the cut took @cut_us off any queue?  Above
 * the alarm a rival's growth could have cancelled a cut of a packet or so.  Below
 * it little is at stake, and a flow may be too small to cut anything.
 */
static inline bool flower_cut_found_no_queue(const struct flower *f, u64 cut_us)
{
	const struct flower_path *p = &f->path;
	u32 moved_us = path_moved_us(p, f->level_us);

	if (flower_is_alarming(f, p->low_us))
		moved_us += path_packet_us(p) / 2;
	else if (moved_us < path_queue_us(p, p->low_us) / 16)
		return true;
	return cut_us >= CUT_PROOF * moved_us;
}

/* Go back to the window that delivered as much as before the cut, without the queue. */
static inline void flower_resume(struct flower *f, u32 target_us)
{
	u32 base_us = f->path.base_us;
	u64 wall = div_u64((u64)f->wall * base_us, max(f->level_us, base_us));

	flower_climb(f);
	f->wall = wall;
	f->control.state = FLOWER_FILLING;

	/* If the queue was someone else's, they may be back: feel the way up. */
	if (!f->pushed)
		return;
	/* Restore most of the queue as well, and leave the rest to steering. */
	flower_set_window(f, wall + div_u64(wall * target_us * 3 / 4, base_us + target_us));
	f->pushed = 0;
	f->boost = 0;
}

/* The end of the first round whose packets were all sent after the cut. */
static inline void flower_check(struct flower *f, const struct ack *ack, u32 target_us)
{
	struct control *c = &f->control;
	struct flower_path *p = &f->path;
	u64 cut_us = (u64)less_or_zero(f->wall, c->window) * path_packet_us(p) / WINDOW_UNIT;

	if (path_queue_us(p, p->low_us) > target_us / 4 && !ack->holes &&
	    flower_cut_found_no_queue(f, cut_us)) {
		flower_rebase(f);
		flower_resume(f, target_us);
	} else if (!flower_is_alarming(f, p->high_us)) {
		flower_resume(f, target_us);
	} else if (p->high_us + cut_us / 2 < f->level_us && c->window > WINDOW_PAIR) {
		/* The queue is draining, and nobody refills it: a slower link. */
		c->state = FLOWER_YIELDING;
		flower_cut(f, ack, c->window / 2);
	} else {
		flower_leave(f);
	}
}

/* The link may have changed while we were away, so measure it again. */
static inline void flower_return(struct flower *f)
{
	u32 bdp = path_bdp(&f->path);

	f->wall = 0;
	f->control.state = FLOWER_FILLING;
	if (bdp < SMALL_BDP) {
		flower_climb(f);
		return;
	}
	flower_enter(f, PHASE_MEASURE);
	memset(&f->train, 0, sizeof(f->train));
	flower_set_window(f, clamp_t(u32, bdp / 8 / WINDOW_PAIR, TRAIN_LEAD, TRAIN_PACKETS / 2) *
			     WINDOW_PAIR);
}

/*
 * Other flowers keep a steady queue, within our target.  A rival's is higher or,
 * where an AQM cuts it short, keeps climbing out of a valley.
 */
static inline bool flower_sees_rival(const struct flower *f, u32 target_us, u32 solo_us)
{
	const struct flower_path *p = &f->path;
	u32 calm_us = min(target_us, peak_valley_lowest_us(&f->peaks) + solo_us);

	return path_queue_us(p, p->high_us) > calm_us + path_noise_us(p);
}

/* A round of keeping watch. */
static inline void flower_wait(struct flower *f, u32 target_us, u32 solo_us)
{
	struct flower_path *p = &f->path;
	u32 blur_us = NOISE_FREE_PACKETS * path_packet_us(p) + TARGET_MIN_US;

	flower_set_window(f, 0);
	if (path_moved_us(p, f->level_us) > blur_us) {
		flower_reset_level(f);
		f->level_us = p->low_us;
	}

	if (flower_sees_rival(f, target_us, solo_us)) {
		flower_note_rival(f);
		if (f->level_rounds >= LEVEL_ROUNDS && f->level_ms >= LEVEL_MS) {
			flower_rebase(f);
			flower_return(f);
		}
	} else if (f->calm_ms >= max_t(u32, flower_least_hold_ms(f), f->hold_ms)) {
		flower_return(f);
	}
}

#endif /* FLOWER_YIELD_H */
