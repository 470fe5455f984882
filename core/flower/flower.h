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

/* Packets whose ACKs wait, in the reverse queue or at the receiver, no longer load the link. */
static inline u32 flower_flight(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 flight = f->window, waiting;

	if (m->train.is_running)
		return max(flight - flight % WINDOW_UNIT, WINDOW_UNIT);
	if (m->one_way.stretch)
		flight = scale(flight, STRETCH_UNIT + m->one_way.stretch, STRETCH_UNIT);
	if (!m->summary.clump || f->state == FLOWER_YIELDING)
		return flight;
	/* Where they turn out to wait in the queue after all, that must raise no alarm. */
	waiting = min(m->summary.clump * WINDOW_UNIT, model_window(m, f->limits.target_us / 2));
	return min(flight + min(waiting, flight), WINDOW_MAX);
}

/* Users take "yielding" to mean that someone else wants the link. */
static inline enum flower_state flower_reported_state(const struct flower *f)
{
	/* A rival stays one until the trial has shown that it was a longer path. */
	if (f->trial.old_base_us && flower_remembers_rival(f))
		return FLOWER_YIELDING;
	/* Undoing an overshoot of our own gives way to nobody. */
	if (policy_is_cut(f) && yield_is_ours(f) && !f->cut.proved)
		return FLOWER_HOLDING;
	return f->state;
}

static inline void flower_write_decision(const struct flower *f, u32 mss, struct flower_decision *d)
{
	const struct flower_model *m = &f->model;
	u32 packet_us = model_packet_us(m), buffer_us = f->loss.buffer_us;

	*d = (struct flower_decision) {
		.rate		= window_rate(f->window, mss, m->base_us),
		.packet_us	= packet_us,
		.flight_bytes	= ((u64)flower_flight(f) * mss + WINDOW_UNIT - 1) / WINDOW_UNIT,
		.report		= {
			.qdelay_us	= f->qdelay_us,
			.window		= f->window,
			.trend_us	= m->summary.trend_us,
			.output		= f->output,
			.error		= f->error,
			.state		= flower_reported_state(f),
			.mode		= peer_clock_mode(&m->one_way.clock),
			.base_ms	= (f->trial.old_base_us ?: m->base_us) / 1000,
		},
		/* Like the queue that is reported, it includes the noise. */
		.target_us	= f->limits.target_us + model_idle_mean_us(m),
		.state		= f->state,
		.round_end	= m->round_end,
		.round_timed	= m->round_end && m->summary.was_timed,
		.train		= m->train.is_running,
		.shallow	= buffer_us && buffer_us < SPARE_PACKETS * packet_us,
		/* A buffer that has overflowed may have no room even for a pair. */
		.queue_stands	= f->state == FLOWER_HOLDING && !buffer_us && !m->one_way.stretch &&
				  m->noise.mean_us <= packet_us && m->summary.clump < 2 &&
				  m->summary.standing_us > packet_us / 2,
	};
}

static SELDOM void flower_decide(struct flower *f, const struct flower_sample *s,
				 struct flower_decision *d)
{
	policy_update(f, s);
	flower_write_decision(f, s->mss, d);
	f->decided_for.delay_us = f->phase == PHASE_STEER ? flower_alarming_us(f) :
				  f->phase == PHASE_CUT ? 0 : U32_MAX;
	f->decided_for.stretch = f->model.one_way.stretch / STRETCH_STEP;
	f->decided_for.mss = s->mss;
}

/* Most samples only add to the round in progress. */
static __always_inline bool flower_has_news(const struct flower *f, const struct flower_sample *s)
{
	const struct flower_model *m = &f->model;

	return m->round_end || (s->events | s->lost) ||
	       m->round.high_us > f->decided_for.delay_us ||
	       m->one_way.stretch / STRETCH_STEP != f->decided_for.stretch ||
	       s->mss != f->decided_for.mss;
}

/* The most packets to begin with, after a handshake of @rtt_us. */
static inline u32 flower_first_flight(u32 rtt_us)
{
	return rtt_us < TRAIN_SHORT_RTT_US ? TRAIN_SHORT_PACKETS : PACKETS_MAX;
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
	if (!flower_has_news(f, s))
		return false;
	flower_decide(f, s, d);
	return true;
}

#endif /* FLOWER_H */
