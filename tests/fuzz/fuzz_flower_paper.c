// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "published/flower_paper.h"

const u32 controller_least_window = WINDOW_UNIT;

static u32 target_us;

void controller_tune(void)
{
	target_us = draw(1, 1000) * MS;
}

void controller_ack(void *state, const struct ack *ack)
{
	flower_paper_ack(state, ack, target_us);
}
