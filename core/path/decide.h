/* SPDX-License-Identifier: GPL-2.0-only */
/* From the policy's window to one member's decision. */
#ifndef PATH_DECIDE_H
#define PATH_DECIDE_H

#include "core/path/merge.h"

/* Is the path to hear another member instead?  One with little to send makes no train. */
static inline bool path_lets_go(const struct flower_path *p, const struct path_member *m)
{
	if (!flower_is_timing(&p->policy))
		return m->share.role == ROLE_WAITING || !m->is_trusted;
	return m->share.role != ROLE_BUSY && p->shares.busy.count;
}

/* Give @m, which has withdrawn from the censuses, its role and its window. */
static inline void path_share(struct flower_path *p, struct path_member *m,
			      const struct flower_sample *s)
{
	const struct share_terms terms = {
		.now_us		= s->now_us,
		.window		= flower_window(&p->policy),
		.spare		= scale(flower_window(&p->policy), SIGHT_UNIT - p->sight.share,
					SIGHT_UNIT),
		.base_us	= flower_base_us(&p->policy),
		.trip_us	= path_trip_us(p, s),
		.turn_window	= m->turn_window,
		.has_company	= sight_has_company(&p->sight),
	};
	struct share *me = &m->share;
	u32 window = me->window;
	u8 role = me->role;

	if (s->own_round_end) {
		shares_serve(&p->shares, me, member_round_packets(m, s));
		shares_end_round(&p->shares, me, &terms);
	}
	if (s->is_drained)
		share_rest(me);
	/*
	 * A member whose delay has not yet matched ours may be on another link, so it takes
	 * no turn.
	 */
	if (m->strange_rounds && !m->is_trusted && me->role == ROLE_BUSY)
		me->role = ROLE_LIGHT;
	shares_allot(&p->shares, me, &terms, role == ROLE_CALLED);
	/* It has looked too seldom to know how much of the count is still in the queue. */
	if (role != ROLE_BUSY && me->role == ROLE_BUSY &&
	    p->sight.account.looked_ns > m->debt.account.looked_ns)
		m->debt.account = p->sight.account;
	/* The members that have a turn must adjust their windows at once. */
	p->edition += (role == ROLE_BUSY) != (me->role == ROLE_BUSY) ||
		      (me->role == ROLE_LIGHT && (me->window != window || s->is_drained));
	if (p->speaker == m->id && path_lets_go(p, m))
		p->speaker = 0;
}

/* Those who wait have their pauses from the shares, and a train must not be broken. */
static inline void path_set_debt(const struct flower_path *p, struct path_member *m)
{
	const struct flower *f = &p->policy;

	debt_set_terms(&m->debt, p->sight.packet_ns, flower_base_us(f),
		       flower_alarm_us(f) / SIGHT_LEAST_PARTS);
	m->debt.charge_pct = sight_charge_pct(&p->sight);
	m->debt.pays = p->sight.trust_ms && m->share.role != ROLE_WAITING && !flower_is_timing(f);
}

static inline void path_write_decision(const struct flower_path *p, const struct path_member *m,
				       const struct flower_sample *s, struct flower_decision *d)
{
	const struct flower *f = &p->policy;
	bool is_train = flower_is_timing(f) && p->speaker == m->id;
	u32 trip_us = path_trip_us(p, s);

	flower_write_decision(f, is_train ? flower_window(f) : m->share.window, m->one_way.stretch,
			      s->mss, d);
	/* A window is too coarse to say when a pair is due. */
	if (m->share.role == ROLE_WAITING)
		d->flight_bytes = scale(2 * s->mss, trip_us, trip_us + m->share.pause_us) + 1;
	d->waits = m->share.role == ROLE_WAITING || flower_is_held(f);
	d->train = is_train;
	d->path = p->name;
	d->seen_pct = sight_percent(&p->sight);
	d->round_end = s->own_round_end;
	d->round_timed &= s->own_round_end;
	d->report.qdelay_us = sight_queue_us(&p->sight, d->report.qdelay_us);
	d->report.mode = peer_clock_mode(&m->one_way.clock);
}

#endif /* PATH_DECIDE_H */
