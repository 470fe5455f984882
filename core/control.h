/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The contract between a controller and the socket: one struct ack goes in for
 * each acknowledgment, and struct control holds what comes out.  Whatever
 * happens between ACKs, such as a timeout, is reported with the next one, so a
 * controller is a single function.
 */
#ifndef FLOWER_CONTROL_H
#define FLOWER_CONTROL_H

#include "core/arith.h"
#include "flower_info.h"

/* Windows count 1/256 packet. */
#define WINDOW_UNIT	256U

/* TCP's largest window, 1 GiB, in segments as small as 256 bytes. */
#define PACKETS_MAX	(4U << 20)
#define WINDOW_MAX	(PACKETS_MAX * WINDOW_UNIT)

/*
 * Two packets: a lone one waits for the receiver's delayed-ACK timer, and the
 * wait reads as 40 to 200 ms of queue.
 */
#define WINDOW_PAIR	(2 * WINDOW_UNIT)

/* TCP's initial window, which is also where an idle flow restarts. */
#define WINDOW_INITIAL	(10 * WINDOW_UNIT)

/* Changes to a window count 1/2^24 packet, so that 1/cwnd does not vanish. */
#define RESIDUE_BITS	16
#define STEP_UNIT	((s32)WINDOW_UNIT << RESIDUE_BITS)

/* An error of 100 %. */
#define ERROR_MAX	10000

#define EVENT_START	BIT(0)	/* the first ACK that this controller sees */
#define EVENT_LOSS	BIT(1)	/* loss or an ECN echo; once per round trip */
#define EVENT_TIMEOUT	BIT(2)	/* the retransmission timer expired */
#define EVENT_UNDO	BIT(3)	/* it was spurious; the window is back */
#define EVENT_IDLE	BIT(4)	/* the window shrank while nothing was sent */

/**
 * struct ack - what one acknowledgment says
 * @now_us: when it arrived
 * @rtt_us: round trip of the newest packet that it covers, from 1 to
 *	    DELAY_MAX_US, or 0 if it gives no trustworthy sample
 * @min_rtt_us: the stack's least round trip, in the same range
 * @tsval: the peer's clock, if @has_tsval
 * @acked: packets newly delivered, at most PACKETS_MAX
 * @flight: the most packets in use in the last round trip, at most PACKETS_MAX
 * @ssthresh: the stack's slow-start threshold; PACKETS_MAX until the first loss
 * @events: EVENT_* bits since the previous ACK
 * @has_tsval: it carries a timestamp
 * @round_end: it covers a packet sent after the previous round ended
 * @recovering: the stack is still answering a loss or an ECN echo
 * @was_mid_flow: the controller took over a connection that had sent data
 */
struct ack {
	u64	now_us;
	u32	rtt_us;
	u32	min_rtt_us;
	u32	tsval;
	u32	acked;
	u32	flight;
	u32	ssthresh;
	u8	events;
	bool	has_tsval;
	bool	round_end;
	bool	recovering;
	bool	was_mid_flow;
};

/*
 * The first member of every controller's state.  The fields that it shares with
 * struct flower_info are described there.
 */
struct control {
	u32	window;
	u32	qdelay_us;
	s32	trend_us;
	s16	output;
	s16	error;
	u16	residue;	/* the window's bits below WINDOW_UNIT's */
	u8	state:2,
		mode:1,
		started:1;	/* from here on it belongs to the back end */
	u8	events;
	u32	undo_window;
	u32	round_delivered;
};

static inline struct flower_info control_report(const struct control *c)
{
	return (struct flower_info) {
		.qdelay_us	= c->qdelay_us,
		.window		= c->window,
		.trend_us	= c->trend_us,
		.output		= c->output,
		.error		= c->error,
		.state		= c->state,
		.mode		= c->mode,
	};
}

/* For a controller that measures round trips: hide the peer's clock from delay.h. */
static inline struct ack ack_without_tsval(const struct ack *ack)
{
	struct ack plain = *ack;

	plain.has_tsval = false;
	return plain;
}

static inline u32 window_packets(const struct control *c)
{
	return c->window / WINDOW_UNIT;
}

/* Move the window by @step, in STEP_UNITs, but not below @floor. */
static inline void window_add(struct control *c, s64 step, u32 floor)
{
	s64 fine = ((s64)c->window << RESIDUE_BITS) + c->residue + step;

	fine = clamp_t(s64, fine, (s64)floor << RESIDUE_BITS,
		       (s64)WINDOW_MAX << RESIDUE_BITS);
	c->window = fine >> RESIDUE_BITS;
	c->residue = (u16)fine;
}

