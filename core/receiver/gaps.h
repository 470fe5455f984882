/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loss as a receiver sees it: a gap in the data, half a round trip before the server
 * hears of it.  As in RACK (RFC 8985), a gap is a loss after three more packets or, on a
 * path that has reordered, after a quarter of a round trip.
 */
#ifndef RECEIVER_GAPS_H
#define RECEIVER_GAPS_H

#include "core/receiver/segment.h"

#define GAP_PACKETS		3
#define GAP_REORDER_PARTS	4

/**
 * struct gaps - data that has not come
 * @lost_bytes: given up on
 * @late_bytes: not yet
 * @late_seq: where the first of those is
 * @late_us: when it was missed, modulo 2^32
 * @late_packets: how many have come since
 * @loss_us: likewise for the first loss of the episode
 * @recover_seq: losses before this belong to that episode
 * @in_episode: the data has yet to pass @recover_seq
 * @reorders: a gap has closed sooner than a repair could
 */
struct gaps {
	u32	lost_bytes;
	u32	late_bytes;
	u32	late_seq;
	u32	late_us;
	u32	late_packets;
	u32	loss_us;
	u32	recover_seq;
	bool	in_episode;
	bool	reorders;
};

static inline bool gaps_are_open(const struct gaps *g)
{
	return g->lost_bytes || g->late_bytes;
}

/* A segment from below the highest.  Returns EVENT_UNDO if the episode had no loss after all. */
static inline u8 gaps_fill(struct gaps *g, const struct receiver_segment *seg, u32 least_us)
{
	u32 bytes = seg->end - seg->seq;

	if (g->late_bytes && !seq_after(g->late_seq, seg->seq)) {
		g->late_bytes = less_or_zero(g->late_bytes, bytes);
		g->reorders = true;
		return 0;
	}
	g->lost_bytes = less_or_zero(g->lost_bytes, bytes);
	if (!g->in_episode || (u32)seg->now_us - g->loss_us > least_us * 3 / 4)
		return 0;
	g->reorders = true;
	if (g->lost_bytes)
		return 0;
	g->in_episode = false;
	return EVENT_UNDO;
}

/* A segment beyond @highest.  Returns the bytes that are newly lost. */
static inline u32 gaps_pass(struct gaps *g, const struct receiver_segment *seg, u32 highest,
			    u32 least_us)
{
	u32 lost_bytes;

	if (!g->late_bytes) {
		g->late_seq = highest;
		g->late_us = seg->now_us;
		g->late_packets = 0;
	}
	g->late_bytes += seq_beyond(seg->seq, highest);
	if ((g->reorders || ++g->late_packets < GAP_PACKETS) &&
	    (u32)seg->now_us - g->late_us <= least_us / GAP_REORDER_PARTS)
		return 0;
	lost_bytes = g->late_bytes;
	g->lost_bytes += lost_bytes;
	g->late_bytes = 0;
	return lost_bytes;
}

/*
 * Take in a segment.  @highest is the end of the data before it, and @edge the window's.
 * Fills in a zeroed sample's events, lost, holes, sacks, recovering and ecn_echo.
 */
static inline void gaps_update(struct gaps *g, const struct receiver_segment *seg, u32 highest,
			       u32 edge, u32 least_us, struct flower_sample *s)
{
	u32 lost_bytes = 0;

	if (likely(seg->seq == highest && !gaps_are_open(g) && !g->in_episode && !seg->is_marked &&
		   !seq_after(seg->expected, highest)))
		return;
	/*
	 * Follow TCP's own count of what has come, since it may have had a segment that we
	 * missed.
	 */
	if (!seq_after(highest, seg->expected)) {
		g->lost_bytes = 0;
		g->late_bytes = 0;
		highest = seg->expected;
	}
	g->in_episode &= !seq_after(seg->end, g->recover_seq);
	if (seq_after(seg->end, highest))
		lost_bytes = gaps_pass(g, seg, highest, least_us);
	else
		s->events |= gaps_fill(g, seg, least_us);

	if ((lost_bytes || seg->is_marked) && !g->in_episode) {
		s->events |= EVENT_LOSS;
		g->in_episode = true;
		g->recover_seq = edge;
		g->loss_us = lost_bytes ? g->late_us : seg->now_us - least_us;
	}
	s->lost = min((lost_bytes + s->mss - 1) / s->mss, PACKETS_MAX);
	s->holes = min((g->lost_bytes + s->mss - 1) / s->mss, PACKETS_MAX);
	s->sacks = gaps_are_open(g);
	s->recovering = g->in_episode;
	s->ecn_echo = seg->is_marked;
}

#endif /* RECEIVER_GAPS_H */
