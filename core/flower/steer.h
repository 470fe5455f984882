/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower fills a link and holds it.  Once per round the rule base concludes
 * something from -1 to 1.  The paper takes that as packets.  Here it is a share of the
 * packets that make up the target, which suits every path, and while the conclusions
 * stay high the steps double.  Each function that returns a window leaves it to the
 * policy to set.
 */
#ifndef FLOWER_STEER_H
#define FLOWER_STEER_H

#include "core/flower/rules.h"
#include "core/flower/trial.h"

/* Steer from here on, as after @boost rounds in which the link had room. */
static inline void steer_begin(struct flower *f, u8 boost)
{
	flower_enter(f, PHASE_STEER, FLOWER_FILLING);
	f->climb.boost = boost;
	f->climb.pushed = 0;
}

/* The link may have changed, so time it again. */
static inline u32 steer_send_train(struct flower *f)
{
	u32 pairs = model_bdp(&f->model) / TRAIN_BDP_PARTS / WINDOW_PAIR;

	flower_enter(f, PHASE_MEASURE, FLOWER_FILLING);
	f->model.train = (struct flower_train) { .is_running = true };
	return clamp_t(u32, pairs, TRAIN_LEAD, TRAIN_PACKETS / 2) * WINDOW_PAIR;
}

/* Make up for two rounds without growth. */
static inline u32 steer_after_train(struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 bdp = model_bdp(m);
	u32 window = clamp_t(u32, m->packet_ns ? bdp / CLIMB_BDP_PARTS : 2 * f->window, f->window,
			     4 * f->window);

	/* A train that could not be timed, and overflowed the buffer, was too much already. */
	if (!m->packet_ns && f->loss.buffer_us)
		bdp = max(m->summary.packets * WINDOW_UNIT, WINDOW_PAIR);
	steer_begin(f, window < bdp ? BOOST_MAX : 0);
	f->climb.wall = 0;
	f->climb.pushed = PUSHED_ROUNDS;
	return min(window, bdp);
}

/* The step that a conclusion of 1 stands for.  It must not round to nothing. */
static inline u32 steer_plain_step(const struct flower *f)
{
	u32 target_us = f->limits.target_us;

	return scale(f->window, target_us / STEP_TARGET_PARTS, f->model.base_us + target_us) + 1;
}

static inline u32 steer_largest_step(const struct flower *f, u32 boost)
{
	const struct flower_model *m = &f->model;
	u32 window = f->window, bdp = model_bdp(m), step = window / CLIMB_PARTS;

	if (window < f->climb.wall)
		step = max(step, f->climb.wall / CLIMB_WALL_PARTS);
	else if (!m->packet_ns)
		step = max(window / 4, CLIMB_DOUBLE_WINDOW);
	else if (window < bdp && boost >= BOOST_FAR)
		step = max(step, bdp / CLIMB_BDP_PARTS);

	/*
	 * Paced packets that have the link to themselves make no bursts.  One loss costs
	 * Reno minutes on a long path, so beside it an overshoot must fit under qmax.
	 */
	if (flower_is_built(WITH_DETECTOR) && f->company.since_ms < LONG_AGO_MS &&
	    m->summary.burst_us > model_packet_us(m) + 2 * m->noise.mean_us)
		step = min(step, model_window(m, max(peak_valley_highest_us(&m->peaks) /
						     CLIMB_BDP_PARTS, f->limits.solo_us)));
	return min(step, window);
}

/* Where the link is expected to be full; 0 if nowhere. */
static inline u32 steer_full_window(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 wall = f->climb.wall, bdp = model_bdp(m);

	if (f->window < wall && (wall < bdp || !m->confirmed))
		return wall;
	return m->packet_ns ? bdp : 0;
}

/* Behind a queue, or at the link's rate, spare room may be only another flow's brief cut. */
static inline bool steer_may_be_in_a_cut(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	return m->summary.standing_us > model_packet_us(m) / 2 || f->window >= model_bdp(m);
}

