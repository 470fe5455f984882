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
			{   28,  130,  172,  159 },
			{   84,  340,  402,  360 },
			{   43,   89,  210,  241 },
			{   54,   29,   77,  174 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  233,  215,  170,  160 },
			{  216,  215,  212,  215 },
			{  227,  226,  215,  237 },
			{  221,  217,  217,  250 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{   12,   17,   19,   22 },
			{   -8,    0,   10,   11 },
			{  -40,  -17,    0,    2 },
			{  -61,  -54,  -54,  -40 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  180,  230,  312,  437 },
			{   66,   89,   98,  118 },
			{  -87,  -74,  -72,  -65 },
			{  -99,  -80,  -73,  -66 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    2,   47,   92 },
			{    0,    1,   40,   80 },
			{    0,    1,   20,   42 },
			{    0,    1,   14,   24 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   18,   24,   38,   46 },
			{   19,   24,   39,   48 },
			{   21,   29,   43,   51 },
			{   28,   36,   50,   56 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  171,  122,   78,   76 },
			{   65,   58,   51,   46 },
			{   63,   54,   48,   44 },
			{   51,   45,   39,   38 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   30,   31,   31,   28 },
			{   40,   42,   48,   50 },
			{   58,   59,   72,   85 },
			{   59,   60,   73,   85 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{  109,  122,  147,  149 },
			{   47,   52,  107,  121 },
			{  -97,  -45,    0,    4 },
			{ -213, -158, -102,  -86 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    6,    5,    4,    3 },
			{   24,   23,   20,   19 },
			{   81,   79,   75,   74 },
			{   99,   96,   91,   84 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   82,   84,   98,  121 },
			{   92,   92,  101,  131 },
			{   93,   93,  104,  131 },
			{  102,  104,  111,  132 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
