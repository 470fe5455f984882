/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's answer to an ACK.  tcp_flower.c describes the model.
 *
 * Most ACKs only need flower_sample(), and most of those flower_skim().
 * flower_decide() follows at the end of a round, at an alarm, and when there is
 * news of a loss or another event.
 */
#ifndef FLOWER_H
#define FLOWER_H

#include "core/flower/flower_loss.h"
#include "core/flower/flower_pace.h"
#include "core/flower/flower_steer.h"

/* A rival's rhythm is forgotten by this part a second, so in about a minute. */
#define HOLD_DECAY_PARTS	32

/*
 * flower_sample() for a steady flow, and an ACK that can change nothing but the
 * round's range.  Returns false, and leaves it alone, if it is any other.
 */
static __always_inline bool flower_skim(struct flower *f, const struct ack *ack)
{
	struct flower_path *p = &f->path;

	if (ack->rtt_us < p->base_us || flower_is_alarming(f, ack->rtt_us) ||
	    !path_delay_is_rtt(p, ack))
		return false;
	path_record(p, ack, ack->rtt_us);
	return true;
}

/* Take in an ACK that has an RTT sample. */
static inline void flower_sample(struct flower *f, const struct ack *ack)
{
	struct flower_path *p = &f->path;
	u32 before_us = p->last_us, old_base_us = p->base_us, delay_us = path_sample(p, ack);

	/* Much of the base was a rival's queue, which has gone; or the path got shorter. */
	if (p->base_us != old_base_us && flower_is_alarming(f, old_base_us)) {
		p->high_us = delay_us;
		if (f->phase != PHASE_MEASURE && f->phase != PHASE_AWAY) {
			flower_climb(f);
			f->wall = 0;
		}
	}

	if (f->phase == PHASE_MEASURE)
		train_sample(&f->train, ack, (s32)p->last_us - (s32)before_us);
	else if (f->phase == PHASE_CUT && !ack->round_end)
		f->level_us = delay_us;
}

static inline bool flower_is_alarmed(const struct flower *f)
{
	return f->phase == PHASE_STEER && flower_is_alarming(f, f->path.high_us);
}

static inline void flower_start(struct flower *f, const struct ack *ack)
{
	f->path.base_us = delay_first_base_us(ack);
	f->path.last_us = f->path.base_us;
	f->path.round_ms = ack->now_us >> MS_SHIFT;
	f->calm_ms = CALM_ALONE;
}

static inline void flower_keep_time(struct flower *f, const struct ack *ack)
{
	u32 elapsed_ms = path_elapsed_ms(&f->path, ack->now_us);
	bool new_second = f->path.round_ms % 1024 + elapsed_ms >= 1024;

	/* A lull that we are sitting out does not make the next one shorter. */
	if (new_second && (f->phase != PHASE_AWAY || !f->calm_ms))
		f->hold_ms -= f->hold_ms / HOLD_DECAY_PARTS;
	f->calm_ms = min_t(u32, f->calm_ms + elapsed_ms, CALM_ALONE);
	f->level_ms = min_t(u32, f->level_ms + elapsed_ms, U16_MAX);
	if (f->phase != PHASE_MEASURE && f->level_rounds < LEVEL_ROUNDS_MAX)
		f->level_rounds++;
}

/*
 * The ACK of half a pair came at once, or the other half is lost and it waited
 * for the receiver's timer.  Only the next ACK can tell, so the round waits for it.
 */
static inline void flower_await_pair(struct flower *f, struct ack *ack)
{
	if (f->phase != PHASE_AWAY || !ack->round_end || !ack_may_have_waited(ack) ||
	    flower_cwnd(f, ack) > 1)
		return;
	control_extend_round(&f->control, ack);
	f->path.high_us = 0;
}

/* Narrow the round's range to what it says of the queue now. */
static inline void flower_settle_range(struct flower *f)
{
	struct flower_path *p = &f->path;

	if (f->phase == PHASE_AWAY) {
		/* All but the last ACK are from before the pause. */
		p->high_us = p->high_us ? min(p->last_us, p->high_us) : f->level_us;
	} else if (!p->high_us) {
		/* Repairs cannot be timed.  Go on as before: growing, or giving way. */
		p->high_us = f->phase == PHASE_STEER ? p->base_us + path_noise_us(p) : p->last_us;
	} else {
		return;
	}
	p->low_us = p->high_us;
}

/*
 * Sum up the round's delays.  The queue is the middle of their range, not the
 * paper's minimum: a paced window fills it over a whole round, and the minimum
 * is then a round old.
 */
