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
			{   35,  117,  168,  112 },
			{   85,  349,  430,  322 },
			{   50,  103,  216,  217 },
			{   38,   32,   68,  136 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  247,  214,  200,  214 },
			{  226,  234,  224,  223 },
			{  247,  247,  227,  256 },
			{  225,  225,  220,  261 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{   12,   19,   20,   22 },
			{   -9,   -1,   10,   12 },
			{  -42,  -18,    0,    0 },
			{  -58,  -53,  -53,  -38 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  154,  213,  287,  404 },
			{   44,   76,   87,  113 },
			{  -97,  -76,  -72,  -60 },
			{ -101,  -84,  -83,  -71 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    2,   44,   85 },
			{    0,    1,   40,   78 },
			{    0,    1,   19,   40 },
			{    0,    1,   13,   19 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   20,   25,   41,   50 },
			{   20,   26,   42,   50 },
			{   20,   27,   44,   50 },
			{   30,   37,   52,   57 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  164,  117,   77,   76 },
			{   66,   56,   52,   51 },
			{   59,   55,   47,   47 },
			{   50,   43,   40,   40 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   32,   35,   35,   28 },
			{   42,   43,   46,   50 },
			{   61,   62,   70,   81 },
			{   62,   63,   71,   82 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{  108,  126,  141,  146 },
			{   56,   63,  104,  127 },
			{ -100,  -45,   -3,   -1 },
			{ -218, -168, -119, -100 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    6,    6,    4,    4 },
			{   29,   29,   26,   26 },
			{   81,   79,   75,   75 },
			{   96,   93,   88,   83 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   82,   85,  100,  120 },
			{   91,   91,  101,  126 },
			{   93,   93,  106,  129 },
			{  103,  105,  111,  131 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
