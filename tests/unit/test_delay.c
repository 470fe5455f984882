// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "core/delay.h"

/* Closed minutes and older samples are kept to this. */
#define PACKING_US	255

struct flow {
	struct path		path;
	struct delay_estimator	delay;
};

static struct flow flow_with_tick(u32 tick_us)
{
	return (struct flow) {
		.path = { .now_us = MINUTE + lrand48() * 1000, .base_us = 600 * MS,
			  .tick_us = tick_us, .offset = (u32)mrand48() },
	};
}

static u32 sample(struct flow *f)
{
	struct ack ack = path_round(&f->path);

	return delay_sample_us(&f->delay, &ack);
}

/* The last estimate of a while with @forward_us of queue. */
static u32 hold(struct flow *f, u32 forward_us, u64 duration_us)
{
	u64 end_us = f->path.now_us + duration_us;
	u32 qdelay_us;

	f->path.forward_us = forward_us;
	do {
		qdelay_us = sample(f);
	} while (f->path.now_us < end_us);
	return qdelay_us;
}

static void the_first_sample_is_the_base(void **state)
{
	struct flow f = flow_with_tick(0);

	assert_int_equal(hold(&f, 30 * MS, 0), 0);
	assert_int_equal(hold(&f, 50 * MS, 0), 20 * MS);
	assert_int_equal(hold(&f, 10 * MS, 0), 0);
	assert_int_equal(hold(&f, 50 * MS, 0), 40 * MS);
}

static void a_takeover_starts_from_the_stacks_minimum(void **state)
{
	struct flow f = flow_with_tick(0);
	struct ack ack = { .now_us = f.path.now_us, .rtt_us = 680 * MS, .min_rtt_us = 600 * MS,
			   .was_mid_flow = true };

	assert_int_equal(delay_sample_us(&f.delay, &ack), 80 * MS);
	assert_near(hold(&f, 80 * MS, 3 * MINUTE), 80 * MS, PACKING_US);
	ack.rtt_us = 500 * MS;
	assert_int_equal(delay_first_base_us(&ack), 500 * MS);
}

static void the_base_lasts_between_nine_and_ten_minutes(void **state)
{
	for (int second = 0; second < 130; second += 7) {
		struct flow f = flow_with_tick(second % 2 ? 1000 : 0);

		hold(&f, 0, second * SECOND);
		assert_near(hold(&f, 40 * MS, 9 * MINUTE - 5 * SECOND), 40 * MS, PACKING_US);
		assert_int_equal(hold(&f, 40 * MS, MINUTE + 5 * SECOND), 0);
	}
}

static void closing_a_minute_rounds_its_delay_up(void **state)
{
	for (u32 low_bits = 0; low_bits < 256; low_bits += 51) {
		struct flow f = flow_with_tick(0);

		f.path.base_us = 2000 * 256 + low_bits;
		hold(&f, 0, 0);
		assert_int_equal(hold(&f, 40 * MS, 2 * MINUTE), 40 * MS - (255 - low_bits));
	}
}

static void the_next_lowest_minute_takes_over(void **state)
{
	struct flow f = flow_with_tick(0);

	hold(&f, 0, 0);
	hold(&f, 50 * MS, 3 * MINUTE);
	hold(&f, 20 * MS, 0);
	assert_near(hold(&f, 50 * MS, 8 * MINUTE), 30 * MS, PACKING_US);
}

static void idle_minutes_expire_too(void **state)
{
	static const int idle_minutes[] = { 1, 2, 8, 10, 11, 72, 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(idle_minutes); i++) {
		struct flow f = flow_with_tick(1000);

		hold(&f, 0, 5 * SECOND);
		f.path.now_us += idle_minutes[i] * MINUTE;
		assert_near(hold(&f, 40 * MS, 10 * SECOND), idle_minutes[i] < 10 ? 40 * MS : 0,
			    PACKING_US);
	}
}

static void an_empty_queue_reads_as_empty_for_a_day(void **state)
{
	struct flow f = flow_with_tick(1000);

	f.path.base_us = 10 * SECOND + 255;
	while (f.path.base_us-- > 10 * SECOND)
		assert_int_equal(hold(&f, 0, 6 * MINUTE), 0);
}

/* Each run lasts 75 minutes, so our microseconds wrap in it. */
static void the_estimate_follows_the_forward_queue_alone(void **state)
{
	static const u32 ticks_us[] = { 1, 1000, 4000, 10000 };

	for (size_t i = 0; i < ARRAY_SIZE(ticks_us); i++) {
		struct flow f = flow_with_tick(ticks_us[i]);
		u64 end_us = f.path.now_us + 75 * MINUTE;

		hold(&f, 0, 3 * SECOND);
		for (int round = 0; f.path.now_us < end_us; round++) {
			f.path.forward_us = round % 20 ? random_between(0, 300 * MS) : 0;
			f.path.reverse_us = random_between(0, 500 * MS);
			assert_near(sample(&f), f.path.forward_us, 2 * ticks_us[i] + PACKING_US);
		}
	}
}

