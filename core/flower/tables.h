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
			{   80,  186,  202,  179 },
			{   49,  385,  403,  279 },
			{   61,  243,  276,  245 },
			{   43,   85,  113,  135 },
		},
	},
	[TABLE_ALARM] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{  214,  213,  198,  213 },
			{  189,  193,  207,  185 },
			{  229,  208,  197,  228 },
			{  211,  223,  188,  229 },
		},
	},
	[TABLE_STEER] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ -100, -25, 0, 50 },	/* trend, % */
		{
			{    6,    9,   11,   16 },
			{  -13,   -5,   10,   11 },
			{  -47,  -20,    0,    3 },
			{  -68,  -67,  -56,  -46 },
		},
	},
	[TABLE_ROOM] = {
		{ 0, 50, 100, 200 },	/* queue, % */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{  194,  211,  301,  476 },
			{   63,   65,   85,  111 },
			{ -109,  -95,  -94,  -73 },
			{ -114,  -96,  -94,  -73 },
		},
	},
	[TABLE_FILL] = {
		{ 2, 20, 60, 100 },	/* share, % */
		{ 200, 500, 1000, 3200 },	/* room, % */
		{
			{    0,    0,   40,   78 },
			{    0,    0,   39,   62 },
			{    0,    0,   15,   30 },
			{    0,    0,    7,   10 },
		},
	},
	[TABLE_CUT] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   19,   20,   36,   51 },
			{   25,   28,   40,   61 },
			{   28,   29,   46,   64 },
			{   28,   30,   46,   64 },
		},
	},
	[TABLE_VERDICT] = {
		{ 100, 200, 400, 800 },	/* valley, % */
		{ 50, 100, 150, 400 },	/* peak, % */
		{
			{  197,  148,   93,   78 },
			{   77,   76,   61,   61 },
			{   70,   70,   59,   59 },
			{   52,   48,   44,   42 },
		},
	},
	[TABLE_RESUME] = {
		{ 0, 50, 200, 800 },	/* roughness, % */
		{ 20000, 80000, 300000, 600000 },	/* length, us */
		{
			{   28,   32,   30,   24 },
			{   31,   33,   45,   51 },
			{   45,   57,   69,   78 },
			{   46,   58,   70,   79 },
		},
	},
	[TABLE_CALM] = {
		{ 15, 40, 100, 200 },	/* valley, % */
		{ 10, 30, 100, 300 },	/* depth, % */
		{
			{  117,  141,  159,  160 },
			{   57,   61,  109,  120 },
			{ -100,  -28,    9,   11 },
			{ -199, -142,  -76,  -73 },
		},
	},
	[TABLE_WAIT] = {
		{ 200, 1000, 4000, 16000 },	/* visit, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{    6,    5,    3,    0 },
			{   27,   27,   24,   19 },
			{   85,   74,   71,   63 },
			{  107,  105,  103,   85 },
		},
	},
	[TABLE_CEILING] = {
		{ 0, 20000, 40000, 60000 },	/* absence, ms */
		{ 0, 50, 200, 800 },	/* roughness, % */
		{
			{   82,   84,   99,  126 },
			{   91,   91,  100,  138 },
			{   91,   92,  105,  139 },
			{  103,  105,  114,  141 },
		},
	},
};

#endif /* FLOWER_TABLES_H */
