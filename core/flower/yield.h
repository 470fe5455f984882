/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower gives way.  A high delay has many causes, so the cut is quick and cheap to
 * undo, and the round after it tells them apart:
 *
 *	the delay falls, and stays down	a hold, a short burst or a slower link: go on
 *	it does not move		the path may have got longer: try that
 *	it falls, and bursts up again	someone is starting: stay down
 *	it stays up			someone wants the link: cut on, and leave
 *
 * Each function that returns a window leaves it to the policy to set.
 */
#ifndef FLOWER_YIELD_H
#define FLOWER_YIELD_H

#include "core/flower/steer.h"

static inline void yield_note_rival(struct flower *f)
{
	f->company.since_ms = 0;
	f->company.false_alarms = 0;
	f->limits.tolerance_us = 0;
}

static inline u32 yield_leave(struct flower *f)
{
	struct flower_company *c = &f->company;

	trial_fail(f);
	if (flower_buffer_is_shallow(f) && c->visit_ms > HOLD_MS)
		c->failed_returns = min(c->failed_returns + 1, BACKOFFS_MAX);
	yield_note_rival(f);
	c->calm_ms = 0;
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
	};
	flower_enter(f, PHASE_CUT, cause == CAUSE_RENEWAL ? FLOWER_HOLDING : FLOWER_YIELDING);
}

/* Did we overshoot? */
static inline bool yield_we_pushed(const struct flower *f)
{
	u32 queue_us = percent_of(f->limits.target_us, PUSHED_TARGET_PCT);

	return f->climb.pushed || (f->model.confirmed &&
				   flower_unqueued(f, f->window, queue_us) > model_bdp(&f->model));
}

