/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much the delay moves with no queue to explain it.  Over a short span a queue
 * grows or drains, whereas jitter and a radio's frames take the delay up and down.
 */
#ifndef FLOWER_NOISE_H
#define FLOWER_NOISE_H

#include "core/flower/scale.h"

/**
 * struct noise_span - a few consecutive delays
 * @start_us: when it began, modulo 2^32
 * @slices: how many it has had
 * @first_us: the delay then
 * @low_us: the least since
 * @high_us: the greatest
 */
struct noise_span {
	u32	start_us;
	u32	slices;
	u32	first_us;
	u32	low_us;
	u32	high_us;
};

/**
 * struct flower_noise - what the spans have shown
 * @span: the one in progress
 * @spans: how many have counted, up to NOISE_SPANS
 * @mean_us: the noise
 * @peak_us: the most that it has lately been
 * @wander_us: how far the queue moves from one round to the next
 * @packets_us: for the policy to set: the swing that packets' sizes explain
 */
struct flower_noise {
	struct noise_span span;
	u32	spans;
	u32	mean_us;
	u32	peak_us;
	u32	wander_us;
	u32	packets_us;
};

static inline void noise_start_span(struct flower_noise *n, u32 now_us, u32 delay_us)
{
	n->span = (struct noise_span) {
		.start_us	= now_us,
		.first_us	= delay_us,
		.low_us		= delay_us,
		.high_us	= delay_us,
	};
}

/* How far the delay went up and down again in the span that ends with @last_us. */
static inline u32 noise_swing_us(const struct flower_noise *n, u32 last_us)
{
	return less_or_zero(n->span.high_us - n->span.low_us,
			    distance(last_us, n->span.first_us) + n->packets_us);
}

/*
 * Learn from the swing of a span.  Unless the queue was empty in it, the swing may be
 * other flows' packets, and can only lower the noise.
 */
static inline void noise_learn(struct flower_noise *n, u32 swing_us, bool was_empty)
{
	if (n->spans < NOISE_SPANS)
		n->spans++;
	else if (!was_empty)
		swing_us = min(swing_us, n->mean_us);
	if (n->spans > NOISE_FIRST_SPANS)
		swing_us = min(swing_us, 2 * n->mean_us + NOISE_LEAP_US);
	if (flower_is_built(WITH_NOISE))
		n->mean_us = (n->mean_us * (n->spans - 1) + swing_us) / n->spans;
}

/* A round has ended, and its queue is @moved_us from the one before. */
static inline void noise_end_round(struct flower_noise *n, u32 moved_us)
{
	n->peak_us -= n->peak_us / NOISE_PEAK_PARTS;
	if (n->spans > NOISE_FIRST_SPANS)
		n->peak_us = max(n->peak_us, n->mean_us);
	moved_us = min(moved_us, WANDER_LEAP * n->mean_us);
	if (moved_us != n->wander_us)
		n->wander_us = blend(n->wander_us, moved_us, 1, WANDER_ROUNDS);
}

#endif /* FLOWER_NOISE_H */
