// SPDX-License-Identifier: GPL-2.0-only
/*
 * flower with its receiver.  libFuzzer's input describes runs of segments, from a server
 * that need not make sense.  Then the server and the path turn calm, and the window
 * has to open.
 */
#include <stdio.h>
#include <stdlib.h>

#include "core/receiver/download.h"

#define WILD_SEGMENTS	1000
#define CALM_MSS	1448
#define CALM_RTT_US	100000
#define CALM_PACKET_US	100
/* Enough to outlast the longest wait of a flow that has left. */
#define CALM_ROUNDS	5000
#define OPEN_PACKETS	8

static const u8 *input, *input_end;
static struct receiver receiver;
static struct download_path shared;
static struct path_member member;
static struct receiver_segment seg;
static u32 target_us, edge, stamp;

static u32 next_byte(void)
{
	return input < input_end ? *input++ : 0;
}

/* Small numbers and the limits are common. */
static u32 draw(u32 least, u32 most)
{
	u64 value = next_byte();

	value = value << 8 | next_byte();
	value = value << 17 >> next_byte() % 34;
	return min_t(u64, least + value, most);
}

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "broken promise: %s\n", what);
	abort();
}

static void take_segment(void)
{
	struct flower_sample s = { .target_us = target_us };
	struct flower_decision d;

	download_update(&shared, &member, &receiver, &seg, &s, &d);
	require(s.rtt_us <= DELAY_MAX_US && s.mss <= U16_MAX && (s.mss || !s.acked) &&
		max(max(s.acked, s.trip_packets), max(s.peak_flight, s.holes)) <= PACKETS_MAX,
		"the sample is within the ranges that flower takes");
	require(receiver.window_bytes && receiver.window_bytes <= RECEIVER_WINDOW_MAX,
		"the window is open, and within its bound");
}

/* As TCP does, which keeps the edge from moving back. */
static void send_ack(void)
{
	u32 window = max_t(u32, receiver_window(&receiver, seg.expected), CALM_MSS);
	struct receiver_ack ack = { .now_us = seg.now_us, .has_stamps = seg.has_stamps };

	edge += seq_beyond(seg.expected + min(window, RECEIVER_WINDOW_MAX), edge);
	stamp = seg.now_us / 1000;
	ack.tsval = stamp;
	ack.edge = edge;
	receiver_note_ack(&receiver, &ack);
}

/* Returns how many segments there were. */
static u32 play_wild_run(void)
{
	u32 flags = next_byte(), count = draw(1, 100), bytes = draw(1, 1 << 20);
	u32 gap_us = draw(0, U32_MAX), ticks = draw(0, U32_MAX), jump = draw(0, U32_MAX);
	u32 echo_lag = draw(0, U32_MAX);

	seg.packet_bytes = draw(1, min_t(u32, bytes, U16_MAX));
	seg.has_stamps = flags & 1;
	seg.is_pushed = flags & 2;
	seg.is_marked = flags & 4;
	seg.end = flags & 8 ? seg.end + jump : seg.expected;
	for (u32 i = 0; i < count; i++) {
		seg.now_us += gap_us;
		seg.tsval += ticks;
		seg.tsecr = stamp - echo_lag;
		seg.seq = seg.end;
		seg.end += bytes;
		take_segment();
		if (!seq_after(seg.seq, seg.expected) && !seq_after(seg.end, edge))
			seg.expected += seq_beyond(seg.end, seg.expected);
		if (!(flags & 16))
			send_ack();
	}
	return count;
}

/* The server sends all that the last ACK allowed.  Returns the window in packets. */
static u32 play_calm_round(void)
{
	u32 packets = seq_beyond(edge, seg.expected) / CALM_MSS;

	seg.now_us += CALM_RTT_US;
	seg.tsval = seg.now_us / 1000;
	seg.tsecr = stamp;
	/* An edge that a wild server has left far ahead is reached in bundles. */
	while (packets) {
		u32 bundle = packets > 64 ? 44 : 1;

		seg.now_us += CALM_PACKET_US;
		seg.seq = seg.expected;
		seg.end = seg.seq + bundle * CALM_MSS;
		take_segment();
		seg.expected = seg.end;
		packets -= bundle;
	}
	send_ack();
	return receiver.window_bytes / CALM_MSS;
}

int fuzz_one(const u8 *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

int fuzz_one(const u8 *data, size_t size)
{
	u32 segments = 0, round = 0;

	input = data;
	input_end = data + size;
	memset(&receiver, 0, sizeof(receiver));
	memset(&shared, 0, sizeof(shared));
	member = (struct path_member) { .id = 1, .turn_window = TURN_DOWNLOAD };
	target_us = draw(1, 1000) * 1000;
	seg = (struct receiver_segment) { .expected = -draw(0, U32_MAX), .has_stamps = true };
	seg.end = seg.expected;
	edge = seg.expected;
	receiver_start(&receiver, seg.expected, TRAIN_PACKETS * CALM_MSS);
	send_ack();
	while (input < input_end && segments < WILD_SEGMENTS)
		segments += play_wild_run();

	seg.packet_bytes = CALM_MSS;
	seg.is_pushed = false;
	seg.is_marked = false;
	send_ack();
	while (play_calm_round() < OPEN_PACKETS || round < 3)
		require(round++ < CALM_ROUNDS, "the window opens once the path is calm");
	return 0;
}
