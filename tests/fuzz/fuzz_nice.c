// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "published/nice.h"

const u32 controller_least_window = NICE_WINDOW_MIN;

static struct nice_params params;

void controller_tune(void)
{
	params.threshold_milli = draw(1, MILLI);
	params.fraction_milli = draw(1, MILLI);
}

void controller_ack(void *state, const struct ack *ack)
{
	struct nice *n = state;

	nice_ack(n, ack, &params);
	if (n->control.window < WINDOW_PAIR)
		require(nice_pause_us(n, ack) <= DELAY_MAX_US, "the pause is within its bounds");
}
