// SPDX-License-Identifier: GPL-2.0-only
/* What the receiver's back end does where no simulated download goes. */
#include "check.h"
#include "core/receiver/receiver.h"

#define MSS	1448

/* Its server's clock counts milliseconds, and the path takes 100. */
static struct receiver receiver_of(void)
{
	struct receiver r = {};

	receiver_start(&r, 0, 100 * MSS);
	r.forward = (struct forward) { .clock.tick_us = MS, .least_us = 100 * MS };
	return r;
}

static struct receiver_segment segment_of(u32 packet, u32 expected, u32 delay_ms)
{
	return (struct receiver_segment) {
		.now_us		= SECOND,
		.seq		= packet * MSS,
		.end		= (packet + 1) * MSS,
		.packet_bytes	= MSS,
		.expected	= expected * MSS,
		.tsval		= 1000 - delay_ms,
		.has_stamps	= true,
	};
}

static u32 delay_of(struct receiver_segment seg)
{
	struct receiver r = receiver_of();
	struct flower_sample s = {};
	struct bursts b = {};

	assert_true(receiver_read(&r, &b, &seg, &s));
	return s.rtt_us;
}

static void only_a_packet_that_may_have_overtaken_others_goes_untimed(void **state)
{
	struct receiver_segment bare = segment_of(5, 0, 150);

	assert_int_equal(delay_of(segment_of(5, 0, 150)), 150 * MS);
	assert_int_equal(delay_of(segment_of(5, 0, 20)), 0);
	/* TCP has had the ones before, though we missed them. */
	assert_int_equal(delay_of(segment_of(5, 5, 20)), 100 * MS);
	bare.has_stamps = false;
	assert_int_equal(delay_of(bare), 0);
}

static void without_a_path_it_takes_a_packet_a_round_trip(void **state)
{
	struct receiver_segment seg = segment_of(0, 0, 100);
	struct receiver r = receiver_of();

	receiver_go_blind(&r);
	assert_between(receiver_window(&r, 0), 1, MSS);
	receiver_read(&r, &(struct bursts){}, &seg, &(struct flower_sample){});
	receiver_go_blind(&r);
	assert_int_equal(receiver_window(&r, seg.end), MSS);
}

static void it_says_when_the_servers_timeout_sets_the_window(void **state)
{
	struct receiver r = { .window_bytes = 2 * MSS, .alive.owed_bytes = 4 * MSS };

	assert_false(receiver_keeps_alive(&r));
	r.state = FLOWER_YIELDING;
	assert_true(receiver_keeps_alive(&r));
	r.alive.owed_bytes = MSS / 2;
	assert_false(receiver_keeps_alive(&r));
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(only_a_packet_that_may_have_overtaken_others_goes_untimed),
		CASE(without_a_path_it_takes_a_packet_a_round_trip),
		CASE(it_says_when_the_servers_timeout_sets_the_window),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
