/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a path's window is divided among its members.  Equal shares fail once each is a few
 * packets: delayed ACKs, timeouts and rounding then decide.  So members take turns.
 *
 *	          uses its share, and a turn      more are busy than there
 *	          is free or it has had one       are turns, and it has had one
 *	   LIGHT --------------------------> BUSY ------------------------> WAITING
 *	         <--------------------------  ^ ^       a turn is free       |  |
 *	           leaves much of its share   | +----------------------------+  |
 *	                                      +----------- CALLED <-------------+
 *	                                    a round later          its own is due
 *
 * A new member is light, and so is one that has run out of data.  The light need no turn, so a
 * small request never waits, and makes nobody else wait.
 *
 * Each member changes only its own role, at its own ACK: no socket has to wake another, and
 * nothing here takes longer with more members.
 */
#ifndef PATH_SHARES_H
#define PATH_SHARES_H

#include "core/path/census.h"

/*
 * One member has the whole window, unless the back end asks for smaller turns.  A download
 * does, since its server's buffer grows with its largest window.  This is the least with which
 * delayed ACKs and rounding do not decide.
 */
#define TURN_DOWNLOAD		(6 * WINDOW_UNIT)
/* A cap is divided evenly, so under one no member could use the whole window. */
#define TURN_CAPPED		WINDOW_PAIR
/* A turn lasts for this time, which is enough for a small request... */
#define TURN_US			1000000
/* ...or less, so that all of a crowd have one within this... */
#define TURN_CYCLE_US		16000000
/* ...but at least for so many round trips, which the policy needs to settle. */
#define TURN_ROUNDS		4
/* Those who wait have this part of the window among them, to ask for their turns with. */
#define WAITING_PARTS		32
/* Each of them is heard within the longest pause and a long round trip. */
#define WAITING_PERIOD_US	(PAUSE_MAX_US + 2 * USEC_PER_SEC)

enum share_role {
	ROLE_LIGHT,
	ROLE_BUSY,
	ROLE_WAITING,
	ROLE_CALLED,
};

/**
 * struct shares - the members of a path; zero at first
 * @busy: with the windows that they have
 * @light: with those that they use, or have if they want more
 * @waiting: with those that they use, and the called among them
 * @called_us: when a turn last fell due
 * @pair_us: when the last of those who wait will send
 * @served: the packets that each would have had with equal shares, in WINDOW_UNITs
 * @most_owed: the furthest that one who waits has lately been behind that
 */
struct shares {
	struct census	busy;
	struct census	light;
	struct census	waiting;
	u64		called_us;
	u64		pair_us;
	u32		served;
	u32		most_owed;
};

/**
 * struct share - one member's; zero at first
 * @turn_us: when its turn began; if it is light, when it began to want more
 * @entry: in the census of its role
 * @window: what it may send per base delay
 * @least: the least that @window has been in its round
 * @used: what it sent in its last round, as a window
 * @served: the packets that it has had, on the scale of the path's
 * @pause_us: while it waits, the time before its next pair
 * @role: enum share_role
 * @wants_more: it used most of its window in its last round
 */
struct share {
	u64			turn_us;
	struct census_entry	entry;
	u32			window;
	u32			least;
	u32			used;
	u32			served;
	u32			pause_us;
	u8			role;
	bool			wants_more;
};

/**
 * struct share_terms - what there is to divide
 * @now_us: the time
 * @window: the path's
 * @spare: the part of it that foreground traffic leaves
 * @base_us: which that is sent in
 * @trip_us: the latest round trip
 * @turn_window: there are as many turns as can have this much; 0 for just one
 * @has_company: counted traffic is under way, which a change of turns would disturb
 */
struct share_terms {
	u64 now_us;
	u32 window;
	u32 spare;
	u32 base_us;
	u32 trip_us;
	u32 turn_window;
	bool has_company;
};

static inline bool share_waits(const struct share *me)
{
	return me->role >= ROLE_WAITING;
}

static inline struct census *shares_census(struct shares *all, const struct share *me)
{
	return share_waits(me) ? &all->waiting : me->role == ROLE_BUSY ? &all->busy : &all->light;
}

/* From here until shares_allot(), the censuses count only the others. */
static inline void shares_withdraw(struct shares *all, struct share *me)
{
	census_remove(shares_census(all, me), &me->entry);
}

static inline void shares_advance(struct shares *all, u64 now_us, u32 period_us)
{
	census_advance(&all->busy, now_us, period_us);
	census_advance(&all->light, now_us, period_us);
	census_advance(&all->waiting, now_us, WAITING_PERIOD_US);
}

static inline bool shares_are_empty(const struct shares *all)
{
	return !(all->busy.count | all->light.count | all->waiting.count);
}

static inline u32 shares_turns(const struct share_terms *t)
{
	return t->turn_window ? max(t->window / t->turn_window, 1U) : 1;
}

static inline u32 shares_turn_us(const struct shares *all, const struct share_terms *t)
{
	u32 part_us = TURN_CYCLE_US / (all->waiting.count + 1);

	return max_t(u32, TURN_ROUNDS * t->trip_us, min_t(u32, part_us, TURN_US));
}

static inline bool shares_turn_is_over(const struct shares *all, const struct share *me,
				       const struct share_terms *t)
{
	return t->now_us > me->turn_us + shares_turn_us(all, t);
}

