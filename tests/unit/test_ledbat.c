// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "published/ledbat.h"

struct flow {
	struct path		path;
	struct ledbat		l;
	struct ledbat_params	params;
};

static double deliver(struct flow *f, struct ack ack)
{
	ledbat_ack(&f->l, &ack, &f->params);
	return exact_window(&f->l.control);
}

/* It has seen an empty queue, and then @queue_us standing. */
static struct flow flow_at(u32 queue_us, u32 packets)
{
	struct flow f = {
		.path = { .now_us = MINUTE, .base_us = 50 * MS },
		.params = { .target_us = 100 * MS, .gain_milli = 1000,
			    .decrease_gain_milli = 1000, .slow_start = LEDBAT_NO_SLOW_START,
			    .min_window = WINDOW_PAIR },
	};

	deliver(&f, path_round(&f.path));
	f.path.forward_us = queue_us;
	deliver(&f, path_round(&f.path));
	window_set(&f.l.control, packets * 256, 0);
	return f;
}

static double ack_of(struct flow *f, u32 packets)
{
	struct ack ack = path_round(&f->path);

	ack.acked = packets;
	return deliver(f, ack);
}

static double event(struct flow *f, u8 events)
{
	struct ack ack = path_ack(&f->path, MS);

	ack.events = events;
	ack.acked = 0;
	return deliver(f, ack);
}

/* RFC 6817, section 2.4.2, in packets. */
static void the_window_matches_the_rfcs_formula(void **state)
{
	for (int i = 0; i < 3000; i++) {
		u32 queue_us = random_magnitude(16 * SECOND);
		u32 cwnd = 2 + random_magnitude(PACKETS_MAX / 2), acked = random_magnitude(cwnd);
		struct flow f = flow_at(queue_us, cwnd);
		double target = MS * random_magnitude(100), off_target, gain, wanted;

		f.params.target_us = target;
		f.params.gain_milli = random_magnitude(1000);
		f.params.decrease_gain_milli = random_magnitude(1000 * 1000);
		off_target = (target - queue_us) / target;
		gain = (off_target < 0 ? f.params.decrease_gain_milli : f.params.gain_milli) / 1e3;
		wanted = cwnd + fmax(gain * off_target, -(s32)PACKETS_MAX) * acked / cwnd;
		assert_near(ack_of(&f, acked), fmax(wanted, 2), (acked + gain + 1) / (1 << 24));
	}
}

static void an_empty_queue_adds_one_packet_per_round(void **state)
{
	struct flow f = flow_at(0, 1000);

	for (int i = 0; i < 1000; i++)
		deliver(&f, path_ack(&f.path, 50));
	assert_near(exact_window(&f.l.control), 1001, 0.001);
	assert_int_equal(f.l.control.state, FLOWER_FILLING);
	assert_int_equal(f.l.control.output, 256);
}

static void the_least_gain_moves_the_largest_window(void **state)
{
	const u32 packets = PACKETS_MAX - 10;
	struct flow empty = flow_at(0, packets), full = flow_at(200 * MS, packets);

	empty.params.gain_milli = 1;
	full.params.decrease_gain_milli = 1;
	assert_between(ack_of(&empty, packets) - packets, 0.001, 0.25);
	assert_between(ack_of(&full, packets) - packets, -0.25, -0.001);
}

static void the_window_holds_at_the_target(void **state)
{
	struct flow f = flow_at(100 * MS, 50);

	assert_near(ack_of(&f, 50), 50, 0);
	assert_int_equal(f.l.control.state, FLOWER_HOLDING);
}

static void one_ack_counts_for_one_round_at_most(void **state)
{
	struct flow f = flow_at(0, 64);

	assert_near(ack_of(&f, PACKETS_MAX), 65 + 1 / 64.0, 0);
}

static void the_window_stays_within_one_packet_of_the_flight(void **state)
{
	struct flow f = flow_at(0, 50);
	struct ack ack = path_round(&f.path);

	ack.flight = 10;
	assert_near(deliver(&f, ack), 11, 0);
	ack.flight = 0;
	assert_near(deliver(&f, ack), 2, 0);
}

static void the_cap_holds_above_the_target_too(void **state)
{
	struct flow f = flow_at(500 * MS, 50);
	struct ack ack = path_round(&f.path);

	ack.flight = 10;
	assert_near(deliver(&f, ack), 11, 0);
}

static void a_gain_above_one_widens_the_cap(void **state)
{
	struct flow f = flow_at(0, 64);
	struct ack ack = path_round(&f.path);

	f.params.gain_milli = 20 * 1000;
	ack.acked = 64;
	ack.flight = 60;
	assert_near(deliver(&f, ack), 80, 0);
}

