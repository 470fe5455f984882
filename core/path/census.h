/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A count of those who have lately reported, and the sum of their loads.  It needs no list,
 * and nobody has to sign off: time runs in periods, and a report lasts for the rest of its
 * own period and all of the next.
 */
#ifndef PATH_CENSUS_H
#define PATH_CENSUS_H

#include "core/flower/scale.h"

/**
 * struct census - zero at first
 * @start_us: when this period began
 * @period: its number
 * @count: of the reports that last
 * @load: their sum, up to WINDOW_MAX
 * @old_count: the part of @count that ends with this period
 * @old_load: likewise
 */
struct census {
	u64 start_us;
	u32 period;
	u32 count;
	u32 load;
	u32 old_count;
	u32 old_load;
};

/**
 * struct census_entry - what a reporter keeps; zero at first
 * @last_period: in which its report counts; 0 if it has none
 * @load: what it added
 */
struct census_entry {
	u32 last_period;
	u32 load;
};

static inline void census_end_period(struct census *c)
{
	c->count = less_or_zero(c->count, c->old_count);
	c->load = less_or_zero(c->load, c->old_load);
	c->old_count = c->count;
	c->old_load = c->load;
	c->period++;
}

/* Two CPUs can read the clock in one order and come here in the other. */
static inline void census_advance(struct census *c, u64 now_us, u32 period_us)
{
	if (now_us < c->start_us + period_us)
		return;
	if (now_us >= c->start_us + 2 * (u64)period_us)
		census_end_period(c);
	census_end_period(c);
	c->start_us = now_us;
}

static inline void census_add(struct census *c, struct census_entry *e, u32 load)
{
	e->last_period = c->period + 1;
	e->load = min(load, WINDOW_MAX - c->load);
	c->count++;
	c->load += e->load;
}

static inline void census_remove(struct census *c, struct census_entry *e)
{
	if (e->last_period && e->last_period - c->period <= 1) {
		c->count = less_or_zero(c->count, 1);
		c->load = less_or_zero(c->load, e->load);
		if (e->last_period == c->period) {
			c->old_count = less_or_zero(c->old_count, 1);
			c->old_load = less_or_zero(c->old_load, e->load);
		}
	}
	e->last_period = 0;
}

#endif /* PATH_CENSUS_H */
