/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower keeps watch after it has left the link.  TABLE_CALM says whether a round shows the
 * rival, and TABLE_WAIT how much calm a return needs.  Each function that returns a window
 * leaves it to the policy to set.
 */
#ifndef FLOWER_WATCH_H
#define FLOWER_WATCH_H

#include "core/flower/yield.h"

/* Where the detector finds only low peaks, a rival's queue is often empty between them. */
static inline s32 watch_calm(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 qmax_us = flower_is_built(WITH_DETECTOR) ? peak_valley_highest_us(&m->peaks) :
						       m->base_us;

	return rules_infer(TABLE_CALM, yield_valley(f, m->noise.mean_us),
			   rules_input(qmax_us, m->base_us));
}

static inline u32 watch_wait_ms(const struct flower *f)
{
	u32 wait_ms = rules_part(max_t(u32, flower_rounds_ms(f, WAIT_ROUNDS), WAIT_MS),
				 rules_infer(TABLE_WAIT, f->company.visit_ms, f->limits.roughness));

	return max(min_t(u32, wait_ms << f->company.failed_returns, WAIT_MAX_MS), wait_ms);
}

static inline u32 watch_return(struct flower *f)
{
	struct flower_company *c = &f->company;

	/* Nobody is ever there, so a radio's loss must have passed for a shallow buffer's. */
	if (c->vain_leaves == VAIN_LEAVES && !f->loss.has_overflowed) {
		c->failed_returns = 0;
		f->loss.buffer_us = 0;
	}
	/* The wait must not make us forget the rival. */
	if (c->failed_returns)
		c->since_ms = 0;
	/* If all of a crowd sent trains and climbed, they would drive each other off again. */
	if (flower_crowd(f) <= CROWD_FLOWS || c->away_ms >= VISIT_MS || !f->model.packet_ns)
		return steer_send_train(f);
	steer_begin(f, 0);
	f->climb.wall = 0;
	/* From the floor, with seconds between its rounds, the climb would take a minute. */
	return max(f->window, model_bdp(&f->model) / CROWD_MOST_FLOWS);
}

static inline u32 watch_round(struct flower *f)
{
	const struct flower_model *m = &f->model;
	struct flower_company *c = &f->company;
	s32 calm = watch_calm(f);
	u32 counted_ms = rules_part(m->summary.elapsed_ms, calm);

	c->away_ms = aged_ms(c->away_ms, m->summary.elapsed_ms);
	/* The first round still has packets from before we left. */
	if (f->phase_rounds &&
	    (calm <= 0 || m->summary.mean_us > model_packet_us(m) + 2 * m->noise.mean_us))
		c->vain_leaves = 0;
	if (calm > 0) {
		/* A short round's part must not round to nothing. */
		c->calm_ms = aged_ms(c->calm_ms, counted_ms ?: m->summary.elapsed_ms);
		return c->calm_ms > watch_wait_ms(f) && !c->is_held ? watch_return(f) :
								      f->window / 2;
	}
	c->calm_ms = less_or_zero(c->calm_ms, counted_ms);
	yield_note_rival(f);
	if (m->round.marked || !trial_is_due(f) || c->is_held)
		return f->window / 2;
	trial_begin(f, min(f->trial.level_us, m->summary.low_us));
	return steer_send_train(f);
}

#endif /* FLOWER_WATCH_H */
