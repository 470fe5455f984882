// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "published/dgledbat.h"

struct flow {
	struct path		path;
	struct dgledbat		d;
	struct dgledbat_params	params;
};

static double deliver(struct flow *f, struct ack ack)
{
	dgledbat_ack(&f->d, &ack, &f->params);
	return exact_window(&f->d.ledbat.control);
}

/* The paper's parameters.  The first ACK has come. */
static struct flow new_flow(u32 packets)
{
	struct flow f = {
		.path = { .now_us = (1ULL << 32) - 100 * MS, .base_us = 50 * MS },
		.d.ledbat.control.window = packets * 256,
		.params = { .target_us = 25 * MS, .t_stdy_us = 3 * SECOND, .dw_user_milli = 500,
			    .tau_user_us = 170 * MS },
	};
	struct ack ack = path_ack(&f.path, 0);

	ack.events = EVENT_START;
	deliver(&f, ack);
	return f;
}

static double rate_of(const struct flow *f)
{
	return f->d.rate / 16.0;
}

static double gain_of(const struct flow *f)
{
	return f->d.gain_milli / 1e3;
}

static bool is_steady(const struct flow *f)
{
	return f->d.wmax;
}

/* @acks ACKs of @packets each, at @rate packets per second; silence; the round's end. */
static void train(struct flow *f, double rate, u32 acks, u32 packets)
{
	u64 start_us = f->path.now_us;

	for (u32 i = 1; i <= acks; i++) {
		struct ack ack;

		f->path.now_us = start_us + llround(1e6 * i * packets / rate);
		ack = path_ack(&f->path, 0);
		ack.acked = packets;
		deliver(f, ack);
	}
	f->path.now_us = max(f->path.now_us, start_us + path_rtt_us(&f->path));
	f->path.now_us -= path_rtt_us(&f->path);
	deliver(f, path_round(&f->path));
}

/* A round at 1000 packets per second, with @queue_us standing. */
static void round_with(struct flow *f, u32 queue_us)
{
	f->path.forward_us = queue_us;
	train(f, 1000, 10, 2);
}

static void trains_give_the_rate_from_8_kbit_to_100_gbit(void **state)
{
	for (double bits = 8e3; bits <= 100e9; bits *= 2.2635) {
		double rate = bits / 12000;
		struct flow f = new_flow(100);

		train(&f, rate, 100, 1 + rate / 5000);
		assert_near(rate_of(&f), rate, rate / 1000 + 1 / 16.0);
	}
}

static void the_rate_saturates(void **state)
{
	struct flow fast = new_flow(100), slow = fast;

	train(&fast, 1e9, 1, 60000);
	assert_near(rate_of(&fast), 1 << 24, 0);
	train(&slow, 0.01, 1, 1);
	assert_near(rate_of(&slow), 1 / 16.0, 0);
}

static void a_round_without_a_train_keeps_the_rate(void **state)
{
	struct flow f = new_flow(100);
	struct ack duplicate;

	round_with(&f, 0);
	duplicate = path_ack(&f.path, 10 * MS);
	duplicate.acked = 0;
	deliver(&f, duplicate);
	deliver(&f, path_round(&f.path));
	assert_near(rate_of(&f), 1000, 0);
}

static void a_slow_train_counts_in_full_only_in_the_steady_state(void **state)
{
	struct flow f = new_flow(100);

	round_with(&f, 0);
	train(&f, 25, 1, 1);
	assert_near(rate_of(&f), 875, 0);
	round_with(&f, 30 * MS);
	train(&f, 25, 1, 1);
	assert_near(rate_of(&f), 25, 0);
}

static void until_a_train_is_timed_it_is_plain_ledbat(void **state)
{
	struct flow f = new_flow(2), large = new_flow(100);

	assert_near(gain_of(&large), 1, 0);
	assert_near(exact_window(&f.d.ledbat.control), 2.5, 0);
	assert_near(deliver(&f, path_round(&f.path)), 2.9, 0.000001);
	f.path.forward_us = 50 * MS;
	assert_near(deliver(&f, path_round(&f.path)), 2.9 - 1 / 2.9, 0.001);
	assert_false(is_steady(&f));
}

static void a_window_too_small_for_a_train_grows_whatever_the_rate(void **state)
{
	for (u32 packets = 3; packets <= 4; packets++) {
		struct flow f = new_flow(packets);

		window_set(&f.d.ledbat.control, packets * 256, 0);
		f.d.rate = 16;
		deliver(&f, path_round(&f.path));
		assert_near(gain_of(&f), packets < 4 ? 1 : 0.001, 0);
	}
}

