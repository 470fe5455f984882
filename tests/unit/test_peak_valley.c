// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "peak_valley.h"

/* Samples are in the detector's own unit, so that packing loses nothing. */
#define UNIT_US	256

static u32 feed(struct peak_valley *pv, u32 sample, int times)
{
	while (times--)
		peak_valley_update(pv, sample * UNIT_US);
	return peak_valley_qmax_us(pv) / UNIT_US;
}

/* A peak, and a valley after it. */
static u32 feed_wave(struct peak_valley *pv, u32 peak)
{
	feed(pv, peak, 1);
	feed(pv, 1, 1);
	return feed(pv, 2, 5);
}

static void a_peak_shows_after_five_lower_samples(void **state)
{
	struct peak_valley pv = {};

	feed(&pv, 400, 1);
	assert_int_equal(feed(&pv, 399, 4), 0);
	assert_int_equal(feed(&pv, 399, 1), 400);
}

static void a_flat_or_rising_queue_has_no_peak(void **state)
{
	struct peak_valley pv = {};

	assert_int_equal(feed(&pv, 400, 20), 0);
	for (u32 sample = 400; sample < 420; sample++)
		assert_int_equal(feed(&pv, sample, 1), 0);
}

static void a_second_peak_needs_a_valley_first(void **state)
{
	struct peak_valley pv = {};

	feed(&pv, 400, 1);
	feed(&pv, 100, 10);
	feed(&pv, 800, 1);
	assert_int_equal(feed(&pv, 100, 10), 400);
	feed(&pv, 99, 1);
	feed(&pv, 700, 1);
	assert_int_equal(feed(&pv, 100, 5), 700);
}

static void a_peak_counts_only_above_the_average_peak(void **state)
{
	struct peak_valley pv = {};

	assert_int_equal(feed_wave(&pv, 800), 800);
	assert_int_equal(pv.threshold, 100);
	assert_int_equal(feed_wave(&pv, 100), 800);
	assert_int_equal(feed_wave(&pv, 101), 101);
}

static void the_highest_covers_the_last_five_samples_and_qmax(void **state)
{
	struct peak_valley pv = {};
	u32 q[500] = {};

	for (size_t k = 4; k < ARRAY_SIZE(q); k++) {
		u32 highest;

		q[k] = random_between(1, 1000);
		highest = feed(&pv, q[k], 1);
		for (size_t i = k - 4; i <= k; i++)
			highest = max(highest, q[i]);
		assert_int_equal(peak_valley_newest_us(&pv), q[k] * UNIT_US);
		assert_int_equal(peak_valley_highest_us(&pv), highest * UNIT_US);
	}
}

static void the_largest_delays_saturate(void **state)
{
	struct peak_valley pv = {};

	for (int i = 0; i < 200; i++)
		assert_int_equal(feed_wave(&pv, 1 << 20), 0xffff);
	assert_near(pv.threshold, 0xffff, 4);
}

/* Figure 4.2 of the thesis. */
struct figure {
	bool	finding_peak;
	double	s;
	double	qmax;
	int	peaks;
};

static void figure_step(struct figure *f, const double window[6])
{
	double right_max = window[1], right_min = window[1];

	for (int i = 2; i < 6; i++) {
		right_max = fmax(right_max, window[i]);
		right_min = fmin(right_min, window[i]);
	}
	if (f->finding_peak && window[0] > right_max) {
		f->finding_peak = false;
		f->peaks++;
		f->s = (1 - 0.125) * f->s + 0.125 * window[0];
		if (window[0] > f->s)
			f->qmax = window[0];
	} else if (!f->finding_peak && window[0] < right_min) {
		f->finding_peak = true;
	}
}

static void the_detector_matches_the_reference(void **state)
{
	struct figure f = { .finding_peak = true };
	struct peak_valley pv = {};
	double q[5000];

	for (size_t k = 0; k < ARRAY_SIZE(q); k++) {
		u32 qmax;

		/* Few distinct values, so that ties are common. */
		q[k] = 2000 * random_between(0, 30);
		qmax = feed(&pv, q[k], 1);
		if (k >= 5)
			figure_step(&f, &q[k - 5]);
		assert_int_equal(pv.seek_valley, !f.finding_peak);
		/* Each peak rounds by half a unit, and the error decays by 1/8. */
		assert_near(pv.threshold, f.s, 4);
		assert_near(qmax, f.qmax, 0);
	}
	assert_between(f.peaks, 200, 1000);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(a_peak_shows_after_five_lower_samples),
		CASE(a_flat_or_rising_queue_has_no_peak),
		CASE(a_second_peak_needs_a_valley_first),
		CASE(a_peak_counts_only_above_the_average_peak),
		CASE(the_highest_covers_the_last_five_samples_and_qmax),
		CASE(the_largest_delays_saturate),
		CASE(the_detector_matches_the_reference),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
