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

#include "core/flower/scale.h"
#include "core/path/debt.h"
#include "core/path/path.h"

/* The pair that an ACK covers, and another for steps of the window. */
#define SENDER_BURST_PACKETS	4

/* One pair a round cannot queue behind another, so it need not wait as long to leave. */
#define SENDER_LONE_PAIR_US	(ACK_TIMER_US / 4)

/* A pacing rate that holds nothing back. */
#define SENDER_UNPACED		(~0ULL)

/**
 * struct flower_sender - the back end's state
 * @control: the latest report, and the events since the last ACK
 * @rtt_us: the latest round trip, as of the last orders
 * @pacing_rate: what flower's latest decision comes to
 * @cwnd: likewise
 * @clocked_flight: the least flight at which the ACKs can pace us; U32_MAX if none
 * @settled_flight: the least at which the last orders stand; U32_MAX if none
 * @least_flight_bytes: for the caller to set: no decision goes below it
 * @own_lowat: for the caller: the program's TCP_NOTSENT_LOWAT
 * @base_ms: the part of the report that @control has no room for
 * @path: as in the latest decision
 * @seen_pct: likewise
 * @is_held_back: a silence is a pause for foreground traffic, and not the program's
 * @pairs: packets go in pairs
 * @clocked: the ACKs pace us, and no timer does
 * @waits: it is another connection's turn
 * @is_timed: the path has had a round trip from us
 */
struct flower_sender {
	struct control	control;
	u32		rtt_us;
	u64		pacing_rate;
	u32		cwnd;
	u32		clocked_flight;
	u32		settled_flight;
	u32		least_flight_bytes;
	u32		own_lowat;
	u16		base_ms;
	u16		path;
	u8		seen_pct;
	bool		is_held_back;
	bool		pairs;
	bool		clocked;
	bool		waits;
	bool		is_timed;
};

/**
 * struct sender_ack - an ACK.  Counts of packets are at most PACKETS_MAX.
 * @sample: flower_sender_ack() fills in events, restart_window and half_pair
 * @unrepaired: packets lost and not yet sent again; if none, the rest is not read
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
 * @round_end: this ACK ended a round trip
 * @trace: fire the trace event
 * @changed: if not, these are the last ACK's orders, with no pause and no trace
 */
struct sender_orders {
	u64	pacing_rate;
	u32	cwnd;
	u32	pause_us;
	u32	target_us;
	bool	needs_timer;
	bool	round_end;
	bool	trace;
	bool	changed;
};

static inline struct flower_path_info sender_path_info(const struct flower_sender *snd)
{
	return (struct flower_path_info) { snd->path, snd->waits, snd->seen_pct };
}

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

/* Returns whether there is a new decision. */
static __always_inline bool sender_decide(struct flower_sender *snd, struct flower_path *p,
					  struct path_member *m, struct flower_sample *s,
					  struct flower_decision *d)
{
	struct control *c = &snd->control;