static void a_small_window_keeps_a_gain_above_one(void **state)
{
	struct flow f = new_flow(2);

	f.d.rate = 16 * 10000;
	deliver(&f, path_round(&f.path));
	assert_between(gain_of(&f), 18, 19);
}

/* 100 Mbit/s and 200 ms take 7 minutes at G = 40, and 42 s at G = 400. */
static void the_papers_example_gives_its_gains(void **state)
{
	struct flow f = new_flow(100);

	f.d.rate = 16 * 100e6 / 12000;
	f.params.t_stdy_us = 421.5 * SECOND;
	assert_near(dgledbat_startup_gain(&f.d, 200 * MS, &f.params), 1000, 1);
	f.params.t_stdy_us = 42.15 * SECOND;
	assert_near(dgledbat_startup_gain(&f.d, 200 * MS, &f.params), 10000, 2);
}

/* Any state and any parameters. */
static struct flow random_flow(void)
{
	struct flow f = {
		.path.base_us = random_magnitude(DELAY_MAX_US),
		.d = { .rate = random_magnitude(DGLEDBAT_RATE_MAX),
		       .dmax = random_magnitude(U16_MAX),
		       .wmax = 256 * random_magnitude(PACKETS_MAX),
		       .gain_milli = random_magnitude(LEDBAT_GAIN_MAX) },
		.params = { .target_us = MS * random_magnitude(1000),
			    .t_stdy_us = 10 * MS * random_magnitude(100000),
			    .dw_user_milli = random_magnitude(1000 * MILLI),
			    .tau_user_us = MS * random_magnitude(16000) },
	};

	return f;
}

/* In the paper's terms: seconds, packets, and G = GAIN / T. */
static void the_startup_gain_matches_the_reference(void **state)
{
	for (int i = 0; i < 5000; i++) {
		struct flow f = random_flow();
		double mu = rate_of(&f), r = f.path.base_us / 1e6, t = f.params.target_us / 1e6;
		double t_stdy = f.params.t_stdy_us / 1e6;
		double g = (r * (mu * r - 2) / t + mu * (2 * r + t)) / t_stdy;

		assert_near(dgledbat_startup_gain(&f.d, f.path.base_us, &f.params),
			    1e3 * fmax(g * t, 0), 1.01 + (r + t) / t_stdy);
	}
}

static void the_steady_gain_matches_the_reference(void **state)
{
	for (int i = 0; i < 20000; i++) {
		struct flow f = random_flow();
		double mu = rate_of(&f), r = f.path.base_us / 1e6, t = f.params.target_us / 1e6;
		double tau = fmax(f.params.tau_user_us / 1e6, r + t), dmax = f.d.dmax * 256 / 1e6;
		double smooth = dmax > t ? f.params.dw_user_milli / 1e3 / (dmax - t) : INFINITY;
		double prompt = 2 * fmax(f.d.wmax / 256.0 - mu * (r + t), 0) / (2 * tau - r - t);
		double g = fmin((smooth + prompt) / 2, mu / 2);

		assert_near(dgledbat_steady_gain(&f.d, f.path.base_us, &f.params),
			    1e3 * fmin(g * t, gain_of(&f)), 2.5);
	}
}

static void the_gain_saturates(void **state)
{
	struct flow fast = new_flow(100), slow = fast;

	fast.params.t_stdy_us = 10 * MS;
	train(&fast, 8e6, 10, 1000);
	assert_near(gain_of(&fast), 16000, 0);
	train(&slow, 1, 1, 1);
	assert_near(gain_of(&slow), 0.001, 0);
}

/* 10 Mbit/s.  Equation 4 is a fluid model, and the first round has no rate yet. */
static void the_queue_reaches_its_target_in_about_t_stdy(void **state)
{
	for (u32 seconds = 2; seconds <= 32; seconds *= 4) {
		struct flow f = new_flow(2);
		u64 start_us = f.path.now_us;

		f.params.t_stdy_us = seconds * SECOND;
		while (f.path.forward_us < 0.75 * 25 * MS && f.path.now_us < start_us + MINUTE) {
			u32 packets = window_packets(&f.d.ledbat.control);

			f.path.forward_us = fmax(packets * 1200.0 - 50 * MS, 0);
			train(&f, 1e6 / 1200, packets - 1, 1);
		}
		assert_between((f.path.now_us - start_us) / 1e6, 0.7 * seconds, 1.2 * seconds);
	}
}

