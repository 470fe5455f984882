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
			{   30,  129,  175,  159 },
			{   77,  352,  404,  354 },
			{   36,   88,  211,  243 },
			{   50,   30,   74,  165 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  223,  207,  170,  160 },
			{  213,  213,  210,  209 },
			{  223,  218,  204,  229 },
			{  210,  213,  208,  243 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{   11,   16,   20,   22 },
			{   -9,    0,   10,   11 },
			{  -41,  -17,    0,    2 },
			{  -62,  -55,  -54,  -39 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  180,  222,  306,  446 },
			{   65,   89,  101,  125 },
			{  -93,  -78,  -72,  -57 },
			{  -99,  -79,  -73,  -57 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    2,   48,   92 },
			{    0,    1,   41,   82 },
			{    0,    1,   20,   42 },
			{    0,    1,   14,   24 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   19,   24,   39,   47 },
			{   20,   25,   40,   49 },
			{   20,   28,   42,   51 },
			{   29,   37,   51,   58 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  169,  121,   79,   75 },
			{   66,   59,   52,   49 },
			{   63,   56,   47,   44 },
			{   52,   43,   39,   37 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   29,   32,   32,   28 },
			{   38,   40,   46,   47 },
			{   54,   58,   70,   79 },
			{   59,   59,   72,   84 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{  112,  123,  149,  153 },
			{   46,   55,  108,  122 },
			{  -96,  -44,    1,    4 },
			{ -212, -154, -104,  -86 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    6,    5,    4,    3 },
			{   25,   24,   22,   21 },
			{   83,   79,   76,   75 },
			{  102,   99,   91,   84 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   82,   84,   98,  120 },
			{   91,   91,  100,  129 },
			{   92,   92,  104,  130 },
			{  102,  104,  111,  130 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
