// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "published/nice.h"

#define BASE_US	(100 * MS)

struct flow {
	struct path		path;
	struct nice		n;
	struct nice_params	params;
};

static double deliver(struct flow *f, struct ack ack)
{
	nice_ack(&f->n, &ack, &f->params);
	return exact_window(&f->n.control);
}

static double round_with(struct flow *f, u32 queue_us)
{
	f->path.forward_us = queue_us;
	return deliver(f, path_round(&f->path));
}

/* An ACK in the middle of a round. */
static void packets_meet(struct flow *f, u32 packets, u32 queue_us)
{
	struct ack ack;

	f->path.forward_us = queue_us;
	ack = path_ack(&f->path, MS);
	ack.acked = packets;
	deliver(f, ack);
}

static double event(struct flow *f, u8 events)
{
	struct ack ack = path_round(&f->path);

	ack.events = events;
	ack.ssthresh = PACKETS_MAX;
	return deliver(f, ack);
}

/* Past slow start.  Its threshold is a queue of 20 ms. */
static struct flow flow_of(double packets)
{
	struct flow f = {
		.path = { .now_us = MINUTE, .base_us = BASE_US },
		.n.control.window = 2 * 256,
		.params = { .threshold_milli = 200, .fraction_milli = 500 },
	};

	round_with(&f, 0);
	window_set(&f.n.control, packets * 256, 0);
	return f;
}

/* A round of slow start: one ACK for the whole window. */
static double start_with(struct flow *f, u32 queue_us, u32 ssthresh)
{
	struct ack ack;

	f->path.forward_us = queue_us;
	ack = path_round(&f->path);
	ack.acked = window_packets(&f->n.control);
	ack.ssthresh = ssthresh;
	return deliver(f, ack);
}

static void the_threshold_is_a_fifth_of_the_longest_queue(void **state)
{
	struct flow f = flow_of(10);

	assert_int_equal(f.n.threshold_us, 20 * MS);
	round_with(&f, 500 * MS);
	round_with(&f, 25 * MS);
	assert_int_equal(f.n.threshold_us, 100 * MS);
	assert_int_equal(f.n.control.qdelay_us, 25 * MS);
	assert_int_equal(f.n.control.trend_us, 475 * MS);
	assert_int_equal(f.n.control.error, 7500);
}

static void the_threshold_is_never_zero_and_saturates(void **state)
{
	static const u32 rows[][2] = { { 1, 1 }, { DELAY_MAX_US - 5000, 1000 } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct flow f = { .path.base_us = rows[i][0], .params.threshold_milli = 200 };

		round_with(&f, 0);
		assert_int_equal(f.n.threshold_us, rows[i][1]);
	}
}

static void more_than_half_above_the_threshold_halves_the_window(void **state)
{
	static const struct {
		u32	late;	/* of 100 */
		u32	queue_us;
		double	window;
	} rows[] = { { 50, 20 * MS + 1, 101 }, { 51, 20 * MS + 1, 50 }, { 99, 20 * MS, 101 } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct flow f = flow_of(100);

		packets_meet(&f, 1, rows[i].queue_us);
		packets_meet(&f, rows[i].late - 1, rows[i].queue_us);
		packets_meet(&f, 99 - rows[i].late, 0);
		assert_near(round_with(&f, 0), rows[i].window, 0);
		assert_near(round_with(&f, 0), rows[i].window + 1, 0);
	}
}

/* Vegas: diff = (expected - actual) * base round trip. */
static void the_window_matches_the_reference(void **state)
{
	for (int i = 0; i < 5000; i++) {
		double w = 1 + random_magnitude(PACKETS_MAX - 2), wanted = w;
		double queue_us = random_magnitude(16 * SECOND), rtt_us = BASE_US + queue_us;
		double diff = (w / BASE_US - w / rtt_us) * BASE_US;
		struct flow f = flow_of(w);

		if (queue_us > 0.2 * fmax(queue_us, BASE_US))
			wanted = w / 2;
		else if (diff >= 3 + 1 / 256.0)
			wanted = w - 1;
		else if (diff < 1)
			wanted = w + 1;
		assert_near(round_with(&f, queue_us), wanted, 0);
		assert_near(f.n.control.output, fmax((wanted - w) * 256, S16_MIN), 0);
	}
}

static void vegas_judges_a_round_by_its_least_delay(void **state)
{
	struct flow f = flow_of(100);

	packets_meet(&f, 1, 15 * MS);
	packets_meet(&f, 1, 2 * MS);
	assert_near(round_with(&f, 15 * MS), 100, 0);
	assert_near(round_with(&f, 15 * MS), 99, 0);
}

static void a_reverse_queue_counts_too(void **state)
{
	struct flow f = flow_of(100);

	f.path.tick_us = 1000;
	for (int round = 0; round < 20; round++)
		round_with(&f, 0);
	f.path.reverse_us = 50 * MS;
	assert_near(round_with(&f, 0), 60, 0);
}

