/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower fills a link and holds it.  Once per round TABLE_STEER moves the window by a part
 * of the packets that make up the target, which suits every path.  TABLE_ROOM says whether the
 * link has room, and TABLE_FILL how fast to take it.  Each function that returns a window
 * leaves it to the policy to set.
 */
#ifndef FLOWER_STEER_H
#define FLOWER_STEER_H

#include "core/flower/trial.h"

/* Steer from here on, as after so much @room on the link. */
static inline void steer_begin(struct flower *f, u16 room)
{
	flower_enter(f, PHASE_STEER, FLOWER_FILLING);
	f->climb.room = room;
	f->climb.pushed = 0;
}

/* The link may have changed, so time it again. */
static inline u32 steer_send_train(struct flower *f)
{
	u32 pairs = model_bdp(&f->model) / TRAIN_BDP_PARTS / WINDOW_PAIR;

	flower_enter(f, PHASE_MEASURE, FLOWER_FILLING);
	f->model.train = (struct flower_train) { .is_running = true };
	return min_t(u32, max_t(u32, pairs, TRAIN_LEAD), TRAIN_PACKETS / 2) * WINDOW_PAIR;
}

/* Make up for two rounds without growth. */
static inline u32 steer_after_train(struct flower *f)
{
	u32 bdp = model_bdp(&f->model);
	u32 window = !f->model.packet_ns ? 2 * f->window :
		     min(max(bdp / TRAIN_BDP_PARTS, f->window), 4 * f->window);

	/* A train that could not be timed, and overflowed the buffer, was too much already. */
	if (!f->model.packet_ns && f->loss.buffer_us)
		bdp = max(f->model.summary.packets * WINDOW_UNIT, WINDOW_PAIR);
	steer_begin(f, window < bdp ? ROOM_TRAIN : 0);
	f->climb.wall = 0;
	f->climb.pushed = PUSHED_ROUNDS;
	return min(window, bdp);
}

/* Where the link is expected to be full; 0 if nowhere.  On a noisy link a train says little. */
static inline u32 steer_full_window(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 wall = f->climb.wall, bdp = model_bdp(m);

	if (f->window < wall && (wall < bdp || !m->confirmed))
		return wall;
	return m->packet_ns && (m->confirmed || m->noise.mean_us <= model_packet_us(m)) ? bdp : 0;
}

/*
 * Paced packets that have the link to themselves make no bursts.  One loss costs Reno minutes
 * on a long path, so beside it an overshoot must fit under the detector's qmax.
 */
static inline u32 steer_largest_step(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	if (!flower_is_built(WITH_DETECTOR) || f->company.since_ms == LONG_AGO_MS ||
	    m->summary.burst_us <= model_packet_us(m) + 2 * m->noise.mean_us)
		return WINDOW_MAX;
	return model_window(m, max(peak_valley_highest_us(&m->peaks) / STEP_QMAX_PARTS,
				   f->limits.solo_us));
}

/* Grow into a link that has room, and start over with small steps where it should be full. */
static inline u32 steer_fill(struct flower *f, u32 window)
{
	u32 full = steer_full_window(f), bdp = model_bdp(&f->model), room = f->climb.room;
	s32 share = rules_input(window, full ?: f->model.packet_ns ? bdp : UNKNOWN_WINDOW);
	struct flower_climb *c = &f->climb;
	s32 gain;

	/* A flow that pauses between its packets has too few rounds to be patient. */
	if (window < WINDOW_UNIT && flower_crowd(f) <= CROWD_FLOWS)
		return 2 * window;
	/* Beyond what it last took, the link may be far slower than it was once timed. */
	if (c->wall && window >= c->wall)
		share = 100;
	/* The link has been seen full at this window, or an overshoot would drive us off. */
	if (window >= bdp && (f->model.confirmed || flower_is_wary(f) ||
			      distance(c->wall, bdp) < bdp - percent_of(bdp, NO_QUEUE_PCT)))
		room /= ROOM_PATIENCE;
	gain = rules_infer(TABLE_FILL, share, room);
	/* On a full link this step would queue for so much of a round trip. */
	if (window >= min(c->wall, bdp) &&
	    rules_part(f->model.base_us, gain) > f->limits.target_us / 2)
		c->pushed = PUSHED_ROUNDS;
	window += min(rules_part(window, gain), steer_largest_step(f));
	if (f->window >= full || window < full)
		return window;
	c->room = 0;
	return full;
}

/*
 * Part of the link stays free for people.  A thin buffer and counted traffic get no queue of
 * ours.  Nor does a wary path, whose members' turns would keep it wary.
 */
static inline u32 steer_ceiling(const struct flower *f)
{
	s32 most = RULE_ALL;

	if (flower_is_built(WITH_HEADROOM) && f->company.absence_ms < LONG_AGO_MS)
		most = rules_infer(TABLE_CEILING, f->company.absence_ms, f->limits.roughness);
	if ((f->loss.thin_ms && f->loss.buffer_us) || f->company.is_counted ||
	    (f->company.others && flower_is_wary(f)))
		most = min(most, NO_QUEUE_PCT * RULE_UNIT);
	return f->model.packet_ns && most < RULE_ALL ? rules_part(model_bdp(&f->model), most) :
						       WINDOW_MAX;
}

/* What a round without an alarm teaches. */
static inline void steer_learn(struct flower *f)
{
	struct flower_climb *c = &f->climb;
	u32 elapsed_ms = f->model.summary.elapsed_ms;

	if (f->trial.old_base_us) {
		trial_judge(f);
	} else if (f->state == FLOWER_HOLDING && !flower_remembers_rival(f)) {
		c->usual = blend(c->usual, f->window, elapsed_ms, USUAL_MS);
		c->usual_ms = aged_ms(c->usual_ms, elapsed_ms);
	}
	/* The first rounds overshoot. */
	if (f->phase_rounds >= RENEWAL_ROUNDS)
		c->renewed = max(c->renewed, f->window);
	if (c->pushed)
		c->pushed--;
}

static inline u32 steer_round(struct flower *f, const struct flower_sample *s)
{
	const struct flower_summary *sum = &f->model.summary;
	u32 target_us = f->limits.target_us, window = f->window, step, ceiling;
	s32 queue = rules_input(sum->queue_us, target_us);
	s32 trend = flower_is_built(WITH_TREND) ? div_s64(sum->trend_us * 100LL, target_us) : 0;
	s32 output = rules_infer(TABLE_STEER, queue, trend);
	s32 room = rules_infer(TABLE_ROOM, queue, f->limits.roughness);
	struct flower_climb *c = &f->climb;

	f->output = div_s64(output, 100);
	/* Small corrections go both ways all the time, and are not giving way. */
	f->state = room > RULE_ALL / 2 ? FLOWER_FILLING : FLOWER_HOLDING;
	steer_learn(f);

	/* Paced packets need not fill the whole window, but most of it. */
	if (output > 0 && s->peak_flight < window / WINDOW_UNIT * 2 / 3)
		return window;
	step = rules_part(scale(window, target_us, f->model.base_us + target_us), output);
	/* A step up must not round to nothing. */
	window = output > 0 ? window + step + 1 : less_or_zero(window, step);
	c->room = room > 0 ? min_t(u32, c->room + rules_part(ROOM_ROUND, room), ROOM_MOST) :
			     less_or_zero(c->room, rules_part(c->room, room));
	if (f->state == FLOWER_FILLING)
		window = steer_fill(f, window);
	ceiling = steer_ceiling(f);
	if (window < ceiling)
		return window;
	c->pushed = 0;
	return ceiling;
}

#endif /* FLOWER_STEER_H */