static void the_largest_decrease_saturates(void **state)
{
	const struct ledbat_params params = { .target_us = MS,
					      .decrease_gain_milli = LEDBAT_GAIN_MAX };

	assert_near(step_packets(ledbat_step(DELAY_MAX_US, &params)), -1.0 * PACKETS_MAX, 0);
}

static void a_loss_halves_the_window_down_to_two(void **state)
{
	struct flow f = flow_at(0, 10);

	assert_near(event(&f, EVENT_LOSS), 5, 0);
	assert_int_equal(f.l.control.state, FLOWER_YIELDING);
	assert_near(event(&f, EVENT_LOSS), 2.5, 0);
	assert_near(event(&f, EVENT_LOSS), 2, 0);
}

static void a_timeout_leaves_one_packet_until_data_is_acked(void **state)
{
	struct flow f = flow_at(500 * MS, 50);

	assert_near(event(&f, EVENT_TIMEOUT | EVENT_LOSS), 1, 0);
	assert_near(event(&f, EVENT_LOSS), 1, 0);
	assert_near(event(&f, 0), 1, 0);
	assert_near(ack_of(&f, 1), 2, 0);
}

static void the_ack_that_cuts_the_window_adds_nothing(void **state)
{
	struct flow f = flow_at(0, 50);
	struct ack ack = path_round(&f.path);

	ack.events = EVENT_LOSS;
	assert_near(deliver(&f, ack), 25, 0);
}

static void the_ack_that_reports_a_timeout_counts(void **state)
{
	struct flow f = flow_at(0, 50);
	struct ack ack = path_round(&f.path);

	ack.events = EVENT_TIMEOUT | EVENT_LOSS;
	assert_near(deliver(&f, ack), 2, 0);
}

static void the_least_window_can_be_one_packet(void **state)
{
	struct flow lossy = flow_at(0, 3), late = flow_at(900 * MS, 3);

	lossy.params.min_window = WINDOW_UNIT;
	late.params.min_window = WINDOW_UNIT;
	assert_near(event(&lossy, EVENT_LOSS), 1.5, 0);
	assert_near(event(&lossy, EVENT_LOSS), 1, 0);
	assert_near(ack_of(&late, 3), 1, 0);
}

static void a_silence_empties_the_filter(void **state)
{
	static const u8 events[] = { EVENT_IDLE, EVENT_TIMEOUT, EVENT_LOSS };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct flow f = flow_at(0, 50);

		f.path.forward_us = 80 * MS;
		event(&f, events[i]);
		assert_int_equal(f.l.control.qdelay_us, i < 2 ? 80 * MS : 0);
	}
}

static void in_recovery_the_window_only_shrinks(void **state)
{
	struct flow empty = flow_at(0, 64), full = flow_at(200 * MS, 64);
	struct ack ack = path_round(&full.path);

	ack.recovering = true;
	assert_near(deliver(&full, ack), 64 - 1 / 64.0, 0);
	ack.rtt_us = empty.path.base_us;
	assert_near(deliver(&empty, ack), 64, 0);
	event(&empty, EVENT_TIMEOUT);
	assert_near(deliver(&empty, ack), 2, 0);
}

/* Whether a window's worth of ACKs doubles a window of 10. */
static bool doubles(struct flow *f, u32 slow_start, u32 ssthresh)
{
	struct ack ack = path_round(&f->path);

	window_set(&f->l.control, 10 * 256, 0);
	f->params.slow_start = slow_start;
	ack.ssthresh = ssthresh;
	ack.acked = 10;
	return deliver(f, ack) == 20;
}

