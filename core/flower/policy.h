/* SPDX-License-Identifier: GPL-2.0-only */
/* flower's phases: one switch asks for a window, and one place sets it. */
#ifndef FLOWER_POLICY_H
#define FLOWER_POLICY_H

#include "core/flower/loss.h"
#include "core/flower/yield.h"

/* Give a train a second try, and wait for a program to fill it, unless the link is full. */
static inline bool policy_awaits_train(const struct flower *f, const struct flower_sample *s)
{
	if (!f->phase_rounds)
		return true;
	return (s->app_limited || s->peak_flight < f->window / WINDOW_UNIT) &&
	       !f->model.train.was_cut &&
	       f->model.summary.standing_us <= f->limits.alarm_us + ACK_TIMER_MAX_US;
}

static inline u32 policy_measure(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;

	if (s->events & (EVENT_START | EVENT_IDLE))
		return clamp_t(u32, s->restart_window, WINDOW_PAIR, TRAIN_PACKETS * WINDOW_UNIT);
	if (!m->round_end)
		return f->window;
	if (!model_read_train(m) && policy_awaits_train(f, s))
		return f->window;

	m->train.is_running = false;
	if (f->company.since_ms < LONG_AGO_MS &&
	    m->summary.standing_us > f->limits.target_us + m->noise.mean_us)
		return yield_leave(f);
	return steer_after_train(f);
}

/* The stack has shrunk the window, after a timeout or a silence.  Climb back to @wall. */
static inline u32 policy_restart(struct flower *f, const struct flower_sample *s, u32 wall)
{
	const u32 train = TRAIN_PACKETS * WINDOW_UNIT;

	if (!(s->events & EVENT_TIMEOUT) && s->restart_window <= 2 * train)
		return steer_send_train(f);
	steer_begin(f, BOOST_MAX);
	f->climb.wall = wall;
	return s->events & EVENT_TIMEOUT ? min(f->window / 2, train) : s->restart_window;
}

static inline u32 policy_steer(struct flower *f, const struct flower_sample *s, bool congested)
{
	const struct flower_model *m = &f->model;

	if (s->events & (EVENT_TIMEOUT | EVENT_IDLE))
		return policy_restart(f, s, f->window);
	if (s->events & EVENT_UNDO)
		return max(f->window, f->loss.undo_window);
	/* The repairs after a timeout cannot be timed, and a stray ACK must not end their climb. */
	if (s->holes && !congested && f->climb.boost == BOOST_MAX &&
	    f->window < f->climb.wall / 2 && m->round.samples < REPAIR_SAMPLES)
		return m->round_end ? steer_speed_up(f) : f->window;
	if (m->round_end && m->summary.standing_us > f->limits.alarm_us)
		return yield_alarm(f, CAUSE_STANDING);
	if (congested || m->round.high_us > flower_alarming_us(f))
		return yield_alarm(f, CAUSE_BURST);
	if (!m->round_end)
		return f->window;
	/*
	 * The window is at its floor, so the queue is not ours, or the path is longer.  One
	 * that the watch would not see must wait for renewal, or we would go to and fro for ever.
	 */
	if (f->error < 0 && f->window <= WINDOW_PAIR && f->window <= flower_floor(f) &&
	    yield_sees_rival(f))
		return yield_leave(f);
	return yield_renewal_is_due(f) ? yield_renew(f) : steer_round(f, s);
}

/* A base on trial is not yet believed. */
static inline u32 policy_reported_queue_us(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 queue_us = m->summary.mean_us;

	/* Of a pair's two ACKs the first was capped, or raised, by one from before the pause. */
	if (m->sparse && m->round.samples == 2) {
		u32 higher_us = m->round.sum_us - m->round.low_us;

		queue_us = less_or_zero(min(higher_us, m->last_us), m->base_us);
	}
	if (f->trial.old_base_us)
		queue_us += less_or_zero(m->base_us, f->trial.old_base_us);
	return queue_us;
}

