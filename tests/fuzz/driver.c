// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer's input is a list of commands: change the path, the sender or the
 * parameters, raise an event, or deliver some ACKs.  The ACKs keep to the ranges
 * of struct ack but need not make sense together.  When the input ends the path
 * turns calm, and the window has to grow.
 */
#include <stdio.h>

#include "fuzz.h"

/* More make each input slow, and the search reaches no further. */
#define WILD_ACKS	2000

/* Enough for a gain of 0.001 to add a few packets. */
#define CALM_ROUNDS	20000

/* A minute's pause every so often, so that short paths outlive the base history. */
#define CALM_BURST	64

/* The most ACKs in a calm round: a large window is acknowledged in strides. */
#define CALM_ACKS	4

static const u8 *input, *input_end;

struct ack_details details;

struct sender {
	struct control	*control;
	struct path	path;
	struct ack	next;		/* all that the path does not decide */
	u64		gap_us;
	bool		fills_window;	/* the flight follows the window */
	bool		blind;		/* no RTT samples */
	u32		acks_per_round;
	u32		acks;
};

static u32 next_byte(void)
{
	return input < input_end ? *input++ : 0;
}

u32 draw(u32 least, u32 most)
{
	u64 value = next_byte();

	value = value << 8 | next_byte();
	value = value << 17 >> next_byte() % 34;
	return min_t(u64, least + value, most);
}

void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "broken promise: %s\n", what);
	abort();
}

static void deliver(struct sender *s, struct ack *ack)
{
	struct control *c = s->control;

	details.delivered = (u32)((u64)details.delivered + ack->acked);
	ack->events = c->events;
	c->events = 0;
	controller_ack(s->control, ack);

	require(c->window >= controller_least_window && c->window <= WINDOW_MAX,
		"the window is within its bounds");
	require(c->qdelay_us <= DELAY_MAX_US, "the queuing delay is within its bounds");
	require(abs(c->error) <= ERROR_MAX, "the error is within 100 %");
}

static void deliver_wild(struct sender *s)
{
	struct ack timed = path_ack(&s->path, s->gap_us), ack = s->next;

	ack.now_us = timed.now_us;
	ack.rtt_us = s->blind ? 0 : min(timed.rtt_us, DELAY_MAX_US);
	ack.tsval = timed.tsval;
	ack.has_tsval = timed.has_tsval;
	ack.round_end = ++s->acks % s->acks_per_round == 0;
	if (s->fills_window)
		ack.flight = window_packets(s->control);
	deliver(s, &ack);
}

static void raise_events(struct sender *s, u32 events)
{
	struct control *c = s->control;

	if (events & EVENT_UNDO)
		control_on_undo(c);
	if (events & EVENT_LOSS)
		s->next.ssthresh = control_on_loss(c, window_packets(c));
	if (events & EVENT_TIMEOUT)
		control_on_timeout(c);
	if (events & EVENT_IDLE)
		control_on_idle(c, draw(1, 40));
}

static void change_flags(struct sender *s, u32 bits)
{
	s->next.recovering = bits & BIT(0);
	details.ecn_echo = bits & BIT(1);
	s->next.was_mid_flow = bits & BIT(2);
	s->blind = bits & BIT(3);
	s->fills_window = bits & BIT(4);
	details.sacks = bits & BIT(5);
	details.app_limited = bits & BIT(6);
	details.no_memory = bits & BIT(7);
}

