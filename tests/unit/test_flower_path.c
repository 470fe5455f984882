// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "core/flower/flower_path.h"

#define BASE_US	(160 * MS)

struct flow {
	struct path		path;
	struct flower_path	p;
};

static struct flow flow_with_tick(u32 tick_us)
{
	return (struct flow) {
		.path = { .now_us = (1ULL << 32) - MINUTE, .base_us = BASE_US, .tick_us = tick_us,
			  .offset = (u32)mrand48() },
		.p = { .base_us = BASE_US, .last_us = BASE_US, .packet_ns = 1280 * 1000 },
	};
}

static void sample(struct flow *f, u32 packets, u32 queue_us)
{
	struct ack ack;

	f->path.forward_us = queue_us;
	ack = path_ack(&f->path, MS);
	ack.acked = packets;
	path_sample(&f->p, &ack);
}

/* Returns the queue that it reads. */
static double round_trip(struct flow *f)
{
	struct ack ack = path_round(&f->path);

	path_sample(&f->p, &ack);
	path_next_round(&f->p, &ack);
	return 1.0 * f->p.last_us - f->p.base_us;
}

static struct flow locked_flow(u32 tick_us)
{
	struct flow f = flow_with_tick(tick_us);

	for (int round = 0; round < 10; round++)
		round_trip(&f);
	assert_int_equal(f.p.clock.tick_us, tick_us);
	return f;
}

static void the_queue_is_what_base_and_noise_leave(void **state)
{
	struct flower_path p = { .base_us = BASE_US, .noise = 10 };

	assert_int_equal(path_queue_us(&p, BASE_US + 2560 + 7), 7);
	assert_int_equal(path_queue_us(&p, BASE_US + 100), 0);
}

static void the_bdp_matches_the_reference_and_saturates(void **state)
{
	for (int i = 0; i < 3000; i++) {
		struct flower_path p = { .base_us = random_magnitude(DELAY_MAX_US),
					 .packet_ns = random_magnitude(S32_MAX) };
		double packets = 1e3 * p.base_us / p.packet_ns;

		assert_near(path_bdp(&p), 256 * fmax(2, fmin(packets, PACKETS_MAX)), 1);
	}
	assert_int_equal(path_bdp(&(struct flower_path) { .base_us = BASE_US }), WINDOW_MAX);
}

static void movement_spans_the_round_and_the_level_less_the_noise(void **state)
{
	struct flower_path p = { .low_us = 5000, .high_us = 6000, .noise = 1 };

	assert_int_equal(path_moved_us(&p, 4000), 2000 - 256);
	assert_int_equal(path_moved_us(&p, 5500), 1000 - 256);
	assert_int_equal(path_moved_us(&p, 8000), 3000 - 256);
}

static void a_round_keeps_its_least_and_greatest_delay(void **state)
{
	struct flow f = flow_with_tick(0);

	round_trip(&f);
	sample(&f, 2, 5 * MS);
	sample(&f, 2, 9 * MS);
	sample(&f, 2, 3 * MS);
	sample(&f, 2, 7 * MS);
	assert_int_equal(f.p.low_us, BASE_US + 3 * MS);
	assert_int_equal(f.p.high_us, BASE_US + 9 * MS);
}

static void one_late_ack_of_a_lone_packet_is_no_queue(void **state)
{
	struct flow f = flow_with_tick(0);

	sample(&f, 1, 40 * MS);
	sample(&f, 1, 0);
	sample(&f, 1, 40 * MS);
	assert_int_equal(f.p.high_us, BASE_US);
	sample(&f, 1, 40 * MS);
	assert_int_equal(f.p.high_us, BASE_US + 40 * MS);
}

static void a_lone_packet_behind_a_hole_is_answered_at_once(void **state)
{
	struct flow f = flow_with_tick(0);

	sample(&f, 2, 0);
	path_record(&f.p, &(struct ack) { .acked = 1, .sacks = true }, BASE_US + 40 * MS);
	assert_int_equal(f.p.high_us, BASE_US + 40 * MS);
}

static void beside_a_reverse_queue_the_noise_is_at_least_a_tick(void **state)
{
	struct flower_path p = { .clock.tick_us = 4000, .noise = 1 };

	assert_int_equal(path_noise_us(&p), 256);
	p.stretch = 1;
	assert_int_equal(path_noise_us(&p), 4000);
	p.noise = 100;
	assert_int_equal(path_noise_us(&p), 100 * 256);
}

static void a_round_below_a_base_that_has_risen_leaves_no_room_for_noise(void **state)
{
	struct flower_path p = { .base_us = BASE_US, .high_us = BASE_US - 1, .noise = 10 };

	path_lower_noise(&p, NOISE_FULL_PACKETS);
	assert_int_equal(p.noise, 0);
}

