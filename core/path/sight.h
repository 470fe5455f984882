/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether the foreground traffic that leaves by a path's device also crosses its bottleneck.
 * It may go to a local network, or to a client with a link of its own.  So a count is believed
 * only while the path bears it out:
 *
 *	              it raises an alarm, displaces us, or gives way to us
 *	   DOUBTED -----------------------------------------------------------> BELIEVED
 *	           <-----------------------------------------------------------
 *	            the link could not carry it, it is steady, or trust is spent
 *
 * While it is doubted, flower is as it would be without it.  While it is believed, members pay
 * their debts (debt.h), the policy keeps no queue, and hears only the delay that the debts do
 * not explain.
 */
#ifndef PATH_SIGHT_H
#define PATH_SIGHT_H

#include "core/flower/flower.h"
#include "core/path/debt.h"

/* Parts of the link's time are kept to a thousandth. */
#define SIGHT_UNIT		1024
/* Counted traffic below this part of the link is too little to make room for. */
#define SIGHT_FAINT		(SIGHT_UNIT / 64)
/* Below this part it is smaller than the error in our estimate of the link's rate. */
#define SIGHT_TELLING		(SIGHT_UNIT / 8)
/* With less than this, our packets would get through whichever way the count goes. */
#define SIGHT_ROOM		(SIGHT_UNIT / 4)
/* Counted traffic that leaves less room than this is a sender that fills the link. */
#define SIGHT_FULL		(SIGHT_UNIT - SIGHT_ROOM)
/* A video sends a piece within this time, so the share is the mean over it. */
#define SIGHT_PIECE_MS		4000

/* We pause for longer than the bytes take, so that a sender who could go faster finds room... */
#define SIGHT_CHARGE_PCT	110
/* ...and one with half of the link has it all: behind a policer it needs what it leaves unused. */
#define SIGHT_CHARGE_ALL_PCT	150

/*
 * Giving way spends trust, and a queue behind the count restores it.  A policer or a per-flow
 * queue shows none, so there the count must be borne out again from time to time.
 */
#define SIGHT_TRUST_MS		16000
/*
 * Meeting a queue restores trust this much faster than it wears off.  It wears off more
 * slowly for traffic that has been proven, or fills the link.
 */
#define SIGHT_TRUST_PACE	4
/* After this long, leave steady traffic to the policy, which also finds a faster link. */
#define SIGHT_STEADY_MS		8000

/* A queue would end the next page's slow start, so none is kept for this long after a count. */
#define SIGHT_ABOUT_MS		30000
/* Without a queue a faster link would go unnoticed, so after this long the policy may fill it. */
#define SIGHT_EMPTY_MS		40000

/* Each round that refutes the count is a doubt, and each that bears it out settles one. */
#define SIGHT_DOUBTS_MAX	8
/* So does a silence of this long: what comes next may be other traffic. */
#define SIGHT_SETTLE_MS		4000
/* A policer's bucket lets too much pass for about so many rounds. */
#define SIGHT_DOUBTS_BUCKET	4

/* The link may be this much faster than we think... */
#define SIGHT_CAPACITY_PCT	125
/* ...and a sender that is starting overshoots it by less than so many round trips, or this. */
#define SIGHT_EXCESS_ROUNDS	4
#define SIGHT_EXCESS_US		1000000
/* A debt of this part of an alarm, on top of our own queue, can raise one. */
#define SIGHT_LEAST_PARTS	4

/**
 * struct sight - zero at first
 * @account: the latest of a busy member, for the next to go on from
 * @packet_ns: the link's time per packet, from when the count could not spoil the measurement
 * @trust_ms: for how much of the link's time the count is still believed
 * @excess_us: how far it is beyond what the link can carry
 * @steady_ms: while believed, for how long it has left room and made no queue
 * @quiet_ms: for how long it has been faint, since that last settled a doubt
 * @empty_ms: the time since we last had the link full, and to ourselves
 * @seen: the count of the last round, as a part of the link
 * @queue_us: the whole queue, if it has explained some of the latest delay; or 0
 * @last_us: the same, by that delay alone
 * @queued: in this round, the delays behind it that showed a queue, less those that did not
 * @share: the part of the link that we have lately left to it
 * @tested: that share when its trust ran out, if it filled the link and still may; or 0
 * @doubts: up to SIGHT_DOUBTS_MAX
 * @has_lapsed: its trust has run out, and it has not been refuted since
 * @is_proven: and then it was borne out again
 */
struct sight {
	struct debt_account account;
	u32	packet_ns;
	u32	trust_ms;
	u32	excess_us;
	u32	steady_ms;
	u32	quiet_ms;
	u32	empty_ms;
	u32	seen;
	u32	queue_us;
	u32	last_us;
	s32	queued;
	u16	share;
	u16	tested;
	u8	doubts;
	bool	has_lapsed;
	bool	is_proven;
};

