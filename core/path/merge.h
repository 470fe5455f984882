/* SPDX-License-Identifier: GPL-2.0-only */
/* A path's state, and how the samples of its members become those of its one controller. */
#ifndef PATH_MERGE_H
#define PATH_MERGE_H

#include "core/flower/flower.h"
#include "core/path/member.h"

/* TCP's least retransmission timeout, by which it counts a silence. */
#define PATH_TIMEOUT_US	200000

/**
 * struct flower_path - zero at first, and holds no pointers
 * @policy: the controller
 * @speaker: the member that it last heard; 0 if that one has gone
 * @delivered: the packets of all members, modulo 2^32
 * @edition: counts the changes that cannot wait for the end of a member's round
 * @decided_us: when a member last had a decision
 * @shares: the members
 * @sight: what their host can count
 * @listed: in its host's census, for host.h
 * @turn_end_us: likewise: when its turn among the host's paths ends
 * @name: for users, from the id of its first member; 0 until it has had one
 */
struct flower_path {
	struct flower		policy;
	u32			speaker;
	u32			delivered;
	u32			edition;
	u64			decided_us;
	struct shares		shares;
	struct sight		sight;
	struct census_entry	listed;
	u64			turn_end_us;
	u16			name;
};

static inline u32 path_trip_us(const struct flower_path *p, const struct flower_sample *s)
{
	return max(s->rtt_us, flower_latest_us(&p->policy));
}

/* Twice the time between the rounds of a busy member, which may pause. */
static inline u32 path_period_us(const struct flower_path *p, const struct path_member *m,
				 const struct flower_sample *s)
{
	u32 trip_us = path_trip_us(p, s);
	u32 pairs = (p->shares.busy.count + 1) * WINDOW_PAIR;
	u32 window = flower_window(&p->policy);

	if (window < pairs)
		trip_us = min(scale(trip_us, pairs, window), trip_us + PAUSE_MAX_US);
	/*
	 * A member may pause for counted traffic.  In BPF its train also waits for its last
	 * pause.
	 */
	if (p->sight.trust_ms ||
	    (flower_is_timing(&p->policy) && p->shares.waiting.count && !m->turn_window))
		trip_us += WATCH_PAUSE_US;
	return 2 * trip_us + ACK_TIMER_US;
}

/* One member sends all of a train, and the others are not heard until it is timed. */
static inline bool path_passes_train(struct flower_path *p, const struct path_member *m,
				     const struct flower_sample *s)
{
	if (p->speaker && flower_silence_us(&p->policy, s->now_us) < path_period_us(p, m, s))
		return false;
	flower_restart_train(&p->policy, s);
	return true;
}

/* The last sample was another member's.  Is the policy to have this one? */
static SELDOM bool path_hears(struct flower_path *p, struct path_member *m,
			      struct flower_sample *s)
{
	struct flower *f = &p->policy;
	u32 silence_us = flower_silence_us(f, s->now_us);

	/* A back end that is short of room may have dropped the path that it had. */
	if (member_has_share(m))
		s->prior_rtt_us = m->base_us;
	if (m->share.role == ROLE_WAITING)
		return false;
	if (flower_is_timing(f)) {
		if (!path_passes_train(p, m, s))
			return false;
		m->is_trusted = true;
	} else if (!p->speaker || silence_us > flower_latest_us(f)) {
		m->is_trusted = true;
	} else if (s->rtt_us) {
		member_compare(m, distance(s->delay_us, flower_latest_us(f)) <= flower_blur_us(f));
	}
	if (m->is_trusted)
		p->speaker = m->id;
	return m->is_trusted;
}

/* A member's start, silence or timeout is the path's only if nobody else is sending. */
static inline void path_take_events(struct flower_path *p, const struct path_member *m,
				    struct flower_sample *s)
{
	u32 window = flower_window(&p->policy), timeouts;

	if (p->shares.busy.count || p->shares.light.load) {
		s->events &= ~(EVENT_START | EVENT_IDLE | EVENT_TIMEOUT);
		return;
	}
	s->events &= ~EVENT_START;
	if (m->share.window >= window || s->now_us < p->decided_us)
		return;
	/* TCP shrinks a window that has lain idle, but this member had only a part of ours. */
	timeouts = min_t(u64, div_u64(s->now_us - p->decided_us,
				      3 * path_trip_us(p, s) + PATH_TIMEOUT_US), 31);
	s->restart_window = max(window >> timeouts, WINDOW_INITIAL);
	s->events &= ~EVENT_IDLE;
	s->events |= s->restart_window < window ? EVENT_IDLE : 0;
}

/* Make a member's sample the path's, for the policy to decide on. */
static inline void path_merge(struct flower_path *p, const struct path_member *m,
			      struct flower_sample *s)
{
	const struct shares *others = &p->shares;
	u32 window = flower_window(&p->policy);

	if (!window) {
		p->name = m->id % U16_MAX + 1;
		s->restart_window = s->events & EVENT_START ? s->restart_window : WINDOW_INITIAL;
		s->events = EVENT_START;
	} else {
		path_take_events(p, m, s);
	}
	if (others->busy.count || others->waiting.count) {
		s->peak_flight = window / WINDOW_UNIT;
		s->app_limited = false;
	} else {
		u32 forgone = sight_forgone(&m->debt, window, member_round_us(m, s));

		s->peak_flight += (others->light.load + forgone) / WINDOW_UNIT;
	}
	s->others = others->busy.count + !!others->light.load + !!others->waiting.count;
	s->stretch = m->one_way.stretch;
	s->tick_us = m->one_way.clock.tick_us;
}

#endif /* PATH_MERGE_H */