static void slow_start_ends_where_the_parameter_says(void **state)
{
	static const struct {
		u32	slow_start;
		u32	queue_ms;
		u32	ssthresh;
		bool	doubles;
	} rows[] = {
		{ LEDBAT_NO_SLOW_START,	0,	PACKETS_MAX,	false },
		{ LEDBAT_UNTIL_TARGET,	99,	PACKETS_MAX,	true },
		{ LEDBAT_UNTIL_TARGET,	100,	PACKETS_MAX,	false },
		{ LEDBAT_UNTIL_TARGET,	0,	10,		false },
		{ LEDBAT_UNTIL_LOSS,	900,	PACKETS_MAX,	true },
		{ LEDBAT_UNTIL_LOSS,	0,	10,		false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct flow f = flow_at(rows[i].queue_ms * MS, 10);

		f.l.control.state = FLOWER_STARTING;
		assert_int_equal(doubles(&f, rows[i].slow_start, rows[i].ssthresh),
				 rows[i].doubles);
	}
}

static void slow_start_resumes_after_a_timeout_idleness_or_an_undo(void **state)
{
	static const u8 events[] = { EVENT_TIMEOUT, EVENT_IDLE, EVENT_UNDO, EVENT_LOSS, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct flow f = flow_at(0, 10);

		event(&f, events[i]);
		assert_int_equal(doubles(&f, LEDBAT_UNTIL_TARGET, 100), i < 3);
	}
}

static void slow_start_stops_at_ssthresh(void **state)
{
	struct flow f = flow_at(0, 100);
	struct ack ack = path_round(&f.path);

	f.params.slow_start = LEDBAT_UNTIL_TARGET;
	ack.events = EVENT_TIMEOUT | EVENT_LOSS;
	ack.ssthresh = 50;
	ack.acked = 100;
	assert_near(deliver(&f, ack), 50, 0);
}

static void rossis_slow_start_begins_again_after_its_loss(void **state)
{
	struct flow f = flow_at(0, 100), halved, timed_out;
	struct ack ack;

	f.l.control.state = FLOWER_STARTING;
	halved = f;
	assert_near(event(&halved, EVENT_LOSS), 50, 0);
	f.params.slow_start = LEDBAT_UNTIL_LOSS;
	timed_out = f;
	assert_near(event(&timed_out, EVENT_TIMEOUT | EVENT_LOSS), 1, 0);
	assert_near(event(&f, EVENT_LOSS), 2, 0);

	ack = path_round(&f.path);
	ack.ssthresh = 50;
	ack.recovering = true;
	assert_near(deliver(&f, ack), 2, 0);
	assert_true(doubles(&f, LEDBAT_UNTIL_LOSS, 50));
	f.l.control.state = FLOWER_HOLDING;
	assert_near(event(&f, EVENT_LOSS), 10, 0);
}

static void three_late_acks_are_noise_and_four_are_a_queue(void **state)
{
	struct flow f = flow_at(0, 50);

	f.path.forward_us = 256 * MS;
	for (int i = 1; i <= 4; i++) {
		deliver(&f, path_ack(&f.path, MS));
		assert_int_equal(f.l.control.qdelay_us, i < 4 ? 0 : 256 * MS);
	}
}

static void an_ack_without_a_sample_uses_the_last_delay(void **state)
{
	struct flow f = flow_at(200 * MS, 64);
	struct ack ack = path_round(&f.path);

	ack.rtt_us = 0;
	assert_near(deliver(&f, ack), 64 - 1 / 64.0, 0);
}

static void error_and_trend_are_reported_each_round(void **state)
{
	struct flow f = flow_at(500 * MS, 50);

	assert_int_equal(f.l.control.error, -10000);
	f.path.forward_us = 64 * MS;
	deliver(&f, path_ack(&f.path, MS));
	assert_int_equal(f.l.control.trend_us, -500 * MS);
	ack_of(&f, 1);
	assert_int_equal(f.l.control.error, 3600);
	assert_int_equal(f.l.control.trend_us, 436 * MS);
}

static void a_reverse_queue_is_no_reason_to_yield(void **state)
{
	struct flow f = flow_at(0, 50);

	f.path.tick_us = 1;
	for (int i = 0; i < 30; i++)
		ack_of(&f, 0);
	assert_int_equal(f.l.control.mode, FLOWER_MODE_OWD);
	f.path.reverse_us = 300 * MS;
	assert_near(ack_of(&f, 50), 51, 0.001);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_window_matches_the_rfcs_formula),
		CASE(an_empty_queue_adds_one_packet_per_round),
		CASE(the_least_gain_moves_the_largest_window),
		CASE(the_window_holds_at_the_target),
		CASE(one_ack_counts_for_one_round_at_most),
		CASE(the_window_stays_within_one_packet_of_the_flight),
		CASE(the_cap_holds_above_the_target_too),
		CASE(a_gain_above_one_widens_the_cap),
		CASE(the_largest_decrease_saturates),
		CASE(a_loss_halves_the_window_down_to_two),
		CASE(a_timeout_leaves_one_packet_until_data_is_acked),
		CASE(the_ack_that_cuts_the_window_adds_nothing),
		CASE(the_ack_that_reports_a_timeout_counts),
		CASE(the_least_window_can_be_one_packet),
		CASE(a_silence_empties_the_filter),
		CASE(in_recovery_the_window_only_shrinks),
		CASE(slow_start_ends_where_the_parameter_says),
		CASE(slow_start_resumes_after_a_timeout_idleness_or_an_undo),
		CASE(slow_start_stops_at_ssthresh),
		CASE(rossis_slow_start_begins_again_after_its_loss),
		CASE(three_late_acks_are_noise_and_four_are_a_queue),
		CASE(an_ack_without_a_sample_uses_the_last_delay),
		CASE(error_and_trend_are_reported_each_round),
		CASE(a_reverse_queue_is_no_reason_to_yield),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
