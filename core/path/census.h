/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A count of those who have lately reported, and the sum of their loads.  It needs no list,
 * and nobody has to sign off: time runs in periods, and a report lasts for the rest of its
 * own period and all of the next.
 */
#ifndef PATH_CENSUS_H
#define PATH_CENSUS_H

#include "core/flower/scale.h"

struct tally {
	u32 count;
	u32 load;
};

/**
 * struct census - zero at first
 * @start_us: when this period began
 * @period: its number
 * @now: the reports made in it
 * @before: and those of the one before that have not been renewed
 */
struct census {
	u64		start_us;
	u32		period;
	struct tally	now;
	struct tally	before;
};

/**
 * struct census_entry - what a reporter keeps; zero at first
 * @period: of its report
 * @tally: what it added
 */
struct census_entry {
	u32		period;
	struct tally	tally;
};

/* Two CPUs can read the clock in one order and come here in the other. */
static inline void census_advance(struct census *c, u64 now_us, u32 period_us)
{
	if (now_us < c->start_us + period_us)
		return;
	if (now_us >= c->start_us + 2 * (u64)period_us) {
		c->now = (struct tally) {};
		c->period++;
	}
	c->before = c->now;
	c->now = (struct tally) {};
	c->period++;
	c->start_us = now_us;
}

static inline struct tally census_total(const struct census *c)
{
	return (struct tally) { c->now.count + c->before.count, c->now.load + c->before.load };
}

static inline void census_add(struct census *c, struct census_entry *e, u32 load)
{
	e->period = c->period;
	e->tally = (struct tally) { 1, min(load, less_or_zero(WINDOW_MAX, c->now.load)) };
	c->now.count++;
	c->now.load += e->tally.load;
}

static inline void tally_take(struct tally *t, const struct tally *part)
{
	t->count = less_or_zero(t->count, part->count);
	t->load = less_or_zero(t->load, part->load);
}

static inline void census_remove(struct census *c, struct census_entry *e)
{
	if (e->period == c->period)
		tally_take(&c->now, &e->tally);
	else if (e->period + 1 == c->period)
		tally_take(&c->before, &e->tally);
	e->tally = (struct tally) {};
}

#endif /* PATH_CENSUS_H */
