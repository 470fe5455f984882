// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"

#define PACKET	16777216LL

static void packing_loses_under_256_us(void **state)
{
	for (int i = 0; i < 2000; i++) {
		u32 delay_us = random_magnitude(16 * SECOND);

		assert_between(delay_unpack(delay_pack(delay_us)), delay_us - 255.0, delay_us);
	}
}

static void packing_saturates(void **state)
{
	assert_int_equal(delay_pack(DELAY_MAX_US), 0xffff);
	assert_int_equal(delay_pack(DELAY_MAX_US + 1), 0xffff);
	assert_int_equal(delay_pack(U32_MAX), 0xffff);
}

static void ranges_cover_the_links_that_we_support(void **state)
{
	assert_between(DELAY_MAX_US, 10 * SECOND, S32_MAX);
	assert_true(PACKETS_MAX * 256ULL >= 1 << 30);
	assert_between(WINDOW_MAX, PACKETS_MAX, S32_MAX);
}

static void the_report_has_each_field(void **state)
{
	const struct control c = {
		.qdelay_us = 10, .window = 20, .trend_us = -30, .output = -40, .error = 50,
		.state = FLOWER_YIELDING, .mode = FLOWER_MODE_OWD,
	};
	const struct flower_info report = control_report(&c), wanted = {
		10, 20, -30, -40, 50, FLOWER_YIELDING, FLOWER_MODE_OWD,
	};

	assert_memory_equal(&report, &wanted, sizeof(wanted));
}

static void only_whole_packets_are_sent(void **state)
{
	struct control c = { .window = 4 * 256 - 1 };

	assert_int_equal(window_packets(&c), 3);
}

static void the_smallest_steps_add_up(void **state)
{
	struct control c = { .window = 1000 * 256 };
	double wanted = 1000;

	for (int i = 0; i < 5000; i++) {
		s64 step = (s64)random_magnitude(PACKET) * random_between(-1, 1);

		window_add(&c, step, WINDOW_PAIR);
		wanted += step_packets(step);
		assert_near(exact_window(&c), wanted, 0);
	}
}

static void adding_stops_at_the_floor_and_the_ceiling(void **state)
{
	struct control c = { .window = 10 * 256, .residue = 77 };

	window_add(&c, -100 * PACKET, 3 * 256);
	assert_near(exact_window(&c), 3, 0);
	window_add(&c, PACKET << 30, 3 * 256);
	assert_near(exact_window(&c), PACKETS_MAX, 0);
}

static void setting_drops_the_residue_and_saturates(void **state)
{
	struct control c = { .residue = 77 };

	window_set(&c, 1000, WINDOW_PAIR);
	assert_near(exact_window(&c), 1000 / 256.0, 0);
	window_set(&c, 0, WINDOW_PAIR);
	assert_near(exact_window(&c), 2, 0);
	window_set(&c, 1ULL << 32, WINDOW_PAIR);
	assert_near(exact_window(&c), PACKETS_MAX, 0);
}

static void a_window_is_used_when_its_whole_packets_fly(void **state)
{
	struct control c = { .window = 10 * 256 + 255 };

	assert_true(window_is_used(&c, &(struct ack) { .flight = 10 }));
	assert_false(window_is_used(&c, &(struct ack) { .flight = 9 }));
}

static void slow_start_stops_at_twice_the_flight(void **state)
{
	struct control c = { .window = 10 * 256 };
	struct ack ack = { .acked = 2, .flight = 10 };

	window_slow_start(&c, &ack);
	assert_near(exact_window(&c), 12, 0);
	for (int i = 0; i < 20; i++)
		window_slow_start(&c, &ack);
	assert_near(exact_window(&c), 20, 0);
}

static void the_trend_is_positive_when_the_queue_falls(void **state)
{
	struct control c = {};

	control_set_qdelay(&c, DELAY_MAX_US);
	assert_int_equal(c.trend_us, -(s32)DELAY_MAX_US);
	control_set_qdelay(&c, DELAY_MAX_US - 700);
	assert_int_equal(c.trend_us, 700);
	assert_int_equal(c.qdelay_us, DELAY_MAX_US - 700);
}

static void the_output_names_the_state_and_saturates(void **state)
{
	static const struct {
		double	packets;
		int	output;
		int	state;
	} rows[] = {
		{ 0.25, 64, FLOWER_FILLING },
		{ 0.1875, 48, FLOWER_HOLDING },
		{ -0.25, -64, FLOWER_YIELDING },
		{ -0.1875, -48, FLOWER_HOLDING },
		{ 1000, 32767, FLOWER_FILLING },
		{ -1000, -32768, FLOWER_YIELDING },
	};
	struct control c = {};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		control_set_output(&c, rows[i].packets * PACKET);
		assert_int_equal(c.output, rows[i].output);
		assert_int_equal(c.state, rows[i].state);
	}
}

