/* SPDX-License-Identifier: GPL-2.0-only */
/* What each connection of a path keeps for itself: its rounds, its peer's clock and its share. */
#ifndef PATH_MEMBER_H
#define PATH_MEMBER_H

#include "core/flower/one_way.h"
#include "core/path/shares.h"
#include "core/path/sight.h"

/* After so many rounds in which its delay never matched the others', it is on another path. */
#define STRANGER_ROUNDS	6

enum member_witness {
	WITNESS_NONE,		/* nobody else was heard in this round */
	WITNESS_DIFFERS,
	WITNESS_AGREES,
};

/**
 * struct path_member - zero at first, but for @id and @turn_window
 * @one_way: the way back
 * @id: for the back end to set: not 0, and unlike the other members'
 * @turn_window: likewise: as in struct share_terms
 * @round_delivered: its count of deliveries when its round began
 * @round_start_us: and the time
 * @share: its part of the window
 * @debt: to the traffic that its host can see
 * @decided_for: its last decision stands until one of these changes
 * @decided_for.stretch: the reverse queue, in STRETCH_STEPs
 * @decided_for.mss: the size of packets
 * @decided_for.edition: the path's
 * @base_us: the path's, at its last decision
 * @waiting: for the back end to read: how many members waited at its last decision
 * @witness: enum member_witness
 * @strange_rounds: in a row, up to STRANGER_ROUNDS
 * @is_trusted: the path takes its samples
 * @is_slowed: for the back end to set: a cap spaces packets further than ACK_TIMER_US
 */
struct path_member {
	struct one_way	one_way;
	u32		id;
	u32		turn_window;
	u32		round_delivered;
	u64		round_start_us;
	struct share	share;
	struct debt	debt;
	struct {
		u32	stretch;
		u32	mss;
		u32	edition;
	} decided_for;
	u32		base_us;
	u32		waiting;
	u8		witness;
	u8		strange_rounds;
	bool		is_trusted;
	bool		is_slowed;
};

/*
 * The ACK of half a pair came at once, or the other half is lost and it waited for the
 * receiver's timer.  Only the next ACK can tell, so the round waits for it.
 */
static __always_inline bool member_ends_round(const struct path_member *m,
					      const struct flower_sample *s)
{
	return s->delivered - m->round_delivered >= s->trip_packets && s->trip_packets &&
	       !(s->half_pair && s->acked < 2 && !s->sacks);
}

/* Of a sample that has a round trip. */
static __always_inline u32 member_delay_us(struct path_member *m, const struct flower_sample *s,
					   u32 base_us, u32 noise_us)
{
	u32 delay_us = one_way_delay_us(&m->one_way, s, s->own_round_end, base_us, noise_us);

	/* Under a low cap packets go one by one, and only what no timer explains is queue. */
	if (unlikely(m->is_slowed) && s->acked == 1 && !s->sacks)
		delay_us -= min_t(u32, less_or_zero(delay_us, base_us), ACK_TIMER_MAX_US);
	return delay_us;
}

static __always_inline bool member_has_news(const struct path_member *m,
					    const struct flower_sample *s)
{
	return m->one_way.stretch / STRETCH_STEP != m->decided_for.stretch ||
	       s->mss != m->decided_for.mss;
}

static inline void member_start_round(struct path_member *m, const struct flower_sample *s)
{
	one_way_wear_down(&m->one_way, s, m->round_start_us);
	m->round_start_us = s->now_us;
	m->round_delivered = s->delivered;
	debt_start_round(&m->debt);
}

static inline u32 member_round_packets(const struct path_member *m, const struct flower_sample *s)
{
	return min(s->delivered - m->round_delivered, PACKETS_MAX);
}

static inline u32 member_round_us(const struct path_member *m, const struct flower_sample *s)
{
	return min_t(u64, s->now_us - m->round_start_us, DELAY_MAX_US);
}

/* What its round has sent, as a window.  Pauses make that less than its flight. */
static inline u32 member_used(const struct path_member *m, const struct flower_sample *s,
			      u32 base_us)
{
	u32 flight = s->peak_flight * WINDOW_UNIT;

	if (share_waits(&m->share))
		return scale(min(s->delivered - m->round_delivered, 2U) * WINDOW_UNIT, base_us,
			     clamp_t(u64, s->now_us - m->round_start_us, base_us, U32_MAX));
	if (m->one_way.stretch)
		return scale(flight, STRETCH_UNIT, STRETCH_UNIT + m->one_way.stretch);
	return flight;
}

/* Compare this member's delay with the one that another member has just had. */
static inline void member_compare(struct path_member *m, bool agrees)
{
	m->witness = max_t(u8, m->witness, agrees ? WITNESS_AGREES : WITNESS_DIFFERS);
	m->is_trusted |= agrees;
}

static inline void member_end_round(struct path_member *m, const struct flower_sample *s,
				    u32 base_us)
{
	m->share.used = member_used(m, s, base_us) +
			sight_forgone(&m->debt, m->share.window, member_round_us(m, s));
	if (m->witness == WITNESS_DIFFERS) {
		m->is_trusted = false;
		m->strange_rounds = min(m->strange_rounds + 1, STRANGER_ROUNDS);
	} else if (m->witness == WITNESS_AGREES) {
		m->strange_rounds = 0;
	}
	m->witness = WITNESS_NONE;
}

/* One address can lead to several places.  The back end then gives it a path of its own. */
static inline bool member_is_stranger(const struct path_member *m)
{
	return m->strange_rounds == STRANGER_ROUNDS;
}

/* For a new path, whose base the peer's clock may not fit. */
static inline void member_renew(struct path_member *m)
{
	*m = (struct path_member) { .id = m->id, .turn_window = m->turn_window };
}

static inline bool member_has_share(const struct path_member *m)
{
	return m->share.window;
}

/* A peer can pass our own queue off as a reverse one, but not its losses. */
static inline void member_take_loss(struct path_member *m, const struct flower_sample *s)
{
	u32 window = m->share.window;

	if (m->one_way.stretch > STRETCH_SUSPECT && window > WINDOW_PAIR &&
	    s->holes > window / WINDOW_UNIT / SUSPECT_LOSS_PARTS + 1)
		peer_clock_strike(&m->one_way.clock);
}

#endif /* PATH_MEMBER_H */
