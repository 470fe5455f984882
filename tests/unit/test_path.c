// SPDX-License-Identifier: GPL-2.0-only
/* What the members of a path are promised, in a closed loop. */
#include "link.h"
#include "core/path/host.h"

static void join_up_to(struct link *l, int count)
{
	while (l->count < count) {
		link_join(l)->cwnd = 2;
		link_run(l, 100 * MS);
	}
}

static void any_number_fill_the_link_with_one_queue_and_share_it_evenly(void **state)
{
	static const double rows[][3] = {
		{ 2, 10e6, 600 * MS }, { 8, 10e6, 600 * MS }, { 40, 1e6, 50 * MS },
		{ 40, 1e9, 20 * MS }, { 5, 300e3, 100 * MS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct link l = link_of(rows[i][1], rows[i][2]);
		struct link_result result;
		u32 before[FLOWS_MAX];
		double even;

		join_up_to(&l, rows[i][0]);
		link_run(&l, 30 * SECOND);
		for (int k = 0; k < l.count; k++)
			before[k] = l.flows[k].delivered;
		result = link_run(&l, 300 * SECOND);
		assert_between(result.use, 0.85, 1.02);
		assert_between(result.queue_us, 0, 2 * fmax(LINK_TARGET_US, 2 * l.packet_us));
		even = 300 * SECOND / l.packet_us / l.count;
		for (int k = 0; k < l.count; k++)
			assert_between(l.flows[k].delivered - before[k], even / 2, 2 * even);
	}
}

static void a_small_request_does_not_wait_for_a_turn(void **state)
{
	struct link l = link_of(2e6, 50 * MS);
	struct flow *request;

	join_up_to(&l, 30);
	link_run(&l, 20 * SECOND);
	request = link_join(&l);
	for (int i = 1; i <= 20; i++) {
		request->unsent = 12;
		for (int step = 0; step < 100; step++) {
			link_run(&l, 10 * MS);
			assert_false(request->sender.waits);
		}
		assert_int_equal(request->delivered, 12 * i);
	}
}

static void a_stream_of_small_requests_neither_idles_the_link_nor_starves_the_rest(void **state)
{
	struct link l = link_of(10e6, 600 * MS);
	u32 before[3] = {};
	double use = 0;

	join_up_to(&l, 6);
	for (int second = -20; second < 100; second++) {
		for (int k = 0; k < 3; k++) {
			struct flow *small = &l.flows[3 + k];

			if (small->unsent == U32_MAX || !(small->unsent + small->in_flight))
				small->unsent = 70;
			before[k] = second ? before[k] : l.flows[k].delivered;
		}
		use += link_run(&l, SECOND).use / 100 * (second >= 0);
	}
	assert_between(use, 0.8, 1.02);
	for (int k = 0; k < 3; k++)
		assert_between(l.flows[k].delivered - before[k], 12000, 40000);
}

static void the_share_of_one_that_vanishes_goes_to_the_others(void **state)
{
	struct link l = link_of(10e6, 100 * MS);

	join_up_to(&l, 4);
	link_run(&l, 10 * SECOND);
	for (int k = 0; k < l.count; k++)
		l.flows[k].is_gone = !l.flows[k].sender.waits;
	link_run(&l, 3 * SECOND);
	assert_between(link_run(&l, 5 * SECOND).use, 0.9, 1.02);
}

static void one_whose_delays_differ_is_a_stranger_and_steers_nobody(void **state)
{
	for (double lie_us = -50 * MS; lie_us <= 50 * MS; lie_us += 50 * MS) {
		struct link l = link_of(10e6, 100 * MS);
		struct flow *odd;

		link_run(&l, 10 * SECOND);
		odd = link_join(&l);
		odd->lie_us = lie_us;
		for (int i = 0; i < 300 && !member_is_stranger(&odd->member); i++)
			link_run(&l, 10 * MS);
		assert_int_equal(member_is_stranger(&odd->member), lie_us != 0);
		assert_false(member_is_stranger(&l.flows->member));
		assert_int_equal(l.flows->sender.base_ms, 100);
	}
}

/* A connection ends, a rival comes, and another connection begins.  Returns that one's use. */
static double use_behind_a_rival(bool path_is_kept)
{
	struct link l = link_of(10e6, 100 * MS);
	double use = 0;

	link_run(&l, 10 * SECOND);
	l.flows->unsent = 0;
	link_run(&l, SECOND);
	path_leave(&l.path, &l.flows->member);
	assert_false(path_is_stale(&l.path, l.now_us + 200 * SECOND));
	assert_true(path_is_stale(&l.path, l.now_us + 400 * SECOND));
	if (!path_is_kept)
		l.path = (struct flower_path) {};

	l.rival_cwnd = 200;
	link_run(&l, 10 * SECOND);
	link_join(&l);
	for (int second = 0; second < 20; second++) {
		l.rival_cwnd = 200 + second / 4 * 2;
		use += link_run(&l, SECOND).use / 20;
	}
	return use;
}

/* By itself it takes the rival's queue for the path. */
static void a_connection_starts_with_what_the_last_one_knew(void **state)
{
	assert_between(use_behind_a_rival(true), 0, use_behind_a_rival(false) / 2);
}

static void under_a_low_cap_a_lone_packets_wait_for_the_timer_is_no_queue(void **state)
{
	static const u32 rows[][3] = {
		{ 1, 150 * MS, 0 }, { 1, 250 * MS, 50 * MS }, { 2, 150 * MS, 150 * MS },
	};
	struct path_member m = { .is_slowed = true };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct flower_sample s = { .acked = rows[i][0], .rtt_us = MS + rows[i][1] };

		assert_int_equal(member_delay_us(&m, &s, MS, 0), MS + rows[i][2]);
	}
}

static void connections_that_begin_together_divide_the_first_flight(void **state)
{
	struct flower_host host = {};

	assert_int_equal(host_first_flight(&host, 10 * SECOND, 10), 10);
	assert_int_equal(host_first_flight(&host, 10 * SECOND, 10), 5);
	for (int i = 0; i < 100; i++)
		assert_between(host_first_flight(&host, 10 * SECOND, 10), 2, 3);
	assert_int_equal(host_first_flight(&host, 12 * SECOND, 10), 10);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(any_number_fill_the_link_with_one_queue_and_share_it_evenly),
		CASE(a_small_request_does_not_wait_for_a_turn),
		CASE(a_stream_of_small_requests_neither_idles_the_link_nor_starves_the_rest),
		CASE(the_share_of_one_that_vanishes_goes_to_the_others),
		CASE(one_whose_delays_differ_is_a_stranger_and_steers_nobody),
		CASE(a_connection_starts_with_what_the_last_one_knew),
		CASE(under_a_low_cap_a_lone_packets_wait_for_the_timer_is_no_queue),
		CASE(connections_that_begin_together_divide_the_first_flight),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