static void a_rate_is_a_window_per_period_and_never_zero(void **state)
{
	assert_int_equal(window_rate(500 * 256, 1448, 600 * MS), 500 * 1448 * 10 / 6);
	assert_int_equal(window_rate(1, 1, DELAY_MAX_US), 1);
	assert_int_equal(window_rate(256, 1000, 0), 1000000000);
	assert_int_equal(window_rate(2 * WINDOW_MAX, 65535, 1),
			 2ULL * PACKETS_MAX * 65535 * 1000000);
}

static void the_default_rate_has_room_to_grow(void **state)
{
	struct control c = { .state = FLOWER_STARTING };

	assert_int_equal(control_default_rate(&c, 100, 1000, SECOND), 200000);
	assert_int_equal(control_default_rate(&c, U32_MAX, 1, SECOND), 2 * PACKETS_MAX);
	c.state = FLOWER_HOLDING;
	assert_int_equal(control_default_rate(&c, 100, 1000, SECOND), 125000);
}

static void each_delivery_clocks_out_a_repair(void **state)
{
	assert_int_equal(repair_cwnd(50, 2, 10, 50), 52);
	assert_int_equal(repair_cwnd(49, 2, 10, 50), 52);
	assert_int_equal(repair_cwnd(49, 2, 1, 50), 50);
}

static void starting_takes_over_the_stacks_window_and_keeps_its_events(void **state)
{
	struct control c = {};

	assert_int_equal(control_on_loss(&c, 40), 20);
	control_on_timeout(&c);
	control_start(&c, 7);
	assert_true(c.started);
	assert_int_equal(c.window, 7 * 256);
	assert_int_equal(c.events, EVENT_START | EVENT_LOSS | EVENT_TIMEOUT);
	assert_int_equal(control_on_loss(&c, 40), 3);
	c.window = 256;
	assert_int_equal(control_on_loss(&c, 40), 2);
}

static void an_undo_restores_the_window_and_withdraws_the_loss(void **state)
{
	struct control c = { .window = 5000, .events = EVENT_IDLE };

	control_on_loss(&c, 40);
	control_on_timeout(&c);
	c.window = 300;
	control_on_undo(&c);
	assert_int_equal(c.events, EVENT_IDLE);
	assert_int_equal(c.window, 300);

	c.started = true;
	control_on_undo(&c);
	assert_int_equal(c.events, EVENT_IDLE | EVENT_UNDO);
	assert_int_equal(c.window, 5000);
	c.window = 6000;
	control_on_undo(&c);
	assert_int_equal(c.window, 6000);
}

static void silence_halves_the_window_down_to_the_initial_one(void **state)
{
	struct control c = { .window = 400 * 256, .events = EVENT_LOSS };

	assert_false(control_on_idle(&c, 0));
	assert_int_equal(c.events, EVENT_LOSS);
	assert_true(control_on_idle(&c, 2));
	assert_int_equal(c.window, 100 * 256);
	assert_int_equal(c.events, EVENT_LOSS | EVENT_IDLE);
	assert_true(control_on_idle(&c, 32));
	assert_int_equal(c.window, 10 * 256);
	assert_false(control_on_idle(&c, 1));
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(packing_loses_under_256_us),
		CASE(packing_saturates),
		CASE(ranges_cover_the_links_that_we_support),
		CASE(the_report_has_each_field),
		CASE(only_whole_packets_are_sent),
		CASE(the_smallest_steps_add_up),
		CASE(adding_stops_at_the_floor_and_the_ceiling),
		CASE(setting_drops_the_residue_and_saturates),
		CASE(a_window_is_used_when_its_whole_packets_fly),
		CASE(slow_start_stops_at_twice_the_flight),
		CASE(the_trend_is_positive_when_the_queue_falls),
		CASE(the_output_names_the_state_and_saturates),
		CASE(a_rate_is_a_window_per_period_and_never_zero),
		CASE(the_default_rate_has_room_to_grow),
		CASE(each_delivery_clocks_out_a_repair),
		CASE(starting_takes_over_the_stacks_window_and_keeps_its_events),
		CASE(an_undo_restores_the_window_and_withdraws_the_loss),
		CASE(silence_halves_the_window_down_to_the_initial_one),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
