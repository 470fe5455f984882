/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a lost packet means to flower.  A queue drops packets when it is long, or
 * as long as it ever gets.  Such a loss is an alarm, and shows how deep the
 * buffer is.  Any other loss is the radio's, and changes nothing.
 */
#ifndef FLOWER_LOSS_H
#define FLOWER_LOSS_H

#include "core/flower/state.h"

static inline bool flower_loss_is_heavy(const struct flower *f, const struct flower_sample *s)
{
	/* A small window needs two losses, since one is always a large share. */
	u32 packets = flower_packets(f) + HEAVY_LOSS_PARTS * 3 / 2;

	return s->lost && s->holes > packets / HEAVY_LOSS_PARTS;
}

static inline bool flower_queue_drops(const struct flower *f, u32 queue_us, u32 target_us)
{
	const struct flower_model *m = &f->model;
	u32 clear_us = less_or_zero(queue_us, model_noise_us(m));

	if (clear_us > target_us * 3 / 2 + model_packet_us(m))
		return true;
	if (f->model.buffer_us && clear_us > f->model.buffer_us * 4 / 5)
		return true;
	/* Or the queue is at qmax.  This also corrects a depth that was too great. */
	return clear_us > target_us / 2 && clear_us > model_qmax_us(m) * 4 / 5;
}

/* Judge the first of a few losses.  On a lossy path one at a long queue is chance. */
static inline bool flower_few_losses(struct flower *f, u32 queue_us, u32 target_us, bool steering)
{
	/* One loss may yet be the radio's: keep room for the least target. */
	u32 room_us = TARGET_BUFFER_PARTS * TARGET_MIN_PACKETS * model_packet_us(&f->model);

	if (flower_is_built(WITH_LOSSY_PATH) && steering && f->window >= WATCHFUL_WINDOW &&
	    queue_us <= model_packet_us(&f->model)) {
		f->lossy = true;
		f->model.buffer_us = 0;
	}
	if (f->lossy || !flower_queue_drops(f, queue_us, target_us))
		return false;

	if (f->model.buffer_us)
		room_us = min(room_us, f->model.buffer_us);
	f->model.buffer_us = max(coarse_us(max(queue_us, room_us)), delay_unpack(1));
	return true;
}

/* Does this ACK tell of congestion?  Only while @steering is the queue ours to explain. */
static inline bool flower_judge_loss(struct flower *f, const struct flower_sample *s, bool steering)
{
	struct flower_model *m = &f->model;
	bool news = s->events & EVENT_LOSS, heavy = flower_loss_is_heavy(f, s);
	u32 queue_us;

	if ((!news && !heavy) || s->events & EVENT_TIMEOUT)
		return false;

	/* The packet was sent in this round or the one before. */
	queue_us = max(model_queue_us(m, m->high_us), peak_valley_newest_us(&f->model.peaks));
	if (!heavy && !s->ecn_echo && flower_is_built(WITH_RADIO_LOSS))
		return flower_few_losses(f, queue_us, flower_target_us(f, s), steering);

	/* A peer can pass our own queue off as a reverse one, but not its losses. */
	if (heavy && m->stretch > STRETCH_SUSPECT && steering)
		peer_clock_strike(&m->clock);
	f->lossy = false;
	f->model.buffer_us = max(coarse_us(queue_us), delay_unpack(1));
	return true;
}

#endif /* FLOWER_LOSS_H */
