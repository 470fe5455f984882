// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "published/flower_paper.h"
#include "thesis.h"

#define TARGET_US	(100 * MS)

struct flow {
	struct path		path;
	struct flower_paper	fp;
};

static double deliver(struct flow *f, struct ack ack)
{
	flower_paper_ack(&f->fp, &ack, TARGET_US);
	return exact_window(&f->fp.control);
}

/* Returns how far a round with this queue moves the window. */
static double round_with(struct flow *f, u32 queue_us)
{
	double before = exact_window(&f->fp.control);

	f->path.forward_us = queue_us;
	return deliver(f, path_round(&f->path)) - before;
}

/* It has seen an empty queue, and then @queue_us standing.  Its window is 50. */
static struct flow flow_at(u32 queue_us)
{
	/* A base delay that the history stores without rounding. */
	struct flow f = { .path = { .now_us = MINUTE, .base_us = 200 * 256 - 1 } };

	round_with(&f, 0);
	round_with(&f, queue_us);
	window_set(&f.fp.control, 50 * 256, 0);
	return f;
}

static void an_empty_queue_adds_one_packet_per_round(void **state)
{
	struct flow f = flow_at(0);

	for (int i = 0; i < 30; i++)
		assert_near(deliver(&f, path_ack(&f.path, MS)), 50, 0);
	assert_near(round_with(&f, 0), 1, 0);
	deliver(&f, path_ack(&f.path, MS));
	assert_int_equal(f.fp.control.state, FLOWER_FILLING);
	assert_int_equal(f.fp.control.output, 256);
	assert_int_equal(f.fp.control.error, 10000);
}

static void the_window_holds_at_the_target(void **state)
{
	struct flow f = flow_at(TARGET_US);

	assert_near(round_with(&f, TARGET_US), 0, 0);
	assert_int_equal(f.fp.control.state, FLOWER_HOLDING);
}

static void a_long_queue_takes_one_packet_per_round_down_to_two(void **state)
{
	struct flow f = flow_at(150 * MS);

	for (int window = 50; window > 2; window--)
		assert_near(round_with(&f, 150 * MS), -1, 0);
	assert_near(round_with(&f, 150 * MS), 0, 0);
	assert_int_equal(f.fp.control.state, FLOWER_YIELDING);
}

static void the_papers_example_adds_055(void **state)
{
	struct flow f = flow_at(66 * MS);

	assert_near(round_with(&f, 65 * MS), 0.55, 0.000001);
}

static void a_round_is_judged_by_its_least_delay(void **state)
{
	static const u32 queues_ms[] = { 70, 40, 90, 60 };
	struct flow f = flow_at(10 * MS);

	for (size_t i = 0; i < ARRAY_SIZE(queues_ms); i++) {
		f.path.forward_us = queues_ms[i] * MS;
		deliver(&f, path_ack(&f.path, MS));
	}
	round_with(&f, 80 * MS);
	assert_int_equal(f.fp.control.qdelay_us, 40 * MS);
	assert_int_equal(f.fp.control.trend_us, -30 * MS);
}

static void a_round_without_a_sample_decides_nothing(void **state)
{
	struct flow f = flow_at(0);
	struct ack blind = path_round(&f.path);

	blind.rtt_us = 0;
	assert_near(deliver(&f, blind), 50, 0);
	deliver(&f, path_ack(&f.path, 0));
	assert_near(deliver(&f, blind), 51, 0);
}

static void a_fall_past_sde_drops_the_window(void **state)
{
	struct flow usual = flow_at(50 * MS), sudden = usual;

	assert_between(round_with(&usual, 46 * MS), 0, 1);
	assert_near(round_with(&sudden, 46 * MS - 1), -48, 0);
	assert_int_equal(sudden.fp.control.state, FLOWER_YIELDING);
	assert_int_equal(sudden.fp.control.output, -50 * 256);
}

static void a_loss_or_a_timeout_drops_the_window(void **state)
{
	static const u8 events[] = { EVENT_LOSS, EVENT_TIMEOUT };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct flow f = flow_at(0);
		struct ack ack = path_ack(&f.path, MS);

		ack.events = events[i];
		assert_near(deliver(&f, ack), 2, 0);
		assert_int_equal(f.fp.control.state, FLOWER_YIELDING);
		assert_near(round_with(&f, 0), 1, 0);
	}
}

static void giving_way_from_two_packets_is_yielding_too(void **state)
{
	struct control c = { .window = 0 };

	flower_paper_give_way(&c);
	assert_int_equal(c.state, FLOWER_YIELDING);
}

static void slow_start_ignores_delay_until_a_loss(void **state)
{
	struct flow f = flow_at(0);
	struct ack ack;

	f.path.forward_us = 300 * MS;
	for (int window = 50; window < 1000; window *= 2) {
		ack = path_round(&f.path);
		ack.ssthresh = PACKETS_MAX;
		ack.acked = window;
		assert_near(deliver(&f, ack), 2 * window, 0);
		assert_int_equal(f.fp.control.state, FLOWER_STARTING);
	}
	ack.events = EVENT_LOSS;
	assert_near(deliver(&f, ack), 2, 0);
}

