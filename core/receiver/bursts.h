/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A server that does not pace sends at once what the window opens, and the queue that
 * this builds is no sign of a rival.  So we work out what the bottleneck would hold with
 * our packets alone on it.  That is taken off the delay of those that have come, and
 * keeps the window from growing faster than a small buffer can take.  The bursts of several
 * connections meet in one queue, so the members of a path share this.
 */
#ifndef RECEIVER_BURSTS_H
#define RECEIVER_BURSTS_H

#include "core/receiver/segment.h"

/* Growth may queue this part of a round trip, which fits a buffer of a fifth. */
#define BURST_GROWTH_PARTS	8
/* The link's rate is known to this part. */
#define BURST_RATE_PARTS	16
/* The server's stamps blur a wait by this much. */
#define BURST_BLUR_US		2000

/**
 * struct bursts - our own queue; zero at first
 * @packet_us: the link's time per packet; 0 if unknown
 * @arrived_us: when the last segment came, modulo 2^32
 * @sent_us: when the last one that had a delay was sent, likewise
 * @queue_us: how long that one waited for our packets before it
 * @busy_us: how long the link took for those that have come since
 * @peak_us: the most of @queue_us in this round
 * @last_peak_us: and in the one before
 * @low_us: the least delay of this round; 0 if it has had none
 * @last_low_us: and of the one before
 * @round_us: when this round began, modulo 2^32
 * @surplus_bytes: growth that the link has yet to find time for
 */
struct bursts {
	u32	packet_us;
	u32	arrived_us;
	u32	sent_us;
	u32	queue_us;
	u32	busy_us;
	u32	peak_us;
	u32	last_peak_us;
	u32	low_us;
	u32	last_low_us;
	u32	round_us;
	u32	surplus_bytes;
};

/* Each member's round ends here, and one in a round trip of @least_us counts. */
static inline void bursts_end_round(struct bursts *b, u32 least_us)
{
	if (b->arrived_us - b->round_us < least_us - least_us / 4)
		return;
	b->round_us = b->arrived_us;
	b->last_peak_us = b->peak_us;
	b->peak_us = 0;
	b->last_low_us = b->low_us;
	b->low_us = 0;
	b->surplus_bytes = 0;
}

static inline void bursts_count(struct bursts *b, const struct flower_sample *s)
{
	u32 busy_us = min_t(u64, (u64)b->packet_us * s->acked, DELAY_MAX_US);
	u32 idle_us = less_or_zero((u32)s->now_us - b->arrived_us, busy_us);

	b->arrived_us = s->now_us;
	/*
	 * The gap is too small for another flow's packet, so the link is a little slower
	 * than we think.
	 */
	if (idle_us <= busy_us / BURST_RATE_PARTS)
		busy_us += idle_us;
	b->busy_us = min(b->busy_us + busy_us, DELAY_MAX_US);
	if (b->surplus_bytes)
		b->surplus_bytes = less_or_zero(b->surplus_bytes,
						scale(idle_us, s->mss, b->packet_us));
}

/*
 * The @delay_us of the segment last counted, less what our bursts explain.  A queue that
 * stands is left, and so is the wait within a pair, which a sender sees too.
 */
static inline u32 bursts_hide(struct bursts *b, u32 delay_us, bool is_train)
{
	u32 sent_us = b->arrived_us - delay_us;
	s64 queue_us = (s64)b->queue_us + b->busy_us - (s32)(sent_us - b->sent_us);

	b->low_us = min(b->low_us ?: U32_MAX, delay_us);
	b->queue_us = clamp_t(s64, queue_us, 0,
			      delay_us - min(b->low_us, b->last_low_us ?: U32_MAX));
	b->peak_us = max(b->peak_us, b->queue_us);
	b->sent_us = sent_us;
	b->busy_us = 0;
	if (is_train)
		return delay_us;
	return delay_us - less_or_zero(b->queue_us, less_or_zero(b->packet_us, BURST_BLUR_US));
}

/*
 * The longest queue of our own bursts, which the policy was not told of, that a lost packet
 * may have met.
 */
static inline u32 bursts_hidden_us(const struct bursts *b)
{
	return b->packet_us ? max(b->peak_us, b->last_peak_us) : 0;
}

/* How much of @step_bytes the window may grow by now, on a link that holds @link_bytes. */
static inline u32 bursts_allow(struct bursts *b, u32 step_bytes, u32 link_bytes)
{
	u32 room_bytes = less_or_zero(link_bytes / BURST_GROWTH_PARTS, b->surplus_bytes);

	b->surplus_bytes += min(step_bytes, room_bytes);
	return min(step_bytes, room_bytes);
}

#endif /* RECEIVER_BURSTS_H */
