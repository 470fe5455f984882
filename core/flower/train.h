/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bottleneck's time per packet, from the ACKs of a few packets that were
 * sent back to back.  They cross a queue together, so this is the capacity of
 * the link, whoever else is on it.
 */
#ifndef FLOWER_TRAIN_H
#define FLOWER_TRAIN_H

#include "core/flower/constants.h"

struct flower_train {
	u32	span_us;
	u16	sent;		/* when the newest packet acknowledged was */
	u8	packets;	/* that took @span_us */
	u8	lead;
};

static inline u16 train_sent(const struct flower_sample *s)
{
	return (s->now_us - s->rtt_us) >> TRAIN_SENT_SHIFT;
}

/* Take in an ACK whose delay was @rise_us above that of the one before. */
static inline void train_sample(struct flower_train *t, const struct flower_sample *s, s32 rise_us)
{
	u16 gap = (u16)(train_sent(s) - t->sent);
	u32 step_us = max(rise_us + (gap << TRAIN_SENT_SHIFT), 0);
	bool waited = s->acked == 1 && t->packets &&
		      step_us > ACK_TIMER_US + 2 * t->span_us / t->packets;

	t->sent = train_sent(s);
	if (!t->lead || gap > TRAIN_SENT_GAP * s->acked) {
		t->lead = min_t(u32, s->acked, TRAIN_LEAD);
	} else if (t->lead < TRAIN_LEAD) {
		t->lead = TRAIN_LEAD;
	} else if (!waited && s->acked && t->packets + s->acked <= TRAIN_PACKETS) {
		t->span_us += step_us;
		t->packets += s->acked;
	}
}

static inline bool train_is_timed(const struct flower_train *t)
{
	return flower_is_built(WITH_TRAIN) && t->packets >= 2;
}

/* Jitter can bunch a whole train up, so believe in no more than twice the old rate. */
static inline u32 train_packet_ns(const struct flower_train *t, u32 old_ns)
{
	return clamp_t(u64, div_u64((u64)t->span_us * MILLI, t->packets), old_ns / 2, S32_MAX);
}

#endif /* FLOWER_TRAIN_H */
