/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower gives way.  A high delay has many causes, so the cut of TABLE_CUT is quick and
 * cheap to undo, and the round after it tells them apart:
 *
 *	the delay falls, and stays down	a hold, a short burst or a slower link: go on
 *	it does not move		the path may have got longer: try that
 *	it bursts up again, or stays up	someone wants the link: cut on, by TABLE_VERDICT
 *
 * A flow that has cut nearly all leaves, and watch.h takes over.
 * Each function that returns a window leaves it to the policy to set.
 */
#ifndef FLOWER_YIELD_H
#define FLOWER_YIELD_H

#include "core/flower/steer.h"

static inline void yield_note_rival(struct flower *f)
{
	f->company.since_ms = 0;
	f->company.was_false_alarm = false;
	f->limits.tolerance_us = 0;
}

static inline u32 yield_leave(struct flower *f)
{
	struct flower_company *c = &f->company;

	trial_fail(f);
	if (flower_buffer_is_shallow(f) && c->visit_ms > WAIT_MS)
		c->failed_returns = min(c->failed_returns + 1, BACKOFFS_MAX);
	yield_note_rival(f);
	c->calm_ms = 0;
	c->vain_leaves = min(c->vain_leaves + 1, VAIN_LEAVES);
	f->trial.level_ms = 0;
	f->trial.level_rounds = 0;
	flower_enter(f, PHASE_AWAY, FLOWER_YIELDING);
	return min(f->window / 2, WINDOW_PAIR);
}

static inline bool yield_is_ours(const struct flower *f)
{
	return f->cut.cause == CAUSE_OWN || f->cut.cause == CAUSE_RENEWAL;
}

static inline void yield_begin_cut(struct flower *f, enum flower_cause cause)
{
	const struct flower_model *m = &f->model;

	f->cut = (struct flower_cut) {
		.window_before	= f->window,
		.delay_us	= m->sure_us,
		.peak_us	= model_queue_us(m, m->round.high_us),
		.cause		= cause,
		.was_settled	= f->phase_rounds >= PUSHED_ROUNDS,
	};
	flower_enter(f, PHASE_CUT, cause == CAUSE_RENEWAL ? FLOWER_HOLDING : FLOWER_YIELDING);
}

/* Is the alarm of our own making?  A policer drops our packets when we reach its rate. */
static inline bool yield_we_pushed(const struct flower *f)
{
	return f->climb.pushed ||
	       (f->loss.is_policed && f->window >= percent_of(model_bdp(&f->model), AT_RATE_PCT));
}

static inline u32 yield_alarm(struct flower *f, enum flower_cause cause)
{
	struct flower_company *c = &f->company;

	if (!flower_remembers_rival(f)) {
		c->visit_ms = 0;
		c->failed_returns = 0;
		if (!f->trial.old_base_us && !f->climb.pushed)
			f->trial.failures = 0;
	}
	/* What a trial took for the path was someone's queue, or there is nothing left to cut. */
	if (f->trial.old_base_us || f->window <= WINDOW_PAIR)
		return yield_leave(f);
	/* A rival that has driven us off before loses packets to any climb of ours. */
	if (flower_is_wary(f) && (c->failed_returns || !yield_we_pushed(f)))
		return yield_leave(f);
	if (yield_we_pushed(f)) {
		yield_begin_cut(f, CAUSE_OWN);
		return percent_of(f->window, CUT_OWN_PCT);
	}
	if (flower_buffer_is_shallow(f))
		yield_note_rival(f);
	yield_begin_cut(f, cause);
	return rules_part(f->window, rules_infer(TABLE_CUT, f->limits.roughness, f->model.base_us));
}

/*
 * A queue that has worn the window down may be a path that grew a little, or a slow
 * clock.  So may one that has stood for as many rounds as we count.  And on a noisy
 * path the first one may be noise.
 */
static inline bool yield_renewal_is_due(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	if (!flower_is_built(WITH_RENEWAL) || f->trial.old_base_us ||
	    f->phase_rounds < RENEWAL_ROUNDS || m->summary.standing_us <= f->limits.solo_us / 2)
		return false;
	return f->window < percent_of(f->climb.renewed, RENEWAL_PCT) || f->phase_rounds == U8_MAX ||
	       (!m->drained_us && m->noise.mean_us > f->limits.plain_us / 2);
}

/* Cut twice the queue.  That also shows the true base to flows that started late. */
static inline u32 yield_renew(struct flower *f)
{
	const struct flower_model *m = &f->model;

	f->climb.renewed = f->window;
	/* A cut of less than a packet shows nothing, so only a trial can tell. */
	if (flower_is_built(WITH_TRIAL) && f->window < WINDOW_UNIT && f->phase_rounds == U8_MAX) {
		trial_begin(f, m->summary.low_us);
		steer_begin(f, ROOM_MOST);
		return f->window;
	}
	yield_begin_cut(f, CAUSE_RENEWAL);
	return f->window - min(f->window / 2,
			       model_window(m, 2 * m->summary.standing_us + 2 * m->noise.mean_us));
}

/* A sample of a packet from before the cut.  After an overshoot it says how far to cut. */
static inline u32 yield_drain(struct flower *f)
{
	const struct flower_model *m = &f->model;

	f->cut.delay_us = m->sure_us;
	if (!yield_is_ours(f))
		return f->window;
	return min(f->window, flower_unqueued(f, f->cut.window_before,
					      less_or_zero(m->sure_us, m->base_us)));
}

