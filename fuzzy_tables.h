/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * FLOWER's membership functions and rule base: figure 3 of "FLOWER - Fuzzy
 * Lower-than-Best-Effort Transport Protocol", table 4.1 of Trang's thesis.
 *
 * Every set is a triangle that falls to zero at its neighbours' centres, so a
 * row of centres describes a whole variable.  The outermost sets extend for
 * ever.
 */
#ifndef FLOWER_FUZZY_TABLES_H
#define FLOWER_FUZZY_TABLES_H

#include "core/control.h"

/* Negative or Positive; Very, Large, Medium, Small. */
enum fuzzy_level {
	NVVL = -6,	/* the loss-detection zone */
	NVL, NL, NM, NS, NVS, ZERO, PVS, PS, PM, PL, PVL
};

#define FUZZY_SETS	(PVL - NVL + 1)

/* The error e, in hundredths of a percent. */
static const s32 fuzzy_error_centres[FUZZY_SETS] = {
/*	NVL	NL	NM	NS	NVS	Z	PVS	PS	PM	PL	PVL */
	-10000,	-8000,	-6000,	-4000,	-2000,	0,	2000,	4000,	6000,	8000,	10000,
};

/*
 * The trend de, in microseconds.  The outer four are where -qmax, sde-, sde+
 * and qmax start, and the nearest that they come to zero.
 */
static const s32 fuzzy_trend_centres[FUZZY_SETS] = {
/*	-qmax	sde-	NM	NS	NVS	Z	PVS	PS	PM	sde+	qmax */
	-5000,	-4000,	-3000,	-2000,	-1000,	0,	1000,	2000,	3000,	4000,	5000,
};

#define TENTHS(n) ((n) * STEP_UNIT / 10)

/* The output, in packets per round trip. */
static const s32 fuzzy_output_centres[FUZZY_SETS] = {
	TENTHS(-10), TENTHS(-8), TENTHS(-6), TENTHS(-4), TENTHS(-2), 0,
	TENTHS(2), TENTHS(4), TENTHS(6), TENTHS(8), TENTHS(10),
};

#undef TENTHS

/* If the error is ROW and the trend is COLUMN, then the output is CELL. */
static const s8 fuzzy_rules[FUZZY_SETS][FUZZY_SETS] = {
/* e \ de	  -5  -4  -3  -2  -1   0   1   2   3   4   5 */
/* -5 */	{ -5, -5, -5, -5, -5, -5, -4, -3, -2, -1, -6 },
/* -4 */	{ -5, -5, -5, -5, -5, -4, -3, -2, -1,  0, -6 },
/* -3 */	{ -5, -5, -5, -5, -4, -3, -2, -1,  0,  1, -6 },
/* -2 */	{ -5, -5, -5, -4, -3, -2, -1,  0,  1,  2, -6 },
/* -1 */	{ -5, -5, -4, -3, -2, -1,  0,  1,  2,  3, -6 },
/*  0 */	{ -5, -4, -3, -2, -1,  0,  1,  2,  3,  4, -6 },
/*  1 */	{ -4, -3, -2, -1,  0,  1,  2,  3,  4,  5, -6 },
/*  2 */	{ -3, -2, -1,  0,  1,  2,  3,  4,  5,  5, -6 },
/*  3 */	{ -2, -1,  0,  1,  2,  3,  4,  5,  5,  5, -6 },
/*  4 */	{ -1,  0,  1,  2,  3,  4,  5,  5,  5,  5, -6 },
/*  5 */	{  0,  1,  2,  3,  4,  5,  5,  5,  5,  5, -6 },
};

#endif /* FLOWER_FUZZY_TABLES_H */
