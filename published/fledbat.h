/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * fLEDBAT: the fair LEDBAT of Carofiglio et al., equation 3 of their paper.  For
 * each packet acknowledged
 *
 *	cwnd += alpha / cwnd - zeta * max(queuing delay - target, 0) / target
 *
 * The decrease is not divided by the window, so over a round trip it is in
 * proportion to it, and the larger flow gives up more.  Loss halves the window.
 * There is no slow start.
 *
 * Differences from the paper:
 *
 * - The least window is two packets unless set to the paper's one: a lone packet
 *   waits for the delayed-ACK timer, and the wait reads as queue.  The two are
 *   kept together, as in ledbat.h.
 * - The queuing delay is RFC 6817's (delay.h), filtered and with a base that
 *   expires.  The paper takes each sample as it comes, less the least ever.
 * - Pacing is an option, as in ledbat.h.  The paper does not mention it, but its
 *   authors' simulator paces, and without it a chunk's first burst reads as queue.
 * - The paper has no timeouts and no idle senders.  They are handled as in
 *   ledbat.h, and the window does not grow while it is unused or in recovery.
 *
 * Ranges: those of ledbat.h.  The decrease saturates at 4294 packets for each one
 * acknowledged.
 */
#ifndef FLOWER_FLEDBAT_H
#define FLOWER_FLEDBAT_H

#include "published/ledbat.h"

struct fledbat_params {
	u32	target_us;	/* 1 ms to 1 s */
	u32	alpha_milli;	/* at most MILLI */
	u32	zeta_micro;	/* at most 100 * MICRO */
	u32	min_window;	/* WINDOW_UNIT or WINDOW_PAIR */
};

/* zeta * (q - target) / target for a whole window, in STEP_UNITs. */
static inline s64 fledbat_decrease(const struct control *c, const struct fledbat_params *p)
{
	u64 each_micro, packets_micro;

	if (c->qdelay_us <= p->target_us)
		return 0;

	each_micro = div_u64((u64)p->zeta_micro * (c->qdelay_us - p->target_us), p->target_us);
	each_micro = min_t(u64, each_micro, U32_MAX);
	packets_micro = min_t(u64, each_micro * c->window / WINDOW_UNIT,
			      (u64)PACKETS_MAX * MICRO);

	/* With their common factor left in, the product would not fit 64 bits. */
	return div_u64(packets_micro * (STEP_UNIT / 64), MICRO / 64);
}

static inline void fledbat_ack(struct ledbat *l, const struct ack *ack,
			       const struct fledbat_params *p)
{
	struct control *c = &l->control;
	s64 increase = div_s64((s64)p->alpha_milli * STEP_UNIT, MILLI);

	ledbat_measure(l, ack, p->target_us);
	if (!ledbat_events(c, ack, p->min_window))
		ledbat_spread_if_used(c, ack, increase - fledbat_decrease(c, p), p->min_window);
}

#endif /* FLOWER_FLEDBAT_H */