static void no_delay_is_below_a_base_that_has_risen(void **state)
{
	struct flow f = flow_with_tick(0);

	f.p.base_us += 5 * MS;
	sample(&f, 1, 9 * MS);
	assert_int_equal(f.p.low_us, f.p.base_us);
}

static void the_base_falls_at_once_and_never_expires(void **state)
{
	struct flow f = flow_with_tick(1000);

	f.path.base_us = 100 * MS;
	round_trip(&f);
	f.path.forward_us = 2 * SECOND;
	while (f.path.now_us < (1ULL << 32) + 30 * MINUTE)
		assert_near(round_trip(&f), 2 * SECOND, 0);
}

/* Two hours on GEO, so our clock wraps.  One round in 16 has a reverse queue. */
static void drift_of_200_ppm_costs_under_5_ms_and_a_tick(void **state)
{
	static const u32 ticks_us[] = { 1, 1000, 10000 };

	for (int i = 0; i < 9; i++) {
		struct flow f = flow_with_tick(ticks_us[i / 3]);
		u64 end_us = f.path.now_us + 120 * MINUTE;

		f.path.base_us = 600 * MS;
		f.p.base_us = 600 * MS;
		f.path.drift_ppm = 200 * (i % 3 - 1);
		for (int round = 0; f.path.now_us < end_us; round++) {
			f.path.forward_us = round > 9 ? random_between(0, 100 * MS) : 0;
			f.path.reverse_us = round % 16 == 15 ? random_between(0, 500 * MS) : 0;
			assert_near(round_trip(&f), f.path.forward_us, 5 * MS + f.path.tick_us);
			assert_true(round < 9 || f.p.clock.tick_us);
		}
	}
}

static void a_lasting_reverse_queue_is_not_worn_down(void **state)
{
	struct flow f = locked_flow(1000);

	f.path.reverse_us = 50 * MS;
	for (int round = 0; round < 3000; round++)
		assert_near(round_trip(&f), 0, 2 * MS);
}

static void a_short_reverse_queue_is_worn_down_at_244_ppm(void **state)
{
	for (u32 reverse_us = 9 * MS; reverse_us <= 11 * MS; reverse_us += 2 * MS) {
		struct flow f = locked_flow(1000);
		struct ack ack;
		s32 lag_us;

		f.path.reverse_us = reverse_us;
		ack = path_ack(&f.path, 0);
		peer_clock_shift(&f.p.clock, peer_clock_lag_us(&f.p.clock, &ack) - reverse_us);
		for (int i = 0; i < 4096; i++) {
			ack = path_ack(&f.path, MS);
			path_next_round(&f.p, &ack);
		}
		lag_us = peer_clock_lag_us(&f.p.clock, &ack);
		assert_near(reverse_us - lag_us, reverse_us < 10 * MS ? 1000 : 0, 1);
	}
}

static void without_a_stamp_the_round_trip_serves(void **state)
{
	struct flow f = locked_flow(1000);
	u32 anchor_us = f.p.clock.anchor_us;

	f.path.reverse_us = 5 * MS;
	for (int i = 0; i < 10; i++) {
		struct ack ack = path_round(&f.path);

		ack.has_tsval = false;
		assert_int_equal(path_delay_us(&f.p, &ack), BASE_US + 5 * MS);
		path_next_round(&f.p, &ack);
	}
	assert_int_equal(f.p.clock.anchor_us, anchor_us);
}

/* The delay of an ACK whose round trip has gained @gain_us, and whose stamp lags by @lag_us. */
static u32 delay_with_lag(struct flow *f, s32 gain_us, s32 lag_us)
{
	struct ack ack = path_ack(&f->path, 0);

	ack.rtt_us += gain_us;
	peer_clock_shift(&f->p.clock, peer_clock_lag_us(&f->p.clock, &ack) - lag_us);
	return path_delay_us(&f->p, &ack);
}

static void a_lag_that_the_round_trip_cannot_explain_drops_the_clock(void **state)
{
	/* A tick, the slack, a sixteenth of the base, and the noise. */
	const s32 doubt_us = 1000 + CLOCK_SLACK_US + BASE_US / 16 + 2560;

	for (s32 gain_us = -30 * MS; gain_us <= 30 * MS; gain_us += 60 * MS) {
		for (int i = 0; i < 4; i++) {
			s32 limit_us = i % 2 ? max(gain_us, 0) + doubt_us :
					       min(gain_us, 0) - doubt_us;
			struct flow f = locked_flow(1000);

			f.p.noise = 10;
			delay_with_lag(&f, gain_us, limit_us + i / 2 * (i % 2 ? 1 : -1));
			assert_int_equal(f.p.clock.tick_us, i < 2 ? 1000 : 0);
		}
	}
}