static inline u32 yield_alarm(struct flower *f, enum flower_cause cause)
{
	u32 base_us = min_t(u32, f->model.base_us, TARGET_FULL_BASE_US);
	struct flower_company *c = &f->company;

	if (!flower_remembers_rival(f)) {
		c->visit_ms = 0;
		c->failed_returns = 0;
		c->noise_us = f->model.noise.mean_us;
		if (!f->trial.old_base_us && !f->climb.pushed)
			f->trial.failures = 0;
	}
	/* The delay that was on trial as a longer path was someone's queue. */
	if (f->trial.old_base_us)
		return yield_leave(f);
	/* A rival that has driven us off before loses packets to any overshoot of ours. */
	if (flower_is_wary(f) && (c->failed_returns || !yield_we_pushed(f)))
		return yield_leave(f);
	if (yield_we_pushed(f)) {
		yield_begin_cut(f, CAUSE_OWN);
		return percent_of(f->window, CUT_OWN_PCT);
	}
	if (flower_buffer_is_shallow(f))
		yield_note_rival(f);
	yield_begin_cut(f, cause);
	return percent_of(f->window,
			  blend(CUT_SHORT_PCT, CUT_LONG_PCT, base_us, TARGET_FULL_BASE_US));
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
	/* Below a pair of packets a cut shows nothing, so in the end only a trial can tell. */
	if (f->phase_rounds == U8_MAX && f->window < WINDOW_PAIR) {
		trial_begin(f, m->summary.low_us);
		steer_begin(f, BOOST_MAX);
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

/* All packets from before the cut are back, so we know their number and their delay. */
static inline u32 yield_end_drain(struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 target_us = f->limits.target_us, flight;
	struct flower_cut *cut = &f->cut;

	flight = scale(m->summary.packets * WINDOW_UNIT, STRETCH_UNIT,
		       STRETCH_UNIT + m->stretch);
	flight = min(max(flight, WINDOW_UNIT), cut->window_before);
	/* Restore most of the target's queue as well, and leave the rest to steering. */
	cut->resume = min(scale(flight, m->base_us + target_us * 3 / 4,
				max(cut->delay_us, m->base_us)), cut->window_before);
	/* A policer's bucket makes the link look faster than it is, but now the bucket is empty. */
	if (f->loss.is_policed && cut->cause == CAUSE_OWN && !flower_remembers_rival(f))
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
	return flower_is_built(WITH_TRIAL) && !f->phase_rounds &&
	       sum->standing_us > f->limits.solo_us / 2 &&
	       distance(sum->low_us, f->cut.delay_us) <=
	       min(cut_us, sum->standing_us) / UNMOVED_PARTS;
}

/* The least burst that shows someone else. */
static inline u32 yield_telling_burst_us(const struct flower *f)
{
	return percent_of(f->limits.solo_us, BURST_TARGET_PCT) + 2 * model_packet_us(&f->model) +
	       percent_of(f->model.noise.mean_us, BURST_NOISE_PCT);
}

/* Whoever was there has gone: climb back to where we were. */
static inline u32 yield_come_back(struct flower *f)
{
	const struct flower_cut *cut = &f->cut;

	steer_begin(f, BOOST_MAX);
	f->climb.wall = flower_unqueued(f, yield_is_ours(f) ? cut->resume : cut->window_before,
					f->limits.target_us);
	if (!yield_is_ours(f) && !f->loss.buffer_us &&
	    cut->window_before >= percent_of(model_bdp(&f->model), HEADROOM_SHARE_PCT))
		f->company.headroom_ms = HEADROOM_MS;
	return f->window;
}

/* Nobody was there: undo the cut, and learn how far this path's delay jumps. */
static inline u32 yield_resume(struct flower *f)
{
	struct flower_company *c = &f->company;
	const struct flower_cut *cut = &f->cut;
	u32 window = cut->cause == CAUSE_RENEWAL ? cut->window_before : cut->resume;

	if (!yield_is_ours(f))
		window = max(window, percent_of(cut->window_before, RESUME_LEAST_PCT));
	if (flower_is_built(WITH_TOLERANCE) && cut->cause == CAUSE_BURST && !f->loss.buffer_us) {
		c->false_alarms = min(c->false_alarms + 1, FALSE_ALARMS);
		if (c->false_alarms == FALSE_ALARMS)
			f->limits.tolerance_us = percent_of(cut->peak_us, TOLERANCE_PCT);
	}
	f->climb.wall = flower_unqueued(f, window, f->limits.target_us);
	steer_begin(f, 0);
	return window;
}

/* The end of a round whose packets were all sent after the cut. */
static inline u32 yield_check(struct flower *f)
{
	const struct flower_summary *sum = &f->model.summary;
	u32 standing_us = percent_of(f->limits.target_us, STANDING_TARGET_PCT) +
			  model_packet_us(&f->model);
	u32 burst_us = yield_telling_burst_us(f);
	/* An ECN mark means a queue, however little delay we see. */
	bool is_marked = f->model.round.marked;
	bool is_ours = yield_is_ours(f);
	struct flower_cut *cut = &f->cut;

	if (!is_marked && yield_delay_stayed(f)) {
		trial_begin(f, sum->low_us);
		steer_begin(f, BOOST_MAX);
		f->climb.wall = f->climb.usual;
		return cut->window_before;
	}

	/* At a window this small, a queue that we accept here would only raise the next alarm. */
	if (cut->window_before <= WINDOW_PAIR)
		standing_us = min(standing_us, f->limits.alarm_us);
	cut->standing_rounds = is_marked || sum->standing_us > standing_us ?
			       cut->standing_rounds + 1 : 0;
	if (cut->standing_rounds > STANDING_ROUNDS ||
	    (cut->standing_rounds && f->window <= WINDOW_PAIR))
		return yield_leave(f);
	if (cut->standing_rounds ||
	    (!is_ours && sum->burst_us > burst_us && f->phase_rounds < BURST_ROUNDS)) {
		cut->proved = true;
		f->state = FLOWER_YIELDING;
		if (!is_ours)
			yield_note_rival(f);
		return percent_of(f->window, cut->standing_rounds ? CUT_QUEUE_PCT : CUT_BURST_PCT);
	}

	if (!is_ours && f->company.since_ms < QUIET_MS)
		return f->window;
	if (cut->proved || (!is_ours && f->company.since_ms < CAUTION_MS))
		return yield_come_back(f);
	return yield_resume(f);
}

/* Other flowers keep a queue within our target, and a rival's is higher. */
static inline bool yield_sees_rival(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	return m->round.marked || m->summary.standing_us > f->limits.target_us + m->noise.mean_us;
}

static inline u32 yield_hold_ms(const struct flower *f)
{
	u32 hold_ms = max_t(u32, flower_rounds_ms(f, HOLD_ROUNDS), HOLD_MS);

	return clamp_t(u32, hold_ms << f->company.failed_returns, hold_ms,
		       max_t(u32, hold_ms, HOLD_MAX_MS));
}

/* A round of keeping watch. */
static inline u32 yield_watch(struct flower *f)
{
	struct flower_company *c = &f->company;

	if (yield_sees_rival(f)) {
		c->calm_ms = 0;
		yield_note_rival(f);
		if (!f->model.round.marked && trial_is_due(f) && !c->is_held) {
			trial_begin(f, min(f->trial.level_us, f->model.summary.low_us));
			return steer_send_train(f);
		}
	} else {
		c->calm_ms = aged_ms(c->calm_ms, f->model.summary.elapsed_ms);
	}
	if (c->calm_ms <= yield_hold_ms(f) || c->is_held)
		return f->window / 2;

	/* Stay wary after the return, however long the wait has been. */
	if (c->failed_returns)
		c->since_ms = 0;
	return steer_send_train(f);
}

#endif /* FLOWER_YIELD_H */