static inline void policy_end_round(struct flower *f, const struct flower_sample *s)
{
	struct flower_company *c = &f->company;
	u32 elapsed_ms;

	loss_end_round(f);
	model_sum_up(&f->model, s, f->window);
	f->qdelay_us = policy_reported_queue_us(f);
	elapsed_ms = f->model.summary.elapsed_ms;
	c->since_ms = aged_ms(c->since_ms, elapsed_ms);
	c->visit_ms = aged_ms(c->visit_ms, elapsed_ms);
	c->headroom_ms = less_or_zero(c->headroom_ms, elapsed_ms);
	f->loss.thin_ms = less_or_zero(f->loss.thin_ms, elapsed_ms);
	if (f->limits.tolerance_us)
		f->limits.tolerance_us = blend(f->limits.tolerance_us, 0, elapsed_ms, TOLERANCE_MS);
}

static inline bool policy_is_cut(const struct flower *f)
{
	return f->phase == PHASE_CUT || f->phase == PHASE_CHECK;
}

/* A cut must not raise the target that it is judged by. */
static inline void policy_set_limits(struct flower *f, const struct flower_sample *s)
{
	flower_set_limits(f, s->target_us, policy_is_cut(f) ? f->cut.window_before : f->window);
}

static inline u32 policy_choose(struct flower *f, const struct flower_sample *s, bool congested)
{
	bool round_end = f->model.round_end;

	/* A packet was only late, and nothing else has shown since we cut for it. */
	if (s->events & EVENT_UNDO && policy_is_cut(f) && f->loss.undo_window && !f->cut.proved) {
		steer_begin(f, 0);
		return f->cut.window_before;
	}
	/* After a timeout no packets are left whose delay could show whether the cut helped. */
	if (s->events & EVENT_TIMEOUT && policy_is_cut(f))
		return f->cut.proved ? yield_leave(f) : policy_restart(f, s, f->cut.window_before);
	if (s->events & EVENT_TIMEOUT && f->phase != PHASE_STEER)
		return min(f->window, WINDOW_PAIR);
	switch (f->phase) {
	case PHASE_MEASURE:
		return policy_measure(f, s);
	case PHASE_STEER:
		return policy_steer(f, s, congested);
	case PHASE_CUT:
		return round_end ? yield_end_drain(f) : yield_drain(f);
	case PHASE_CHECK:
		return round_end ? yield_check(f) : f->window;
	default:
		return round_end ? yield_watch(f) : f->window;
	}
}

static inline void policy_update(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;
	u8 phase = f->phase;
	bool congested;
	u32 window;

	if (s->events & EVENT_START)
		f->company.since_ms = LONG_AGO_MS;
	/* The loss was none, so what it taught is wrong. */
	if (s->events & EVENT_UNDO && !f->loss.is_policed)
		f->loss.buffer_us = 0;
	congested = (s->lost || s->events) && m->base_us && loss_is_congestion(f, s);
	if (m->round_end) {
		policy_end_round(f, s);
		policy_set_limits(f, s);
		f->error = fuzzy_error(m->summary.queue_us, f->limits.target_us,
				       2 * f->limits.target_us);
	}

	window = policy_choose(f, s, congested);
	/* An undo takes back what the loss did, and no cut that was made for delay. */
	if (s->events & EVENT_TIMEOUT || (phase == PHASE_STEER && congested))
		f->loss.undo_window = f->window;
	else if (phase == PHASE_STEER &&
		 (f->phase != phase || (m->round_end && !s->recovering && !s->holes)))
		f->loss.undo_window = 0;
	f->window = window < WINDOW_PAIR ? max(window, flower_floor(f)) : min(window, WINDOW_MAX);

	m->sparse = f->window < WINDOW_PAIR;
	m->drained = f->phase == PHASE_CHECK && f->cut.cause == CAUSE_RENEWAL;
	if (f->phase != phase || congested)
		policy_set_limits(f, s);
	else if (m->round_end && f->phase_rounds < U8_MAX)
		f->phase_rounds++;
	/* A new phase is judged by packets of its own. */
	if (m->round_end || f->phase != phase)
		model_start_round(m, s);
}

#endif /* FLOWER_POLICY_H */