static inline void window_set(struct control *c, u64 window, u32 floor)
{
	c->window = clamp_t(u64, window, floor, WINDOW_MAX);
	c->residue = 0;
}

/* A sender that leaves its window unused learns nothing about a larger one. */
static inline bool window_is_used(const struct control *c, const struct ack *ack)
{
	return ack->flight >= window_packets(c);
}

/* RFC 5681 slow start, to at most twice what is in use. */
static inline void window_slow_start(struct control *c, const struct ack *ack)
{
	if (window_packets(c) < 2 * ack->flight)
		window_add(c, (s64)ack->acked * STEP_UNIT, WINDOW_UNIT);
}

/* Record a new queuing delay, and how far it fell since the last. */
static inline void control_set_qdelay(struct control *c, u32 qdelay_us)
{
	c->trend_us = (s32)c->qdelay_us - (s32)qdelay_us;
	c->qdelay_us = qdelay_us;
}

/* Record a change of @step per round trip, and name what it amounts to. */
static inline void control_set_output(struct control *c, s64 step)
{
	/* A fifth of a packet: the fuzzy controller's smallest conclusion. */
	const s64 still = STEP_UNIT / 5;

	c->output = clamp_t(s64, step >> RESIDUE_BITS, S16_MIN, S16_MAX);
	if (step > still)
		c->state = FLOWER_FILLING;
	else if (step < -still)
		c->state = FLOWER_YIELDING;
	else
		c->state = FLOWER_HOLDING;
}

/* In bytes per second, and never 0, which would mean no pacing at all. */
static inline u64 window_rate(u32 window, u32 mss, u32 period_us)
{
	/* 10^6 / WINDOW_UNIT is 15625 / 4: the product stays within 64 bits. */
	return max_t(u64, div_u64((u64)window * mss * 15625, 4 * max(period_us, 1U)), 1);
}

/* The stack's own rule for the pacing rate.  It sizes bursts even where nothing paces. */
static inline u64 control_default_rate(const struct control *c, u32 packets, u32 mss, u32 srtt_us)
{
	u32 window = min(packets, PACKETS_MAX) * WINDOW_UNIT;

	window += c->state == FLOWER_STARTING ? window : window / 4;
	return window_rate(window, mss, srtt_us);
}

/*
 * The cwnd that repairs need.  A hole is only refilled while cwnd is above the
 * flight, so a window that has just dropped would mend one or two per round trip.
 * Instead each delivery clocks out one repair, or two below ssthresh, as in RFC 6937.
 */
static inline u32 repair_cwnd(u32 in_flight, u32 acked, u32 unrepaired, u32 ssthresh)
{
	return in_flight + min(acked + (in_flight < ssthresh), unrepaired);
}

/* The first ACK of data is about to be handed over, and the stack's window is @cwnd. */
static inline void control_start(struct control *c, u32 cwnd)
{
	c->started = true;
	c->events |= EVENT_START;
	window_set(c, (u64)cwnd * WINDOW_UNIT, WINDOW_UNIT);
}

/* A window has met a loss or a mark.  Returns the new ssthresh. */
static inline u32 control_on_loss(struct control *c, u32 cwnd)
{
	c->events |= EVENT_LOSS;
	c->undo_window = c->window;
	return max((c->started ? window_packets(c) : cwnd) / 2, 2U);
}

/* It follows control_on_loss(), unless the window had met a loss already. */
static inline void control_on_timeout(struct control *c)
{
	c->events |= EVENT_TIMEOUT;
}

/* The loss or the timeout was spurious. */
static inline void control_on_undo(struct control *c)
{
	c->events &= ~(EVENT_LOSS | EVENT_TIMEOUT);
	if (!c->started)
		return;
	c->events |= EVENT_UNDO;
	c->window = max(c->window, c->undo_window);
}

/*
 * Sending resumes after a silence of @timeouts whole retransmission timeouts, each
 * of which halves the window (RFC 2861).  Returns whether it shrank.
 */
static inline bool control_on_idle(struct control *c, u32 timeouts)
{
	if (!timeouts || c->window <= WINDOW_INITIAL)
		return false;
	window_set(c, c->window >> min(timeouts, 31U), WINDOW_INITIAL);
	c->events |= EVENT_IDLE;
	return true;
}

#endif /* FLOWER_CONTROL_H */
