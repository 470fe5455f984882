// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "core/fuzzy.h"
#include "thesis.h"

static double output(s32 error, s32 trend_us, const s32 *centres)
{
	s32 step = fuzzy_infer(error, trend_us, centres);

	return step == FUZZY_LOSS_ZONE ? -INFINITY : step_packets(step);
}

static void the_tables_hold_the_papers_centres(void **state)
{
	assert_int_equal(FUZZY_SETS, 11);
	for (int level = -5; level <= 5; level++) {
		assert_int_equal(fuzzy_error_centres[level + 5], level * 20 * 100);
		assert_int_equal(fuzzy_trend_centres[level + 5], level * MS);
		assert_near(step_packets(fuzzy_output_centres[level + 5]), level * 0.2, 0.0000001);
	}
}

/* At the centres of two sets one rule fires alone. */
static void all_121_rules_fire_as_in_the_paper(void **state)
{
	for (int e = -5; e <= 5; e++) {
		for (int de = -5; de <= 5; de++) {
			int level = thesis_rule(e, de);

			assert_int_equal(fuzzy_rules[e + 5][de + 5], level);
			assert_near(output(e * 2000, de * MS, fuzzy_trend_centres),
				    level == -6 ? -INFINITY : level * 0.2, 0.0000001);
		}
	}
}

static void the_papers_example_gives_055(void **state)
{
	struct fuzzy_value e = fuzzify(fuzzy_error_centres, 3500);

	assert_int_equal(e.set, PVS - NVL);
	assert_near(e.truth[0], 0.25 * FUZZY_TRUE, 0);
	assert_near(e.truth[1], 0.75 * FUZZY_TRUE, 0);
	assert_near(output(3500, 1 * MS, fuzzy_trend_centres), 0.55, 0.000001);
}

/* Section 4.6.4 has the example, and section 4.4.2 the two rules. */
static void the_reference_agrees_with_the_thesis(void **state)
{
	const struct thesis_trend first = { 5, 4, 4 };

	assert_near(thesis_output(35, 1, &first), 0.55, 0.000000000001);
	assert_int_equal(thesis_rule(PVL, ZERO), PVL);
	assert_int_equal(thesis_rule(NVS, NVS), NS);
}

static void check_error(u32 q_us, u32 target_us, u32 qmax_us)
{
	s32 error = fuzzy_error(q_us, target_us, qmax_us);
	double wanted = 100 * thesis_error(q_us / 1e3, target_us / 1e3, qmax_us / 1e3);

	assert_between(error, q_us > target_us ? -10000 : 0, q_us < target_us ? 10000 : 0);
	assert_near(error, wanted, 1.0001);
}

/* A small target makes "every" literal: all orders and ties of the three. */
static void the_error_has_the_right_sign_for_every_q_and_qmax(void **state)
{
	for (u32 q_us = 0; q_us <= 300; q_us++) {
		for (u32 qmax_us = 0; qmax_us <= 300; qmax_us++) {
			s32 error = fuzzy_error(q_us, 100, qmax_us);

			assert_int_equal(error > 0, q_us < 100);
			assert_int_equal(error < 0, q_us > 100);
			check_error(q_us, 100, qmax_us);
		}
	}
}

static void the_error_matches_the_reference_over_its_whole_range(void **state)
{
	for (int i = 0; i < 20000; i++)
		check_error(random_magnitude(DELAY_MAX_US), MS * random_magnitude(1000),
			    random_magnitude(DELAY_MAX_US));
	check_error(0, SECOND, 0);
	check_error(DELAY_MAX_US, MS, DELAY_MAX_US);
	check_error(DELAY_MAX_US - 1, MS, DELAY_MAX_US);
}

static void inference_matches_the_reference(void **state)
{
	for (int i = 0; i < 5000; i++) {
		s32 rise_us = 3999 + random_magnitude(SECOND);
		s32 fall_us = 3999 + random_magnitude(SECOND);
		s32 qmax_us = max(rise_us, fall_us) + random_magnitude(15 * SECOND);
		s32 centres[] = { -qmax_us, -rise_us, -3000, -2000, -1000, 0, 1000, 2000, 3000,
				  fall_us, qmax_us };
		struct thesis_trend t = { qmax_us / 1e3, rise_us / 1e3, fall_us / 1e3 };
		s32 error = random_between(-10000, 10000);
		s32 trend_us = i % 2 ? random_between(-rise_us, fall_us) :
				       random_magnitude(DELAY_MAX_US) * (i % 4 - 1.0);

		assert_near(output(error, trend_us, centres),
			    thesis_output(error / 100.0, trend_us / 1e3, &t), 0.00002);
	}
}

static void the_outer_sets_extend_for_ever(void **state)
{
	assert_near(output(S32_MAX, 0, fuzzy_trend_centres), 1, 0);
	assert_near(output(S32_MIN, 0, fuzzy_trend_centres), -1, 0);
	assert_near(output(10000, S32_MIN, fuzzy_trend_centres), 0, 0);
	assert_near(output(0, S32_MAX, fuzzy_trend_centres), -INFINITY, 0);
}

/* "Even if the certainty is small", says section 4.5.2. */
static void the_loss_zone_begins_one_microsecond_past_sde(void **state)
{
	const s32 centres[] = { -16 * SECOND, -4000, -3000, -2000, -1000, 0, 1000, 2000, 3000,
				4000, 16 * SECOND };

	for (s32 error = -10000; error <= 10000; error += 125) {
		assert_between(output(error, 4000, centres), -1, 1);
		assert_near(output(error, 4001, centres), -INFINITY, 0);
	}
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_tables_hold_the_papers_centres),
		CASE(all_121_rules_fire_as_in_the_paper),
		CASE(the_papers_example_gives_055),
		CASE(the_reference_agrees_with_the_thesis),
		CASE(the_error_has_the_right_sign_for_every_q_and_qmax),
		CASE(the_error_matches_the_reference_over_its_whole_range),
		CASE(inference_matches_the_reference),
		CASE(the_outer_sets_extend_for_ever),
		CASE(the_loss_zone_begins_one_microsecond_past_sde),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
