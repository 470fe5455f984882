// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "core/peer_clock.h"

static const u32 usual_ticks_us[] = {
	1, 2, 5, 10, 20, 50, 100, 200, 250, 500, 1000, 2000, 2500, 4000, 5000, 10000,
};

struct flow {
	struct path		path;
	struct peer_clock	clock;
};

static struct flow flow_with_tick(u32 tick_us)
{
	return (struct flow) {
		.path = { .now_us = MINUTE, .base_us = 100 * MS, .tick_us = tick_us,
			  .offset = (u32)mrand48() },
	};
}

static u32 deliver(struct flow *f, struct ack ack)
{
	return peer_clock_delay_us(&f->clock, &ack, f->path.base_us);
}

static u32 round_trip(struct flow *f)
{
	return deliver(f, path_round(&f->path));
}

static bool is_locked(const struct flow *f)
{
	return peer_clock_mode(&f->clock) == FLOWER_MODE_OWD;
}

/* The seconds until the clock is trusted, or infinity after 20 minutes. */
static double lock(struct flow *f)
{
	u64 start_us = f->path.now_us;

	while (!is_locked(f)) {
		if (f->path.now_us - start_us > 20 * MINUTE)
			return INFINITY;
		assert_int_equal(round_trip(f), path_rtt_us(&f->path));
	}
	return (f->path.now_us - start_us) / 1e6;
}

static struct flow locked_flow(u32 tick_us)
{
	struct flow f = flow_with_tick(tick_us);

	assert_between(lock(&f), 1, 1.2);
	assert_int_equal(f.clock.tick_us, tick_us);
	return f;
}

static void every_usual_tick_is_found_in_a_second(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_ticks_us); i++)
		locked_flow(usual_ticks_us[i]);
}

/* Their ticks are no whole microseconds, and each is near another. */
static void clocks_of_300_hz_and_powers_of_two_are_found(void **state)
{
	static const u32 rates_hz[] = { 128, 256, 300, 512, 1024 };

	for (size_t i = 0; i < ARRAY_SIZE(rates_hz); i++) {
		struct flow f = flow_with_tick(lround(1e6 / rates_hz[i]));

		f.path.drift_ppm = rates_hz[i] * f.path.tick_us - 1000000;
		assert_between(lock(&f), 1, 1.2);
		assert_int_equal(f.clock.tick_us, f.path.tick_us);
	}
}

static void no_queue_offset_or_drift_leads_to_a_wrong_tick(void **state)
{
	for (int i = 0; i < 800; i++) {
		struct flow f = flow_with_tick(usual_ticks_us[i % ARRAY_SIZE(usual_ticks_us)]);
		u32 queue_us = random_magnitude(3 * SECOND);

		f.path.now_us += lrand48() * 4;
		f.path.base_us = 20 * MS + random_magnitude(10 * SECOND);
		f.path.drift_ppm = random_between(-200, 200);
		round_trip(&f);
		for (int round = 0; round < 100 && !is_locked(&f); round++) {
			f.path.forward_us = random_between(0, queue_us);
			f.path.reverse_us = random_between(0, queue_us);
			round_trip(&f);
		}
		assert_int_equal(f.clock.tick_us, f.path.tick_us);
	}
}

/* It takes ten times the queue to tell 4 ms from 5. */
static void a_standing_queue_delays_the_verdict(void **state)
{
	struct flow f = flow_with_tick(1000);

	round_trip(&f);
	f.path.reverse_us = 400 * MS;
	assert_between(lock(&f), 4, 4.5);
}

static void a_drifting_clock_is_found_after_a_long_silence(void **state)
{
	for (s32 ppm = -200; ppm <= 200; ppm += 400) {
		struct flow f = flow_with_tick(1000);

		f.path.drift_ppm = ppm;
		round_trip(&f);
		f.path.now_us += 15 * MINUTE;
		assert_between(lock(&f), 0, 0.1);
	}
}

