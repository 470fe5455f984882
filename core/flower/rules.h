/* SPDX-License-Identifier: GPL-2.0-only */
/* The paper's rule base (fuzzy_tables.h), with its inputs measured in targets. */
#ifndef FLOWER_RULES_H
#define FLOWER_RULES_H

#include "core/flower/scale.h"
#include "core/fuzzy.h"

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
