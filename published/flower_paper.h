/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * FLOWER as published: Trang, Lochin, Baudoin, Dubois and Gelard, "FLOWER -
 * Fuzzy Lower-than-Best-Effort Transport Protocol", and chapter 4 of Trang's
 * thesis.  Once per round trip the fuzzy controller moves the window by at most
 * one packet, from the least queuing delay of that round and its trend.
 *
 * Differences from the text:
 *
 * - The least window is two packets, not one, as in the authors' simulator.  A
 *   lone packet waits for the delayed-ACK timer, the wait reads as queue, and
 *   the flow would stay at one packet on an idle link.  For the same reason the
 *   two are rejoined if they drift apart (tcp_glue.h).
 * - Above the target the error is divided by (qmax - target).  The text has the
 *   opposite sign, with which the window would grow with the queue.  At or above
 *   qmax the error is -100 %.
 * - The trend's outer centres are kept strictly in order, whatever qmax is.
 * - Lost packets are repaired at the pace of the ACKs even when the window is at
 *   its least (tcp_glue.h).  Otherwise slow start's overshoot would take minutes
 *   to repair on a long path.
 * - The window does not grow while the sender leaves it unused, or during loss
 *   recovery, and it shrinks over an idle time, as in Linux's other controllers.
 */
#ifndef FLOWER_PAPER_H
#define FLOWER_PAPER_H

#include "core/delay.h"
#include "core/fuzzy.h"
#include "peak_valley.h"

#define SDE_WEIGHT	8	/* as the detector's, and TCP's for its RTT */

struct flower_paper {
	struct control		control;
	struct delay_estimator	delay;
	struct peak_valley	peaks;
	u32	round_least_us;	/* least queuing delay + 1; 0 before a sample */
	u32	sde_rise_us;	/* -(sde-), the usual rise of the queue */
	u32	sde_fall_us;	/* sde+, its usual fall */
};

static inline u32 flower_paper_sde_us(u32 sde_us)
{
	return max_t(u32, sde_us, fuzzy_trend_centres[PL - NVL]);
}

static inline void flower_paper_learn_trend(struct flower_paper *fp, s32 trend_us)
{
	u32 *sde_us = trend_us < 0 ? &fp->sde_rise_us : &fp->sde_fall_us;

	if (trend_us)
		*sde_us = (flower_paper_sde_us(*sde_us) * (SDE_WEIGHT - 1) +
			   abs(trend_us)) / SDE_WEIGHT;
}

/* -qmax, sde-, -3, -2, -1, 0, 1, 2, 3, sde+, qmax */
static inline void flower_paper_trend_centres(const struct flower_paper *fp, s32 *centres)
{
	s32 qmax_us = max_t(s32, peak_valley_qmax_us(&fp->peaks),
			    fuzzy_trend_centres[PVL - NVL]);
	s32 rise_us = flower_paper_sde_us(fp->sde_rise_us);
	s32 fall_us = flower_paper_sde_us(fp->sde_fall_us);

	memcpy(centres, fuzzy_trend_centres, sizeof(fuzzy_trend_centres));
	centres[NVL - NVL] = -max(qmax_us, rise_us + 1);
	centres[NL - NVL] = -rise_us;
	centres[PL - NVL] = fall_us;
	centres[PVL - NVL] = max(qmax_us, fall_us + 1);
}

static inline void flower_paper_give_way(struct control *c)
{
	control_set_output(c, -(s64)c->window * (STEP_UNIT / WINDOW_UNIT));
	c->state = FLOWER_YIELDING;
	window_set(c, WINDOW_PAIR, WINDOW_PAIR);
}

static inline void flower_paper_decide(struct flower_paper *fp, const struct ack *ack)
{
	struct control *c = &fp->control;
	s32 centres[FUZZY_SETS], step;

	flower_paper_trend_centres(fp, centres);
	step = fuzzy_infer(c->error, c->trend_us, centres);
	if (step == FUZZY_LOSS_ZONE) {
		flower_paper_give_way(c);
		return;
	}

	control_set_output(c, step);
	if (step < 0 || window_is_used(c, ack))
		window_add(c, step, WINDOW_PAIR);
}

static inline void flower_paper_round(struct flower_paper *fp, const struct ack *ack,
				      u32 target_us)
{
	struct control *c = &fp->control;

	control_set_qdelay(c, fp->round_least_us - 1);
	fp->round_least_us = 0;
	peak_valley_update(&fp->peaks, c->qdelay_us);
	c->error = fuzzy_error(c->qdelay_us, target_us, peak_valley_qmax_us(&fp->peaks));

	if (c->state != FLOWER_STARTING && !ack->recovering)
		flower_paper_decide(fp, ack);
	flower_paper_learn_trend(fp, c->trend_us);
}

static inline void flower_paper_ack(struct flower_paper *fp, const struct ack *ack,
				    u32 target_us)
{
	struct control *c = &fp->control;

	if (ack->events & (EVENT_LOSS | EVENT_TIMEOUT))
		flower_paper_give_way(c);
	else if (ack->ssthresh == PACKETS_MAX)	/* no loss yet, or it was undone */
		c->state = FLOWER_STARTING;
	else if (c->state == FLOWER_STARTING)	/* took over after slow start */
		c->state = FLOWER_HOLDING;

	if (ack->rtt_us) {
		u32 sample = delay_sample_us(&fp->delay, ack) + 1;

		if (!fp->round_least_us || sample < fp->round_least_us)
			fp->round_least_us = sample;
		c->mode = peer_clock_mode(&fp->delay.clock);
	}

	if (c->state == FLOWER_STARTING)
		window_slow_start(c, ack);
	if (ack->round_end && fp->round_least_us)
		flower_paper_round(fp, ack, target_us);
}

#endif /* FLOWER_PAPER_H */