/**
 * struct sight_round - a round that has ended; all but the time in SIGHT_UNITs
 * @elapsed_ms: how long it took; at least 1
 * @own: what the path delivered
 * @seen: what was counted
 * @met: and what was in the round before, when our packets were sent
 */
struct sight_round {
	u32	elapsed_ms;
	u32	own;
	u32	seen;
	u32	met;
};

static inline bool sight_was_behind(const struct debt *d, const struct flower_sample *s)
{
	return s->rtt_us ? debt_was_behind(d, s->now_us - s->rtt_us) : d->behind;
}

/*
 * Of a delay behind a believed count, anything up to the debt may be the others' queue.  The
 * policy gets what it expects, if that fits.  Returns what is taken off.
 */
static inline u32 sight_explain(struct sight *g, const struct debt *d, const struct flower *f,
				struct flower_sample *s)
{
	u32 timer_us = s->acked < 2 ? ACK_TIMER_MAX_US : 0, hidden_us, queue_us;

	if (!s->rtt_us)
		return 0;
	if (flower_is_timing(f) || !sight_was_behind(d, s)) {
		g->queue_us = 0;
		g->last_us = 0;
		return 0;
	}
	hidden_us = min(less_or_zero(s->delay_us, flower_expected_us(f)),
			max(d->peak_us, d->last_peak_us) + timer_us);
	if (hidden_us > timer_us + flower_noise_us(f) + flower_alarm_us(f) / 2)
		g->queued++;
	else if (!timer_us)
		g->queued--;
	/*
	 * A lone packet's ACK may have waited, so it counts as far as the one before agrees.  Both
	 * may have waited for the whole timer, so where that fits, stay near the last queue.
	 */
	queue_us = hidden_us ? less_or_zero(s->delay_us, flower_base_us(f)) : 0;
	g->queue_us = queue_us > timer_us ? max(min(g->queue_us, queue_us), queue_us - timer_us) :
					    min(queue_us, g->last_us);
	g->last_us = queue_us;
	s->delay_us -= hidden_us;
	return hidden_us;
}

static inline void sight_bear_out(struct sight *g, struct flower *f)
{
	if (!flower_is_built(WITH_SIGHT))
		return;
	if (g->doubts > (flower_is_policed(f) ? SIGHT_DOUBTS_BUCKET : 0)) {
		g->doubts--;
		return;
	}
	g->trust_ms = SIGHT_TRUST_MS;
	g->is_proven = g->has_lapsed;
	g->steady_ms = 0;
	g->empty_ms = 0;
	g->tested = 0;
	g->doubts = 0;
	flower_set_counted(f, true);
}

/* The policy has raised an alarm at @s. */
static inline void sight_take_alarm(struct sight *g, const struct debt *d, struct flower *f,
				    const struct flower_sample *s)
{
	u32 own = flower_load(f, g->packet_ns, SIGHT_UNIT);

	if (g->trust_ms || !sight_was_behind(d, s) ||
	    own < (g->tested ? SIGHT_TELLING : SIGHT_ROOM))
		return;
	sight_bear_out(g, f);
	if (g->trust_ms)
		flower_take_back_cut(f);
}

/* A round in which the count was believed. */
static inline void sight_spend(struct sight *g, struct flower *f, const struct sight_round *r)
{
	u32 spent_ms = scale(r->elapsed_ms, r->seen, SIGHT_UNIT);

	if (g->share > SIGHT_FULL || g->is_proven)
		spent_ms /= SIGHT_TRUST_PACE;
	if (g->queued > 0)
		g->trust_ms = min(g->trust_ms + SIGHT_TRUST_PACE * r->elapsed_ms, SIGHT_TRUST_MS);
	else
		g->trust_ms = less_or_zero(g->trust_ms, spent_ms ?: r->seen > SIGHT_FAINT);
	if (r->seen > SIGHT_FAINT && r->seen < SIGHT_FULL && g->queued <= 0)
		g->steady_ms += r->elapsed_ms;
	else
		g->steady_ms = 0;
	g->queued = 0;

	if (!g->trust_ms || g->steady_ms > SIGHT_STEADY_MS) {
		g->has_lapsed = !g->trust_ms;
		g->trust_ms = 0;
		g->tested = g->share > SIGHT_FULL ? g->share : 0;
		flower_give_up(f, scale(flower_window(f), g->share, SIGHT_UNIT));
	}
}

/*
 * Two bottlenecks raise no alarm.  On our own interface the stack lets no socket queue enough,
 * but the count takes the place of our packets.  Under a per-flow queue, ours take its place.
 */