static void the_steady_state_runs_from_the_target_down_to_delta_below_it(void **state)
{
	static const struct {
		u32	queue_us;
		bool	steady;
	} rounds[] = {
		{ 25344, false }, { 25600, true }, { 20480, true }, { 20224, false },
		{ 25344, false },
	};
	struct flow f = new_flow(100);

	/* Whole multiples of what the filter can store. */
	f.params.target_us = 25600;
	f.params.delta_milli = 200;
	round_with(&f, 0);
	for (size_t i = 0; i < ARRAY_SIZE(rounds); i++) {
		round_with(&f, rounds[i].queue_us);
		assert_int_equal(is_steady(&f), rounds[i].steady);
	}
}

static void the_steady_gain_follows_the_longest_queue_and_never_rises(void **state)
{
	struct flow f = new_flow(50);
	double startup, lowest;

	round_with(&f, 0);
	startup = gain_of(&f);
	round_with(&f, 125 * 256);
	assert_near(gain_of(&f), 0.5 * 25 / (32 - 25) / 2, 0.002);
	round_with(&f, 500 * 256);
	lowest = gain_of(&f);
	assert_near(lowest, 0.5 * 25 / (128 - 25) / 2, 0.002);
	round_with(&f, 125 * 256);
	assert_near(gain_of(&f), lowest, 0);
	assert_int_equal(f.d.dmax, 500);

	/* The next steady state starts afresh. */
	round_with(&f, 0);
	assert_near(gain_of(&f), startup, 0);
	round_with(&f, 125 * 256);
	assert_near(gain_of(&f), 0.5 * 25 / (32 - 25) / 2, 0.002);
}

static void the_gain_changes_with_the_phase_and_otherwise_once_per_round(void **state)
{
	struct flow f = new_flow(50);
	double startup;

	round_with(&f, 0);
	startup = gain_of(&f);
	f.params.t_stdy_us /= 2;
	deliver(&f, path_ack(&f.path, MS));
	assert_near(gain_of(&f), startup, 0);

	f.path.forward_us = 128 * MS;
	for (int i = 0; i < 4; i++)
		deliver(&f, path_ack(&f.path, MS));
	assert_between(gain_of(&f), 0.001, startup / 10);
	f.path.forward_us = 0;
	deliver(&f, path_ack(&f.path, MS));
	assert_near(gain_of(&f), 2 * startup, 0.002);
}

static void the_window_moves_by_the_gain_both_ways(void **state)
{
	for (u32 queue_us = 0; queue_us <= 64 * MS; queue_us += 64 * MS) {
		struct flow f = new_flow(50);

		round_with(&f, 0);
		round_with(&f, queue_us);
		window_set(&f.d.ledbat.control, 50 * 256, 0);
		assert_near(deliver(&f, path_ack(&f.path, MS)),
			    50 + gain_of(&f) * (1 - queue_us / 25e3) / 50, 0.000001);
	}
}

static void a_loss_halves_the_window_and_a_timeout_leaves_one_packet(void **state)
{
	struct flow f = new_flow(2);
	struct ack ack = path_round(&f.path);

	window_set(&f.d.ledbat.control, 50 * 256, 0);
	ack.events = EVENT_LOSS;
	assert_near(deliver(&f, ack), 25, 0);
	ack.events = EVENT_TIMEOUT;
	ack.acked = 0;
	assert_near(deliver(&f, ack), 1, 0);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(trains_give_the_rate_from_8_kbit_to_100_gbit),
		CASE(the_rate_saturates),
		CASE(a_round_without_a_train_keeps_the_rate),
		CASE(a_slow_train_counts_in_full_only_in_the_steady_state),
		CASE(until_a_train_is_timed_it_is_plain_ledbat),
		CASE(a_window_too_small_for_a_train_grows_whatever_the_rate),
		CASE(a_small_window_keeps_a_gain_above_one),
		CASE(the_papers_example_gives_its_gains),
		CASE(the_startup_gain_matches_the_reference),
		CASE(the_steady_gain_matches_the_reference),
		CASE(the_gain_saturates),
		CASE(the_queue_reaches_its_target_in_about_t_stdy),
		CASE(the_steady_state_runs_from_the_target_down_to_delta_below_it),
		CASE(the_steady_gain_follows_the_longest_queue_and_never_rises),
		CASE(the_gain_changes_with_the_phase_and_otherwise_once_per_round),
		CASE(the_window_moves_by_the_gain_both_ways),
		CASE(a_loss_halves_the_window_and_a_timeout_leaves_one_packet),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
