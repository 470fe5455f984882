// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "published/ledbatpp.h"

const u32 controller_least_window = WINDOW_UNIT;

static struct ledbatpp_params params;

void controller_tune(void)
{
	params.target_us = draw(1, 1000) * MS;
}

void controller_ack(void *state, const struct ack *ack)
{
	ledbatpp_ack(state, ack, &params);
}
