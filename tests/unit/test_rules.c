// SPDX-License-Identifier: GPL-2.0-only
/* A reader of the tables must be able to tell what they conclude. */
#include "check.h"
#include "core/flower/rules.h"

static void at_the_centres_it_concludes_the_cell(void **state)
{
	for (u32 n = 0; n < RULE_TABLES * RULE_SETS * RULE_SETS; n++) {
		u32 name = n % RULE_TABLES, i = n / RULE_TABLES % RULE_SETS;
		u32 j = n / RULE_TABLES / RULE_SETS;
		const struct rule_table *t = &rule_tables[name];

		assert_int_equal(rules_infer(name, t->rows[i], t->columns[j]),
				 t->cells[i][j] * RULE_UNIT);
	}
}

static void between_four_cells_it_goes_evenly(void **state)
{
	for (u32 n = 0, gaps = RULE_SETS - 1; n < RULE_TABLES * gaps * gaps; n++) {
		u32 name = n % RULE_TABLES, i = n / RULE_TABLES % gaps, j = n / RULE_TABLES / gaps;
		const struct rule_table *t = &rule_tables[name];
		s32 row = (3 * t->rows[i] + t->rows[i + 1]) / 4;
		s32 column = (t->columns[j] + 2 * t->columns[j + 1]) / 3;
		double x = 1. * (row - t->rows[i]) / (t->rows[i + 1] - t->rows[i]);
		double y = 1. * (column - t->columns[j]) / (t->columns[j + 1] - t->columns[j]);
		double mixed = (1 - x) * ((1 - y) * t->cells[i][j] + y * t->cells[i][j + 1]) +
			       x * ((1 - y) * t->cells[i + 1][j] + y * t->cells[i + 1][j + 1]);

		assert_between(1. * rules_infer(name, row, column) / RULE_UNIT,
			       mixed - 2, mixed + 2);
	}
}

static void beyond_the_outer_centres_nothing_changes(void **state)
{
	for (u32 name = 0; name < RULE_TABLES; name++) {
		const struct rule_table *t = &rule_tables[name];

		assert_int_equal(rules_infer(name, S32_MIN, S32_MAX),
				 t->cells[0][RULE_SETS - 1] * RULE_UNIT);
		assert_int_equal(rules_infer(name, S32_MAX, S32_MIN),
				 t->cells[RULE_SETS - 1][0] * RULE_UNIT);
	}
}

static void conclusions_and_inputs_are_percentages(void **state)
{
	assert_int_equal(rules_part(2000, 35 * RULE_UNIT), 700);
	assert_int_equal(rules_part(2000, -35 * RULE_UNIT), 700);
	assert_int_equal(rules_input(700, 2000), 35);
	assert_between(rules_input(U32_MAX, 0), 100000, S32_MAX);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(at_the_centres_it_concludes_the_cell),
		CASE(between_four_cells_it_goes_evenly),
		CASE(beyond_the_outer_centres_nothing_changes),
		CASE(conclusions_and_inputs_are_percentages),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
