// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "published/fledbat.h"

const u32 controller_least_window = WINDOW_UNIT;

static struct fledbat_params params;

void controller_tune(void)
{
	params.target_us = draw(1, 1000) * MS;
	params.alpha_milli = draw(1, MILLI);
	params.zeta_micro = draw(1, 100 * MICRO);
	params.min_window = draw(1, 2) * WINDOW_UNIT;
}

void controller_ack(void *state, const struct ack *ack)
{
	fledbat_ack(state, ack, &params);
}