static void with_a_useless_clock_both_queues_count(void **state)
{
	struct flow f = flow_with_tick(500 * MS);

	hold(&f, 0, MINUTE);
	f.path.reverse_us = 20 * MS;
	assert_near(hold(&f, 30 * MS, MINUTE), 50 * MS, PACKING_US);
}

static void a_failed_clock_takes_its_history_with_it(void **state)
{
	struct flow f = flow_with_tick(1000);

	hold(&f, 0, 5 * SECOND);
	f.path.offset -= 300;
	hold(&f, 0, 2 * MINUTE);
	f.path.offset += 1000000;
	assert_int_equal(hold(&f, 30 * MS, 0), 30 * MS);
	assert_near(hold(&f, 30 * MS, 2 * MINUTE), 30 * MS, PACKING_US);
}

/* Two hours with 20 ms of queue, which drains for one round every ten seconds. */
static void check_drift(u32 base_ms, s32 ppm)
{
	struct flow f = flow_with_tick(1000);
	u64 end_us = f.path.now_us + 120 * MINUTE, drain_us = 0;
	double over_ms = 0, under_ms = 0, rounds = 0, locked = 0, bound_ms;

	f.path.base_us = base_ms * MS;
	f.path.drift_ppm = ppm;
	for (; f.path.now_us < end_us; rounds++) {
		bool drain = f.path.now_us >= drain_us;
		double error_ms = (hold(&f, drain ? 0 : 20 * MS, 0) - 1.0 * f.path.forward_us) / MS;

		if (drain)
			drain_us = f.path.now_us + 10 * SECOND;
		over_ms = fmax(over_ms, error_ms);
		under_ms = fmax(under_ms, -error_ms);
		locked += peer_clock_mode(&f.delay.clock) == FLOWER_MODE_OWD;
	}
	print_message("%+4d ppm, RTT %3u ms: %5.1f ms over, %4.1f ms under, %3.0f %% on OWD\n",
		      ppm, base_ms, over_ms, under_ms, 100 * locked / rounds);

	/* A fast peer adds ten minutes of drift, unless its clock is dropped first. */
	bound_ms = fmin(fmax(ppm, 0) * 0.6, base_ms + 2);
	assert_between(over_ms, 0.9 * bound_ms, bound_ms + (ppm > 0 ? 20 : 2));

	/*
	 * A slow one hides two ticks, and the drift since the queue last drained or,
	 * if its clock was dropped, that of the longest watch.
	 */
	assert_between(under_ms, 0, 2 + abs(ppm) * (locked / rounds > 0.999 ? 0.011 : 0.256));
}

static void drift_costs_no_more_than_it_adds_in_ten_minutes(void **state)
{
	static const s32 drifts_ppm[] = { -200, -50, 50, 200 };

	for (size_t i = 0; i < ARRAY_SIZE(drifts_ppm); i++) {
		check_drift(600, drifts_ppm[i]);
		check_drift(50, drifts_ppm[i]);
	}
}

static void the_filter_takes_the_least_of_four(void **state)
{
	struct delay_filter filter = {};
	u32 samples[2000];

	for (int k = 0; k < (int)ARRAY_SIZE(samples); k++) {
		u32 least_us = U32_MAX;

		samples[k] = 256 * random_between(1, 65535);
		for (int i = max(k - 3, 0); i <= k; i++)
			least_us = min(least_us, samples[i]);
		assert_int_equal(delay_filter_us(&filter, samples[k], k % 10 == 9), least_us);
	}
}

static void the_filter_keeps_four_samples_in_a_round_of_any_length(void **state)
{
	for (u32 acks = 4; acks < 600; acks++) {
		struct delay_filter filter = {};

		for (u32 k = 1; k < acks; k++)
			delay_filter_us(&filter, 256 * k, false);
		assert_int_equal(delay_filter_us(&filter, 256 * acks, true), 256 * (acks - 3));
	}
}

static void the_filter_forgets_the_round_before(void **state)
{
	for (u32 acks = 1; acks <= 4; acks++) {
		struct delay_filter filter = {};

		/* The queue rises, so the least sample is the oldest that counts. */
		for (u32 k = 1; k <= 20; k++) {
			u32 least_us = delay_filter_us(&filter, 256 * k, k % acks == 0);

			if (k % acks == 0)
				assert_int_equal(least_us, 256 * (k - acks + 1));
		}
	}
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_first_sample_is_the_base),
		CASE(a_takeover_starts_from_the_stacks_minimum),
		CASE(the_base_lasts_between_nine_and_ten_minutes),
		CASE(closing_a_minute_rounds_its_delay_up),
		CASE(the_next_lowest_minute_takes_over),
		CASE(idle_minutes_expire_too),
		CASE(an_empty_queue_reads_as_empty_for_a_day),
		CASE(the_estimate_follows_the_forward_queue_alone),
		CASE(with_a_useless_clock_both_queues_count),
		CASE(a_failed_clock_takes_its_history_with_it),
		CASE(drift_costs_no_more_than_it_adds_in_ten_minutes),
		CASE(the_filter_takes_the_least_of_four),
		CASE(the_filter_keeps_four_samples_in_a_round_of_any_length),
		CASE(the_filter_forgets_the_round_before),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