static void a_lag_counts_beyond_one_tick_and_leaves_some_delay(void **state)
{
	struct flow f = locked_flow(1000);

	assert_int_equal(delay_with_lag(&f, 9 * MS, -500), BASE_US + 9 * MS);
	assert_int_equal(delay_with_lag(&f, 9 * MS, 500), BASE_US + 9 * MS);
	assert_int_equal(delay_with_lag(&f, 9 * MS, 5 * MS), BASE_US + 5 * MS);
	assert_int_equal(delay_with_lag(&f, 100 - BASE_US, 5 * MS), 1);
}

static void the_stretch_follows_the_reverse_queue_up_and_down(void **state)
{
	struct flow f = locked_flow(1);

	for (int i = 0; i < 200; i++) {
		f.path.reverse_us = i % 4 == 3 ? 0 : random_magnitude(15 * SECOND);
		for (int acks = 0; acks < 20; acks++)
			sample(&f, 2, 0);
		assert_near(f.p.stretch, fmin(1024.0 * f.path.reverse_us / BASE_US, U16_MAX),
			    2 + f.p.stretch / 200.0);
	}
}

static void a_new_connection_believes_in_noise_at_once(void **state)
{
	struct flow f = flow_with_tick(0);

	path_raise_noise(&f.p, NOISE_FREE_PACKETS * 1280 + 5120, 1);
	assert_int_equal(path_noise_us(&f.p), 5120);
}

static void after_a_quiet_time_only_a_lasting_spread_is_noise(void **state)
{
	struct flow f = flow_with_tick(0);
	int rounds = 0;

	path_raise_noise(&f.p, 0, 1);
	assert_int_equal(f.p.steady, 1);
	for (int i = 0; i < 20; i++)
		path_raise_noise(&f.p, NOISE_FREE_PACKETS * 1280, 2);
	for (; !f.p.noise && rounds < 100; rounds++)
		path_raise_noise(&f.p, 20 * MS, 2);
	assert_int_equal(rounds, NOISE_ROUNDS + 1);
}

static void noise_falls_to_the_greatest_delay_as_far_as_the_round_is_full(void **state)
{
	struct flower_path p = { .base_us = BASE_US, .high_us = BASE_US + 20 * 256, .noise = 100 };

	path_lower_noise(&p, NOISE_FULL_PACKETS / 2);
	assert_int_equal(p.noise, 60);
	path_lower_noise(&p, PACKETS_MAX);
	assert_int_equal(p.noise, 20);
	p.high_us += 50 * MS;
	path_lower_noise(&p, PACKETS_MAX);
	assert_int_equal(p.noise, 20);
}

static void deliveries_raise_the_capacity_as_far_as_we_sent(void **state)
{
	static const struct {
		u32	rtt_us;
		u32	delivered;
		u32	window;
		bool	recovering;
		u32	packet_us;
	} rows[] = {
		{ BASE_US,	200,	400,	false,	800 },
		{ BASE_US,	400,	160,	false,	1000 },
		{ BASE_US,	100,	400,	false,	1280 },
		{ BASE_US,	200,	400,	true,	1280 },
		{ 0,		200,	400,	false,	1280 },
		{ 1,		2,	400,	false,	1280 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct flow f = flow_with_tick(0);
		struct ack ack = { .rtt_us = rows[i].rtt_us, .acked = 8,
				   .trip_packets = rows[i].delivered + 8,
				   .recovering = rows[i].recovering };

		path_raise_capacity(&f.p, &ack, rows[i].window * 256);
		assert_int_equal(path_packet_us(&f.p), rows[i].packet_us);
	}
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_queue_is_what_base_and_noise_leave),
		CASE(the_bdp_matches_the_reference_and_saturates),
		CASE(movement_spans_the_round_and_the_level_less_the_noise),
		CASE(a_round_keeps_its_least_and_greatest_delay),
		CASE(one_late_ack_of_a_lone_packet_is_no_queue),
		CASE(a_lone_packet_behind_a_hole_is_answered_at_once),
		CASE(beside_a_reverse_queue_the_noise_is_at_least_a_tick),
		CASE(a_round_below_a_base_that_has_risen_leaves_no_room_for_noise),
		CASE(no_delay_is_below_a_base_that_has_risen),
		CASE(the_base_falls_at_once_and_never_expires),
		CASE(drift_of_200_ppm_costs_under_5_ms_and_a_tick),
		CASE(a_lasting_reverse_queue_is_not_worn_down),
		CASE(a_short_reverse_queue_is_worn_down_at_244_ppm),
		CASE(without_a_stamp_the_round_trip_serves),
		CASE(a_lag_that_the_round_trip_cannot_explain_drops_the_clock),
		CASE(a_lag_counts_beyond_one_tick_and_leaves_some_delay),
		CASE(the_stretch_follows_the_reverse_queue_up_and_down),
		CASE(a_new_connection_believes_in_noise_at_once),
		CASE(after_a_quiet_time_only_a_lasting_spread_is_noise),
		CASE(noise_falls_to_the_greatest_delay_as_far_as_the_round_is_full),
		CASE(deliveries_raise_the_capacity_as_far_as_we_sent),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