static void a_stamp_may_be_two_milliseconds_late(void **state)
{
	struct flow f = flow_with_tick(1);

	round_trip(&f);
	f.path.offset -= 1900;
	/* A round trip a little below the base is no negative queue. */
	f.path.forward_us = (u32)-400;
	assert_between(lock(&f), 1, 1.1);
}

static void an_anchor_is_given_up_before_our_clock_wraps(void **state)
{
	struct flow f = flow_with_tick(1000);

	round_trip(&f);
	f.path.now_us += 20 * MINUTE;
	assert_between(lock(&f), 1, 1.3);
}

static void the_search_runs_once_per_round(void **state)
{
	struct flow f = flow_with_tick(1000);

	for (int i = 0; i < 20; i++)
		deliver(&f, path_ack(&f.path, SECOND));
	assert_false(is_locked(&f));
	round_trip(&f);
	assert_true(is_locked(&f));
}

/* Within a sixteenth of the base, and 2 ms. */
static void only_an_empty_path_gives_an_anchor(void **state)
{
	struct flow f = flow_with_tick(1000);

	f.path.reverse_us = 9 * MS;
	assert_near(lock(&f), INFINITY, 0);
	f.path.reverse_us = 8 * MS;
	assert_between(lock(&f), 1, 1.3);
}

static void an_emptier_path_gives_a_better_anchor(void **state)
{
	struct flow f = flow_with_tick(1);
	struct ack ack;

	f.path.reverse_us = 5 * MS;
	ack = path_round(&f.path);
	peer_clock_delay_us(&f.clock, &ack, ack.rtt_us);
	f.path.reverse_us = 0;
	ack = path_round(&f.path);
	peer_clock_delay_us(&f.clock, &ack, 105 * MS);
	lock(&f);
	assert_near(round_trip(&f), 100 * MS, 1);
}

static void the_forward_queue_counts_to_the_microsecond(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_ticks_us); i++) {
		struct flow f = locked_flow(usual_ticks_us[i]);

		for (int round = 0; round < 100; round++) {
			f.path.forward_us = random_magnitude(10 * SECOND);
			assert_int_equal(round_trip(&f), 100 * MS + f.path.forward_us);
		}
	}
}

static void the_reverse_queue_counts_for_two_ticks_at_most(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_ticks_us); i++) {
		struct flow f = locked_flow(usual_ticks_us[i]);

		for (int round = 0; round < 100; round++) {
			f.path.forward_us = random_magnitude(SECOND);
			f.path.reverse_us = random_magnitude(10 * SECOND);
			assert_between(round_trip(&f) - 100.0 * MS - f.path.forward_us,
				       0, 2 * f.path.tick_us);
		}
	}
}

/* Each wraps during the search in some runs, and after it in the others. */
static void both_clocks_may_wrap(void **state)
{
	for (int i = 0; i < 200; i++) {
		struct flow f = flow_with_tick(usual_ticks_us[i % ARRAY_SIZE(usual_ticks_us)]);

		f.path.now_us = (1ULL << 32) - random_between(0, 3 * SECOND);
		f.path.offset = -(f.path.now_us + random_between(0, 3 * SECOND)) / f.path.tick_us;
		assert_between(lock(&f), 1, 1.2);
		f.path.forward_us = 30 * MS;
		for (int round = 0; round < 30; round++)
			assert_int_equal(round_trip(&f), 130 * MS);
		assert_true(is_locked(&f));
	}
}

static void a_lock_outlasts_hours_of_silence(void **state)
{
	struct flow f = locked_flow(1000);

	f.path.now_us += 300 * MINUTE;
	f.path.reverse_us = 50 * MS;
	assert_between(round_trip(&f), 100 * MS, 102 * MS);
}

static void without_stamps_the_round_trip_serves(void **state)
{
	struct flow never = flow_with_tick(0), once = locked_flow(1000);

	assert_near(lock(&never), INFINITY, 0);
	once.path.tick_us = 0;
	once.path.reverse_us = 50 * MS;
	assert_int_equal(round_trip(&once), 150 * MS);
	assert_true(is_locked(&once));
}

