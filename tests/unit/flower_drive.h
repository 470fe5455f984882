/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TESTS_FLOWER_DRIVE_H
#define TESTS_FLOWER_DRIVE_H

#include "core/flower/flower.h"
#include "core/flower/flower_pace.h"

/*
 * Hand flower an ACK as tcp_flower.c does, where one without news takes a short cut.
 * Returns whether it decided anything, and so whether the pace is due to be set.
 */
static inline bool flower_drive(struct flower *f, struct ack *ack, u32 limit_us)
{
	if (!f->path.base_us || !ack->rtt_us || ack->events || ack->round_end ||
	    ack->recovering || ack->lost || ack->holes) {
		flower_ack(f, ack, limit_us);
		return true;
	}

	if (flower_is_steady(f) && flower_skim(f, ack))
		return false;
	flower_sample(f, ack);
	if (!flower_is_alarmed(f))
		return false;
	flower_decide(f, ack, limit_us);
	return true;
}

#endif /* TESTS_FLOWER_DRIVE_H */
