/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * TCP Nice: Venkataramani, Kokku and Dahlin, "TCP Nice: A Mechanism for
 * Background Transfers".  A packet has met congestion if its round trip is above
 *
 *	minRTT + threshold * (maxRTT - minRTT)
 *
 * If more than a fraction of a round's packets have, the window is halved, even
 * below one packet.  Otherwise Vegas applies: one packet more if fewer than alpha
 * of ours are queued, one less if more than beta are.  Loss halves the window.
 * As in the authors' prototype, a window below two packets is sent as pairs with
 * pauses between them, since a lone packet waits for the delayed-ACK timer.
 *
 * Differences from the paper:
 *
 * - minRTT is the base delay of delay.h, and expires after ten minutes.  maxRTT
 *   starts at twice the first round trip, or any noise would be congestion.
 * - The fraction is of the packets that were timed, not of the window.  An ACK
 *   times all the packets that it covers.
 * - Vegas is as in Linux: it judges a round by its least round trip, doubles in
 *   every round of slow start, and then drops to what the path holds.
 * - The least window is 1/51 packet, and the longest pause 8 s (tcp_glue.h).
 * - The window does not grow while it is unused or in recovery, and it shrinks
 *   over an idle time.
 *
 * Ranges: delays to DELAY_MAX_US (16.7 s); windows, and the packets of a round,
 * to PACKETS_MAX.  All saturate.
 */
#ifndef FLOWER_NICE_H
#define FLOWER_NICE_H

#include "published/ledbat.h"

/* Packets of ours in the queue: Vegas's usual bounds, and its end of slow start. */
#define NICE_ALPHA	1
#define NICE_BETA	3
#define NICE_GAMMA	1

/* About one pair in a hundred round trips: enough to notice an idle link. */
#define NICE_WINDOW_MIN	5U

struct nice_params {
	u32	threshold_milli;	/* at most MILLI */
	u32	fraction_milli;		/* likewise */
};

struct nice {
	struct control		control;
	struct delay_estimator	delay;
	u32	max_rtt_us;
	u32	threshold_us;	/* the queuing delay that counts as congestion */
	u32	round_least_us;	/* the least queuing delay of this round */
	u32	timed;		/* packets of this round */
	u32	congested;	/* those of them above the threshold */
};

static inline void nice_measure(struct nice *n, const struct ack *ack, const struct nice_params *p)
{
	const struct ack round_trip = ack_without_tsval(ack);
	u32 qdelay_us = delay_sample_us(&n->delay, &round_trip);
	u32 longest_us;

	n->max_rtt_us = n->max_rtt_us ? max(n->max_rtt_us, ack->rtt_us) :
					min(2 * ack->rtt_us, DELAY_MAX_US);
	longest_us = n->max_rtt_us - n->delay.base.least_us;
	n->threshold_us = max_t(u32, div_u64((u64)longest_us * p->threshold_milli, MILLI), 1);

	n->round_least_us = n->timed ? min(n->round_least_us, qdelay_us) : qdelay_us;
	n->timed = min(n->timed + ack->acked, PACKETS_MAX);
	if (qdelay_us > n->threshold_us)
		n->congested = min(n->congested + ack->acked, PACKETS_MAX);
}

static inline void nice_halve(struct control *c)
{
	control_set_output(c, -((s64)c->window << RESIDUE_BITS) / 2);
	c->state = FLOWER_YIELDING;
	window_set(c, c->window / 2, NICE_WINDOW_MIN);
}

/* Vegas's (expected - actual) * minRTT: how much of the window is queued. */
static inline u32 nice_queued(const struct nice *n)
{
	const struct control *c = &n->control;

	return div_u64((u64)c->window * c->qdelay_us, n->delay.base.least_us + c->qdelay_us);
}

static inline void nice_vegas(struct nice *n, const struct ack *ack)
{
	struct control *c = &n->control;
	u32 queued = nice_queued(n);
	s32 step = 0;

	if (c->state == FLOWER_STARTING) {
		if (queued <= NICE_GAMMA * WINDOW_UNIT && window_packets(c) < ack->ssthresh)
			return;
		window_set(c, min(c->window, c->window - queued + WINDOW_UNIT), NICE_WINDOW_MIN);
	} else if (queued > NICE_BETA * WINDOW_UNIT) {
		step = -STEP_UNIT;
	} else if (queued < NICE_ALPHA * WINDOW_UNIT && window_is_used(c, ack)) {
		step = STEP_UNIT;
	}
	control_set_output(c, step);
	window_add(c, step, NICE_WINDOW_MIN);
}

static inline void nice_round(struct nice *n, const struct ack *ack, const struct nice_params *p)
{
	struct control *c = &n->control;

	control_set_qdelay(c, n->round_least_us);
	c->error = ledbat_error(c->qdelay_us, n->threshold_us);

	/* The loss that began a recovery has halved the window already. */
	if (!ack->recovering) {
		if ((u64)n->congested * MILLI > (u64)n->timed * p->fraction_milli)
			nice_halve(c);
		else
			nice_vegas(n, ack);
	}
	n->timed = 0;
	n->congested = 0;
}

/* Below two packets: how long to wait after a pair, for it to average the window. */
static inline u32 nice_pause_us(const struct nice *n, const struct ack *ack)
{
	const struct control *c = &n->control;
	u64 rtt_us = ack->min_rtt_us + c->qdelay_us;

	return min_t(u64, div_u64(rtt_us * (WINDOW_PAIR - c->window), c->window), DELAY_MAX_US);
}

static inline void nice_ack(struct nice *n, const struct ack *ack, const struct nice_params *p)
{
	struct control *c = &n->control;

	if (ack->rtt_us)
		nice_measure(n, ack, p);

	if (ack->events & EVENT_TIMEOUT) {
		window_set(c, min(c->window, WINDOW_UNIT), NICE_WINDOW_MIN);
		c->state = FLOWER_STARTING;
		return;
	}
	if (ack->events & EVENT_LOSS) {
		nice_halve(c);
		return;
	}
	if (ack->events & EVENT_IDLE)
		c->state = FLOWER_STARTING;

	if (ack->round_end && n->timed)
		nice_round(n, ack, p);
	if (c->state == FLOWER_STARTING && window_packets(c) < ack->ssthresh)
		ledbat_open_window(c, ack);
}

#endif /* FLOWER_NICE_H */