static void a_takeover_after_a_loss_skips_slow_start(void **state)
{
	struct flow f = { .path.base_us = 50 * MS, .fp.control.window = 50 * 256 };

	assert_near(deliver(&f, path_ack(&f.path, MINUTE)), 50, 0);
	assert_int_equal(f.fp.control.state, FLOWER_HOLDING);
}

static void an_unused_window_shrinks_but_does_not_grow(void **state)
{
	for (u32 queue_us = 0; queue_us <= 200 * MS; queue_us += 200 * MS) {
		struct flow f = flow_at(queue_us);
		struct ack ack = path_round(&f.path);

		ack.flight = 49;
		assert_near(deliver(&f, ack), queue_us ? 49 : 50, 0);
	}
}

static void recovery_suspends_decisions(void **state)
{
	struct flow f = flow_at(0);
	struct ack ack = path_round(&f.path);

	ack.recovering = true;
	assert_near(deliver(&f, ack), 50, 0);
}

static void a_reverse_queue_is_no_reason_to_yield(void **state)
{
	struct flow f = { .path = { .now_us = MINUTE, .base_us = 600 * MS, .tick_us = 1 } };

	for (int i = 0; i < 3; i++)
		round_with(&f, 0);
	assert_int_equal(f.fp.control.mode, FLOWER_MODE_OWD);
	f.path.reverse_us = 300 * MS;
	assert_near(round_with(&f, 0), 1, 0.001);
}

static void the_trend_centres_stay_in_order(void **state)
{
	struct flow f = flow_at(0);
	s32 centres[FUZZY_SETS];

	for (int round = 0; round < 3000; round++) {
		round_with(&f, random_magnitude(round % 600 < 300 ? 16 * SECOND : 4 * MS));
		flower_paper_trend_centres(&f.fp, centres);
		for (int i = 1; i < FUZZY_SETS; i++)
			assert_true(centres[i - 1] < centres[i]);
		assert_between(centres[0], -INFINITY, -5 * MS);
		assert_between(centres[1], -INFINITY, -4 * MS);
		assert_between(centres[9], 4 * MS, INFINITY);
		assert_between(centres[10], 5 * MS, INFINITY);
	}
}

/* Section 4.5.2. */
static void thesis_learn(struct thesis_trend *t, double de)
{
	if (de < 0)
		t->sde_minus = fmax(4, 0.875 * t->sde_minus - 0.125 * de);
	if (de > 0)
		t->sde_plus = fmax(4, 0.875 * t->sde_plus + 0.125 * de);
}

/* The detector has a reference of its own, so a second one gives qmax here. */
static void the_controller_matches_the_reference(void **state)
{
	struct thesis_trend t = { 5, 4, 4 };
	struct flow f = flow_at(0);
	struct peak_valley peaks = {};
	s32 queue_us = 0;

	for (int round = 0; round < 3000; round++) {
		s32 last_us = queue_us, stride_us = round % 7 ? 8 * MS : 60 * MS;
		double de, qmax, wanted;

		queue_us += round % 5 ? random_between(-stride_us, stride_us) : 0;
		queue_us = round % 300 ? clamp_t(s32, queue_us, 0, 250 * MS) : 0;
		de = (last_us - queue_us) / 1e3;
		peak_valley_update(&peaks, queue_us);
		qmax = peak_valley_qmax_us(&peaks) / 1e3;
		t.qmax = fmax(5, qmax);
		wanted = thesis_output(thesis_error(queue_us / 1e3, 100, qmax), de, &t);
		thesis_learn(&t, de);

		window_set(&f.fp.control, 50 * 256, 0);
		assert_near(round_with(&f, queue_us), fmax(wanted, 2 - 50), 0.005);
	}
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(an_empty_queue_adds_one_packet_per_round),
		CASE(the_window_holds_at_the_target),
		CASE(a_long_queue_takes_one_packet_per_round_down_to_two),
		CASE(the_papers_example_adds_055),
		CASE(a_round_is_judged_by_its_least_delay),
		CASE(a_round_without_a_sample_decides_nothing),
		CASE(a_fall_past_sde_drops_the_window),
		CASE(a_loss_or_a_timeout_drops_the_window),
		CASE(giving_way_from_two_packets_is_yielding_too),
		CASE(slow_start_ignores_delay_until_a_loss),
		CASE(a_takeover_after_a_loss_skips_slow_start),
		CASE(an_unused_window_shrinks_but_does_not_grow),
		CASE(recovery_suspends_decisions),
		CASE(a_reverse_queue_is_no_reason_to_yield),
		CASE(the_trend_centres_stay_in_order),
		CASE(the_controller_matches_the_reference),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
