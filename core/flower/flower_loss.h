/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a lost packet means to flower.  A queue drops packets when it is long, or
 * as long as it ever gets.  Such a loss is an alarm, and shows how deep the
 * buffer is.  Any other loss is the radio's, and changes nothing.
 */
#ifndef FLOWER_LOSS_H
#define FLOWER_LOSS_H

#include "core/flower/flower_state.h"

/* No radio that TCP is usable over loses a twelfth of the packets. */
#define HEAVY_LOSS_PARTS	12

/* Fewer packets than this could miss a burst that overflowed the buffer. */
#define WATCHFUL_WINDOW		(32 * WINDOW_UNIT)

static inline bool flower_loss_is_heavy(const struct flower *f, const struct ack *ack)
{
	/* A small window needs two losses, since one is always a large share. */
	u32 packets = window_packets(&f->control) + HEAVY_LOSS_PARTS * 3 / 2;

	return ack->lost && ack->holes > packets / HEAVY_LOSS_PARTS;
}

static inline bool flower_queue_drops(const struct flower *f, u32 queue_us, u32 target_us)
{
	const struct flower_path *p = &f->path;
	u32 clear_us = less_or_zero(queue_us, path_noise_us(p));

	if (clear_us > target_us * 3 / 2 + path_packet_us(p))
		return true;
	if (f->depth && clear_us > delay_unpack(f->depth) * 4 / 5)
		return true;
	/* Or the queue is at qmax.  This also corrects a depth that was too great. */
	return clear_us > target_us / 2 && clear_us > peak_valley_highest_us(&f->peaks) * 4 / 5;
}

/* Judge the first of a few losses.  On a lossy path one at a long queue is chance. */
static inline bool flower_few_losses(struct flower *f, u32 queue_us, u32 target_us)
{
	/* One loss may yet be the radio's: keep room for the least target. */
	u32 room_us = TARGET_DEPTH_PARTS * TARGET_MIN_PACKETS * path_packet_us(&f->path);

	if (f->phase == PHASE_STEER && f->control.window >= WATCHFUL_WINDOW &&
	    queue_us <= path_packet_us(&f->path)) {
		f->lossy = true;
		f->depth = 0;
	}
	if (f->lossy || !flower_queue_drops(f, queue_us, target_us))
		return false;

	if (f->depth)
		room_us = min(room_us, delay_unpack(f->depth));
	f->depth = max_t(u16, delay_pack(max(queue_us, room_us)), 1);
	return true;
}

/* Does this ACK tell of congestion? */
static inline bool flower_learn_from_loss(struct flower *f, const struct ack *ack, u32 limit_us)
{
	struct flower_path *p = &f->path;
	bool news = ack->events & EVENT_LOSS, heavy = flower_loss_is_heavy(f, ack);
	u32 queue_us;

	if (!news && !heavy)
		return false;

	/* The packet was sent in this round or the one before. */
	queue_us = max(path_queue_us(p, p->high_us), peak_valley_newest_us(&f->peaks));
	if (!heavy && !ack->ecn_echo)
		return flower_few_losses(f, queue_us, flower_target_us(f, limit_us));

	/* A peer can pass our own queue off as a reverse one, but not its losses. */
	if (heavy && p->stretch > STRETCH_UNIT / 16 && f->phase == PHASE_STEER)
		peer_clock_strike(&p->clock);
	f->lossy = false;
	f->depth = max_t(u16, delay_pack(queue_us), 1);
	return true;
}

#endif /* FLOWER_LOSS_H */
