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

#include "core/flower/state.h"

/* Take @cut off the window, and start a round whose end shows the effect. */
static inline void flower_cut(struct flower *f, const struct flower_sample *s, u32 cut)
{
	f->phase = PHASE_CUT;
	model_restart_round(&f->model, s);
	f->window_before_cut = f->window;
	f->delay_before_cut_us = f->model.last_us;
	flower_set_window(f, f->window - cut);
}

/* The last packet from before the cut is back: we know how many were in flight. */
static inline void flower_cut_done(struct flower *f)
{
	u64 flight = (u64)f->model.round_packets * WINDOW_UNIT;

	flight = div_u64(flight * STRETCH_UNIT, STRETCH_UNIT + f->model.stretch);
	f->window_before_cut = min_t(u64, f->window_before_cut, flight);
	f->phase = PHASE_CHECK;
}

static inline u32 flower_least_lull_ms(const struct flower *f)
{
	return max_t(u32, LULL_MIN_ROUNDS * f->model.base_us >> MS_SHIFT, LULL_MIN_MS);
}

static inline bool flower_remembers_rival(const struct flower *f)
{
	u32 rounds = f->model.buffer_us ? 2 * MEMORY_ROUNDS : MEMORY_ROUNDS;

	return f->ms_since_rival < clamp_t(u32, rounds * f->model.base_us >> MS_SHIFT,
					   MEMORY_MIN_MS, MEMORY_MAX_MS);
}

/*
 * Someone else is sending.  If they came back after a pause, wait at least that
 * long next time.  A shorter lull takes back half the difference.
 */
static inline void flower_note_rival(struct flower *f)
{
	if (flower_remembers_rival(f) && f->ms_since_rival > flower_least_lull_ms(f))
		f->lull_ms = max_t(u32, f->ms_since_rival, (f->lull_ms + f->ms_since_rival) / 2);
	f->ms_since_rival = 0;
}

static inline void flower_leave(struct flower *f)
{
	flower_note_rival(f);
	f->phase = PHASE_AWAY;
	f->plateau_age = (struct age) {};
	f->state = FLOWER_YIELDING;
	f->plateau_us = f->model.last_us;
	flower_set_window(f, 0);
}

/*
 * Rounding the window up can overflow a small path with a shallow buffer.  While
 * we fill it by ourselves, that is no sign of anyone else.
 */
static inline bool flower_overfills(const struct flower *f)
{
	u32 bdp = model_window(&f->model, f->model.base_us);

	return f->model.buffer_us && bdp < SMALL_BDP && f->window >= bdp;
}

static inline void flower_alarm(struct flower *f, const struct flower_sample *s)
{
	/* A rival with long lulls is recovering from drops, which our probes add to. */
	bool harmful = f->model.buffer_us && f->lull_ms > 2 * flower_least_lull_ms(f);

	f->state = FLOWER_YIELDING;
	if (flower_is_built(WITH_OVERFILL) && flower_overfills(f)) {
		flower_cut(f, s, f->window / 4);
		return;
	}
	if ((!f->pushed || harmful) && flower_remembers_rival(f)) {
		flower_leave(f);
		return;
	}
	/* Our own overshoot is no news, unless it ran into a rival that we know of. */
	if (!f->pushed || flower_remembers_rival(f))
		flower_note_rival(f);
	flower_cut(f, s, f->window / 2);
}

/* What looked like a queue is part of the path. */
static inline void flower_rebase(struct flower *f)
{
	struct flower_model *m = &f->model;

	if (flower_is_built(WITH_REBASE))
		m->base_us = max(m->base_us, less_or_zero(m->low_us, model_noise_us(m) / 2));
	f->ms_since_rival = ALONE_MS;
}

/*
 * Did the delay stay put, although the cut took @cut_us off any queue?  Above
 * the alarm a rival's growth could have cancelled a cut of a packet or so.  Below
 * it little is at stake, and a flow may be too small to cut anything.
 */