	if (unlikely(!p)) {
		if (m && snd->cwnd)
			return false;
		sender_decide_blind(s, d);
		return true;
	}
	s->events = c->events;
	s->half_pair = snd->cwnd == 2 && snd->pairs && s->in_flight % 2;
	if (unlikely(s->events)) {
		s->restart_window = s->events & EVENT_START && snd->cwnd ? WINDOW_INITIAL :
									   c->window;
		c->events = 0;
	}
	if (!snd->is_timed)
		snd->is_timed = s->rtt_us;
	return path_update(p, m, s, d);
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

/* Send whole pairs.  Returns the pause that makes up for a round's excess. */
static inline u32 sender_plan_pairs(struct flower_sender *snd, u32 mss,
				    const struct flower_decision *d)
{
	u32 packets = 2 * div_u64(d->flight_bytes + 2 * mss - 1, 2 * mss);
	u64 extra_bytes = (u64)packets * mss - d->flight_bytes;
	u32 gap_us = packets == 2 ? SENDER_LONE_PAIR_US : ACK_TIMER_US;

	snd->pairs = true;
	snd->cwnd = packets;
	/* Faster than the link, the pairs of a round would queue behind each other. */
	snd->pacing_rate = max(d->rate, window_rate(WINDOW_UNIT, mss, max(gap_us, d->packet_us)));
	if (!d->round_end)
		return 0;
	return min_t(u64, div64_u64(snd->rtt_us * extra_bytes, d->flight_bytes), PAUSE_MAX_US);
}

static inline void sender_plan_evenly(struct flower_sender *snd, u32 mss,
				      const struct flower_decision *d)
{
	u32 packets = div_u64(d->flight_bytes + mss - 1, mss);

	/*
	 * One more packet stands in for the one whose ACK the receiver holds back, if the
	 * buffer has room for it or there would be no pair without it.
	 */
	snd->cwnd = packets + (!d->shallow || packets == 1);
	snd->pacing_rate = d->rate;

	/*
	 * While a queue stands, the bottleneck spaces the ACKs evenly, and they pace us.  A
	 * timer would add nothing but a tenth to the stack's work.  It is needed again once
	 * an ACK makes room for a burst, as after a gap in the data or the ACKs.
	 */
	if (d->queue_stands) {
		packets = div_u64(d->flight_bytes, mss);
		snd->clocked_flight = packets - min_t(u32, packets, SENDER_BURST_PACKETS);
		snd->clocked |= d->round_end;
	}
}

static inline void sender_keep_to_least(const struct flower_sender *snd, struct flower_decision *d)
{
	if (d->flight_bytes < snd->least_flight_bytes) {
		d->flight_bytes = snd->least_flight_bytes;
		d->rate = max(d->rate, div_u64(d->flight_bytes * USEC_PER_SEC, snd->rtt_us ?: 1));
	}
}

/* Work out what a decision means for every ACK until the next.  Returns the pause. */
static SELDOM u32 sender_plan(struct flower_sender *snd, u32 mss, struct flower_decision *d)
{
	u32 pause_us = 0;

	sender_keep_report(&snd->control, &d->report);
	snd->base_ms = d->report.base_ms;
	snd->path = d->path;
	snd->seen_pct = d->seen_pct;
	snd->waits = d->waits;
	snd->pairs = false;
	snd->clocked_flight = U32_MAX;
	sender_keep_to_least(snd, d);
	if (d->train) {
		snd->cwnd = max_t(u32, div_u64(d->flight_bytes, mss), 1);
		snd->pacing_rate = SENDER_UNPACED;
	} else if (d->rate < window_rate(WINDOW_UNIT, mss, ACK_TIMER_US)) {
		pause_us = sender_plan_pairs(snd, mss, d);
	} else {
		sender_plan_evenly(snd, mss, d);
	}
	return pause_us;
}

/* Repairs go at the pace of the ACKs, however small our flight. */
static __always_inline void sender_allow_repairs(const struct flower_sender *snd,
						 const struct sender_ack *ack,
						 struct sender_orders *o)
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

static __always_inline void sender_follow_plan(const struct flower_sender *snd,
					       struct sender_orders *o)
{
	o->needs_timer = !snd->clocked || snd->is_held_back;
	o->pacing_rate = snd->pacing_rate;
	o->cwnd = snd->cwnd;
}

/*
 * @p and @m are NULL for as long as there is no memory for them.  @p alone is NULL if another
 * CPU has the path, and then the last decision stands.
 */
static __always_inline void flower_sender_ack(struct flower_sender *snd, struct flower_path *p,
					      struct path_member *m, struct sender_ack *ack,
					      struct sender_orders *o)
{
	struct flower_decision d __uninitialized;
	struct flower_sample *s = &ack->sample;

	*o = (struct sender_orders) {};
	if (sender_decide(snd, p, m, s, &d)) {
		snd->rtt_us = s->rtt_us ?: snd->rtt_us;
		o->pause_us = sender_plan(snd, s->mss, &d);
		o->target_us = d.target_us;
		o->round_end = d.round_end;
		o->trace = d.round_timed;
	} else if (likely(s->in_flight >= snd->settled_flight && !ack->unrepaired &&
			  !s->recovering)) {
		sender_follow_plan(snd, o);
		return;
	}

	o->changed = true;
	snd->rtt_us = s->rtt_us ?: snd->rtt_us;
	snd->clocked &= s->in_flight >= snd->clocked_flight && !s->recovering;
	if (snd->pairs || ack->unrepaired)
		snd->settled_flight = U32_MAX;
	else
		snd->settled_flight = snd->clocked ? snd->clocked_flight : 0;
	sender_follow_plan(snd, o);
	/* Pairs need room for an even number. */
	o->cwnd -= snd->pairs && s->in_flight % 2;
	if (ack->unrepaired)
		sender_allow_repairs(snd, ack, o);
}

/*
 * Before it sends, if debt_has_news().  @look lacks only the rate.  Returns the pacing rate from
 * now on, which needs the timer, or 0 if that of the last orders stands.
 */
static inline u64 flower_sender_look(struct flower_sender *snd, struct debt *debt,
				     struct debt_look *look)
{
	u64 least = div_u64((u64)snd->least_flight_bytes * USEC_PER_SEC, snd->rtt_us ?: 1), rate;
	bool was_held_back = snd->is_held_back;

	look->rate = snd->pacing_rate ?: 1;
	rate = min(max(debt_rate(debt, look), least), look->rate);
	snd->is_held_back = debt->pays && debt->account.due_ns;
	return was_held_back || snd->is_held_back ? rate : 0;
}

#endif /* FLOWER_SENDER_H */
