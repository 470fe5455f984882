/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the base rises.  A longer path and a rival that keeps its queue level look alike
 * to a flow that sends little.  So a level delay is only tried as the base, while the
 * window climbs.  Behind a rival every added packet waits, and the trial fails at once.
 */
#ifndef FLOWER_TRIAL_H
#define FLOWER_TRIAL_H

#include "core/flower/state.h"

static inline u32 trial_blur_us(const struct flower_model *m)
{
	return 2 * model_packet_us(m) + 2 * m->noise.mean_us + LEVEL_US;
}

/* Take in a round with a queue.  Has it been level for long enough? */
static inline bool trial_is_due(struct flower *f)
{
	const struct flower_summary *sum = &f->model.summary;
	struct flower_trial *t = &f->trial;
	u32 rounds = max_t(u32, TRIAL_WAIT_ROUNDS,
			   TRIAL_WAIT_PACKETS * WINDOW_UNIT / max(f->climb.usual, WINDOW_PAIR));
	u32 wait_ms = max_t(u32, flower_rounds_ms(f, rounds), TRIAL_WAIT_MS) << t->failures;

	if (distance(sum->low_us, t->level_us) > trial_blur_us(&f->model)) {
		t->level_us = sum->low_us;
		t->level_ms /= 2;
		t->level_rounds = 0;
		return false;
	}
	t->level_ms = aged_ms(t->level_ms, sum->elapsed_ms);
	t->level_rounds = min(t->level_rounds + 1, 2);
	return flower_is_built(WITH_TRIAL) && t->level_rounds == 2 &&
	       t->level_ms >= min_t(u32, wait_ms, LONG_AGO_MS);
}

static inline void trial_begin(struct flower *f, u32 level_us)
{
	f->trial.level_us = level_us;
	f->trial.old_base_us = f->model.base_us;
	f->model.base_us = max(f->model.base_us, level_us);
}

/* Go back to the old base, if another is on trial. */
static inline void trial_fail(struct flower *f)
{
	struct flower_trial *t = &f->trial;

	if (!t->old_base_us)
		return;
	f->model.base_us = min(f->model.base_us, t->old_base_us);
	t->old_base_us = 0;
	t->failures = min(t->failures + 1, BACKOFFS_MAX);
}

/* A full buffer is level too, and there our packets are dropped instead of waiting. */
static inline void trial_take_loss(struct flower *f)
{
	if (f->trial.old_base_us && !f->loss.is_radio) {
		trial_fail(f);
		f->trial.failures = BACKOFFS_MAX;
		f->company.since_ms = 0;
	}
}

/* The end of a round of climbing.  A delay that falls was a queue as well. */
static inline void trial_judge(struct flower *f)
{
	struct flower_model *m = &f->model;
	u32 bdp = model_bdp(m);
	u32 proof = percent_of(clamp_t(u32, f->climb.usual, bdp / 2, bdp), TRIAL_PROOF_PCT);

	if ((f->phase_rounds && m->summary.standing_us > f->limits.solo_us) ||
	    m->base_us + trial_blur_us(m) < f->trial.level_us || f->phase_rounds > TRIAL_ROUNDS) {
		trial_fail(f);
		/* An alarm follows.  Remember a rival, or that alarm would begin another trial. */
		if (m->summary.low_us > m->base_us + f->limits.alarm_us)
			f->company.since_ms = 0;
	} else if (f->phase_rounds >= PUSHED_ROUNDS && m->summary.packets * WINDOW_UNIT >= proof) {
		f->trial = (struct flower_trial) {};
		m->top_us = 0;
		f->company.since_ms = LONG_AGO_MS;
		f->company.headroom_ms = 0;
	}
}

#endif /* FLOWER_TRIAL_H */
