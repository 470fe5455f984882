/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether the foreground traffic that leaves by a path's device also crosses its bottleneck.
 * It may go to a local network, or to a client with a link of its own.  So a count is believed
 * only while the path bears it out:
 *
 *	             an alarm, from packets that were sent behind it
 *	   DOUBTED ---------------------------------------------------> BELIEVED
 *	           <---------------------------------------------------
 *	             the link could not carry it, or its trust is spent
 *
 * While it is doubted, flower is as it would be without it.  While it is believed, members pay
 * their debts (debt.h), and the policy hears only the delay that those do not explain.
 */
#ifndef PATH_SIGHT_H
#define PATH_SIGHT_H

#include "core/flower/flower.h"
#include "core/path/debt.h"

/*
 * Giving way spends trust, and a queue behind the count restores it.  A policer or a per-flow
 * queue shows none, so there the count has to raise an alarm again, after longer each time.
 */
#define SIGHT_TRUST_MS		8000
#define SIGHT_TRUST_GROWTH	4
#define SIGHT_TRUST_MAX_MS	128000
/* Each round that refutes the count is a doubt, and each alarm that bears it out settles one. */
#define SIGHT_DOUBTS_MAX	8
/* A policer's bucket lets too much pass for about so many rounds. */
#define SIGHT_DOUBTS_BUCKET	4
/* So does a silence of the count for this long: what comes next is other traffic. */
#define SIGHT_SETTLE_MS		4000
/* Traffic that takes between this part of the link and all but that... */
#define SIGHT_FAINT_PARTS	64
#define SIGHT_ROOM_PARTS	4
/*
 * ...for so long, and makes no queue, is left to the policy.  That serves it as well, and finds
 * out if the link has become faster.
 */
#define SIGHT_STEADY_MS		8000
/* A debt of this part of an alarm, on top of our own queue, can raise one. */
#define SIGHT_LEAST_PARTS	4
/* A smaller part of the link is lost in the error of its rate. */
#define SIGHT_TELLING_PARTS	8
/* The count and our own packets fill the link, to within this part of the count. */
#define SIGHT_FIT_PARTS		4
/* The link may be this much faster than we think... */
#define SIGHT_CAPACITY_PCT	125
/* ...and a sender that is starting overshoots it by less than so many round trips, or this. */
#define SIGHT_EXCESS_ROUNDS	4
#define SIGHT_EXCESS_US		1000000
/* The share is the mean over about a piece of a video. */
#define SIGHT_SHARE_MS		4000
#define SIGHT_SHARE_UNIT	1024

/**
 * struct sight - zero at first
 * @trust_ms: for how much of the link's time the count is still believed
 * @granted_ms: what that was when it was last borne out; 0 if it has since been refuted
 * @excess_us: how far the count is beyond what the link can carry
 * @steady_ms: for how long it has been steady
 * @quiet_ms: or silent, since a doubt was last settled
 * @queued: in this round, the delays behind it that showed a queue, less those that did not
 * @share: the part of the link that we have lately left to it, in SIGHT_SHARE_UNITs
 * @doubts: up to SIGHT_DOUBTS_MAX
 */
struct sight {
	u32	trust_ms;
	u32	granted_ms;
	u32	excess_us;
	u32	steady_ms;
	u32	quiet_ms;
	s32	queued;
	u16	share;
	u8	doubts;
};

static inline bool sight_was_behind(const struct debt *d, const struct flower_sample *s)
{
	return s->rtt_us ? debt_was_behind(d, s->now_us - s->rtt_us) : d->behind;
}

/*
 * Of a delay behind a believed count, anything up to the debt may be the others' queue.  The
 * policy gets the value that changes least: its target, if that fits.  Returns what is taken off.
 */
static inline u32 sight_explain(struct sight *g, const struct debt *d, const struct flower *f,
				struct flower_sample *s)
{
	u32 timer_us = s->acked < 2 ? ACK_TIMER_MAX_US : 0, hidden_us;

	if (!s->rtt_us || flower_is_timing(f) || !sight_was_behind(d, s))
		return 0;
	hidden_us = less_or_zero(s->delay_us, flower_aim_us(f));
	hidden_us = min(hidden_us, max(d->peak_us, d->last_peak_us) + timer_us);
	if (s->acked >= 2 || hidden_us > timer_us)
		g->queued += hidden_us > timer_us + flower_noise_us(f) ? 1 : -1;
	s->delay_us -= hidden_us;
	return hidden_us;
}

/* With little of the link, our packets would get through whichever way the count goes. */
static inline bool sight_would_notice(const struct flower *f)
{
	return flower_load_us(f, SIGHT_SHARE_UNIT) > SIGHT_SHARE_UNIT / SIGHT_ROOM_PARTS;
}

static inline void sight_bear_out(struct sight *g, struct flower *f)
{
	if (!flower_is_built(WITH_SIGHT) || g->trust_ms)
		return;
	if (g->doubts > (flower_is_policed(f) ? SIGHT_DOUBTS_BUCKET : 0)) {
		g->doubts--;
		return;
	}
	g->doubts = 0;
	g->granted_ms = clamp_t(u32, SIGHT_TRUST_GROWTH * g->granted_ms, SIGHT_TRUST_MS,
				SIGHT_TRUST_MAX_MS);
	g->trust_ms = g->granted_ms;
	g->steady_ms = 0;
	flower_set_counted(f, true);
}

