// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "published/ledbatpp.h"

struct flow {
	struct path		path;
	struct ledbatpp		pp;
	struct ledbatpp_params	params;
};

static double deliver(struct flow *f, struct ack ack)
{
	ledbatpp_ack(&f->pp, &ack, &f->params);
	return exact_window(&f->pp.ledbat.control);
}

/* One ACK for the whole window. */
static struct ack whole_round(struct flow *f)
{
	struct ack ack = path_round(&f->path);

	ack.acked = window_packets(&f->pp.ledbat.control);
	ack.flight = ack.acked;
	ack.ssthresh = PACKETS_MAX;
	return ack;
}

static double round_with(struct flow *f, u32 queue_us)
{
	f->path.forward_us = queue_us;
	return deliver(f, whole_round(f));
}

static double event(struct flow *f, u8 events)
{
	struct ack ack = path_ack(&f->path, 0);

	ack.events = events;
	ack.ssthresh = PACKETS_MAX;
	return deliver(f, ack);
}

/* In its first slow start, on a path long enough for a GAIN of 1. */
static struct flow new_flow(u32 packets)
{
	struct flow f = {
		.path = { .now_us = (1ULL << 32) - SECOND, .base_us = 500 * 256 - 1 },
		.params.target_us = 60 * MS,
	};

	round_with(&f, 0);
	window_set(&f.pp.ledbat.control, packets * 256, 0);
	return f;
}

/* Just out of slow start, at the target. */
static struct flow steady_flow(u32 packets)
{
	struct flow f = new_flow(packets);

	round_with(&f, 60 * MS);
	assert_int_equal(f.pp.phase, LEDBATPP_STEADY);
	window_set(&f.pp.ledbat.control, packets * 256, 0);
	return f;
}

/* In its first slowdown, from a window of 64. */
static struct flow frozen_flow(void)
{
	struct flow f = steady_flow(63);

	assert_near(round_with(&f, 60 * MS), 64, 0.00001);
	window_set(&f.pp.ledbat.control, 64 * 256, 0);
	assert_near(round_with(&f, 60 * MS), 2, 0);
	return f;
}

/* Returns the time that it took. */
static double run_until(struct flow *f, enum ledbatpp_phase phase)
{
	u64 start_us = f->path.now_us;

	for (int round = 0; f->pp.phase != phase; round++) {
		assert_true(round < 10000);
		round_with(f, 0);
	}
	return f->path.now_us - start_us;
}

static double draft_gain(double base_us, double target_us)
{
	return 1 / fmin(16, ceil(2 * target_us / base_us));
}

static void the_gain_matches_the_draft(void **state)
{
	for (int i = 0; i < 5000; i++) {
		u32 base_us = random_magnitude(DELAY_MAX_US);
		u32 target_us = MS * random_magnitude(1000);

		assert_near(step_packets(ledbatpp_gain(base_us, target_us)),
			    draft_gain(base_us, target_us), 0.0000001);
	}
	assert_near(step_packets(ledbatpp_gain(120 * MS, 60 * MS)), 1, 0);
	assert_near(step_packets(ledbatpp_gain(120 * MS - 1, 60 * MS)), 0.5, 0);
}

static void the_window_matches_the_drafts_formula(void **state)
{
	for (int i = 0; i < 3000; i++) {
		u32 cwnd = 2 + random_magnitude(PACKETS_MAX / 2), acked = random_magnitude(cwnd);
		double delay = random_magnitude(16 * SECOND), target = MS * random_magnitude(1000);
		struct flow f = steady_flow(cwnd);
		double gain = draft_gain(f.path.base_us, target), change = gain;
		struct ack ack;

		if (delay > target)
			change = fmax(gain - cwnd * (delay / target - 1), -0.5 * cwnd);
		f.params.target_us = target;
		f.pp.wait_us = U32_MAX;
		f.path.forward_us = delay;
		ack = whole_round(&f);
		ack.acked = acked;
		assert_near(deliver(&f, ack), fmax(cwnd + change * acked / cwnd, 2),
			    acked * (0.0000001 + 1.0 / 256 / cwnd));
	}
}

static void a_reverse_queue_counts_too(void **state)
{
	struct flow f = new_flow(2);

	f.path.tick_us = 1000;
	for (int round = 0; round < 15; round++)
		round_with(&f, 0);
	f.path.reverse_us = 50 * MS;
	round_with(&f, 0);
	assert_int_equal(f.pp.ledbat.control.qdelay_us, 50 * MS);
	assert_int_equal(f.pp.ledbat.control.mode, FLOWER_MODE_RTT);
}

static void slow_start_is_scaled_by_the_gain(void **state)
{
	struct flow f = new_flow(64);

	assert_near(round_with(&f, 0), 128, 0);
	f.params.target_us = 250 * MS;
	assert_near(round_with(&f, 0), 160, 0);
	assert_int_equal(f.pp.ledbat.control.state, FLOWER_STARTING);
}

static void the_first_slow_start_ends_past_three_quarters_of_the_target(void **state)
{
	struct flow f = new_flow(32);

	assert_near(round_with(&f, 45 * MS), 64, 0);
	assert_near(round_with(&f, 45 * MS + 1), 65, 0);
}

