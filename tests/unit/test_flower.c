// SPDX-License-Identifier: GPL-2.0-only
/* Outcomes in a closed loop.  Nothing here knows a field of the policy. */
#include "link.h"

static void it_fills_any_link_from_8_kbit_to_100_gbit_and_holds_its_target(void **state)
{
	static const double rows[][2] = {
		{ 8e3, 1600 * MS }, { 8e3, 10 * SECOND }, { 64e3, 600 * MS }, { 1e6, 50 * MS },
		{ 10e6, 600 * MS }, { 10e6, 10 * SECOND }, { 100e6, 10 * MS }, { 1e9, 600 * MS },
		{ 1e9, 10 * SECOND }, { 10e9, MS }, { 100e9, MS }, { 100e9, 80 * MS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct link l = link_of(rows[i][0], rows[i][1]);
		struct link_result result;

		link_run(&l, 60 * l.base_us);
		result = link_run(&l, 100 * l.base_us);
		assert_between(result.use, 0.95, 1.02);
		assert_between(result.queue_us, 0, 2 * fmax(LINK_TARGET_US, 2 * l.packet_us));
	}
}

static void on_a_path_that_holds_more_the_window_saturates(void **state)
{
	struct link l = link_of(100e9, 10 * SECOND);

	link_run(&l, 60 * l.base_us);
	assert_between(l.flows->cwnd, PACKETS_MAX / 2, PACKETS_MAX + 1);
}

/* The path holds 500 packets, and the rival adds two a second, as Reno would. */
static void it_leaves_a_rival_the_link_and_takes_it_back(void **state)
{
	struct link l = link_of(10e6, 600 * MS);
	double use = 0;

	link_run(&l, 15 * SECOND);
	for (int second = 0; second < 70; second++) {
		l.rival_cwnd = 600 + second % 30 * 2;
		if (second < 10)
			link_run(&l, SECOND);
		else
			use += link_run(&l, SECOND).use / 60;
	}
	assert_between(use, 0, 0.01);
	l.rival_cwnd = 0;
	link_run(&l, 20 * SECOND);
	assert_between(link_run(&l, 10 * SECOND).use, 0.95, 1.02);
}

static void it_takes_the_link_back_from_a_rival_that_came_during_its_start(void **state)
{
	static const double trips_us[] = { 20 * MS, 50 * MS, 200 * MS, 600 * MS };

	for (size_t i = 0; i < ARRAY_SIZE(trips_us); i++) {
		for (int rounds = 2; rounds < 40; rounds += 2) {
			struct link l = link_of(10e6, trips_us[i]);

			link_run(&l, rounds * l.base_us);
			for (int second = 0; second < 60; second++) {
				l.rival_cwnd = l.base_us / l.packet_us + 100 + second % 30 * 2;
				link_run(&l, SECOND);
			}
			l.rival_cwnd = 0;
			link_run(&l, 5 * SECOND + 10 * l.base_us);
			assert_between(link_run(&l, 10 * SECOND).use, 0.95, 1.02);
		}
	}
}

/* The marks come with no delay to back them, and at each stage of the start. */
static void it_stays_down_for_as_long_as_its_packets_are_marked(void **state)
{
	for (int rounds = 0; rounds < 40; rounds++) {
		struct link l = link_of(10e6, 200 * MS);

		link_run(&l, rounds * l.base_us);
		l.marks = true;
		link_run(&l, 10 * l.base_us);
		for (int second = 0; second < 30; second++)
			assert_between(link_run(&l, SECOND).use, 0, 0.05);
		l.marks = false;
		link_run(&l, 20 * SECOND);
		assert_between(link_run(&l, 10 * SECOND).use, 0.95, 1.02);
	}
}

static void it_follows_a_path_that_changes_its_length_or_rate(void **state)
{
	static const double rows[][2] = { { 1.5, 1 }, { 0.5, 1 }, { 1, 4 }, { 1, 0.25 } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct link l = link_of(10e6, 200 * MS);
		struct link_result result;

		link_run(&l, 10 * SECOND);
		l.base_us *= rows[i][0];
		l.packet_us /= rows[i][1];
		link_run(&l, 30 * SECOND);
		result = link_run(&l, 30 * SECOND);
		assert_between(result.use, 0.95, 1.02);
		assert_between(result.queue_us, 0, 3 * LINK_TARGET_US);
	}
}

static void it_follows_a_lossy_path_that_grows_longer(void **state)
{
	struct link l = link_of(10e6, 200 * MS);

	l.loses_one_in = 100;
	link_run(&l, 30 * SECOND);
	l.base_us *= 1.5;
	link_run(&l, 15 * SECOND);
	assert_between(link_run(&l, 30 * SECOND).use, 0.95, 1.02);
}

/* Bring a flow on GEO to the ACK at which it has just cut its window for a queue. */
static void run_until_a_cut(struct link *l)
{
	link_run(l, 20 * SECOND);
	l->rival_cwnd = 50;
	while (l->flows->sender.control.state != FLOWER_YIELDING)
		link_run(l, MS);
	assert_between(l->flows->cwnd, 100, 300);
}

static void an_undo_by_tcp_leaves_a_cut_that_was_made_for_delay(void **state)
{
	struct link l = link_of(10e6, 600 * MS);

	run_until_a_cut(&l);
	control_on_loss(&l.flows->sender.control, l.flows->cwnd);
	control_on_undo(&l.flows->sender.control);
	link_run(&l, 10 * MS);
	assert_between(l.flows->cwnd, 100, 300);
}

static void an_undo_by_tcp_gives_back_what_the_loss_took(void **state)
{
	struct link l = link_of(10e6, 600 * MS);

	link_run(&l, 20 * SECOND);
	control_on_loss(&l.flows->sender.control, l.flows->cwnd);
	control_on_timeout(&l.flows->sender.control);
	link_run(&l, 50 * MS);
	assert_between(window_packets(&l.flows->sender.control), 0, 10);
	control_on_undo(&l.flows->sender.control);
	link_run(&l, 50 * MS);
	assert_between(window_packets(&l.flows->sender.control), 480, 520);
}

static void an_undo_by_tcp_leaves_a_cut_that_the_next_round_has_borne_out(void **state)
{
	struct link l = link_of(10e6, 600 * MS);

	link_run(&l, 20 * SECOND);
	l.marks = true;
	while (window_packets(&l.flows->sender.control) > 150)
		link_run(&l, MS);
	control_on_undo(&l.flows->sender.control);
	link_run(&l, 100 * MS);
	assert_between(window_packets(&l.flows->sender.control), 0, 150);
}

static void an_ack_of_nothing_does_not_lengthen_a_train(void **state)
{
	struct flower_sample s = { .mss = LINK_MSS };
	struct flower_train train = {};

	for (int ack = 0; ack < 8; ack++) {
		s.acked = ack % 2 ? 0 : 2;
		s.delivered_bytes += s.acked * s.mss;
		train_sample(&train, &s, 2000);
	}
	assert_int_equal(train_packet_ns(&train, 0), 1000000);
}

static void a_first_round_without_a_delay_shows_no_queue(void **state)
{
	struct flower_sample s = { .now_us = SECOND, .rtt_us = 100 * MS };
	struct flower_model m = {};

	model_start(&m, &s);
	s.now_us += s.rtt_us;
	model_sum_up(&m, &s, WINDOW_PAIR);
	assert_int_equal(m.base_us, 100 * MS);
	assert_int_equal(m.summary.queue_us, 0);
}

static void a_timeout_during_a_cut_takes_the_window_down(void **state)
{
	for (double after_us = 0; after_us < SECOND; after_us += 100 * MS) {
		struct link l = link_of(10e6, 600 * MS);
		u32 delivered;

		run_until_a_cut(&l);
		link_run(&l, after_us);
		control_on_timeout(&l.flows->sender.control);
		for (delivered = l.flows->delivered; l.flows->delivered == delivered;)
			link_run(&l, MS);
		assert_between(window_packets(&l.flows->sender.control), 0, 10);
	}
}

static void a_mean_follows_even_in_the_smallest_steps(void **state)
{
	u32 mean = 0;

	for (int ms = 0; ms < 20000; ms++)
		mean = blend(mean, 5000, 1, 10000);
	assert_int_equal(mean, 5000);
	assert_int_equal(blend(100, 5000, 0, 10000), 100);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(it_fills_any_link_from_8_kbit_to_100_gbit_and_holds_its_target),
		CASE(on_a_path_that_holds_more_the_window_saturates),
		CASE(it_leaves_a_rival_the_link_and_takes_it_back),
		CASE(it_takes_the_link_back_from_a_rival_that_came_during_its_start),
		CASE(it_stays_down_for_as_long_as_its_packets_are_marked),
		CASE(it_follows_a_path_that_changes_its_length_or_rate),
		CASE(it_follows_a_lossy_path_that_grows_longer),
		CASE(an_undo_by_tcp_leaves_a_cut_that_was_made_for_delay),
		CASE(an_undo_by_tcp_gives_back_what_the_loss_took),
		CASE(an_undo_by_tcp_leaves_a_cut_that_the_next_round_has_borne_out),
		CASE(an_ack_of_nothing_does_not_lengthen_a_train),
		CASE(a_first_round_without_a_delay_shows_no_queue),
		CASE(a_timeout_during_a_cut_takes_the_window_down),
		CASE(a_mean_follows_even_in_the_smallest_steps),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
