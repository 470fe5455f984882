/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a lost packet means to flower.  A queue drops packets when it is long, or as
 * long as it ever gets.  Such a loss is an alarm, and shows how deep the buffer is.  A
 * policer drops many, one here and one there, with next to no queue.  Any other loss is
 * the radio's, and changes nothing.
 */
#ifndef FLOWER_LOSS_H
#define FLOWER_LOSS_H

#include "core/flower/trial.h"

/* A run of lost packets counts once, since a radio can lose a long one. */
static inline bool loss_is_heavy(struct flower_loss *l, const struct flower_sample *s)
{
	u32 parts = l->is_policed ? POLICED_LOSS_PARTS : HEAVY_LOSS_PARTS;

	if (!s->lost)
		return false;
	l->excess = less_or_zero(l->excess, s->path_delivered - l->delivered) + parts;
	l->delivered = s->path_delivered;
	return l->excess > parts * (l->is_policed ? 1 : HEAVY_LOSSES);
}

/* The link has overflowed, or marked a packet, at @queue_us. */
static inline void loss_take_overflow(struct flower *f, u32 queue_us, bool marked)
{
	u32 packet_us = model_packet_us(&f->model);
	struct flower_loss *l = &f->loss;

	l->excess = 0;
	l->is_radio = false;
	l->buffer_us = max(queue_us, 1U);
	l->is_policed = !marked && queue_us < (packet_us ? packet_us * 5 / 2 : f->limits.alarm_us);
	f->model.round.overflowed = true;
	f->model.round.marked |= marked;
	/* Below a policer's rate, any loss shows someone else. */
	if (l->is_policed)
		f->company.headroom_ms = HEADROOM_MS;
}

static inline bool loss_fits_queue(const struct flower *f, u32 clear_us)
{
	const struct flower_model *m = &f->model;

	if (clear_us > f->limits.target_us * 3 / 2 + model_packet_us(m))
		return true;
	/* Or the queue is at qmax.  This also corrects a buffer that was thought too deep. */
	return clear_us > f->limits.solo_us / 2 &&
	       clear_us > peak_valley_highest_us(&m->peaks) * 4 / 5;
}

/* Judge the first of a few losses.  Where the radio has some, one at a long queue is chance. */
static inline bool loss_judge_few(struct flower *f, u32 queue_us)
{
	u32 clear_us = less_or_zero(queue_us, 2 * model_noise_us(&f->model));
	u32 packet_us = model_packet_us(&f->model);
	/* One loss may yet be the radio's: keep room for the least target, and less each time. */
	u32 room_us = TARGET_BUFFER_PARTS * TARGET_MIN_PACKETS * packet_us;
	struct flower_loss *l = &f->loss;

	if (f->window >= WATCHFUL_WINDOW && clear_us <= packet_us) {
		l->is_radio = true;
		l->buffer_us = 0;
	}
	if (l->is_radio || !loss_fits_queue(f, clear_us))
		return false;
	l->buffer_us = max(queue_us, min(room_us, l->buffer_us ? l->buffer_us / 2 : U32_MAX));
	if (l->buffer_us <= room_us)
		l->thin_ms = HEADROOM_MS;
	return true;
}

/* Does this sample tell of congestion? */
static inline bool loss_is_congestion(struct flower *f, const struct flower_sample *s)
{
	bool heavy = loss_is_heavy(&f->loss, s);
	struct flower_model *m = &f->model;
	u32 queue_us;

	if (s->lost)
		trial_take_loss(f);
	if ((!(s->events & EVENT_LOSS) && !heavy) || s->events & EVENT_TIMEOUT)
		return false;

	/* The packet was sent in this round or the one before. */
	queue_us = max(model_queue_us(m, m->round.high_us), peak_valley_newest_us(&m->peaks));
	queue_us = min(queue_us + s->hidden_us, DELAY_MAX_US);
	if (heavy || s->ecn_echo || !flower_is_built(WITH_RADIO_LOSS)) {
		loss_take_overflow(f, queue_us, s->ecn_echo);
		return true;
	}
	return !f->loss.is_policed && loss_judge_few(f, queue_us);
}

/* It takes two rounds to show a deeper buffer: one may be a timer's or a hiccup. */
static inline void loss_end_round(struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 queue_us = min(model_queue_us(m, m->round.high_us), peak_valley_newest_us(&m->peaks));

	if (f->loss.buffer_us)
		f->loss.buffer_us = max(f->loss.buffer_us, queue_us);
}

#endif /* FLOWER_LOSS_H */
