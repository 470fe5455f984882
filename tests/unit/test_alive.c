// SPDX-License-Identifier: GPL-2.0-only
/* The least rates, for a flow that sends nothing beyond them. */
#include "check.h"
#include "core/alive/download.h"
#include "core/alive/upload.h"

#define MSS		1448
#define TIMEOUT_S	60

struct upload {
	struct alive_upload	alive;
	struct alive_stream	stream;
};

/* Its clock and its positions are about to wrap. */
static struct upload upload_of(u32 rtt_us, u32 unsent_bytes)
{
	return (struct upload) { .stream = {
		.now_ms = -9999, .acked = -9999, .written = unsent_bytes - 9999,
		.rtt_us = rtt_us, .mss = MSS,
	} };
}

static u32 send_round(struct upload *u)
{
	u32 bytes = alive_upload_round(&u->alive, &u->stream);

	u->stream.now_ms += u->stream.rtt_us / 1000;
	u->stream.acked += min(bytes, u->stream.written - u->stream.acked);
	return bytes;
}

static void what_was_written_arrives_in_time_and_not_much_sooner(void **state)
{
	for (int i = 0; i < 200; i++) {
		struct upload u = upload_of(random_between(20, 2000) * MS,
					    random_between(50000, 150000));
		double seconds = 0;

		/* A writer is woken when half of the least bound is left. */
		for (; u.stream.written - u.stream.acked > ALIVE_UNSENT_MIN / 2; send_round(&u))
			seconds += u.stream.rtt_us / 1e6;
		assert_between(seconds, 35, TIMEOUT_S - 3);
	}
}

/* The program keeps the socket nearly empty, so that only the peer's answer is at stake. */
static double bytes_in(struct upload *u, double seconds)
{
	u32 start = u->stream.acked;

	for (; seconds > 0; seconds -= u->stream.rtt_us / 1e6) {
		u->stream.written = u->stream.acked + ALIVE_UNSENT_MIN;
		send_round(u);
	}
	return u->stream.acked - start;
}

static void a_peer_that_has_spoken_gets_enough_to_answer_once(void **state)
{
	for (u32 rtt_ms = 20; rtt_ms < 2000; rtt_ms += 60) {
		struct upload u = upload_of(rtt_ms * MS, 0);

		u.stream.heard++;
		assert_between(bytes_in(&u, TIMEOUT_S - 3), 129 << 10, 150 << 10);
		bytes_in(&u, 30);
		assert_between(bytes_in(&u, 100) / 100, 1, 600);
	}
}

static void the_mean_since_the_peer_spoke_keeps_to_the_least_speed(void **state)
{
	struct upload u = upload_of(600 * MS, 0);

	/* What an earlier request was ahead does not count. */
	send_round(&u);
	u.stream.acked += 1 << 20;
	bytes_in(&u, 6);
	for (int request = 0; request < 2; request++) {
		double bytes = 0;

		u.stream.heard++;
		for (int seconds = 6; seconds <= 1800; seconds += 6) {
			bytes += bytes_in(&u, 5.9);
			assert_true(bytes / seconds >= 500);
			/* It soon has time to spare for a lost packet. */
			assert_true(seconds < 18 || bytes / (seconds + 6) >= 500);
		}
		assert_between(bytes / 1800, 500, 600);
	}
}

static void under_loss_it_is_no_bolder_than_reno(void **state)
{
	struct upload u = upload_of(600 * MS, 4 << 20);

	for (u32 round = 0; round < 30; round++)
		assert_int_equal(send_round(&u), (round + 2) * MSS);
	u.stream.is_lossy = true;
	assert_int_equal(send_round(&u), 31 * MSS / 2);
}

static void unsent_data_lasts_part_of_a_second(void **state)
{
	for (u64 rate = 100000; rate < 2000000000; rate = rate * 5 / 4)
		assert_between(alive_unsent_bytes(rate), rate / 4, rate / 2);
	assert_int_equal(alive_unsent_bytes(0), ALIVE_UNSENT_MIN);
	assert_int_equal(alive_unsent_bytes(~0ULL), ALIVE_UNSENT_MAX);
}

/* The server sends what is owed, in one segment a round trip. */
static double download_bytes(u32 peak_bytes, u32 rtt_us)
{
	struct alive_download a = {};
	double bytes = 0;

	alive_download_round(&a, peak_bytes);
	for (u32 now_us = 0; now_us < TIMEOUT_S * SECOND; now_us += rtt_us) {
		bytes += a.owed_bytes;
		alive_download_round(&a, a.owed_bytes);
		alive_download_take(&a, now_us, a.owed_bytes);
	}
	return bytes;
}

static void a_download_takes_a_third_of_the_servers_buffer_each_minute(void **state)
{
	/* As measured with BBR on Debian's 6.12, and at the default of tcp_wmem. */
	const u32 windows[] = { 149000, 750000, 30000000 };
	const u32 buffers[] = { 2820096, 4 << 20, 4 << 20 };

	for (u32 i = 0; i < ARRAY_SIZE(windows); i++) {
		for (u32 rtt_ms = 20; rtt_ms < 2000; rtt_ms += 60)
			assert_between(download_bytes(windows[i], rtt_ms * MS),
				       buffers[i] / 3, buffers[i] * 0.4);
	}
}

static void a_server_that_pauses_is_owed_a_few_seconds_at_most(void **state)
{
	struct alive_download a = {};

	alive_download_round(&a, 750000);
	alive_download_take(&a, 1800 * SECOND, MSS);
	assert_between(a.owed_bytes, 1, 750000 / 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(what_was_written_arrives_in_time_and_not_much_sooner),
		CASE(a_peer_that_has_spoken_gets_enough_to_answer_once),
		CASE(the_mean_since_the_peer_spoke_keeps_to_the_least_speed),
		CASE(under_loss_it_is_no_bolder_than_reno),
		CASE(unsent_data_lasts_part_of_a_second),
		CASE(a_download_takes_a_third_of_the_servers_buffer_each_minute),
		CASE(a_server_that_pauses_is_owed_a_few_seconds_at_most),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
