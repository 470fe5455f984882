/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fuzzy inference on the tables of tables.h.  The sets are triangles that overlap by half, a
 * rule is as true as the product of its two inputs' truths, and the conclusions are averaged.
 * So between four cells the result goes evenly from one to the other.
 */
#ifndef FLOWER_RULES_H
#define FLOWER_RULES_H

#include "core/flower/scale.h"
#include "core/flower/tables.h"

/* Truths, and the fractions of a conclusion, are in such parts. */
#define RULE_BITS	8
#define RULE_UNIT	((s32)BIT(RULE_BITS))
/* A conclusion of 100 %. */
#define RULE_ALL	(100 * RULE_UNIT)

/* Where @x lies among the sets, in RULE_UNITs from the first. */
static inline u32 rules_grade(const s32 *centres, s32 x)
{
	u32 set = x > centres[2] ? 2 : x > centres[1], truth;

	if (x <= centres[0])
		return 0;
	if (x >= centres[RULE_SETS - 1])
		return (RULE_SETS - 1) * RULE_UNIT;
	truth = (u32)(x - centres[set]) * RULE_UNIT / (u32)(centres[set + 1] - centres[set]);
	if (!flower_is_built(WITH_FUZZY))
		truth = truth > RULE_UNIT / 2 ? RULE_UNIT : 0;
	return set * RULE_UNIT + truth;
}

static inline s32 rules_between(s32 low, s32 high, s32 truth)
{
	return low * RULE_UNIT + (high - low) * truth;
}

/* The conclusion of table @name, times RULE_UNIT. */
static inline s32 rules_infer(u32 name, s32 row, s32 column)
{
	const struct rule_table *t = &rule_tables[min_t(u32, name, RULE_TABLES - 1)];
	u32 x = rules_grade(t->rows, row), i = min_t(u32, x / RULE_UNIT, RULE_SETS - 2);
	u32 y = rules_grade(t->columns, column), j = min_t(u32, y / RULE_UNIT, RULE_SETS - 2);
	s32 upper = rules_between(t->cells[i][j], t->cells[i][j + 1], y - j * RULE_UNIT);
	s32 lower = rules_between(t->cells[i + 1][j], t->cells[i + 1][j + 1], y - j * RULE_UNIT);

	return rules_between(upper, lower, x - i * RULE_UNIT) >> RULE_BITS;
}

/* So many percent of @value as a @conclusion says, whatever its sign. */
static inline u32 rules_part(u32 value, s32 conclusion)
{
	return scale(value, max(conclusion, -conclusion), RULE_ALL);
}

/* An input: @value in percent of @unit. */
static inline s32 rules_input(u32 value, u32 unit)
{
	return scale(value, 100, unit);
}

#endif /* FLOWER_RULES_H */