static inline void share_begin_turn(struct share *me, u64 now_us)
{
	me->role = ROLE_BUSY;
	me->turn_us = now_us;
}

/* A member's round has delivered @packets.  While nobody waits, nobody is ahead. */
static inline void shares_serve(struct shares *all, struct share *me, u32 packets)
{
	u32 waiting = all->waiting.count;

	if (me->role == ROLE_LIGHT || !(waiting || share_waits(me))) {
		me->served = all->served;
		return;
	}
	me->served += packets * WINDOW_UNIT;
	all->served += packets * WINDOW_UNIT / (waiting + all->busy.count + 1);
}

/* Is it time to relieve a busy member?  Not on a path that has next to nothing to give. */
static inline bool shares_call(struct shares *all, const struct share *me,
			       const struct share_terms *t)
{
	s32 owed = all->served - me->served;
	u32 turns = shares_turns(t);

	all->most_owed = max_t(s32, all->most_owed, owed);
	if (all->busy.count > turns || t->window < WINDOW_PAIR ||
	    (t->has_company && t->now_us < all->called_us + TURN_CYCLE_US) ||
	    t->now_us < all->called_us + shares_turn_us(all, t) * 5 / 4 / turns)
		return false;
	/* Let this fade, since the member that was furthest behind may have closed. */
	all->most_owed -= all->most_owed / 8;
	if (owed < (s32)(all->most_owed / 2))
		return false;
	all->called_us = t->now_us;
	return true;
}

/* The pause before a waiting member's next pair.  They go one by one, evenly spaced. */
static inline u32 shares_next_pair_us(struct shares *all, const struct share_terms *t)
{
	u32 others = all->waiting.count + all->busy.count;

	all->pair_us = max(all->pair_us, t->now_us) +
		       min(scale(t->base_us, WAITING_PARTS * WINDOW_PAIR, t->spare),
			   PAUSE_MAX_US / max(others, 1U));
	all->pair_us = min(all->pair_us, t->now_us + PAUSE_MAX_US);
	return all->pair_us - t->now_us;
}

/*
 * A member's round has ended, and @me->used is up to date.  A call takes a round, because
 * a back end may be unable to cut a pause short, and nobody should make room until it has.
 */
static inline void shares_end_round(struct shares *all, struct share *me,
				    const struct share_terms *t)
{
	bool is_free = all->busy.count < shares_turns(t);

	if (!me->wants_more)
		me->turn_us = t->now_us;
	me->wants_more = share_waits(me) || me->used + WINDOW_UNIT >= me->least - me->least / 4;
	if (!me->wants_more)
		me->role = ROLE_LIGHT;
	else if (me->role == ROLE_CALLED || (me->role != ROLE_BUSY && is_free))
		share_begin_turn(me, t->now_us);
	else if (me->role == ROLE_LIGHT && shares_turn_is_over(all, me, t))
		me->role = ROLE_BUSY;
	else if (me->role == ROLE_WAITING && shares_call(all, me, t))
		me->role = ROLE_CALLED;
	else if (me->role == ROLE_WAITING)
		me->pause_us = shares_next_pair_us(all, t);
	me->least = U32_MAX;
}

/* A member's program has nothing more to send. */
static inline void share_rest(struct share *me)
{
	me->role = ROLE_LIGHT;
	me->wants_more = false;
	me->used = 0;
}

/* The window of a member that does not wait. */
static inline u32 shares_divide(const struct shares *all, const struct share *me, u32 window,
				bool relieves)
{
	const struct census *busy = &all->busy, *light = &all->light;
	u32 taken = min(all->waiting.load, window / 2) + light->load;
	u32 equal = window / (busy->count + light->count + 1);
	u32 room = max(less_or_zero(window, taken), equal);
	u32 fair = room / max(busy->count + !relieves, 1U);

	/* Allow twice its use, so that it can show that it wants more, but within the link. */
	if (me->role == ROLE_LIGHT)
		return max(min(fair, 2 * me->used + WINDOW_INITIAL),
			   busy->count || all->waiting.count ? 0 : equal);
	if (fair < TURN_DOWNLOAD)
		return fair;
	/* All but one have whole packets, or the windows of all would round up together. */
	return clamp_t(u32, less_or_zero(room, busy->load), fair - fair % WINDOW_UNIT,
		       fair | (WINDOW_UNIT - 1));
}

/* Set @me->window, and count it in again.  With @relieves, a busy member is about to wait. */
static inline void shares_allot(struct shares *all, struct share *me, const struct share_terms *t,
				bool relieves)
{
	u32 busy = all->busy.count, window;
	bool is_full = busy && busy >= shares_turns(t);

	if (is_full && me->role == ROLE_BUSY && shares_turn_is_over(all, me, t)) {
		me->role = ROLE_WAITING;
		me->used = 0;
		me->pause_us = shares_next_pair_us(all, t);
	}
	if (me->role == ROLE_WAITING)
		window = scale(WINDOW_PAIR, t->base_us, t->trip_us + me->pause_us);
	else if (me->role == ROLE_CALLED)
		window = WINDOW_PAIR;
	else if (shares_are_empty(all))
		window = t->window;
	else
		window = shares_divide(all, me, t->window, relieves && is_full);
	me->window = max(window, 1U);
	me->least = min(me->least, me->window);
	census_add(shares_census(all, me), &me->entry,
		   me->wants_more && !share_waits(me) ? me->window : me->used);
}

#endif /* PATH_SHARES_H */
