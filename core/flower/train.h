/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bottleneck's time per packet, from the ACKs of a few packets that were
 * sent back to back.  They cross a queue together, so this is the capacity of
 * the link, whoever else is on it.
 */
#ifndef FLOWER_TRAIN_H
#define FLOWER_TRAIN_H

#include "core/flower/constants.h"

/**
 * struct flower_train - a train, as its ACKs come in
 * @span_us: how long @packets took
 * @bytes: the count of bytes delivered at the last ACK
 * @sent: when the newest packet acknowledged was sent
 * @packets: those timed
 * @lead: those at its head that are not
 * @is_running: ACKs are being timed
 * @was_cut: it lost a packet, so a second one would do no better
 */
struct flower_train {
	u32	span_us;
	u32	bytes;
	u16	sent;
	u8	packets;
	u8	lead;
	bool	is_running;
	bool	was_cut;
};

static inline u16 train_sent(const struct flower_sample *s)
{
	return (s->now_us - s->rtt_us) >> TRAIN_SENT_SHIFT;
}

/* Take in an ACK whose delay was @rise_us above that of the one before. */
static SELDOM void train_sample(struct flower_train *t, const struct flower_sample *s, s32 rise_us)
{
	u32 bytes = s->delivered_bytes - t->bytes;
	u16 gap = (u16)(train_sent(s) - t->sent);
	u32 step_us = max(rise_us + (gap << TRAIN_SENT_SHIFT), 0);
	bool waited = s->acked == 1 && t->packets &&
		      step_us > ACK_TIMER_US + 2 * t->span_us / t->packets;

	t->sent = train_sent(s);
	t->bytes = s->delivered_bytes;
	/* A lost packet ends the train, and a small one spoils it. */
	if (s->sacks) {
		t->was_cut = true;
		t->lead = 0;
	} else if (bytes < (u64)s->acked * s->mss / 2) {
		t->span_us = 0;
		t->packets = 0;
		t->lead = 0;
	} else if (!t->lead || gap > TRAIN_SENT_GAP * s->acked) {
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
	return flower_is_built(WITH_TRAIN) && t->packets >= (t->was_cut ? 1 : 2);
}

/* Jitter can bunch a whole train up, so one can only halve the time per packet, @old_ns. */
static inline u32 train_packet_ns(const struct flower_train *t, u32 old_ns)
{
	return clamp_t(u64, div_u64((u64)t->span_us * MILLI, t->packets), old_ns / 2, S32_MAX);
}

#endif /* FLOWER_TRAIN_H */
