/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's rule tables.  scripts/train writes this file, and docs/design.md says what each
 * input is.
 */
#ifndef FLOWER_TABLES_H
#define FLOWER_TABLES_H

#include "core/arith.h"

#define RULE_SETS	4

/* Each input has the centres of its fuzzy sets, and each pair of sets a conclusion. */
struct rule_table {
	s32	rows[RULE_SETS];
	s32	columns[RULE_SETS];
	s16	cells[RULE_SETS][RULE_SETS];
};

enum rule_table_name {
	/* The queue that a rough link needs beyond the target, in % of noise plus wander */
	TABLE_MARGIN,
	/* The queue that raises an alarm, in % of the target */
	TABLE_ALARM,
	/* The step of the window in a round, in % of the packets that make up the target */
	TABLE_STEER,
	/* What a round adds to the room, in % of a round, or takes off it, in % of the room */
	TABLE_ROOM,
	/* What a round with room adds to the window, in % of it */
	TABLE_FILL,
	/* What an alarm leaves of the window, in % */
	TABLE_CUT,
	/* What a round after the cut leaves of the window, in %; from 100 on it returns */
	TABLE_VERDICT,
	/* The least to go back to if nobody was there, in % of the window before the cut */
	TABLE_RESUME,
	/* How much of a round away counts as calm, in %; below 0 the rival is still there */
	TABLE_CALM,
	/* The calm that a return needs, in % of three round trips or of a second */
	TABLE_WAIT,
	/* The most to take while people are about, in % of the link; none from 100 on */
	TABLE_CEILING,
	RULE_TABLES
};

static const struct rule_table rule_tables[] = {
	[TABLE_MARGIN] = {
		{ 30, 400, 3000, 16000 },	/* noise, us */
		{ 300, 1500, 5000, 20000 },	/* wander, us */
		{
			{   39,  130,  183,  126 },
			{   97,  369,  446,  333 },
			{   57,   82,  207,  208 },
			{   58,   25,   64,  137 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  239,  216,  170,  160 },
			{  220,  217,  231,  230 },
			{  238,  235,  227,  257 },
			{  205,  212,  209,  244 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{   11,   18,   19,   20 },
			{   -9,    0,   10,   12 },
			{  -41,  -17,    0,    2 },
			{  -60,  -54,  -54,  -41 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  155,  216,  304,  420 },
			{   41,   81,   87,  113 },
			{  -92,  -77,  -77,  -54 },
			{ -106,  -83,  -82,  -63 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    2,   47,   91 },
			{    0,    1,   41,   80 },
			{    0,    1,   20,   41 },
			{    0,    1,   14,   20 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   18,   23,   39,   50 },
			{   18,   24,   39,   50 },
			{   18,   25,   40,   51 },
			{   27,   39,   50,   60 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  179,  119,   79,   79 },
			{   69,   56,   51,   50 },
			{   64,   55,   46,   46 },
			{   50,   41,   39,   38 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   30,   32,   33,   30 },
			{   44,   41,   49,   50 },
			{   59,   60,   73,   84 },
			{   59,   61,   75,   86 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{  113,  132,  138,  166 },
			{   59,   63,  105,  143 },
			{  -95,  -44,   -2,    5 },
			{ -208, -169, -121,  -96 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    7,    4,    3,    2 },
			{   21,   20,   18,   18 },
			{   78,   74,   70,   70 },
			{   95,   92,   90,   83 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   82,   84,   97,  119 },
			{   94,   94,  100,  128 },
			{   94,   95,  105,  129 },
			{  102,  103,  110,  129 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
