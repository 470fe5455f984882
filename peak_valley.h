/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * FLOWER's peak-valley detector (section 4.2.2 of Trang's thesis).  Fed one
 * queuing delay per round trip, it finds qmax: how long the queue gets.
 *
 * It looks for a peak and for a valley in turn.  A sample is a peak if it is
 * above the five that follow it, and a valley if it is below them all.  A peak
 * becomes qmax only if it is above S, the moving average of peaks.
 */
#ifndef FLOWER_PEAK_VALLEY_H
#define FLOWER_PEAK_VALLEY_H

#include "core/arith.h"

#define PEAK_NEIGHBOURS	5	/* the thesis's n */
#define PEAK_WEIGHT	8	/* 1 / alpha */

/* Delays are packed.  The sixth sample of the window is the one arriving. */
struct peak_valley {
	u16	window[PEAK_NEIGHBOURS];	/* oldest first */
	u16	threshold;			/* S */
	u16	qmax;
	bool	seek_valley;
};

static inline void peak_valley_found_peak(struct peak_valley *pv, u16 peak)
{
	pv->threshold = ((u32)pv->threshold * (PEAK_WEIGHT - 1) + peak + PEAK_WEIGHT / 2) /
			PEAK_WEIGHT;
	if (peak > pv->threshold)
		pv->qmax = peak;
	pv->seek_valley = true;
}

static inline void peak_valley_update(struct peak_valley *pv, u32 qdelay_us)
{
	u16 oldest = pv->window[0], newest = delay_pack(qdelay_us);
	u16 lowest = newest, highest = newest;
	int i;

	for (i = 1; i < PEAK_NEIGHBOURS; i++) {
		lowest = min(lowest, pv->window[i]);
		highest = max(highest, pv->window[i]);
		pv->window[i - 1] = pv->window[i];
	}
	pv->window[PEAK_NEIGHBOURS - 1] = newest;

	if (pv->seek_valley)
		pv->seek_valley = oldest >= lowest;
	else if (oldest > highest)
		peak_valley_found_peak(pv, oldest);
}

/* Zero until the first peak. */
static inline u32 peak_valley_qmax_us(const struct peak_valley *pv)
{
	return delay_unpack(pv->qmax);
}

static inline u32 peak_valley_newest_us(const struct peak_valley *pv)
{
	return delay_unpack(pv->window[PEAK_NEIGHBOURS - 1]);
}

/* qmax, or a higher sample that is too new to have been judged. */
static inline u32 peak_valley_highest_us(const struct peak_valley *pv)
{
	u16 highest = pv->qmax;
	int i;

	for (i = 0; i < PEAK_NEIGHBOURS; i++)
		highest = max(highest, pv->window[i]);
	return delay_unpack(highest);
}

#endif /* FLOWER_PEAK_VALLEY_H */