/* Grow into a link that has room, and start over with small steps where it should be full. */
static inline u32 steer_speed_up(struct flower *f)
{
	u32 window = f->window, full = steer_full_window(f), step;
	struct flower_climb *c = &f->climb;
	u32 boost = c->boost;

	c->boost = min(c->boost + 1, BOOST_MAX);
	/* A flow that pauses between its packets has too few rounds to be patient. */
	if (window < WINDOW_UNIT && f->company.crowd < CROWD_FLOWS)
		return 2 * window;
	if (boost < BOOST_STEP && steer_may_be_in_a_cut(f))
		return window;
	if (f->model.confirmed && window >= model_bdp(&f->model))
		boost = less_or_zero(boost, BOOST_PATIENCE);
	if (boost < BOOST_DOUBLE)
		return window + steer_plain_step(f);

	step = min_t(u64, (u64)steer_plain_step(f) << min(boost - BOOST_DOUBLE, 31U),
		     steer_largest_step(f, boost));
	if (window >= min(c->wall, model_bdp(&f->model)))
		c->pushed = PUSHED_ROUNDS;
	if (window >= full || window + step < full)
		return window + step;
	c->boost = 0;
	return full;
}

/* A wary flow would take its own queue for the rival: at a change of turns, or with any pair. */
static inline bool steer_keeps_no_queue(const struct flower *f)
{
	return (f->loss.thin_ms && f->loss.buffer_us) || f->company.is_counted ||
	       ((f->company.others || flower_buffer_is_thin(f)) && flower_is_wary(f));
}

/* While people are about, behind a policer or in a thin buffer, part of the link stays free. */
static inline u32 steer_ceiling(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	if (!m->packet_ns)
		return WINDOW_MAX;
	if (flower_is_built(WITH_HEADROOM) && f->company.headroom_ms)
		return percent_of(model_bdp(m), 100 - HEADROOM_PCT);
	return steer_keeps_no_queue(f) ? percent_of(model_bdp(m), NO_QUEUE_PCT) : WINDOW_MAX;
}

/* What a round without an alarm teaches. */
static inline void steer_learn(struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 high_us = model_queue_us(m, m->round.high_us);
	struct flower_limits *l = &f->limits;
	struct flower_climb *c = &f->climb;
	u32 most_us = l->tolerance_us + l->tolerance_us / TOLERANCE_RISE_PARTS;

	if (high_us > l->alarm_us)
		l->tolerance_us = clamp_t(u32, percent_of(high_us, TOLERANCE_PCT), l->tolerance_us,
					  min(most_us, DELAY_MAX_US));
	if (f->trial.old_base_us)
		trial_judge(f);
	else if (f->state == FLOWER_HOLDING && !flower_remembers_rival(f))
		c->usual = blend(c->usual, f->window, m->summary.elapsed_ms, USUAL_MS);
	c->renewed = max(c->renewed, f->window);
	if (c->pushed)
		c->pushed--;
}

static inline u32 steer_round(struct flower *f, const struct flower_sample *s)
{
	const struct flower_summary *sum = &f->model.summary;
	s32 output = rules_steer(f->error, sum->trend_us, f->limits.target_us);
	/* In the round after a train, the queue is the train's. */
	bool is_fresh = f->climb.boost == BOOST_MAX && !f->phase_rounds &&
			sum->standing_us < f->limits.target_us / 2;
	u32 window = f->window;

	f->output = output >> RESIDUE_BITS;
	/* Small corrections go both ways all the time, and are not giving way. */
	f->state = output >= STEP_UNIT / 100 * OUTPUT_ROOM_PCT || is_fresh ? FLOWER_FILLING :
									     FLOWER_HOLDING;
	steer_learn(f);

	/* Paced packets need not fill the whole window, but most of it. */
	if ((output > 0 || is_fresh) && s->peak_flight < window / WINDOW_UNIT * 2 / 3)
		return window;
	if (f->state == FLOWER_FILLING) {
		window = steer_speed_up(f);
	} else {
		if (output < STEP_UNIT / 100 * OUTPUT_FULL_PCT)
			f->climb.boost = 0;
		if (output > 0)
			window += scale(steer_plain_step(f), output, STEP_UNIT);
		else
			window -= min(window, scale(percent_of(steer_plain_step(f), STEP_DOWN_PCT),
						    -output, STEP_UNIT));
	}
	if (window < steer_ceiling(f))
		return window;
	f->climb.pushed = 0;
	return steer_ceiling(f);
}

#endif /* FLOWER_STEER_H */