static void the_window_falls_to_a_fiftieth_of_a_packet_and_comes_back(void **state)
{
	struct flow f = flow_of(4);

	for (double window = 2; window > 0.03; window /= 2)
		assert_near(round_with(&f, 50 * MS), window, 0);
	assert_near(round_with(&f, 50 * MS), 1 / 51.2, 0.000000001);
	assert_int_equal(f.n.control.state, FLOWER_YIELDING);
	assert_near(round_with(&f, 0), 1 + 1 / 51.2, 0.000000001);
}

static void pairs_and_pauses_average_the_window(void **state)
{
	struct flow f = flow_of(2);
	struct ack ack = path_round(&f.path);

	round_with(&f, 50 * MS);
	for (u32 window = NICE_WINDOW_MIN; window < 2 * 256; window++) {
		f.n.control.window = window;
		assert_near(2 * 256 * 150e3 / (150e3 + nice_pause_us(&f.n, &ack)), window, 0.02);
	}
	f.n.control.window = NICE_WINDOW_MIN;
	ack.min_rtt_us = DELAY_MAX_US;
	assert_int_equal(nice_pause_us(&f.n, &ack), DELAY_MAX_US);
}

static void slow_start_doubles_until_a_packet_is_queued(void **state)
{
	struct flow f = flow_of(11), slight;

	f.n.control.state = FLOWER_STARTING;
	assert_near(start_with(&f, 10 * MS, PACKETS_MAX), 22, 0);
	assert_near(start_with(&f, 0, PACKETS_MAX), 44, 0);
	slight = f;

	/* The path holds 40 of the 44. */
	assert_near(start_with(&f, 10 * MS, PACKETS_MAX), 41, 0);
	assert_near(start_with(&f, 0, PACKETS_MAX), 42, 0);

	assert_near(start_with(&slight, 0, 44), 44, 0);
	assert_near(start_with(&slight, 0, PACKETS_MAX), 45, 0);
}

static void slow_start_waits_at_the_stacks_threshold(void **state)
{
	struct flow f = flow_of(10);

	f.n.control.state = FLOWER_STARTING;
	packets_meet(&f, 5, 0);
	assert_near(exact_window(&f.n.control), 10, 0);
}

static void a_loss_halves_the_window_once(void **state)
{
	struct flow f = flow_of(40);
	struct ack ack;

	assert_near(event(&f, EVENT_LOSS), 20, 0);
	f.path.forward_us = 50 * MS;
	ack = path_round(&f.path);
	ack.acked = 20;
	ack.recovering = true;
	assert_near(deliver(&f, ack), 20, 0);
	assert_near(round_with(&f, 0), 21, 0);
}

static void a_timeout_leaves_one_packet_at_most_and_starts_again(void **state)
{
	struct flow large = flow_of(40), small = flow_of(0.25);

	assert_near(event(&small, EVENT_TIMEOUT), 0.25, 0);
	assert_near(event(&large, EVENT_TIMEOUT | EVENT_LOSS), 1, 0);
	assert_near(start_with(&large, 0, 20), 2, 0);
	assert_near(start_with(&large, 0, 20), 4, 0);
}

static void after_an_idle_time_slow_start_runs_again(void **state)
{
	struct flow f = flow_of(10);

	assert_near(event(&f, EVENT_IDLE), 11, 0);
	assert_near(start_with(&f, 0, PACKETS_MAX), 22, 0);
}

static void an_unused_or_untimed_window_does_not_grow(void **state)
{
	struct flow f = flow_of(10);
	struct ack ack = path_round(&f.path);

	ack.flight = 9;
	assert_near(deliver(&f, ack), 10, 0);
	ack.flight = 10;
	ack.rtt_us = 0;
	assert_near(deliver(&f, ack), 10, 0);
}

static void the_counts_of_an_endless_round_saturate(void **state)
{
	struct flow f = flow_of(100);

	for (int i = 0; i < 1024; i++)
		packets_meet(&f, PACKETS_MAX, 50 * MS);
	assert_int_equal(f.n.timed, PACKETS_MAX);
	assert_near(round_with(&f, 0), 50, 0);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_threshold_is_a_fifth_of_the_longest_queue),
		CASE(the_threshold_is_never_zero_and_saturates),
		CASE(more_than_half_above_the_threshold_halves_the_window),
		CASE(the_window_matches_the_reference),
		CASE(vegas_judges_a_round_by_its_least_delay),
		CASE(a_reverse_queue_counts_too),
		CASE(the_window_falls_to_a_fiftieth_of_a_packet_and_comes_back),
		CASE(pairs_and_pauses_average_the_window),
		CASE(slow_start_doubles_until_a_packet_is_queued),
		CASE(slow_start_waits_at_the_stacks_threshold),
		CASE(a_loss_halves_the_window_once),
		CASE(a_timeout_leaves_one_packet_at_most_and_starts_again),
		CASE(after_an_idle_time_slow_start_runs_again),
		CASE(an_unused_or_untimed_window_does_not_grow),
		CASE(the_counts_of_an_endless_round_saturate),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
