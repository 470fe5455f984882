/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's rule bases.  The one that steers is the paper's (fuzzy_tables.h), with its
 * inputs measured in targets.  The one that gives way is here.
 */
#ifndef FLOWER_RULES_H
#define FLOWER_RULES_H

#include "core/flower/scale.h"
#include "core/fuzzy.h"

#define YIELD_SETS	3

/*
 * After a cut, how much of the window to keep for the next round, in percent.  Both
 * inputs count the least that shows someone else: the sets are centred on 1, 2 and 4
 * times that.  A standing queue means that they already have too little of the link,
 * and a large burst that they will in two rounds.
 */
static const u8 yield_rules[YIELD_SETS][YIELD_SETS] = {
/* standing \ burst	  1   2   4 */
/* 1 */			{ 80, 80, 75 },
/* 2 */			{ 50, 50, 50 },
/* 4 */			{ 50, 50, 50 },
};

static inline struct fuzzy_value rules_fuzzify(u32 value_us, u32 unit_us)
{
	u32 x = clamp_t(u32, scale(value_us, FUZZY_TRUE, unit_us), FUZZY_TRUE, 4 * FUZZY_TRUE);
	u32 set = x > 2 * FUZZY_TRUE, upper = (x >> set) - FUZZY_TRUE;
	struct fuzzy_value value;

	value.set = set;
	value.truth[0] = FUZZY_TRUE - upper;
	value.truth[1] = upper;
	return value;
}

/* Inference by minimum and centre average, as in the paper. */
static inline u32 rules_keep_percent(struct fuzzy_value standing, struct fuzzy_value burst)
{
	u32 sum = 0, total = 0, i, j;

	for (i = 0; i < 2; i++) {
		for (j = 0; j < 2; j++) {
			u32 strength = min(standing.truth[i], burst.truth[j]);

			sum += yield_rules[standing.set + i][burst.set + j] * strength;
			total += strength;
		}
	}
	return sum / total;
}

/* The change of the window, from -STEP_UNIT to STEP_UNIT. */
static inline s32 rules_steer(s32 error, s32 trend_us, u32 target_us)
{
	const s32 *centres = fuzzy_trend_centres;
	/* The paper's trends are milliseconds.  Ours are thirds of the target. */
	s64 trend = div_s64((s64)trend_us * centres[PM - NVL], target_us);

	if (!flower_is_built(WITH_FUZZY))
		return div_s64((s64)error * STEP_UNIT, ERROR_MAX);
	/* With no queue at all, a trend is only the noise moving. */
	if (error == ERROR_MAX)
		trend = 0;
	/* Our own cuts make the queue fall fast, so stay out of the loss zone. */
	return fuzzy_infer(error, clamp_t(s64, trend, centres[0], centres[PL - NVL]), centres);
}

#endif /* FLOWER_RULES_H */
