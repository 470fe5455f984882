// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "published/ledbat.h"

const u32 controller_least_window = WINDOW_UNIT;

static struct ledbat_params params;

void controller_tune(void)
{
	params.target_us = draw(1, 100) * MS;
	params.gain_milli = draw(1, 1000 * MILLI);
	params.decrease_gain_milli = draw(1, 1000 * MILLI);
	params.slow_start = draw(LEDBAT_NO_SLOW_START, LEDBAT_UNTIL_LOSS);
	params.min_window = draw(1, 2) * WINDOW_UNIT;
}

void controller_ack(void *state, const struct ack *ack)
{
	ledbat_ack(state, ack, &params);
}