/* The policy has raised an alarm at @s. */
static inline void sight_take_alarm(struct sight *g, const struct debt *d, struct flower *f,
				    const struct flower_sample *s)
{
	if (sight_was_behind(d, s))
		sight_bear_out(g, f);
}

/* The part of @window that a member has left unused in its round, to pay. */
static inline u32 sight_forgone(const struct debt *d, u32 window, u32 elapsed_us)
{
	if (!d->pays || !d->seen_us)
		return 0;
	return min(scale(window, percent_of(d->seen_us, DEBT_CHARGE_PCT), elapsed_us), window);
}

static inline void sight_spend(struct sight *g, const struct debt *d, struct flower *f,
			       u32 elapsed_us)
{
	bool is_there = d->seen_us > elapsed_us / SIGHT_FAINT_PARTS;
	bool leaves_room = d->seen_us < elapsed_us - elapsed_us / SIGHT_ROOM_PARTS;
	u32 elapsed_ms = elapsed_us >> MS_SHIFT ?: 1;

	if (g->queued > 0)
		g->trust_ms = min(g->trust_ms + SIGHT_TRUST_GROWTH * elapsed_ms, g->granted_ms);
	else
		g->trust_ms = less_or_zero(g->trust_ms, d->seen_us >> MS_SHIFT);
	g->steady_ms = is_there && leaves_room && g->queued <= 0 ? g->steady_ms + elapsed_ms : 0;
	g->queued = 0;
	if (g->steady_ms > SIGHT_STEADY_MS)
		g->trust_ms = 0;
	if (g->trust_ms)
		flower_set_counted(f, is_there);
	else
		flower_stop_counting(f, scale(flower_window(f), g->share, SIGHT_SHARE_UNIT));
}

/*
 * A round without an alarm, in which packets of ours took @own_us of the link.  They were sent
 * in the round before, so it is that one's count that they met.  If both fit, and the link is
 * full, the count has displaced us.  So it shows under a per-flow queue, and on our own
 * interface, where the stack lets no socket queue enough for an alarm.
 */
static inline void sight_weigh(struct sight *g, const struct debt *d, struct flower *f, u32 own_us,
			       u32 elapsed_us)
{
	u32 seen_us = min(d->seen_us, d->last_seen_us);

	if (d->seen_us <= elapsed_us / SIGHT_FAINT_PARTS) {
		g->steady_ms = 0;
		g->quiet_ms += elapsed_us >> MS_SHIFT ?: 1;
	} else {
		g->quiet_ms = 0;
	}
	if (g->quiet_ms > SIGHT_SETTLE_MS) {
		g->quiet_ms = 0;
		g->doubts = less_or_zero(g->doubts, 1);
	}
	if (d->last_seen_us <= elapsed_us / SIGHT_TELLING_PARTS || !flower_is_steering(f))
		return;
	if (own_us + d->last_seen_us / 2 > elapsed_us) {
		g->doubts = min(g->doubts + 1, SIGHT_DOUBTS_MAX);
		if (g->doubts > SIGHT_DOUBTS_BUCKET)
			g->granted_ms = 0;
	} else if (((flower_finds_link_full(f) && g->granted_ms) || !d->was_free) &&
		   g->steady_ms <= SIGHT_STEADY_MS && sight_would_notice(f) &&
		   seen_us > elapsed_us / SIGHT_TELLING_PARTS &&
		   distance(own_us + seen_us, elapsed_us) < seen_us / SIGHT_FIT_PARTS) {
		sight_bear_out(g, f);
	}
}

/* The end of a round of the member that the policy hears, which took @elapsed_us. */
static inline void sight_end_round(struct sight *g, const struct debt *d, struct flower *f,
				   u32 elapsed_us)
{
	u32 most_us = max_t(u32, SIGHT_EXCESS_ROUNDS * flower_base_us(f), SIGHT_EXCESS_US);
	u32 share = g->trust_ms ? scale(d->seen_us, SIGHT_SHARE_UNIT, elapsed_us) : 0;

	g->share = blend(g->share, min_t(u32, share, SIGHT_SHARE_UNIT), elapsed_us >> MS_SHIFT ?: 1,
			 SIGHT_SHARE_MS);
	g->excess_us = min(less_or_zero(g->excess_us + d->seen_us,
					percent_of(elapsed_us, SIGHT_CAPACITY_PCT)), 2 * most_us);
	if (g->excess_us > most_us) {
		*g = (struct sight) { .excess_us = g->excess_us, .doubts = SIGHT_DOUBTS_MAX };
		flower_set_counted(f, false);
	} else if (g->trust_ms) {
		sight_spend(g, d, f, elapsed_us);
	} else {
		sight_weigh(g, d, f, flower_load_us(f, elapsed_us), elapsed_us);
	}
}

/* Rounded, so that a few stray packets are not worth a word. */
static inline u8 sight_percent(const struct sight *g)
{
	return (g->share * 100 + SIGHT_SHARE_UNIT / 2) / SIGHT_SHARE_UNIT;
}

#endif /* PATH_SIGHT_H */