/* The last of them is back, so we know how many were in flight and how long they took. */
static inline u32 yield_end_drain(struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 target_us = f->limits.target_us, flight;
	struct flower_cut *cut = &f->cut;

	flight = scale(m->summary.packets * WINDOW_UNIT, STRETCH_UNIT, STRETCH_UNIT + m->stretch);
	flight = min(max(flight, WINDOW_UNIT), cut->window_before);
	/* Restore most of the target's queue as well, and leave the rest to steering. */
	cut->resume = min(scale(flight, m->base_us + target_us * 3 / 4,
				max(cut->delay_us, m->base_us)), cut->window_before);
	/* A policer's bucket makes the link look faster than it is, but now the bucket is empty. */
	if (f->loss.is_policed && cut->cause == CAUSE_OWN && cut->was_settled &&
	    !flower_remembers_rival(f))
		model_bound_rate(&f->model, cut->resume);
	cut->peak_us = max(cut->peak_us, model_queue_us(m, m->round.high_us));
	flower_enter(f, PHASE_CHECK, f->state);
	return min(f->window, max(flower_unqueued(f, cut->resume, target_us),
				  cut->window_before / 4));
}

/* Did the delay stay put, although the cut would have taken much off a queue? */
static inline bool yield_delay_stayed(const struct flower *f)
{
	const struct flower_summary *sum = &f->model.summary;
	u32 cut = less_or_zero(f->cut.window_before, f->window);
	u32 cut_us = f->model.packet_ns ? scale(cut, model_packet_us(&f->model), WINDOW_UNIT) :
					  scale(cut, f->model.base_us, f->cut.window_before);

	/* The repairs of an overshoot keep a queue level too. */
	if (f->cut.cause == CAUSE_OWN || (f->cut.cause != CAUSE_RENEWAL && f->trial.failures))
		return false;
	return flower_is_built(WITH_TRIAL) && !f->phase_rounds && !f->model.round.marked &&
	       sum->standing_us > f->limits.solo_us / 2 &&
	       distance(sum->low_us, f->cut.delay_us) <=
	       min(cut_us, sum->standing_us) / UNMOVED_PARTS;
}

/* Whoever was there has gone: climb back to where we were. */
static inline u32 yield_come_back(struct flower *f)
{
	const struct flower_cut *cut = &f->cut;

	steer_begin(f, ROOM_MOST);
	f->climb.wall = flower_unqueued(f, yield_is_ours(f) ? cut->resume : cut->window_before,
					f->limits.target_us);
	if (!yield_is_ours(f))
		f->company.absence_ms = 0;
	return f->window;
}

/* Nobody was there: undo the cut.  The second time, learn how far this path's delay jumps. */
static inline u32 yield_resume(struct flower *f)
{
	const struct flower_cut *cut = &f->cut;
	/* A stall or a fade measures the link as slower than it will be. */
	s32 least = cut->cause == CAUSE_RENEWAL ? RULE_ALL :
		    rules_infer(TABLE_RESUME, f->limits.roughness, f->model.base_us);
	u32 window = max(cut->resume, rules_part(cut->window_before, least));

	if (flower_is_built(WITH_TOLERANCE) && cut->cause == CAUSE_BURST && !f->loss.buffer_us) {
		if (f->company.was_false_alarm)
			f->limits.tolerance_us = percent_of(cut->peak_us, TOLERANCE_PCT);
		f->company.was_false_alarm = true;
	}
	f->climb.wall = flower_unqueued(f, window, f->limits.target_us);
	steer_begin(f, 0);
	return window;
}

/* The queue that never drained, less @blur_us.  A mark is the link's own word for a long one. */
static inline s32 yield_valley(const struct flower *f, u32 blur_us)
{
	if (f->model.round.marked)
		return S32_MAX;
	return rules_input(less_or_zero(f->model.summary.standing_us, blur_us),
			   f->limits.target_us);
}

/* The highest burst, by what a lone flow would make.  After a cut of our own, any may be ours. */
static inline s32 yield_peak(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	if (!flower_is_built(WITH_PEAK) || yield_is_ours(f) || f->phase_rounds >= BURST_ROUNDS)
		return 0;
	return rules_input(m->summary.burst_us, f->limits.solo_us + 2 * model_packet_us(m) +
						BURST_NOISES * m->noise.mean_us);
}

/* The end of a round whose packets were all sent after the cut. */
static inline u32 yield_check(struct flower *f)
{
	s32 valley = yield_valley(f, model_packet_us(&f->model));
	s32 keep = rules_infer(TABLE_VERDICT, valley, yield_peak(f));
	struct flower_cut *cut = &f->cut;

	if (yield_delay_stayed(f)) {
		trial_begin(f, f->model.summary.low_us);
		steer_begin(f, ROOM_MOST);
		f->climb.wall = f->climb.usual;
		return cut->window_before;
	}
	if (keep >= RULE_ALL)
		return cut->proved ? yield_come_back(f) : yield_resume(f);
	if (valley > 100 && f->window <= max(cut->window_before / LEAVE_PARTS, WINDOW_PAIR))
		return yield_leave(f);
	cut->proved = true;
	f->state = FLOWER_YIELDING;
	if (!yield_is_ours(f))
		yield_note_rival(f);
	return rules_part(f->window, keep);
}

#endif /* FLOWER_YIELD_H */
