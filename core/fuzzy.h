/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * FLOWER's fuzzy controller: fuzzification, inference by minimum, and
 * centre-average defuzzification (section IV of the paper).
 */
#ifndef FLOWER_FUZZY_H
#define FLOWER_FUZZY_H

#include "fuzzy_tables.h"

/* Degrees of truth run from 0 to FUZZY_TRUE. */
#define FUZZY_TRUE	0x10000

/* What fuzzy_infer() returns in the loss-detection zone: "minus infinity". */
#define FUZZY_LOSS_ZONE	S32_MIN

/* A value belongs to two neighbouring sets, and its truths add up to one. */
struct fuzzy_value {
	u32	set;		/* the lower of the two */
	u32	truth[2];
};

/* @centres must rise strictly, and lie within 2^30 of zero. */
static inline struct fuzzy_value fuzzify(const s32 *centres, s32 x)
{
	/* Most values are near the middle, so begin just below it if we can. */
	struct fuzzy_value v = { .set = x > centres[NVS - NVL] ? NVS - NVL : 0 };

	while (v.set < FUZZY_SETS - 2 && x > centres[v.set + 1])
		v.set++;
	x = clamp_t(s32, x, centres[v.set], centres[v.set + 1]);

	/* Rounding favours the upper set: any way into it makes it a little true. */
	v.truth[0] = div_u64((u64)(centres[v.set + 1] - x) * FUZZY_TRUE,
			     centres[v.set + 1] - centres[v.set]);
	v.truth[1] = FUZZY_TRUE - v.truth[0];
	return v;
}

/*
 * The error e: how far the queue is below the target, as a share of the target,
 * or how far above, as a share of the room between the target and qmax.  The
 * papers print the second divisor with the wrong sign.
 */
static inline s32 fuzzy_error(u32 qdelay_us, u32 target_us, u32 qmax_us)
{
	if (qdelay_us == target_us)
		return 0;
	if (qdelay_us < target_us)
		return div_u64((u64)(target_us - qdelay_us) * ERROR_MAX, target_us);
	/* This covers a qmax that is still below the target, too. */
	if (qdelay_us >= qmax_us)
		return -ERROR_MAX;
	return -(s32)div_u64((u64)(qdelay_us - target_us) * ERROR_MAX,
			     qmax_us - target_us);
}

/* The change of the window, from -STEP_UNIT to STEP_UNIT, or FUZZY_LOSS_ZONE. */
static inline s32 fuzzy_infer(s32 error, s32 trend, const s32 *trend_centres)
{
	struct fuzzy_value e = fuzzify(fuzzy_error_centres, error);
	struct fuzzy_value de = fuzzify(trend_centres, trend);
	u32 total = 0, i, j;
	s64 sum = 0;

	for (i = 0; i < 2; i++) {
		for (j = 0; j < 2; j++) {
			u32 strength = min(e.truth[i], de.truth[j]);
			s8 level = fuzzy_rules[e.set + i][de.set + j];

			if (!strength)
				continue;
			if (level == NVVL)
				return FUZZY_LOSS_ZONE;
			sum += (s64)fuzzy_output_centres[level - NVL] * strength;
			total += strength;
		}
	}
	/* One rule is always at least half true, so the total is never zero. */
	return div_s64(sum, total);
}

#endif /* FLOWER_FUZZY_H */