static void a_takeover_after_a_loss_skips_slow_start(void **state)
{
	struct flow f = new_flow(32);
	struct ack ack = whole_round(&f);

	ack.ssthresh = 32;
	assert_near(deliver(&f, ack), 33, 0);
}

static void the_window_does_not_grow_unused_or_in_recovery(void **state)
{
	struct flow flows[] = { new_flow(32), steady_flow(32) };

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
		struct ack ack = whole_round(&flows[i]);

		ack.round_end = false;
		ack.flight = 16;
		assert_near(deliver(&flows[i], ack), 32, 0);
		ack.flight = 32;
		ack.recovering = true;
		assert_near(deliver(&flows[i], ack), 32, 0);
	}
}

static void a_slowdown_holds_two_packets_for_two_rounds_and_ramps_back(void **state)
{
	static const double windows[] = { 2, 4, 8, 16, 32, 64, 65 };
	struct flow f = frozen_flow();

	assert_int_equal(f.pp.ledbat.control.state, FLOWER_HOLDING);
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
		/* Only the end of a round counts, and delay does not stop the ramp. */
		if (i < 2)
			assert_near(event(&f, 0), 2, 0);
		assert_near(round_with(&f, 60 * MS), windows[i], 0);
	}
}

static void a_slowdown_begins_as_a_round_ends(void **state)
{
	struct flow f = steady_flow(64);

	f.path.now_us += MINUTE;
	assert_between(event(&f, 0), 64, 65);
	assert_near(round_with(&f, 0), 2, 0);
}

static void slowdowns_take_a_tenth_of_the_time(void **state)
{
	struct flow f = frozen_flow();

	for (int i = 0; i < 4; i++) {
		double slow_us;

		assert_near(round_with(&f, 0), 2, 0);
		assert_near(round_with(&f, 0), 4, 0);
		assert_int_equal(f.pp.ledbat.control.state, FLOWER_STARTING);
		slow_us = 2 * f.path.base_us + run_until(&f, LEDBATPP_STEADY);
		assert_near(run_until(&f, LEDBATPP_FROZEN), 9 * slow_us, f.path.base_us);
	}
}

static void slowdowns_are_at_most_ten_minutes_apart(void **state)
{
	struct flow f = frozen_flow();

	f.path.now_us += 100 * MINUTE;
	run_until(&f, LEDBATPP_STEADY);
	assert_near(run_until(&f, LEDBATPP_FROZEN), 10 * MINUTE, f.path.base_us);
}

static void a_loss_halves_the_window_and_ends_slow_start(void **state)
{
	struct flow f = new_flow(64);

	assert_near(event(&f, EVENT_LOSS), 32, 0);
	assert_near(round_with(&f, 0), 33, 0);
}

static void a_loss_does_not_move_the_next_slowdown(void **state)
{
	struct flow lossy = frozen_flow(), clean;

	run_until(&lossy, LEDBATPP_STEADY);
	clean = lossy;
	event(&lossy, EVENT_LOSS);
	assert_near(run_until(&lossy, LEDBATPP_FROZEN), run_until(&clean, LEDBATPP_FROZEN), 0);
}

static void a_loss_while_frozen_halves_the_remembered_window(void **state)
{
	struct flow f = frozen_flow();

	event(&f, EVENT_LOSS);
	event(&f, EVENT_TIMEOUT);
	run_until(&f, LEDBATPP_STEADY);
	assert_near(exact_window(&f.pp.ledbat.control), 16 + 1, 0);
}

static void a_timeout_ramps_from_one_packet_to_half_the_window(void **state)
{
	static const double windows[] = { 2, 4, 8, 10, 11 };
	struct flow f = steady_flow(20);
	struct ack duplicate = path_ack(&f.path, 0);

	duplicate.events = EVENT_TIMEOUT | EVENT_LOSS;
	duplicate.acked = 0;
	assert_near(deliver(&f, duplicate), 1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		assert_near(round_with(&f, 0), windows[i], 0.00001);
}

static void after_an_idle_time_slow_start_runs_again(void **state)
{
	struct flow f = steady_flow(10);

	f.path.forward_us = 0;
	assert_near(event(&f, EVENT_IDLE), 11, 0);
	assert_near(round_with(&f, 0), 22, 0);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_gain_matches_the_draft),
		CASE(the_window_matches_the_drafts_formula),
		CASE(a_reverse_queue_counts_too),
		CASE(slow_start_is_scaled_by_the_gain),
		CASE(the_first_slow_start_ends_past_three_quarters_of_the_target),
		CASE(a_takeover_after_a_loss_skips_slow_start),
		CASE(the_window_does_not_grow_unused_or_in_recovery),
		CASE(a_slowdown_holds_two_packets_for_two_rounds_and_ramps_back),
		CASE(a_slowdown_begins_as_a_round_ends),
		CASE(slowdowns_take_a_tenth_of_the_time),
		CASE(slowdowns_are_at_most_ten_minutes_apart),
		CASE(a_loss_halves_the_window_and_ends_slow_start),
		CASE(a_loss_does_not_move_the_next_slowdown),
		CASE(a_loss_while_frozen_halves_the_remembered_window),
		CASE(a_timeout_ramps_from_one_packet_to_half_the_window),
		CASE(after_an_idle_time_slow_start_runs_again),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