static void obey(struct sender *s, u32 command)
{
	switch (command % 32) {
	case 0:
		s->path.base_us = draw(1, DELAY_MAX_US);
		break;
	case 1:
		s->path.forward_us = draw(0, DELAY_MAX_US);
		break;
	case 2:
		s->path.reverse_us = draw(0, DELAY_MAX_US);
		break;
	case 3:
		s->path.tick_us = draw(0, U32_MAX);
		break;
	case 4:
		s->path.offset ^= draw(0, U32_MAX);
		break;
	case 5:
		s->path.drift_ppm = (s32)draw(0, 2000) - 1000;
		break;
	case 6:
		s->gap_us = draw(0, U32_MAX);
		break;
	case 7:
		s->path.now_us += (u64)draw(0, 1000000) * SECOND;
		break;
	case 8:
		s->acks_per_round = draw(1, U32_MAX);
		break;
	case 9:
		s->next.min_rtt_us = draw(1, DELAY_MAX_US);
		break;
	case 10:
		s->next.acked = draw(0, PACKETS_MAX);
		break;
	case 11:
		details.lost = draw(0, PACKETS_MAX);
		break;
	case 12:
		s->next.flight = draw(0, PACKETS_MAX);
		break;
	case 13:
		s->next.ssthresh = draw(1, PACKETS_MAX);
		break;
	case 14:
		change_flags(s, next_byte());
		break;
	case 15:
		raise_events(s, next_byte());
		break;
	case 16:
		controller_tune();
		break;
	case 17:
		details.holes = draw(0, PACKETS_MAX);
		break;
	case 18:
		details.in_flight = draw(0, PACKETS_MAX);
		break;
	case 19:
		details.trip_packets = draw(0, PACKETS_MAX);
		break;
	default:
		for (u32 acks = 1 << command / 32; acks; acks--)
			deliver_wild(s);
	}
}

/* The default, for a controller whose window is TCP's. */
#pragma weak controller_cwnd
u32 controller_cwnd(const void *state)
{
	return max(window_packets(state), 1U);
}

static void deliver_calm_round(struct sender *s)
{
	u32 flight = controller_cwnd(s->control), left = flight;
	u32 acks = min_t(u32, (flight + 1) / 2, CALM_ACKS);

	for (u32 i = acks; i; i--) {
		struct ack ack = path_ack(&s->path, s->path.base_us / acks);

		ack.acked = left / i;
		ack.flight = flight;
		ack.ssthresh = s->next.ssthresh;
		ack.min_rtt_us = s->next.min_rtt_us;
		ack.round_end = i == 1;
		details = (struct ack_details) {
			.delivered	= details.delivered,
			.trip_packets	= flight,
			.in_flight	= flight - ack.acked,
			.is_calm	= true,
		};
		left -= ack.acked;
		deliver(s, &ack);
	}
}

/*
 * No queue, no loss, and a sender that uses its window.  The peer's clock stays as
 * the input left it, less the drift, which the published controllers take for a queue.
 */
static bool grows_when_calm(struct sender *s)
{
	u32 lowest = WINDOW_MAX;

	s->path.forward_us = 0;
	s->path.reverse_us = 0;
	s->path.drift_ppm = 0;
	s->next.min_rtt_us = min(s->next.min_rtt_us, s->path.base_us);
	for (int round = 1; round <= CALM_ROUNDS; round++) {
		deliver_calm_round(s);
		lowest = min(lowest, s->control->window);
		if (s->control->window >= min(max(lowest, WINDOW_PAIR) + WINDOW_PAIR, WINDOW_MAX))
			return true;
		if (round % CALM_BURST == 0) {
			s->path.now_us += MINUTE;
			s->next.min_rtt_us = s->path.base_us;
		}
	}
	return false;
}

/* libFuzzer's entry point, under a name in our style. */
int fuzz_one(const u8 *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

int fuzz_one(const u8 *data, size_t size)
{
	union {
		struct control	control;
		u64		words[104 / sizeof(u64)];	/* ICSK_CA_PRIV_SIZE */
	} private = { .words = {} };
	/* Our microseconds wrap five seconds into the run, and the packet count soon. */
	struct sender s = {
		.control = &private.control,
		.path = { .now_us = (1ULL << 32) - 5 * SECOND, .base_us = 100 * MS, .tick_us = MS },
		.next = { .min_rtt_us = 100 * MS, .acked = 2, .ssthresh = PACKETS_MAX },
		.gap_us = 25 * MS,
		.fills_window = true,
		.acks_per_round = 4,
	};

	input = data;
	input_end = data + size;
	controller_tune();
	details = (struct ack_details) { .delivered = U32_MAX - 100, .trip_packets = 8 };
	control_start(s.control, draw(1, PACKETS_MAX));
	while (input < input_end && s.acks < WILD_ACKS)
		obey(&s, next_byte());
	require(grows_when_calm(&s), "the window grows once the path is calm");
	return 0;
}
