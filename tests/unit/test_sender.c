// SPDX-License-Identifier: GPL-2.0-only
/* The sender's back end, behind a core whose decisions the test dictates. */
#include "check.h"
#include "core/flower/interface.h"

#define PATH_H

struct path_member {
};

struct flower_path {
	struct flower_decision	decision;
	struct flower_sample	seen;
	bool			stands;
};

static bool path_update(struct flower_path *f, struct path_member *m, struct flower_sample *s,
			struct flower_decision *d)
{
	f->seen = *s;
	if (f->stands)
		return false;
	*d = f->decision;
	return true;
}

#include "core/flower/sender.h"

#define MSS	1000
#define RTT_US	(100 * MS)

struct flow {
	struct flower_sender	sender;
	struct flower_path	core;
	struct path_member	member;
	struct sender_ack	ack;
};

/* It is to send @packets per round trip. */
static struct flow flow_of(double packets)
{
	struct flow fl = {
		.core.decision = {
			.rate		= packets * MSS * SECOND / RTT_US,
			.flight_bytes	= packets * MSS,
			.report.window	= packets * WINDOW_UNIT,
			.report.state	= FLOWER_HOLDING,
		},
		.ack.sample = { .rtt_us = RTT_US, .mss = MSS, .acked = 2 },
		.ack.srtt_us = RTT_US,
	};

	control_start(&fl.sender.control, 10);
	return fl;
}

static struct sender_orders deliver(struct flow *fl, u32 in_flight, bool round_end)
{
	struct sender_orders orders;

	fl->ack.sample.in_flight = in_flight;
	fl->core.decision.round_end = round_end;
	flower_sender_ack(&fl->sender, &fl->core, &fl->member, &fl->ack, &orders);
	return orders;
}

static void a_flight_is_paced_with_a_spare_packet_if_it_fits(void **state)
{
	struct flow fl = flow_of(20.5);
	struct sender_orders orders = deliver(&fl, 19, true);

	assert_int_equal(orders.cwnd, 22);
	assert_int_equal(orders.pacing_rate, 205000);
	assert_int_equal(orders.pause_us, 0);
	assert_true(orders.needs_timer);
	fl.core.decision.shallow = true;
	assert_int_equal(deliver(&fl, 19, false).cwnd, 21);
	fl.core.decision.flight_bytes = MSS / 2;
	assert_int_equal(deliver(&fl, 0, false).cwnd, 2);
}

static void a_decision_stands_until_the_next_but_pauses_once(void **state)
{
	struct flow fl = flow_of(1);
	struct sender_orders first = deliver(&fl, 0, true), later;

	fl.core.stands = true;
	later = deliver(&fl, 0, true);
	assert_int_equal(later.cwnd, first.cwnd);
	assert_int_equal(later.pacing_rate, first.pacing_rate);
	assert_int_equal(first.pause_us, RTT_US);
	assert_int_equal(later.pause_us, 0);
	assert_int_equal(deliver(&fl, 1, false).cwnd, 1);
}

static void a_train_leaves_at_once(void **state)
{
	struct flow fl = flow_of(6);
	struct sender_orders orders;

	fl.core.decision.train = true;
	orders = deliver(&fl, 1, true);
	assert_int_equal(orders.cwnd, 6);
	assert_int_equal(orders.pacing_rate, SENDER_UNPACED);
	assert_int_equal(orders.pause_us, 0);
}

static void pairs_and_pauses_average_a_small_flight(void **state)
{
	for (double packets = 0.125; packets < 3.3; packets += 0.125) {
		struct flow fl = flow_of(packets);
		struct sender_orders orders = deliver(&fl, 0, true);

		assert_int_equal(orders.cwnd % 2, 0);
		assert_near(orders.cwnd / (1 + 1.0 * orders.pause_us / RTT_US), packets, 0.001);
		assert_true(orders.pacing_rate >= (u64)MSS * SECOND / ACK_TIMER_US);

		orders = deliver(&fl, 1, false);
		assert_int_equal((orders.cwnd - 1) % 2, 0);
		assert_int_equal(orders.pause_us, 0);
		assert_int_equal(fl.core.seen.half_pair, packets <= 2);
	}
}

static void a_pause_has_a_limit_and_needs_no_fresh_round_trip(void **state)
{
	struct flow fl = flow_of(1);

	deliver(&fl, 0, false);
	fl.ack.sample.rtt_us = 0;
	assert_int_equal(deliver(&fl, 0, true).pause_us, RTT_US);
	fl.core.decision.flight_bytes = 1;
	assert_int_equal(deliver(&fl, 0, true).pause_us, PAUSE_MAX_US);
}

static void repairs_wait_for_no_pause(void **state)
{
	struct flow fl = flow_of(0.5);
	struct sender_orders orders;

	fl.ack.unrepaired = 30;
	fl.ack.outstanding = 80;
	orders = deliver(&fl, 50, true);
	assert_int_equal(orders.cwnd, 52);
	assert_int_equal(orders.pause_us, 0);
	assert_true(orders.pacing_rate >= 80ULL * MSS * SECOND / RTT_US);

	fl = flow_of(100);
	fl.ack.unrepaired = 30;
	assert_int_equal(deliver(&fl, 50, true).pacing_rate, fl.core.decision.rate);
}

static void the_timer_stops_at_a_rounds_end_and_starts_at_any_ack(void **state)
{
	struct flow fl = flow_of(100);

	fl.core.decision.queue_stands = true;
	assert_true(deliver(&fl, 99, false).needs_timer);
	assert_false(deliver(&fl, 99, true).needs_timer);
	assert_false(deliver(&fl, 96, false).needs_timer);
	assert_true(deliver(&fl, 95, false).needs_timer);
	assert_true(deliver(&fl, 99, false).needs_timer);
	fl.ack.sample.recovering = true;
	assert_true(deliver(&fl, 99, true).needs_timer);
}

