// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "published/fledbat.h"

struct flow {
	struct path		path;
	struct ledbat		l;
	struct fledbat_params	params;
};

static double deliver(struct flow *f, struct ack ack)
{
	fledbat_ack(&f->l, &ack, &f->params);
	return exact_window(&f->l.control);
}

/* It has seen an empty queue, and then @queue_us standing. */
static struct flow flow_at(u32 queue_us, u32 packets)
{
	struct flow f = {
		.path = { .now_us = MINUTE, .base_us = 50 * MS },
		.params = { .target_us = 25 * MS, .alpha_milli = 1000, .zeta_micro = 100000,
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

/* Equation 3. */
static void the_window_matches_the_papers_formula(void **state)
{
	for (int i = 0; i < 3000; i++) {
		u32 queue_us = random_magnitude(16 * SECOND);
		u32 cwnd = 2 + random_magnitude(PACKETS_MAX / 2), acked = random_magnitude(cwnd);
		struct flow f = flow_at(queue_us, cwnd);
		double target = MS * random_magnitude(1000), alpha, zeta, decrease;

		f.params.target_us = target;
		f.params.alpha_milli = random_magnitude(1000);
		f.params.zeta_micro = random_magnitude(100 * MICRO);
		alpha = f.params.alpha_milli / 1e3;
		zeta = f.params.zeta_micro / 1e6;
		decrease = zeta * fmax(queue_us - target, 0) / target;
		decrease = fmin(decrease, fmin(U32_MAX / 1e6, 1.0 * PACKETS_MAX / cwnd));
		assert_near(ack_of(&f, acked), fmax(cwnd + acked * (alpha / cwnd - decrease), 2),
			    acked * 0.0000012);
	}
}

static void below_the_target_it_grows_as_reno_does_without_slow_start(void **state)
{
	for (u32 queue_us = 0; queue_us <= 25 * MS; queue_us += 5 * MS) {
		struct flow f = flow_at(queue_us, 64);
		struct ack ack = path_round(&f.path);

		f.l.control.state = FLOWER_STARTING;
		ack.ssthresh = PACKETS_MAX;
		ack.acked = 64;
		assert_near(deliver(&f, ack), 65, 0);
	}
}

/* Two flows, one nine times the other, in one queue on a path that holds 100 packets. */
static void flows_converge_on_equal_shares_and_the_papers_queue(void **state)
{
	struct flow first = flow_at(0, 90), second = flow_at(0, 10);
	double one = 90, other = 10;

	for (int round = 0; round < 600; round++) {
		first.path.forward_us = fmax(one + other - 100, 0) * 500;
		second.path.forward_us = first.path.forward_us;
		/* The base delay must not expire. */
		first.path.now_us = MINUTE;
		second.path.now_us = MINUTE;
		one = ack_of(&first, one);
		other = ack_of(&second, other);
	}
	assert_near(one / other, 1, 0.01);
	assert_near(first.path.forward_us, 25 * MS * (1 + 1 / (0.1 * one)), 300);
}

static void a_loss_halves_the_window_and_its_ack_adds_nothing(void **state)
{
	struct flow f = flow_at(0, 50);
	struct ack ack = path_round(&f.path);

	ack.events = EVENT_LOSS;
	assert_near(deliver(&f, ack), 25, 0);
	ack.events = EVENT_TIMEOUT;
	ack.acked = 0;
	assert_near(deliver(&f, ack), 1, 0);
	assert_near(ack_of(&f, 0), 1, 0);
	assert_near(ack_of(&f, 1), 2, 0);
}

static void an_unused_window_shrinks_but_does_not_grow(void **state)
{
	for (u32 queue_us = 0; queue_us <= 50 * MS; queue_us += 50 * MS) {
		struct flow f = flow_at(queue_us, 50);
		struct ack ack = path_round(&f.path);

		ack.flight = 10;
		assert_near(deliver(&f, ack), queue_us ? 50 + 0.02 - 0.1 : 50, 0.000001);
	}
}

static void the_least_window_can_be_one_packet(void **state)
{
	struct flow f = flow_at(900 * MS, 3);

	f.params.min_window = WINDOW_UNIT;
	assert_near(ack_of(&f, 3), 1, 0);
}

static void the_largest_decrease_saturates(void **state)
{
	struct flow f = flow_at(16 * SECOND, PACKETS_MAX);

	f.params.target_us = MS;
	f.params.zeta_micro = 100 * MICRO;
	assert_near(ack_of(&f, PACKETS_MAX), 2, 0);
	assert_near(step_packets(fledbat_decrease(&f.l.control, &f.params)), 2 * 4294.967, 0.01);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(the_window_matches_the_papers_formula),
		CASE(below_the_target_it_grows_as_reno_does_without_slow_start),
		CASE(flows_converge_on_equal_shares_and_the_papers_queue),
		CASE(a_loss_halves_the_window_and_its_ack_adds_nothing),
		CASE(an_unused_window_shrinks_but_does_not_grow),
		CASE(the_least_window_can_be_one_packet),
		CASE(the_largest_decrease_saturates),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