static inline void flower_observe(struct flower *f, const struct ack *ack)
{
	struct control *c = &f->control;
	struct flower_path *p = &f->path;
	s32 old_trend_us = c->trend_us;
	u32 delay_us, queue_us;
	bool turned;

	flower_settle_range(f);
	/* The rest of a train only queues behind its head. */
	delay_us = f->phase == PHASE_MEASURE ? p->low_us : (p->low_us + p->high_us) / 2;
	control_set_qdelay(c, less_or_zero(delay_us, p->base_us));
	turned = (old_trend_us ^ c->trend_us) < 0;

	if (f->phase == PHASE_STEER) {
		/* A queue that keeps growing or draining spreads the delays too. */
		u32 drift_us = turned ? 0 : 2 * abs(c->trend_us);

		path_raise_noise(p, less_or_zero(p->high_us - p->low_us, drift_us), NOISE_ROUNDS);
		path_raise_capacity(p, ack, c->window);
	}
	/* With one sample a round, noise shows as a trend that keeps turning. */
	if (f->phase == PHASE_AWAY)
		path_raise_noise(p, turned ? abs(c->trend_us) : 0, 1);
	else if (f->phase != PHASE_MEASURE)
		path_lower_noise(p, window_packets(c));

	/* It takes two rounds to show a deeper buffer: one may be a timer's or a hiccup. */
	queue_us = path_queue_us(p, p->high_us);
	if (f->depth)
		f->depth = max(f->depth,
			       delay_pack(min(queue_us, peak_valley_newest_us(&f->peaks))));
	peak_valley_update(&f->peaks, queue_us);
}

static inline void flower_round(struct flower *f, const struct ack *ack, u32 limit_us)
{
	struct control *c = &f->control;
	u32 target_us, solo_us;

	flower_keep_time(f, ack);
	flower_observe(f, ack);
	target_us = flower_target_us(f, limit_us);
	solo_us = flower_solo_us(f, limit_us);
	c->error = fuzzy_error(less_or_zero(c->qdelay_us, path_noise_us(&f->path)), target_us,
			       2 * target_us);

	switch (f->phase) {
	case PHASE_MEASURE:
		flower_measure(f, ack, target_us);
		break;
	case PHASE_STEER:
		flower_steer(f, ack, target_us, solo_us);
		break;
	case PHASE_CUT:
		flower_cut_done(f, ack);
		break;
	case PHASE_CHECK:
		flower_check(f, ack, target_us);
		break;
	default:
		flower_wait(f, target_us, solo_us);
	}
	path_next_round(&f->path, ack);
}

/* The stack may have moved the window: keep it within what the phase allows. */
static inline void flower_restart(struct flower *f, const struct ack *ack)
{
	const u32 train = TRAIN_PACKETS * WINDOW_UNIT;
	struct control *c = &f->control;

	if (f->phase == PHASE_AWAY) {
		flower_set_window(f, 0);
	} else if (f->phase == PHASE_MEASURE) {
		window_set(c, min(c->window, train), WINDOW_PAIR);
	} else if (ack->events & (EVENT_TIMEOUT | EVENT_IDLE)) {
		flower_climb(f);
		f->path.high_us = 0;
		if (ack->events & EVENT_TIMEOUT)
			flower_set_window(f, min(c->window / 2, train));
	} else {
		f->boost = 0;
	}
}

static inline void flower_decide(struct flower *f, const struct ack *ack, u32 limit_us)
{
	bool congested = false;

	if (ack->events & ~EVENT_LOSS)
		flower_restart(f, ack);
	if (!(ack->events & EVENT_TIMEOUT))
		congested = flower_learn_from_loss(f, ack, limit_us);

	if (f->phase == PHASE_STEER && (congested || flower_is_alarmed(f)))
		flower_alarm(f, ack);
	else if (ack->round_end)
		flower_round(f, ack, limit_us);
	else if (!ack->events && !congested)
		return;
	flower_set_alarm(f, limit_us);
	f->control.mode = peer_clock_mode(&f->path.clock);
}

/* All of the above, for any ACK.  @limit_us is the user's target. */
static inline void flower_ack(struct flower *f, struct ack *ack, u32 limit_us)
{
	if (ack->rtt_us) {
		if (!f->path.base_us)
			flower_start(f, ack);
		flower_sample(f, ack);
		flower_await_pair(f, ack);
	}
	if (f->path.base_us)
		flower_decide(f, ack, limit_us);
	else
		flower_restart(f, ack);
}

#endif /* FLOWER_H */