static void events_reach_the_core_once_with_the_next_sample(void **state)
{
	struct flow fl = flow_of(100);

	deliver(&fl, 99, false);
	assert_int_equal(fl.core.seen.events, EVENT_START);
	assert_int_equal(fl.core.seen.restart_window, 10 * WINDOW_UNIT);
	control_on_idle(&fl.sender.control, 1);
	deliver(&fl, 99, false);
	assert_int_equal(fl.core.seen.events, EVENT_IDLE);
	assert_int_equal(fl.core.seen.restart_window, 50 * WINDOW_UNIT);
	deliver(&fl, 99, false);
	assert_int_equal(fl.core.seen.events, 0);
}

static void without_memory_it_sends_a_packet_a_round_and_starts_afresh_later(void **state)
{
	struct flow fl = flow_of(100);
	struct sender_orders orders;

	flower_sender_ack(&fl.sender, NULL, NULL, &fl.ack, &orders);
	assert_int_equal(orders.cwnd, 2);
	assert_int_equal(orders.pause_us, RTT_US);
	assert_true(orders.needs_timer);
	assert_int_equal(fl.sender.control.state, FLOWER_YIELDING);

	assert_int_equal(deliver(&fl, 0, false).cwnd, 101);
	assert_int_equal(fl.core.seen.events, EVENT_START);
	assert_int_equal(fl.core.seen.restart_window, WINDOW_INITIAL);
}

static void without_memory_only_the_last_ack_of_a_flight_ends_a_round(void **state)
{
	struct flower_decision d;

	for (u32 acked = 0; acked < 2; acked++) {
		for (u32 left = 0; left < 2; left++) {
			struct flower_sample s = { .acked = acked, .in_flight = left };

			sender_decide_blind(&s, &d);
			assert_int_equal(d.round_end, acked > left);
		}
	}
}

static void while_another_cpu_has_the_path_the_orders_stand_and_events_keep(void **state)
{
	struct flow fl = flow_of(100);
	struct sender_orders first = deliver(&fl, 99, false), orders;

	control_on_loss(&fl.sender.control, 100);
	flower_sender_ack(&fl.sender, NULL, &fl.member, &fl.ack, &orders);
	assert_int_equal(orders.cwnd, first.cwnd);
	assert_int_equal(orders.pacing_rate, first.pacing_rate);
	deliver(&fl, 99, false);
	assert_int_equal(fl.core.seen.events, EVENT_LOSS);
}

static void while_another_cpu_has_the_path_the_last_orders_stand(void **state)
{
	struct flow fl = flow_of(20);
	struct sender_orders orders;

	flower_sender_ack(&fl.sender, NULL, &fl.member, &fl.ack, &orders);
	assert_between(orders.cwnd, 1, 2);
	deliver(&fl, 18, true);
	flower_sender_ack(&fl.sender, NULL, &fl.member, &fl.ack, &orders);
	assert_int_equal(orders.cwnd, 21);
}

static void no_decision_goes_below_what_the_program_needs(void **state)
{
	struct flow fl = flow_of(0.1);

	fl.sender.least_flight_bytes = 8 * MSS;
	assert_int_equal(deliver(&fl, 0, true).pacing_rate, 8ULL * MSS * SECOND / RTT_US);

	/* Its first ACK may have no round trip. */
	fl = flow_of(0.1);
	fl.sender.least_flight_bytes = 8 * MSS;
	fl.ack.sample.rtt_us = 0;
	assert_int_equal(deliver(&fl, 0, true).cwnd, 9);
}

static void before_its_first_orders_a_count_sets_no_rate(void **state)
{
	struct debt_look look = { .device = 1, .mss = MSS };
	struct flow fl = flow_of(20);
	struct debt debt = {};

	assert_int_equal(flower_sender_look(&fl.sender, &debt, &look), 0);
}

static void users_are_told_its_place_on_the_path(void **state)
{
	struct flow fl = flow_of(20);
	struct flower_path_info info;

	fl.core.decision.path = 7;
	fl.core.decision.waits = true;
	fl.core.decision.seen_pct = 40;
	deliver(&fl, 18, true);
	info = sender_path_info(&fl.sender);
	assert_int_equal(info.path, 7);
	assert_int_equal(info.waits, 1);
	assert_int_equal(info.seen_pct, 40);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(a_flight_is_paced_with_a_spare_packet_if_it_fits),
		CASE(a_decision_stands_until_the_next_but_pauses_once),
		CASE(a_train_leaves_at_once),
		CASE(pairs_and_pauses_average_a_small_flight),
		CASE(a_pause_has_a_limit_and_needs_no_fresh_round_trip),
		CASE(repairs_wait_for_no_pause),
		CASE(the_timer_stops_at_a_rounds_end_and_starts_at_any_ack),
		CASE(events_reach_the_core_once_with_the_next_sample),
		CASE(without_memory_it_sends_a_packet_a_round_and_starts_afresh_later),
		CASE(without_memory_only_the_last_ack_of_a_flight_ends_a_round),
		CASE(while_another_cpu_has_the_path_the_orders_stand_and_events_keep),
		CASE(while_another_cpu_has_the_path_the_last_orders_stand),
		CASE(no_decision_goes_below_what_the_program_needs),
		CASE(before_its_first_orders_a_count_sets_no_rate),
		CASE(users_are_told_its_place_on_the_path),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