static void coarse_odd_and_frozen_clocks_are_never_trusted(void **state)
{
	static const u32 ticks_us[] = { 3, 1500, 20 * MS, 100 * MS, 500 * MS, U32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(ticks_us); i++) {
		struct flow f = flow_with_tick(ticks_us[i]);

		assert_near(lock(&f), INFINITY, 0);
	}
}

static void random_stamps_never_stand_in_for_the_round_trip(void **state)
{
	struct flow f = flow_with_tick(1000);

	for (int round = 0; round < 20000; round++) {
		f.path.offset = mrand48();
		assert_int_equal(round_trip(&f), 100 * MS);
	}
}

static void a_clock_that_freezes_is_dropped(void **state)
{
	struct flow f = locked_flow(1000);

	for (int round = 0; round < 2; round++) {
		f.path.offset -= 100;
		round_trip(&f);
	}
	assert_false(is_locked(&f));
}

/* The limit is the round trip, a tick and 2 ms. */
static void a_jump_past_the_round_trip_drops_the_clock(void **state)
{
	for (int sign = -1; sign <= 1; sign += 2) {
		struct flow f = locked_flow(1000);

		f.path.offset += sign * 103;
		assert_int_equal(round_trip(&f), sign > 0 ? 202 * MS : 1);
		assert_true(is_locked(&f));
		f.path.offset += sign;
		assert_int_equal(round_trip(&f), 100 * MS);
		assert_false(is_locked(&f));
	}
}

static void the_delay_saturates(void **state)
{
	struct flow f = locked_flow(1000);

	f.path.forward_us = 16 * SECOND;
	f.path.offset += 10000;
	assert_int_equal(round_trip(&f), DELAY_MAX_US);
}

static void each_failure_makes_the_watch_four_times_as_long(void **state)
{
	static const int watches_s[] = { 4, 16, 64, 256, 256, 256 };
	struct flow f = locked_flow(1000);

	for (size_t i = 0; i < ARRAY_SIZE(watches_s); i++) {
		f.path.offset += 1000000;
		round_trip(&f);
		assert_between(lock(&f), watches_s[i], watches_s[i] + 0.2);
	}
}

static void a_shift_takes_as_much_off_every_later_lag(void **state)
{
	struct flow f = locked_flow(MS);
	struct ack ack = path_round(&f.path);
	s32 lag_us = peer_clock_lag_us(&f.clock, &ack);

	peer_clock_shift(&f.clock, 300);
	assert_int_equal(peer_clock_lag_us(&f.clock, &ack), lag_us - 300);
	peer_clock_shift(&f.clock, -1000);
	assert_int_equal(peer_clock_lag_us(&f.clock, &ack), lag_us + 700);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(every_usual_tick_is_found_in_a_second),
		CASE(clocks_of_300_hz_and_powers_of_two_are_found),
		CASE(no_queue_offset_or_drift_leads_to_a_wrong_tick),
		CASE(a_standing_queue_delays_the_verdict),
		CASE(a_drifting_clock_is_found_after_a_long_silence),
		CASE(a_stamp_may_be_two_milliseconds_late),
		CASE(an_anchor_is_given_up_before_our_clock_wraps),
		CASE(the_search_runs_once_per_round),
		CASE(only_an_empty_path_gives_an_anchor),
		CASE(an_emptier_path_gives_a_better_anchor),
		CASE(the_forward_queue_counts_to_the_microsecond),
		CASE(the_reverse_queue_counts_for_two_ticks_at_most),
		CASE(both_clocks_may_wrap),
		CASE(a_lock_outlasts_hours_of_silence),
		CASE(without_stamps_the_round_trip_serves),
		CASE(coarse_odd_and_frozen_clocks_are_never_trusted),
		CASE(random_stamps_never_stand_in_for_the_round_trip),
		CASE(a_clock_that_freezes_is_dropped),
		CASE(a_jump_past_the_round_trip_drops_the_clock),
		CASE(the_delay_saturates),
		CASE(each_failure_makes_the_watch_four_times_as_long),
		CASE(a_shift_takes_as_much_off_every_later_lag),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
