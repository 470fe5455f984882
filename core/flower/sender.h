/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sender's back end: from flower's rate and limit to what TCP needs, which is
 * a cwnd, a pacing rate and pauses.  It knows no socket.
 *
 * Pacing prevents bursts, and cwnd bounds the queue if the link is slower than the
 * rate.  Packets that would be further apart than the receiver's delayed-ACK timer
 * are sent in pairs instead, with a pause after each round.  That also gives
 * flights below one packet.
 *
 * Begin with both states zeroed, and call control_start() before the first ACK.
 * Then call flower_sender_ack() for each ACK, and the control_on_*() functions of
 * control.h for what happens between them.
 */
#ifndef FLOWER_SENDER_H
#define FLOWER_SENDER_H

#include "core/flower/flower.h"

/* The pair that an ACK covers, and another for steps of the window. */
#define SENDER_BURST_PACKETS	4

/* A pacing rate that holds nothing back. */
#define SENDER_UNPACED		(~0ULL)

/**
 * struct flower_sender - the back end's state
 * @control: the latest report, and the events since the last ACK
 * @rtt_us: the latest round trip
 * @deciding: flower has had its first sample
 * @one_pair: packets go one pair at a time
 * @clocked: the ACKs pace us, and no timer does
 */
struct flower_sender {
	struct control	control;
	u32		rtt_us;
	bool		deciding;
	bool		one_pair;
	bool		clocked;
};

/**
 * struct sender_ack - an ACK.  Counts of packets are at most PACKETS_MAX.
 * @sample: flower_sender_ack() fills in events, restart_window and half_pair
 * @unrepaired: packets lost and not yet sent again
 * @outstanding: packets from the oldest unacknowledged one to the newest sent
 * @ssthresh: the stack's slow-start threshold
 * @srtt_us: its smoothed round trip, at most DELAY_MAX_US
 */
struct sender_ack {
	struct flower_sample sample;
	u32	unrepaired;
	u32	outstanding;
	u32	ssthresh;
	u32	srtt_us;
};

/**
 * struct sender_orders - what the stack is to do
 * @pacing_rate: in bytes per second; at least 1
 * @cwnd: in packets; at least 1
 * @pause_us: send nothing for so long from now; at most PAUSE_MAX_US
 * @target_us: for the trace event
 * @needs_timer: if not, packets may leave as soon as @cwnd lets them
 * @trace: fire the trace event
 */
struct sender_orders {
	u64	pacing_rate;
	u32	cwnd;
	u32	pause_us;
	u32	target_us;
	bool	needs_timer;
	bool	trace;
};

/* Without memory for flower, harm nobody: a pair every other round trip, at most. */
static inline void sender_decide_blind(const struct flower_sample *s, struct flower_decision *d)
{
	*d = (struct flower_decision) {
		.rate		= 1,
		.flight_bytes	= s->mss,
		.report		= { .window = WINDOW_UNIT, .state = FLOWER_YIELDING },
		.round_end	= s->acked && !s->in_flight,
	};
}

static inline void sender_decide(struct flower_sender *snd, struct flower *f,
				 struct flower_sample *s, struct flower_decision *d)
{
	struct control *c = &snd->control;

	s->events = c->events;
	s->restart_window = c->window;
	s->half_pair = snd->one_pair && s->in_flight % 2;
	c->events = 0;

	if (!f) {
		sender_decide_blind(s, d);
		return;
	}
	/* The memory came late, so start as a new connection would. */
	if (!snd->deciding && !(s->events & EVENT_START)) {
		s->events = EVENT_START;
		s->restart_window = WINDOW_INITIAL;
	}
	snd->deciding = true;
	flower_update(f, s, d);
}

static inline void sender_keep_report(struct control *c, const struct flower_info *report)
{
	c->qdelay_us = report->qdelay_us;
	c->window = report->window;
	c->trend_us = report->trend_us;
	c->output = report->output;
	c->error = report->error;
	c->state = report->state;
	c->mode = report->mode;
}

