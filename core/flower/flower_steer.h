/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How flower fills a link and holds it.  Once per round the fuzzy controller
 * concludes something from -1 to 1.  The paper takes that as packets.  Here it is
 * a share of the packets that make up the target, which suits every path, and a
 * conclusion near 1, round after round, makes the steps double.
 */
#ifndef FLOWER_STEER_H
#define FLOWER_STEER_H

#include "core/flower/flower_yield.h"
#include "core/fuzzy.h"

/* A step shows two rounds late, so three of them must stay within the target. */
#define STEP_TARGET_PARTS	4

/* Between "large" and "medium": the queue is short, and it is not rising. */
#define OUTPUT_EMPTY		(STEP_UNIT / 10 * 7)

/*
 * By rounds with an empty queue.  First wait, as another flower's cut lasts two
 * rounds.  Then take plain steps; then double them; and at last size them by the
 * link, since a hole that lasts so long was not left by flows of our own size.
 */
#define BOOST_STEP		2
#define BOOST_DOUBLE		3
#define BOOST_LINK		6

/* Two such steps too many make a queue of a third of the round trip, or of qmax. */
#define CLIMB_BDP_PARTS		6

/* Drain a queue that has stood this long, to see the base.  It costs under 1 %. */
#define RENEW_ROUNDS		32
#define RENEW_MS		10000

/* The rule base's output for the latest queue and its trend. */
static inline s32 flower_infer(const struct control *c, u32 target_us)
{
	const s32 *centres = fuzzy_trend_centres;
	/* With no queue at all, a trend is only the noise moving. */
	s32 trend_us = c->error == ERROR_MAX ? 0 : c->trend_us;
	/* The paper's trends are milliseconds.  Ours are thirds of the target. */
	s64 trend = div_s64((s64)trend_us * centres[PM - NVL], target_us);

	/* Our own cuts make the queue fall fast, so stay out of the loss zone. */
	trend = clamp_t(s64, trend, centres[NVL - NVL], centres[PL - NVL]);
	return fuzzy_infer(c->error, trend, centres);
}

/* The step that an output of 1 stands for.  It must not round to nothing. */
static inline u32 flower_step(const struct flower *f, u32 window, u32 target_us)
{
	return div_u64((u64)window * target_us / STEP_TARGET_PARTS,
		       f->path.base_us + target_us) + 1;
}

/* Paced packets that have the link to themselves do not queue at all. */
static inline bool flower_has_company(const struct flower *f)
{
	const struct flower_path *p = &f->path;

	return f->calm_ms < CALM_ALONE && p->high_us - p->base_us > path_packet_us(p);
}

/* One loss costs Reno minutes on a long path, so an overshoot must fit under qmax. */
static inline u32 flower_careful_step(const struct flower *f, u32 solo_us)
{
	return path_window(&f->path,
			   max(peak_valley_highest_us(&f->peaks) / CLIMB_BDP_PARTS, solo_us));
}

/* Grow into an empty link, and pause where it is expected to be full. */
static inline void flower_speed_up(struct flower *f, u32 target_us, u32 solo_us)
{
	u32 window = f->control.window, bdp = path_bdp(&f->path), boost = f->boost;
	bool retracing = window < f->wall && boost == BOOST_MAX;
	u32 full = retracing ? f->wall : bdp;
	u64 step = boost > BOOST_LINK ? flower_step(f, max(window, bdp), solo_us) :
					flower_step(f, window, target_us);

	if (boost < BOOST_MAX)
		f->boost++;
	if (boost < BOOST_STEP)
		return;

	step <<= less_or_zero(boost, BOOST_DOUBLE);
	step = min_t(u64, step, window < bdp ? min(window, bdp / CLIMB_BDP_PARTS) : window / 4);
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
	if (path_queue_us(&f->path, f->path.low_us) < least_target_us / 4)
		flower_reset_level(f);
	return f->level_rounds >= RENEW_ROUNDS && f->level_ms >= RENEW_MS;
}

static inline void flower_steer(struct flower *f, const struct ack *ack, u32 target_us,
				u32 solo_us)
{
	struct control *c = &f->control;
	s32 output = flower_infer(c, target_us);

	/* Small corrections go both ways all the time, and are not giving way. */
	control_set_output(c, output);
	c->state = output >= OUTPUT_EMPTY ? FLOWER_FILLING : FLOWER_HOLDING;
	if (f->pushed)
		f->pushed--;

	if (flower_base_is_stale(f, min(solo_us, target_us))) {
		u32 cut_us = CUT_PROOF * path_queue_us(&f->path, f->path.high_us);

		flower_cut(f, ack, min(path_window(&f->path, cut_us), c->window / 2));
		f->pushed = 1;
		return;
	}

	/* Paced packets need not fill the whole window, but most of it. */
	if (output > 0 && ack->flight < window_packets(c) * 2 / 3)
		return;
	if (output >= OUTPUT_EMPTY) {
		flower_speed_up(f, target_us, solo_us);
		return;
	}
	f->boost = 0;
	window_add(c, (s64)flower_step(f, c->window, target_us) * output / WINDOW_UNIT,
		   flower_floor(f));
}

/* The end of a round that may have timed the train. */
static inline void flower_measure(struct flower *f, const struct ack *ack, u32 target_us)
{
	struct control *c = &f->control;
	struct flower_path *p = &f->path;
	u32 queue_us = path_queue_us(p, p->low_us), bdp;
	u64 most;

	if (train_is_timed(&f->train))
		p->packet_ns = train_packet_ns(&f->train, p->packet_ns);
	else if (!window_is_used(c, ack) || ++f->level_rounds < 2)
		return;

	if (f->calm_ms < CALM_ALONE && queue_us > target_us + path_noise_us(p)) {
		flower_leave(f);
		return;
	}

	/* If the train was too much for the path, its queue is not noise. */
	bdp = path_bdp(p);
	if (bdp / 2 < c->window)
		p->steady = NOISE_ROUNDS;

	flower_climb(f);
	f->wall = 0;
	f->pushed = PUSHED_ROUNDS;

	/* Make up for two rounds without growth; for one only, if others hold a queue. */
	most = (u64)c->window * (queue_us > target_us / 4 ? 2 : 4);
	flower_set_window(f, min_t(u64, bdp, clamp_t(u64, bdp / CLIMB_BDP_PARTS, c->window, most)));
}

#endif /* FLOWER_STEER_H */
