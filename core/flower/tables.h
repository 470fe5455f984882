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
			{   30,  150,  200,  200 },
			{   60,  330,  380,  350 },
			{   50,  110,  260,  300 },
			{   70,   70,  130,  180 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  220,  220,  190,  200 },
			{  190,  210,  220,  190 },
			{  220,  210,  190,  210 },
			{  190,  200,  190,  210 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{   12,   18,   20,   22 },
			{   -8,    2,   10,   14 },
			{  -38,  -15,    0,    4 },
			{  -56,  -52,  -48,  -35 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  180,  200,  310,  440 },
			{   76,   82,  110,  110 },
			{  -98,  -88,  -78,  -66 },
			{ -110, -100,  -86,  -80 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    2,   52,   96 },
			{    0,    1,   44,   84 },
			{    0,    1,   22,   42 },
			{    0,    1,   14,   22 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   20,   26,   38,   46 },
			{   20,   26,   38,   48 },
			{   22,   28,   42,   50 },
			{   26,   32,   46,   54 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  180,  130,   76,   74 },
			{   68,   68,   52,   52 },
			{   64,   64,   50,   48 },
			{   48,   48,   36,   36 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   30,   30,   30,   30 },
			{   40,   40,   50,   50 },
			{   55,   55,   70,   80 },
			{   60,   60,   75,   85 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{   98,  120,  140,  140 },
			{   44,   60,  110,  120 },
			{  -92,  -46,    3,    8 },
			{ -200, -140,  -88,  -70 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    1,    1,    1,    0 },
			{   20,   20,   18,   16 },
			{   78,   72,   72,   68 },
			{   96,   96,   88,   88 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   80,   82,   96,  120 },
			{   88,   88,   98,  130 },
			{   88,   88,  100,  130 },
			{  102,  102,  110,  130 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
