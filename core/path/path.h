/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A path is what the connections between two addresses share: one controller, which hears
 * the samples of all, and one window.  This is the back ends' entry point:
 *
 *	connection -> path -> policy -> shares -> back end
 *	 member.h   merge.h  flower.h  shares.h
 *	              ^                             |
 *	           sight.h <------- debt.h <--------+ the count of foreground traffic
 *
 * A lone connection is a path with one member.  The back end finds the path, keeps it for
 * PATH_MEMORY_US after its last member, and lets only one CPU in at a time.
 *
 * The code here must also pass the BPF verifier: loops are bounded, and signed division goes
 * through arith.h.
 */
#ifndef PATH_H
#define PATH_H

#include "core/path/decide.h"

/* How long an idle path is kept.  After that the host may have moved, or the link changed. */
#define PATH_MEMORY_US	(300 * USEC_PER_SEC)

static SELDOM void path_decide(struct flower_path *p, struct path_member *m,
			       struct flower_sample *s, struct flower_decision *d)
{
	struct flower *f = &p->policy;

	shares_advance(&p->shares, s->now_us, path_period_us(p, m, s));
	shares_withdraw(&p->shares, &m->share);
	if (s->lost)
		member_take_loss(m, s);
	if (s->own_round_end)
		member_end_round(m, s, flower_base_us(f));
	if (p->speaker == m->id) {
		bool was_at_ease = flower_is_at_ease(f);

		path_merge(p, m, s);
		p->edition += flower_decide(f, s);
		if (was_at_ease && !flower_is_at_ease(f))
			sight_take_alarm(&p->sight, &m->debt, f, s);
		if (s->own_round_end && !share_waits(&m->share))
			sight_end_round(&p->sight, &m->debt, f, member_round_us(m, s));
	}
	path_share(p, m, s);
	path_set_debt(p, m);
	/* The policy judges a new phase by packets of its own. */
	if (s->own_round_end || flower_round_start_us(f) == s->now_us)
		member_start_round(m, s);
	path_write_decision(p, m, s, d);
	p->decided_us = s->now_us;
	m->base_us = flower_base_us(f);
	m->waiting = p->shares.waiting.count;
	m->decided_for.stretch = m->one_way.stretch / STRETCH_STEP;
	m->decided_for.mss = s->mss;
	m->decided_for.edition = p->edition;
}

/*
 * Returns true if it has written all of @d, and false if the member's last decision stands.
 * It always decides at an event, at the end of the member's round, and when the MSS has changed.
 */
static __always_inline bool path_update(struct flower_path *p, struct path_member *m,
					struct flower_sample *s, struct flower_decision *d)
{
	struct flower *f = &p->policy;
	bool has_news;

	s->own_round_end = member_ends_round(m, s);
	has_news = s->own_round_end || (s->events | s->lost) || s->is_drained;
	if (s->rtt_us)
		s->delay_us = member_delay_us(m, s, flower_base_us(f) ?: s->rtt_us,
					      flower_noise_us(f));
	if (unlikely(p->sight.trust_ms)) {
		s->hidden_us = sight_explain(&p->sight, &m->debt, f, s);
		if (m->share.role == ROLE_BUSY)
			p->sight.account = m->debt.account;
	}
	p->delivered += s->acked;
	s->path_delivered = p->delivered;
	if (unlikely(p->speaker != m->id)) {
		has_news |= m->decided_for.edition != p->edition && m->share.role != ROLE_WAITING;
		if (!path_hears(p, m, s))
			goto heard;
	}
	s->round_end = s->own_round_end && m->round_start_us >= flower_round_start_us(f);
	has_news |= flower_take(f, s);
heard:
	if (!has_news && !member_has_news(m, s))
		return false;
	path_decide(p, m, s, d);
	return true;
}

/* Without this the others would have its share only after a few round trips. */
static inline void path_leave(struct flower_path *p, struct path_member *m)
{
	shares_withdraw(&p->shares, &m->share);
	p->edition++;
	if (p->speaker == m->id)
		p->speaker = 0;
}

/* Should a newcomer have a new path instead? */
static inline bool path_is_stale(const struct flower_path *p, u64 now_us)
{
	return p->name && now_us > p->decided_us + PATH_MEMORY_US;
}

#endif /* PATH_H */