static inline bool sight_shares_link(const struct sight *g, const struct debt *d,
				     const struct sight_round *r)
{
	u32 least = min(r->seen, r->met);

	if (least < SIGHT_TELLING || r->own < SIGHT_ROOM)
		return false;
	if (!d->was_free && distance(r->own + least, SIGHT_UNIT) < least / 4)
		return true;
	return max(r->seen, r->met) + r->own / 2 < g->tested;
}

/* A round in which the count was doubted. */
static inline void sight_weigh(struct sight *g, const struct debt *d, struct flower *f,
			       const struct sight_round *r)
{
	if (g->quiet_ms > SIGHT_SETTLE_MS) {
		g->quiet_ms = 0;
		g->tested = 0;
		g->doubts = less_or_zero(g->doubts, 1);
	}
	if (sight_shares_link(g, d, r))
		sight_bear_out(g, f);
	else if (flower_is_steering(f) && r->met > SIGHT_TELLING &&
		 r->own + r->met / 2 > SIGHT_UNIT)
		g->doubts = min(g->doubts + 1, SIGHT_DOUBTS_MAX);
}

/* The end of a round of the member that the policy hears, which took @elapsed_us. */
static inline void sight_end_round(struct sight *g, const struct debt *d, struct flower *f,
				   u32 elapsed_us)
{
	u32 most_us = max_t(u32, SIGHT_EXCESS_ROUNDS * flower_base_us(f), SIGHT_EXCESS_US);
	const struct sight_round r = {
		.elapsed_ms	= elapsed_us >> MS_SHIFT ?: 1,
		.own		= flower_load(f, g->packet_ns, SIGHT_UNIT),
		.seen		= scale(d->seen_us, SIGHT_UNIT, elapsed_us),
		.met		= g->seen,
	};

	/* Behind a per-flow queue or a policer, the policy would measure only our part. */
	if (max(r.seen, r.met) < SIGHT_TELLING || !g->packet_ns)
		g->packet_ns = flower_packet_ns(f);
	g->packet_ns = min(g->packet_ns, flower_packet_ns(f) ?: U32_MAX);
	g->seen = r.seen;
	g->share = blend(g->share, g->trust_ms ? min_t(u32, r.seen, SIGHT_UNIT) : 0, r.elapsed_ms,
			 SIGHT_PIECE_MS);
	g->quiet_ms = r.seen > SIGHT_FAINT ? 0 : aged_ms(g->quiet_ms, r.elapsed_ms);
	g->excess_us = min(less_or_zero(g->excess_us + d->seen_us,
					percent_of(elapsed_us, SIGHT_CAPACITY_PCT)), 2 * most_us);
	if (g->excess_us > most_us) {
		g->trust_ms = 0;
		g->share = 0;
		g->doubts = SIGHT_DOUBTS_MAX;
	} else if (g->trust_ms) {
		sight_spend(g, f, &r);
	} else {
		sight_weigh(g, d, f, &r);
	}
	if (g->doubts > SIGHT_DOUBTS_BUCKET) {
		g->tested = 0;
		g->has_lapsed = false;
	}
	if (max(r.seen, r.met) <= SIGHT_FAINT && flower_finds_link_full(f))
		g->empty_ms = 0;
	else if (r.seen < SIGHT_FULL)
		g->empty_ms = aged_ms(g->empty_ms, r.elapsed_ms);
	flower_set_counted(f, g->trust_ms && g->quiet_ms < SIGHT_ABOUT_MS &&
			   g->empty_ms < SIGHT_EMPTY_MS);
	if (g->trust_ms || g->tested)
		flower_set_packet_ns(f, g->packet_ns);
}

static inline bool sight_has_company(const struct sight *g)
{
	return g->trust_ms && g->quiet_ms < SIGHT_PIECE_MS;
}

static inline u8 sight_charge_pct(const struct sight *g)
{
	return g->share > SIGHT_UNIT / 2 ? SIGHT_CHARGE_ALL_PCT : SIGHT_CHARGE_PCT;
}

/* The part of @window that a member left unused in its round, to make room for counted traffic. */
static inline u32 sight_forgone(const struct debt *d, u32 window, u32 elapsed_us)
{
	if (!d->pays || !d->seen_us)
		return 0;
	return min(scale(window, percent_of(d->seen_us, d->charge_pct), elapsed_us), window);
}

/* Users are told of the whole queue, whoever causes it. */
static inline u32 sight_queue_us(const struct sight *g, u32 policy_us)
{
	return g->trust_ms && g->queue_us ? g->queue_us : policy_us;
}

/* Rounded, so that a few stray packets are reported as none. */
static inline u8 sight_percent(const struct sight *g)
{
	return (g->share * 100 + SIGHT_UNIT / 2) / SIGHT_UNIT;
}

#endif /* PATH_SIGHT_H */