/* Send whole pairs, and pause after each round to make up for the excess. */
static inline void sender_send_pairs(struct flower_sender *snd, const struct flower_sample *s,
				     const struct flower_decision *d, struct sender_orders *o)
{
	u32 pairs = div_u64(d->flight_bytes + 2 * s->mss - 1, 2 * s->mss);
	u64 extra_bytes = (u64)pairs * 2 * s->mss - d->flight_bytes;

	snd->one_pair = pairs == 1;
	/* Always leave room for an even number. */
	o->cwnd = 2 * pairs - s->in_flight % 2;
	o->pacing_rate = window_rate(WINDOW_UNIT, s->mss, ACK_TIMER_US);
	if (d->round_end)
		o->pause_us = min_t(u64, div64_u64(snd->rtt_us * extra_bytes, d->flight_bytes),
				    PAUSE_MAX_US);
}

static inline void sender_send_evenly(const struct flower_sample *s,
				      const struct flower_decision *d, struct sender_orders *o)
{
	u32 packets = div_u64(d->flight_bytes + s->mss - 1, s->mss);

	/*
	 * One more packet stands in for the one whose ACK the receiver holds back, if the
	 * buffer has room for it or there would be no pair without it.
	 */
	o->cwnd = packets + (!d->shallow || packets == 1);
	o->pacing_rate = d->rate;
}

/*
 * While a queue stands, the bottleneck spaces the ACKs evenly, and they pace us.  A
 * timer would add nothing but a tenth to the stack's work.  It is needed again once
 * an ACK makes room for a burst, as after a gap in the data or the ACKs.
 */
static inline bool sender_is_clocked(const struct flower_sender *snd, const struct flower_sample *s,
				     const struct flower_decision *d)
{
	return d->queue_stands && (snd->clocked || d->round_end) && !s->recovering &&
	       (u64)(s->in_flight + SENDER_BURST_PACKETS + 1) * s->mss > d->flight_bytes;
}

/* Repairs go at the pace of the ACKs, however small our flight. */
static inline void sender_allow_repairs(const struct flower_sender *snd,
					const struct sender_ack *ack, struct sender_orders *o)
{
	const struct flower_sample *s = &ack->sample;
	u32 cwnd = repair_cwnd(s->in_flight, s->acked, ack->unrepaired, ack->ssthresh);

	if (cwnd <= o->cwnd)
		return;
	o->cwnd = cwnd;
	o->pacing_rate = control_default_rate(&snd->control, max(cwnd, ack->outstanding), s->mss,
					      ack->srtt_us);
	o->pause_us = 0;
}

/* @f is NULL for as long as there is no memory for it. */
static inline void flower_sender_ack(struct flower_sender *snd, struct flower *f,
				     struct sender_ack *ack, struct sender_orders *o)
{
	struct flower_sample *s = &ack->sample;
	struct flower_decision d;
	bool clocked = false;

	sender_decide(snd, f, s, &d);
	sender_keep_report(&snd->control, &d.report);
	if (s->rtt_us)
		snd->rtt_us = s->rtt_us;

	*o = (struct sender_orders) { .target_us = d.target_us, .trace = d.round_timed };
	snd->one_pair = false;
	if (d.train) {
		o->cwnd = max_t(u32, div_u64(d.flight_bytes, s->mss), 1);
		o->pacing_rate = SENDER_UNPACED;
	} else if (d.rate < window_rate(WINDOW_UNIT, s->mss, ACK_TIMER_US)) {
		sender_send_pairs(snd, s, &d, o);
	} else {
		sender_send_evenly(s, &d, o);
		clocked = sender_is_clocked(snd, s, &d);
	}
	snd->clocked = clocked;
	o->needs_timer = !clocked;
	if (ack->unrepaired)
		sender_allow_repairs(snd, ack, o);
}

#endif /* FLOWER_SENDER_H */
