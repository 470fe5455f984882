/* SPDX-License-Identifier: GPL-2.0-only */
/* Arithmetic on delays and windows that cannot wrap. */
#ifndef FLOWER_SCALE_H
#define FLOWER_SCALE_H

#include "core/flower/constants.h"

static inline u32 less_or_zero(u32 a, u32 b)
{
	return a - min(a, b);
}

static inline u32 distance(u32 a, u32 b)
{
	return max(a, b) - min(a, b);
}

/* @value * @by / @per, where a @per of 0 counts as 1. */
static inline u32 scale(u32 value, u32 by, u32 per)
{
	return min_t(u64, div_u64((u64)value * by, max(per, 1U)), WINDOW_MAX);
}

/* For results that fit 32 bits: a window stays within 400 %, and a delay within 25600 %. */
static inline u32 percent_of(u32 value, u32 percent)
{
	/* The compiler does not see that these need no division. */
	if (__builtin_constant_p(percent) && percent % 100 == 0)
		return value * (percent / 100);
	return div_u64((u64)value * percent, 100);
}

/*
 * Move @mean towards @value by @weight / @total of the way, and at most all of it.
 * On a short path every step is small, so none may round to nothing.
 */
static inline u32 blend(u32 mean, u32 value, u32 weight, u32 total)
{
	u32 step = scale(distance(mean, value), min(weight, total), total);

	if (!step && weight && mean != value)
		step = 1;
	return value > mean ? mean + step : mean - step;
}

static inline u32 aged_ms(u32 age_ms, u32 elapsed_ms)
{
	return min_t(u32, age_ms + elapsed_ms, LONG_AGO_MS);
}

#endif /* FLOWER_SCALE_H */