static inline bool flower_cut_found_no_queue(const struct flower *f, u64 cut_us)
{
	const struct flower_model *m = &f->model;
	u32 moved_us = model_moved_us(m, f->delay_before_cut_us);

	if (flower_is_alarming(f, m->low_us))
		moved_us += model_packet_us(m) / 2;
	else if (moved_us < model_queue_us(m, m->low_us) / STILL_QUEUE_PARTS)
		return true;
	return cut_us >= CUT_PROOF * moved_us;
}

/* Go back to the window that delivered as much as before the cut, without the queue. */
static inline void flower_resume(struct flower *f)
{
	u32 base_us = f->model.base_us, target_us = f->target_us;
	u64 full = div_u64((u64)f->window_before_cut * base_us,
			   max(f->delay_before_cut_us, base_us));

	flower_climb(f);
	f->window_before_cut = full;
	f->state = FLOWER_FILLING;

	/* If the queue was someone else's, they may be back: feel the way up. */
	if (!f->pushed)
		return;
	/* Restore most of the queue as well, and leave the rest to steering. */
	flower_set_window(f, full + div_u64(full * target_us * 3 / 4, base_us + target_us));
	f->pushed = 0;
	f->boost = 0;
}

/* The end of the first round whose packets were all sent after the cut. */
static inline void flower_check(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;
	u32 cut = less_or_zero(f->window_before_cut, f->window);
	u64 cut_us = (u64)cut * model_packet_us(m) / WINDOW_UNIT;

	if (model_queue_us(m, m->low_us) > f->target_us / EMPTY_TARGET_PARTS && !s->holes &&
	    flower_cut_found_no_queue(f, cut_us)) {
		flower_rebase(f);
		flower_resume(f);
	} else if (!flower_is_alarming(f, m->high_us)) {
		flower_resume(f);
	} else if (m->high_us + cut_us / 2 < f->delay_before_cut_us && f->window > WINDOW_PAIR) {
		/* The queue is draining, and nobody refills it: a slower link. */
		f->state = FLOWER_YIELDING;
		flower_cut(f, s, f->window / 2);
	} else {
		flower_leave(f);
	}
}

/* The link may have changed while we were away, so measure it again. */
static inline void flower_return(struct flower *f)
{
	u32 bdp = model_bdp(&f->model), pairs = bdp / RETURN_BDP_PARTS / WINDOW_PAIR;

	f->window_before_cut = 0;
	f->state = FLOWER_FILLING;
	if (bdp < SMALL_BDP) {
		flower_climb(f);
		return;
	}
	f->phase = PHASE_MEASURE;
	f->trains_failed = 0;
	f->model.train = (struct flower_train) {};
	flower_set_window(f, clamp_t(u32, pairs, TRAIN_LEAD, TRAIN_PACKETS / 2) * WINDOW_PAIR);
}

/*
 * Other flowers keep a steady queue, within our target.  A rival's is higher or,
 * where an AQM cuts it short, keeps climbing out of a valley.
 */
static inline bool flower_sees_rival(const struct flower *f, u32 solo_us)
{
	const struct flower_model *m = &f->model;
	u32 calm_us = f->target_us;

	if (flower_is_built(WITH_DETECTOR))
		calm_us = min(calm_us, peak_valley_lowest_us(&m->peaks) + solo_us);
	return model_queue_us(m, m->high_us) > calm_us + model_noise_us(m);
}

/* A round of keeping watch. */
static inline void flower_wait(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;
	u32 blur_us = NOISE_FREE_PACKETS * model_packet_us(m) + TARGET_MIN_US;
	u32 lull_ms = flower_is_built(WITH_LULLS) ? f->lull_ms : 0;

	flower_set_window(f, 0);
	if (model_moved_us(m, f->plateau_us) > blur_us) {
		f->plateau_age = (struct age) {};
		f->plateau_us = m->low_us;
	}

	if (flower_sees_rival(f, flower_solo_us(f, s))) {
		flower_note_rival(f);
		if (f->plateau_age.rounds >= PLATEAU_ROUNDS && f->plateau_age.ms >= PLATEAU_MS) {
			flower_rebase(f);
			flower_return(f);
		}
	} else if (f->ms_since_rival >= max_t(u32, flower_least_lull_ms(f), lull_ms)) {
		flower_return(f);
	}
}

#endif /* FLOWER_YIELD_H */
