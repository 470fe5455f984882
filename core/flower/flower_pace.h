/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From flower's window to what TCP needs: a cwnd, a rate and pauses.
 *
 * The window is sent evenly over one base delay, so it makes no bursts, and
 * cwnd bounds the queue if the link is slower than that.  Packets that would be
 * further apart than the receiver's delayed-ACK timer are sent in pairs instead,
 * with a pause after each round.  That also gives windows below one packet.
 */
#ifndef FLOWER_PACE_H
#define FLOWER_PACE_H

#include "core/flower/flower_state.h"

/* The pair that an ACK covers, and another for steps of the window. */
#define BURST_PACKETS	4

/* A pair, and the packet that rounding the window up adds. */
#define SPARE_DEPTH_PACKETS 3

static inline bool flower_is_sparse(const struct flower *f)
{
	return (u64)f->control.window * ACK_TIMER_US < (u64)f->path.base_us * WINDOW_UNIT;
}

/* Packets whose ACKs wait in the reverse queue no longer load the link. */
static inline u32 flower_flight(const struct flower *f)
{
	return min_t(u64, (u64)f->control.window * (STRETCH_UNIT + f->path.stretch) / STRETCH_UNIT,
		     WINDOW_MAX - WINDOW_PAIR);
}

/* Does cwnd stay as it is until the next decision? */
static __always_inline bool flower_is_steady(const struct flower *f)
{
	return f->phase == PHASE_STEER && !f->path.stretch && !flower_is_sparse(f);
}

static inline u32 flower_pairs(const struct flower *f)
{
	return (flower_flight(f) + WINDOW_PAIR - 1) / WINDOW_PAIR;
}

/*
 * One more packet stands in for the one whose ACK the receiver holds back, if the
 * buffer has room for it or there would be no pair without it.
 */
static inline bool flower_has_spare(const struct flower *f)
{
	u32 room_us = SPARE_DEPTH_PACKETS * path_packet_us(&f->path);

	return !f->depth || delay_unpack(f->depth) >= room_us || f->control.window <= WINDOW_UNIT;
}

static inline u32 flower_cwnd(const struct flower *f, const struct ack *ack)
{
	if (f->phase == PHASE_MEASURE)
		return window_packets(&f->control);
	/* Always leave room for an even number. */
	if (flower_is_sparse(f))
		return 2 * flower_pairs(f) - ack->in_flight % 2;
	return (flower_flight(f) + WINDOW_UNIT - 1) / WINDOW_UNIT + flower_has_spare(f);
}

/* The window to pace over one base delay. */
static inline u32 flower_paced_window(const struct flower *f)
{
	/* A train leaves as fast as the host can send it. */
	if (f->phase == PHASE_MEASURE)
		return WINDOW_MAX;
	return max(f->control.window, f->path.base_us * WINDOW_UNIT / ACK_TIMER_US);
}

/* Has an ACK made room for a burst?  So it does after a gap in the data or the ACKs. */
static __always_inline bool flower_may_burst(const struct flower *f, const struct ack *ack)
{
	return ack->in_flight + BURST_PACKETS < window_packets(&f->control);
}

/*
 * While a queue stands on a quiet path, the bottleneck spaces the ACKs evenly, and
 * they pace us.  A timer would add nothing but a tenth to the stack's work.
 */
static inline bool flower_is_clocked(const struct flower *f, const struct ack *ack)
{
	const struct flower_path *p = &f->path;

	if (!flower_is_steady(f) || f->control.state != FLOWER_HOLDING || ack->recovering)
		return false;
	/* A buffer that has overflowed may have no room even for a pair. */
	if (f->depth || path_noise_us(p) > path_packet_us(p))
		return false;
	return p->low_us > p->base_us + path_packet_us(p) / 2 && !flower_may_burst(f, ack);
}

/* How long to pause at the end of a round, to make up for sending whole pairs. */
static inline u32 flower_pause_us(const struct flower *f)
{
	u32 flight = flower_flight(f), extra = flower_pairs(f) * WINDOW_PAIR - flight;

	if (f->phase == PHASE_MEASURE || !flower_is_sparse(f))
		return 0;
	return min_t(u64, div_u64((u64)f->path.last_us * extra, flight), PAUSE_MAX_US);
}

#endif /* FLOWER_PACE_H */
