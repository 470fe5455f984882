/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower fills a link and holds it.  Once per round the fuzzy controller
 * concludes something from -1 to 1.  The paper takes that as packets.  Here it is
 * a share of the packets that make up the target, which suits every path, and a
 * conclusion near 1, round after round, makes the steps double.
 */
#ifndef FLOWER_STEER_H
#define FLOWER_STEER_H

#include "core/flower/yield.h"
#include "core/fuzzy.h"

/* The rule base's output for the latest queue and its trend. */
static inline s32 flower_infer(const struct flower *f)
{
	const s32 *centres = fuzzy_trend_centres;
	/* With no queue at all, a trend is only the noise moving. */
	s32 trend_us = f->error == ERROR_MAX ? 0 : f->model.trend_us;
	/* The paper's trends are milliseconds.  Ours are thirds of the target. */
	s64 trend = div_s64((s64)trend_us * centres[PM - NVL], f->target_us);

	if (!flower_is_built(WITH_FUZZY))
		return div_s64((s64)f->error * STEP_UNIT, ERROR_MAX);
	/* Our own cuts make the queue fall fast, so stay out of the loss zone. */
	trend = clamp_t(s64, trend, centres[NVL - NVL], centres[PL - NVL]);
	return fuzzy_infer(f->error, trend, centres);
}

/* The step that an output of 1 stands for.  It must not round to nothing. */
static inline u32 flower_step(const struct flower *f, u32 window, u32 target_us)
{
	return div_u64((u64)window * target_us / STEP_TARGET_PARTS,
		       f->model.base_us + target_us) + 1;
}

/* Paced packets that have the link to themselves do not queue at all. */
static inline bool flower_has_company(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	return f->ms_since_rival < ALONE_MS && m->high_us - m->base_us > model_packet_us(m);
}

/* One loss costs Reno minutes on a long path, so an overshoot must fit under qmax. */
static inline u32 flower_careful_step(const struct flower *f, u32 solo_us)
{
	return model_window(&f->model, max(model_qmax_us(&f->model) / CLIMB_BDP_PARTS, solo_us));
}

/* Grow into an empty link, and pause where it is expected to be full. */
static inline void flower_speed_up(struct flower *f, u32 target_us, u32 solo_us)
{
	u32 window = f->window, bdp = model_bdp(&f->model), boost = f->boost;
	bool retracing = window < f->window_before_cut && boost == BOOST_MAX;
	u32 full = retracing ? f->window_before_cut : bdp;
	u64 step = boost > BOOST_LINK ? flower_step(f, max(window, bdp), solo_us) :
					flower_step(f, window, target_us);

	if (boost < BOOST_MAX)
		f->boost++;
	if (boost < BOOST_STEP)
		return;

	step <<= less_or_zero(boost, BOOST_DOUBLE);
	step = min_t(u64, step, window < bdp ? min(window, bdp / CLIMB_BDP_PARTS) :
					       window / CLIMB_BEYOND_PARTS);
	if (!retracing && flower_has_company(f))
		step = min_t(u64, step, flower_careful_step(f, solo_us));
	if (window < full && window + step >= full && boost >= BOOST_DOUBLE) {
		step = full - window;
		f->boost = 0;
	}
	flower_set_window(f, window + step);
	if (!retracing && boost >= BOOST_DOUBLE)
		f->pushed = PUSHED_ROUNDS;
}

/* Is it time to drain the queue?  Not if it has just been empty. */
static inline bool flower_base_is_stale(struct flower *f, u32 least_target_us)
{
	if (model_queue_us(&f->model, f->model.low_us) < least_target_us / EMPTY_TARGET_PARTS)
		f->queue_age = (struct age) {};
	return flower_is_built(WITH_RENEWAL) && f->queue_age.rounds >= RENEW_ROUNDS &&
	       f->queue_age.ms >= RENEW_MS;
}

static inline void flower_steer(struct flower *f, const struct flower_sample *s)
{
	u32 target_us = f->target_us, solo_us = flower_solo_us(f, s);
	s32 output = flower_infer(f);
	s64 step;

	/* Small corrections go both ways all the time, and are not giving way. */
	f->output = output >> RESIDUE_BITS;
	f->state = output >= OUTPUT_EMPTY ? FLOWER_FILLING : FLOWER_HOLDING;
	if (f->pushed)
		f->pushed--;

	if (flower_base_is_stale(f, min(solo_us, target_us))) {
		u32 cut_us = CUT_PROOF * model_queue_us(&f->model, f->model.high_us);

		flower_cut(f, s, min(model_window(&f->model, cut_us), f->window / 2));
		f->pushed = 1;
		return;
	}

	/* Paced packets need not fill the whole window, but most of it. */
	if (output > 0 && s->peak_flight < flower_packets(f) * 2 / 3)
		return;
	if (output >= OUTPUT_EMPTY && flower_is_built(WITH_DOUBLING)) {
		flower_speed_up(f, target_us, solo_us);
		return;
	}
	f->boost = 0;
	step = div_s64((s64)flower_step(f, f->window, target_us) * output, WINDOW_UNIT);
	flower_move_window(f, f->window, f->residue + step);
}

/* The end of a round that may have timed the train. */
static inline void flower_measure(struct flower *f, const struct flower_sample *s)
{
	struct flower_model *m = &f->model;
	u32 queue_us = model_queue_us(m, m->low_us), target_us = f->target_us, bdp;
	u64 most;

	if (train_is_timed(&m->train))
		m->packet_ns = train_packet_ns(&m->train, m->packet_ns);
	else if (s->peak_flight < flower_packets(f) || ++f->trains_failed < TRAIN_ATTEMPTS)
		return;

	if (f->ms_since_rival < ALONE_MS && queue_us > target_us + model_noise_us(m)) {
		flower_leave(f);
		return;
	}

	/* If the train was too much for the path, its queue is not noise. */
	bdp = model_bdp(m);
	if (bdp / 2 < f->window)
		m->noise_credit = NOISE_ROUNDS;

	flower_climb(f);
	f->window_before_cut = 0;
	f->pushed = PUSHED_ROUNDS;

	/* Make up for two rounds without growth; for one only, if others hold a queue. */
	most = (u64)f->window * (queue_us > target_us / EMPTY_TARGET_PARTS ? 2 : 4);
	flower_set_window(f, min_t(u64, bdp, clamp_t(u64, bdp / CLIMB_BDP_PARTS, f->window, most)));
}

#endif /* FLOWER_STEER_H */
