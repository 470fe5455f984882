// SPDX-License-Identifier: GPL-2.0-only
#include "check.h"
#include "core/flower/flower_train.h"

struct flow {
	struct flower_train	train;
	u64			sent_us;
	u64			now_us;
};

/* An ACK of @packets, the last sent @sent_gap_us and acknowledged @gap_us after the one before. */
static void arrive(struct flow *f, u32 packets, u32 sent_gap_us, u32 gap_us)
{
	struct ack ack = { .acked = packets };

	f->sent_us += sent_gap_us;
	f->now_us += gap_us;
	ack.now_us = f->now_us;
	ack.rtt_us = f->now_us - f->sent_us;
	train_sample(&f->train, &ack, (s32)gap_us - (s32)sent_gap_us);
}

/* The 16 bits that keep the time of sending are about to wrap. */
static struct flow new_flow(void)
{
	return (struct flow) { .sent_us = (1ULL << 32) - 32, .now_us = (1ULL << 32) + SECOND };
}

/* Its lead has arrived. */
static struct flow led_flow(void)
{
	struct flow f = new_flow();

	arrive(&f, TRAIN_LEAD, 0, 0);
	return f;
}

static void a_train_gives_the_time_per_packet_from_8_kbit_to_6_gbit(void **state)
{
	for (u32 packet_us = 1500 * MS; packet_us > 1; packet_us /= 3) {
		for (u32 packets = 1; packets <= 2; packets++) {
			struct flow f = new_flow();

			for (u32 sent = 0; sent < TRAIN_PACKETS; sent += packets)
				arrive(&f, packets, 16, packets * packet_us);
			assert_int_equal(f.train.packets, TRAIN_PACKETS - TRAIN_LEAD);
			assert_int_equal(train_packet_ns(&f.train, 0), packet_us * 1000);
		}
	}
}

static void a_shapers_first_burst_is_not_timed(void **state)
{
	struct flow f = new_flow();

	arrive(&f, 1, 0, 0);
	arrive(&f, 1, 0, 1);
	arrive(&f, 1, 0, 1200);
	assert_false(train_is_timed(&f.train));
	arrive(&f, 1, 0, 1200);
	assert_true(train_is_timed(&f.train));
	assert_int_equal(train_packet_ns(&f.train, 0), 1200 * 1000);
}

static void a_gap_in_sending_starts_a_new_lead(void **state)
{
	struct flow f = led_flow();

	arrive(&f, 2, 2 * TRAIN_SENT_GAP * 16, 2400);
	assert_int_equal(f.train.packets, 2);
	arrive(&f, 1, 10 * MS, 10 * MS);
	arrive(&f, 1, 0, 1);
	arrive(&f, 256, 500 * MS, 500 * MS);
	arrive(&f, 2, 0, 2400);
	assert_int_equal(f.train.packets, 4);
	assert_int_equal(train_packet_ns(&f.train, 0), 1200 * 1000);
}

static void the_delayed_ack_timer_is_not_timed(void **state)
{
	struct flow f = led_flow();

	arrive(&f, 2, 0, 2 * 5 * MS);
	arrive(&f, 1, 0, ACK_TIMER_US + 2 * 5 * MS + 1);
	assert_int_equal(f.train.packets, 2);
	arrive(&f, 1, 0, ACK_TIMER_US + 2 * 5 * MS);
	arrive(&f, 2, 0, 200 * MS);
	assert_int_equal(f.train.packets, 5);
}

static void duplicates_and_what_follows_the_train_are_not_timed(void **state)
{
	struct flow f = led_flow();

	arrive(&f, 0, 0, 9 * MS);
	arrive(&f, TRAIN_PACKETS, 0, 10 * MS);
	arrive(&f, 1, 0, 9 * MS);
	assert_int_equal(f.train.span_us, 10 * MS);
}

static void a_bunched_train_at_most_doubles_the_rate(void **state)
{
	struct flow f = led_flow();
	struct ack early = { .now_us = f.now_us, .rtt_us = f.now_us - f.sent_us, .acked = 2 };

	train_sample(&f.train, &early, -5 * MS);
	assert_int_equal(train_packet_ns(&f.train, 0), 0);
	assert_int_equal(train_packet_ns(&f.train, 1200), 600);
}

static void the_time_per_packet_saturates(void **state)
{
	struct flow f = led_flow();

	arrive(&f, 2, 0, 15 * SECOND);
	assert_int_equal(train_packet_ns(&f.train, 0), S32_MAX);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(a_train_gives_the_time_per_packet_from_8_kbit_to_6_gbit),
		CASE(a_shapers_first_burst_is_not_timed),
		CASE(a_gap_in_sending_starts_a_new_lead),
		CASE(the_delayed_ack_timer_is_not_timed),
		CASE(duplicates_and_what_follows_the_train_are_not_timed),
		CASE(a_bunched_train_at_most_doubles_the_rate),
		CASE(the_time_per_packet_saturates),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
