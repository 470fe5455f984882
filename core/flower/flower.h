/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's one entry point:
 *
 *	sample -> model -> rule base -> policy -> decision
 *
 * tcp_flower.c describes the algorithm.  The code here must also pass the BPF
 * verifier: loops are bounded, and signed division goes through arith.h.
 */
#ifndef FLOWER_H
#define FLOWER_H

#include "core/flower/policy.h"

static inline void flower_write_decision(const struct flower *f, u32 mss, struct flower_decision *d)
{
	const struct flower_model *m = &f->model;
	u32 flight = f->window;

	/* Packets whose ACKs wait in the reverse queue no longer load the link. */
	if (f->phase == PHASE_MEASURE)
		flight -= flight % WINDOW_UNIT;
	else if (m->stretch)
		flight = min_t(u64, (u64)flight * (STRETCH_UNIT + m->stretch) / STRETCH_UNIT,
			       WINDOW_MAX);

	*d = (struct flower_decision) {
		.rate		= window_rate(f->window, mss, m->base_us),
		.flight_bytes	= ((u64)flight * mss + WINDOW_UNIT - 1) / WINDOW_UNIT,
		.report		= {
			.qdelay_us	= m->qdelay_us,
			.window		= f->window,
			.trend_us	= m->trend_us,
			.output		= f->output,
			.error		= f->error,
			.state		= f->state,
			.mode		= peer_clock_mode(&m->clock),
		},
		.target_us	= f->target_us + model_noise_us(m),
		.round_end	= m->round_end,
		.round_timed	= m->round_end && m->round_timed,
		.train		= f->phase == PHASE_MEASURE,
		.shallow	= m->buffer_us &&
				  m->buffer_us < SHALLOW_PACKETS * model_packet_us(m),
		.queue_stands	= f->phase == PHASE_STEER && f->state == FLOWER_HOLDING &&
				  model_queue_stands(m),
	};
	if (!flower_is_built(WITH_PACING) && d->rate >= window_rate(WINDOW_UNIT, mss, ACK_TIMER_US))
		d->rate = window_rate(WINDOW_MAX, mss, m->base_us);
}

static SELDOM void flower_decide(struct flower *f, const struct flower_sample *s,
				 struct flower_decision *d)
{
	policy_update(f, s);
	flower_write_decision(f, s->mss, d);
	/* The other phases look at every delay. */
	f->decided_for.delay_us = f->phase == PHASE_STEER ? flower_alarming_us(f) : 0;
	f->decided_for.stretch = f->model.stretch;
	f->decided_for.mss = s->mss;
}

/*
 * @f begins zeroed, and holds no pointers.  Returns true if it has written all of
 * @d, and false if the last decision stands.  It always decides at an event, at the
 * end of a round, and when the MSS has changed.
 */
static __always_inline bool flower_update(struct flower *f, const struct flower_sample *s,
					  struct flower_decision *d)
{
	model_update(&f->model, s);
	if (!policy_has_news(f, s))
		return false;
	flower_decide(f, s, d);
	return true;
}

#endif /* FLOWER_H */
