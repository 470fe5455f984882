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
			{   35,  136,  189,  156 },
			{   81,  348,  406,  352 },
			{   48,   94,  216,  241 },
			{   51,   35,   78,  162 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  222,  211,  170,  160 },
			{  213,  216,  215,  213 },
			{  219,  225,  210,  232 },
			{  214,  214,  213,  244 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{   11,   16,   19,   21 },
			{   -9,    0,   10,   12 },
			{  -40,  -17,    0,    2 },
			{  -60,  -54,  -52,  -38 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  180,  223,  306,  445 },
			{   65,   90,   97,  124 },
			{  -94,  -79,  -72,  -59 },
			{ -103,  -81,  -75,  -61 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    2,   47,   91 },
			{    0,    1,   41,   82 },
			{    0,    1,   20,   42 },
			{    0,    1,   14,   24 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   20,   23,   39,   48 },
			{   20,   24,   39,   48 },
			{   21,   28,   42,   51 },
			{   29,   35,   49,   57 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  173,  120,   79,   78 },
			{   67,   59,   52,   48 },
			{   65,   56,   49,   46 },
			{   52,   44,   40,   39 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   30,   31,   32,   29 },
			{   39,   42,   47,   48 },
			{   57,   59,   71,   82 },
			{   59,   59,   72,   83 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{  114,  123,  153,  155 },
			{   49,   54,  112,  125 },
			{  -98,  -49,    2,    4 },
			{ -206, -159, -101,  -86 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    5,    4,    4,    3 },
			{   24,   23,   21,   20 },
			{   81,   77,   76,   74 },
			{   99,   96,   90,   84 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   83,   85,   99,  121 },
			{   92,   92,  101,  130 },
			{   92,   93,  105,  130 },
			{  102,  104,  111,  130 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
