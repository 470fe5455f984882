// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "published/dgledbat.h"

const u32 controller_least_window = WINDOW_UNIT;

static struct dgledbat_params params;

void controller_tune(void)
{
	params.target_us = draw(1, 1000) * MS;
	params.t_stdy_us = draw(10, 1000000) * MS;
	params.dw_user_milli = draw(1, 1000 * MILLI);
	params.tau_user_us = draw(1, 16000) * MS;
	params.delta_milli = draw(0, 200);
}

void controller_ack(void *state, const struct ack *ack)
{
	dgledbat_ack(state, ack, &params);
}
