/* SPDX-License-Identifier: GPL-2.0-only */
/* flower's policy: what each phase does with a sample.  tcp_flower.c draws the phases. */
#ifndef FLOWER_POLICY_H
#define FLOWER_POLICY_H

#include "core/flower/loss.h"
#include "core/flower/steer.h"

/* Count the round's time.  A lull that we are @sitting_out does not shorten the next one. */
static inline u32 policy_keep_time(struct flower *f, const struct flower_sample *s,
				   bool sitting_out)
{
	u32 elapsed_ms = model_elapsed_ms(&f->model, s->now_us);
	bool new_second = f->model.round_ms % 1024 + elapsed_ms >= 1024;

	if (new_second && !sitting_out)
		f->lull_ms -= f->lull_ms / LULL_DECAY_PARTS;
	f->ms_since_rival = min_t(u32, f->ms_since_rival + elapsed_ms, ALONE_MS);
	return elapsed_ms;
}

/* Finish the round's summary, and set the target and the error by it. */
static inline void policy_aim(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;

	model_record_peak(m);
	f->target_us = flower_target_us(f, s);
	f->error = fuzzy_error(less_or_zero(m->qdelay_us, model_noise_us(m)), f->target_us,
			       2 * f->target_us);
}

/* Each phase's function returns whether it has ended a round. */
static inline bool policy_measure(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;

	if (s->rtt_us)
		train_sample(&m->train, s, m->rise_us);
	flower_judge_loss(f, s, false);
	if (!m->round_end)
		return false;

	policy_keep_time(f, s, false);
	model_assume_delay(m, m->last_us);
	/* The rest of a train only queues behind its head. */
	model_set_queue(m, m->low_us);
	policy_aim(f, s);
	flower_measure(f, s);
	return true;
}

static inline bool policy_steer(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;

	if (flower_judge_loss(f, s, true) || flower_is_alarming(f, m->high_us)) {
		flower_alarm(f, s);
		flower_set_alarm(f, s);
		return false;
	}
	if (!m->round_end)
		return false;

	age_add(&f->queue_age, policy_keep_time(f, s, false));
	/* Repairs cannot be timed.  Go on growing. */
	model_assume_delay(m, m->base_us + model_noise_us(m));
	model_set_queue(m, model_middle_us(m));
	model_learn_spread(m);
	model_raise_capacity(m, s, f->window);
	model_lower_noise(m, flower_packets(f));
	policy_aim(f, s);
	flower_steer(f, s);
	return true;
}

/* The two rounds after a cut are summed up alike. */
static inline bool policy_watch_cut(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;

	flower_judge_loss(f, s, false);
	if (!m->round_end)
		return false;

	policy_keep_time(f, s, false);
	model_assume_delay(m, m->last_us);
	model_set_queue(m, model_middle_us(m));
	model_lower_noise(m, flower_packets(f));
	policy_aim(f, s);
	return true;
}

static inline bool policy_cut(struct flower *f, const struct flower_sample *s)
{
	if (s->rtt_us && !f->model.round_end)
		f->delay_before_cut_us = f->model.sure_us;
	if (!policy_watch_cut(f, s))
		return false;
	flower_cut_done(f);
	return true;
}

static inline bool policy_check(struct flower *f, const struct flower_sample *s)
{
	if (!policy_watch_cut(f, s))
		return false;
	flower_check(f, s);
	return true;
}

static inline bool policy_away(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;

	/*
	 * The ACK of half a pair came at once, or the other half is lost and it waited for
	 * the receiver's timer.  Only the next ACK can tell, so the round waits for it.
	 */
	if (m->round_end && s->rtt_us && s->half_pair && sample_may_have_waited(s))
		model_extend_round(m);
	flower_judge_loss(f, s, false);
	if (!m->round_end)
		return false;

	age_add(&f->plateau_age, policy_keep_time(f, s, f->ms_since_rival));
	/* All but the last ACK are from before the pause. */
	model_keep_last_delay(m, f->plateau_us);
	model_set_queue(m, m->low_us);
	/* With one sample a round, noise shows as a trend that keeps turning. */
	model_raise_noise(m, m->trend_turned ? abs(m->trend_us) : 0, 1);
	policy_aim(f, s);
	flower_wait(f, s);
	return true;
}

static inline bool policy_is_sending(const struct flower *f)
{
	return f->phase != PHASE_MEASURE && f->phase != PHASE_AWAY;
}

/* The transport has started, timed out, idled or undone a loss. */
static inline void policy_restart(struct flower *f, const struct flower_sample *s)
{
	const u32 train = TRAIN_PACKETS * WINDOW_UNIT;
	u32 window = f->window;

	if (s->events & (EVENT_START | EVENT_UNDO | EVENT_IDLE))
		window = s->restart_window;
	if (s->events & EVENT_START)
		f->ms_since_rival = ALONE_MS;

	if (!policy_is_sending(f)) {
		window = f->phase == PHASE_AWAY ? 0 : clamp_t(u32, window, WINDOW_PAIR, train);
	} else if (s->events & (EVENT_TIMEOUT | EVENT_IDLE)) {
		flower_climb(f);
		model_forget_range(&f->model);
		if (s->events & EVENT_TIMEOUT)
			window = min(window / 2, train);
	} else {
		f->boost = 0;
	}
	flower_set_window(f, window);
}

/* Much of the base was a rival's queue, which has gone; or the path got shorter. */
static inline void policy_follow_base(struct flower *f)
{
	struct flower_model *m = &f->model;

	if (!flower_is_alarming(f, m->base_us + m->base_fall_us))
		return;
	m->high_us = m->sure_us;
	if (policy_is_sending(f)) {
		flower_climb(f);
		f->window_before_cut = 0;
	}
}

/* Most samples only widen the round's range. */
static inline bool policy_has_news(const struct flower *f, const struct flower_sample *s)
{
	const struct flower_model *m = &f->model;

	return m->round_end || m->high_us > f->decided_for.delay_us || s->events || s->lost ||
	       m->base_fall_us || m->stretch != f->decided_for.stretch ||
	       s->mss != f->decided_for.mss;
}

static inline void policy_update(struct flower *f, const struct flower_sample *s)
{
	bool round_over;

	if (f->model.base_fall_us)
		policy_follow_base(f);
	if (s->events & ~EVENT_LOSS)
		policy_restart(f, s);
	if (!f->model.base_us)
		return;

	switch (f->phase) {
	case PHASE_MEASURE:
		round_over = policy_measure(f, s);
		break;
	case PHASE_STEER:
		round_over = policy_steer(f, s);
		break;
	case PHASE_CUT:
		round_over = policy_cut(f, s);
		break;
	case PHASE_CHECK:
		round_over = policy_check(f, s);
		break;
	default:
		round_over = policy_away(f, s);
	}
	if (round_over)
		model_next_round(&f->model, s);
	if (round_over || s->events || flower_loss_is_heavy(f, s))
		flower_set_alarm(f, s);
}

#endif /* FLOWER_POLICY_H */
