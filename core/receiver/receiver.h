/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The receiver's back end: it turns segments into flower's samples, and flower's limit on
 * the flight into the right edge of the advertised window, as in RFC 9840.  It knows no
 * socket.  download.h shows what to call for each segment of data.  Each ACK should then
 * advertise receiver_window(), and go to receiver_note_ack().  Those two may run beside the
 * rest, on another CPU.
 *
 * A window is a blunter tool than a sender has:
 *
 * - It moves only with an ACK, and the server sends at once what it opens.  So a change
 *   is spread over the packets of a round, and bursts.h allows for the queue.
 * - It cannot be taken back, so it is kept within twice what the server uses.
 * - It cannot be closed.  But a server fills a window of under a packet only after a timeout,
 *   and that is how a member waits for its turn.
 * - It must not go below what keeps the server from giving up.
 */
#ifndef RECEIVER_H
#define RECEIVER_H

#include "core/alive/download.h"
#include "core/receiver/bursts.h"
#include "core/receiver/forward.h"
#include "core/receiver/gaps.h"
#include "core/receiver/marks.h"

/* The window scale is then at most 8.  A coarser one rounds the least window up to a packet. */
#define RECEIVER_WINDOW_MAX	((1U << 24) - 1)
/* What a SYN can offer, and so how far data can be beyond the edge that we know of. */
#define RECEIVER_UNSCALED_MAX	65535
/* TCP's default, until the packets show another. */
#define RECEIVER_FIRST_MSS	536
/* The least that Linux sends. */
#define RECEIVER_LEAST_MSS	48
/* Linux opens a window by two packets for each that comes, so a smaller one makes no train. */
#define RECEIVER_TRAIN_PACKETS	6
/* ACKs wait unevenly behind an upload's packets, so their wait is a mean of so many. */
#define RECEIVER_BACK_MARKS	4
/* A server that uses all of the window leaves this many packets for its batching... */
#define RECEIVER_SLACK_PACKETS	4
/* ...or this part. */
#define RECEIVER_SLACK_PARTS	8

/**
 * struct receiver_round - the data that one window let come
 * @unused_bytes: the least of the window that the server left
 * @used_bytes: the most that it had in flight
 */
struct receiver_round {
	u32	unused_bytes;
	u32	used_bytes;
};

/**
 * struct receiver - one connection
 * @marks: ACKs on their way
 * @forward: the server's clock
 * @gaps: in the data
 * @alive: the least window
 * @round: the one in progress
 * @last: the one before
 * @back_us: how far round trips have lately been above the delay
 * @round_edge: data beyond it ends the round
 * @round_delivered: @delivered when the round began
 * @highest: the end of the data that has come
 * @edge: the one that was last advertised
 * @mss: the server's; 0 before the first segment
 * @last_packet_bytes: the size of the last segment's packets
 * @delivered: packets, modulo 2^32
 * @delivered_bytes: likewise
 * @advance_bytes: how far the last segment moved @highest
 * @stale_marks: marks before this one were made before a pause of the server's
 * @flight_bytes: flower's limit
 * @path: as in the latest decision
 * @window_bytes: the window now
 * @goal_bytes: where it is going
 * @from_bytes: and where it began
 * @report: flower's latest
 * @state: and its enum flower_state
 * @is_train: flower is timing the link
 * @waits: it is another connection's turn
 * @is_shallow: the buffer has no room for a spare packet
 * @is_drained: the server ran out of data with the last segment
 * @has_begun: flower has had a sample
 */
struct receiver {
	struct marks		marks;
	struct forward		forward;
	struct gaps		gaps;
	struct alive_download	alive;
	struct receiver_round	round;
	struct receiver_round	last;
	u32	back_us;
	u32	round_edge;
	u32	round_delivered;
	u32	highest;
	u32	edge;
	u32	mss;
	u32	last_packet_bytes;
	u32	delivered;
	u32	delivered_bytes;
	u32	advance_bytes;
	u32	stale_marks;
	u32	flight_bytes;
	u32	path;
	u32	window_bytes;
	u32	goal_bytes;
	u32	from_bytes;
	struct flower_info report;
	u8	state;
	bool	is_train;
	bool	waits;
	bool	is_shallow;
	bool	is_drained;
	bool	has_begun;
};

/* Begin a round whose packets are all let in from now on. */
static inline void receiver_start_round(struct receiver *r)
{
	r->round_edge = r->edge;
	r->round_delivered = r->delivered;
}

/* @r is zeroed, the first byte will be @seq, and the handshake offered about @window_bytes. */
static inline void receiver_start(struct receiver *r, u32 seq, u32 window_bytes)
{
	r->highest = seq;
	r->edge = seq;
	r->window_bytes = window_bytes;
	r->goal_bytes = window_bytes;
	r->round_edge = seq + window_bytes;
	r->is_train = true;
	r->round.unused_bytes = U32_MAX;
}

/* Without a path, harm nobody: a packet a round trip. */
static inline void receiver_go_blind(struct receiver *r)
{
	r->window_bytes = r->mss ?: RECEIVER_FIRST_MSS;
}

/* For an ACK of @seq.  What has come beyond a hole is no longer in flight. */
static inline u32 receiver_window(const struct receiver *r, u32 seq)
{
	return seq_beyond(r->highest, seq) + max(r->window_bytes, r->alive.owed_bytes);
}

/* Is the server's timeout what sets the window?  Within a round that varies with the ACKs. */
static inline bool receiver_keeps_alive(const struct receiver *r)
{
	return r->state == FLOWER_YIELDING && 2 * r->alive.owed_bytes > r->window_bytes;
}

static inline void receiver_note_ack(struct receiver *r, const struct receiver_ack *ack)
{
	marks_write(&r->marks, ack, r->highest, r->edge);
	if (seq_after(ack->edge, r->edge))
		r->edge = ack->edge;
}

static inline u32 receiver_offered_bytes(const struct receiver *r)
{
	return seq_beyond(r->edge, r->highest) + r->advance_bytes;
}

/* How much of the window the server has lately filled. */
static inline u32 receiver_used_bytes(const struct receiver *r)
{
	u32 offered_bytes = receiver_offered_bytes(r);
	u32 slack_bytes = max(RECEIVER_SLACK_PACKETS * r->mss,
			      offered_bytes / RECEIVER_SLACK_PARTS);

	if (r->last.unused_bytes <= slack_bytes)
		return offered_bytes + r->mss;
	return max(r->last.used_bytes, r->round.used_bytes);
}

/* The segment's delay, or 0. */
static inline u32 receiver_time(struct receiver *r, const struct receiver_segment *seg)
{
	struct receiver_round *round = &r->round;
	u32 rtt_us = 0, delay_us, unused_bytes;

	if (r->advance_bytes) {
		if (r->is_drained || r->window_bytes < r->mss)
			r->stale_marks = r->marks.written;
		rtt_us = marks_time(&r->marks, seg);
	}
	if (!rtt_us)
		return forward_delay_us(&r->forward, seg);

	unused_bytes = seq_beyond(marks_oldest(&r->marks)->edge, seg->end);
	round->unused_bytes = min(round->unused_bytes, unused_bytes);
	round->used_bytes = max(round->used_bytes,
				seq_beyond(seg->end, marks_oldest(&r->marks)->highest));
	/*
	 * A server's pause would look like a queue.  A train is safe, since only differences
	 * time it.
	 */
	if (seq_after(r->stale_marks, r->marks.read) && !r->is_train)
		return forward_delay_us(&r->forward, seg);

	forward_learn(&r->forward, seg, rtt_us);
	delay_us = forward_delay_us(&r->forward, seg) ?: rtt_us;
	r->back_us = blend(r->back_us, less_or_zero(rtt_us, delay_us), 1, RECEIVER_BACK_MARKS);
	return r->is_train ? min(rtt_us, delay_us + forward_blur_us(&r->forward)) : delay_us;
}

static inline void receiver_end_round(struct receiver *r, struct bursts *b, struct flower_sample *s)
{
	s->trip_packets = min(r->delivered - r->round_delivered, PACKETS_MAX);
	if (r->round.used_bytes)
		r->last = r->round;
	r->round = (struct receiver_round) { .unused_bytes = U32_MAX };
	bursts_end_round(b, r->forward.least_us);
	alive_download_round(&r->alive, r->last.used_bytes);
	receiver_start_round(r);

	s->peak_flight = min(receiver_used_bytes(r) / r->mss + 1, PACKETS_MAX);
	s->app_limited = receiver_used_bytes(r) < r->window_bytes / 2;
}

/* Smaller packets are the MSS if they keep coming, and not only at the ends of writes. */
static inline void receiver_measure_mss(struct receiver *r, const struct receiver_segment *seg)
{
	bool is_full = !seg->is_pushed || seg->end - seg->seq > seg->packet_bytes;

	if (is_full && seg->packet_bytes == r->last_packet_bytes)
		r->mss = max_t(u32, seg->packet_bytes, RECEIVER_LEAST_MSS);
	r->mss = max(r->mss ?: RECEIVER_FIRST_MSS, seg->packet_bytes);
	r->last_packet_bytes = seg->packet_bytes;
}

/* Fills in a zeroed @s, but for target_us.  Returns false if TCP will have no use for @seg. */
static inline bool receiver_read(struct receiver *r, struct bursts *b,
				 const struct receiver_segment *seg, struct flower_sample *s)
{
	u32 bytes = seg->end - seg->seq, delay_us;
	bool is_early;

	if (!seq_after(seg->end, seg->expected) ||
	    seq_beyond(seg->end, r->edge) > RECEIVER_UNSCALED_MAX)
		return false;

	/* A packet that has overtaken others would pass for a shorter path. */
	is_early = seq_after(seg->seq, r->highest) && seq_after(seg->seq, seg->expected) &&
		   forward_may_be_short(&r->forward, seg);
	receiver_measure_mss(r, seg);
	s->now_us = seg->now_us;
	s->mss = r->mss;
	s->acked = (bytes + seg->packet_bytes - 1) / seg->packet_bytes;
	gaps_update(&r->gaps, seg, r->highest, r->edge, r->forward.least_us, s);
	r->advance_bytes = seq_beyond(seg->end, r->highest);
	r->highest += r->advance_bytes;
	alive_download_take(&r->alive, seg->now_us, r->advance_bytes);
	r->delivered += s->acked;
	r->delivered_bytes += bytes;
	s->delivered = r->delivered;
	s->delivered_bytes = r->delivered_bytes;

	delay_us = is_early ? 0 : receiver_time(r, seg);
	bursts_count(b, s);
	s->rtt_us = delay_us ? bursts_hide(b, delay_us, r->is_train) : 0;
	s->hidden_us = bursts_hidden_us(b);
	r->is_drained = seg->is_pushed && bytes % r->mss &&
			seq_beyond(r->edge, seg->end) > 2 * r->mss;
	s->is_drained = r->is_drained;
	if (seq_after(seg->end, r->round_edge))
		receiver_end_round(r, b, s);
	if (!r->has_begun) {
		s->events = EVENT_START;
		s->restart_window = WINDOW_INITIAL;
		r->has_begun = true;
	}
	return true;
}

/* Data whose ACK waits in a queue is part of the flight, but no load on the link. */
static inline u32 receiver_stretched_bytes(const struct receiver *r, const struct bursts *b)
{
	if (r->back_us <= forward_blur_us(&r->forward) || r->state == FLOWER_YIELDING)
		return r->flight_bytes;
	return r->flight_bytes + scale(r->flight_bytes, r->back_us, b->last_low_us ?: U32_MAX);
}

static inline void receiver_aim(struct receiver *r, const struct bursts *b)
{
	u32 packets = (receiver_stretched_bytes(r, b) + r->mss - 1) / r->mss;
	u32 most_bytes = 2 * receiver_used_bytes(r) + TRAIN_PACKETS * r->mss;

	if (r->is_train)
		packets = max_t(u32, packets, RECEIVER_TRAIN_PACKETS);
	/* Allow one more packet, for the one whose ACK we delay. */
	packets += packets > 2 && !r->is_shallow && !r->is_train;
	/* The rest lets in a packet that is a little larger than those before. */
	r->goal_bytes = min(min(packets * r->mss + r->mss / 4, most_bytes), RECEIVER_WINDOW_MAX);
	if (r->waits && r->flight_bytes < r->mss)
		r->goal_bytes = r->mss * 3 / 4;
	r->from_bytes = r->window_bytes;
}

static inline void receiver_obey(struct receiver *r, struct bursts *b,
				 const struct flower_decision *d)
{
	/* flower judges a new phase by packets of its own. */
	if (d->state != r->state)
		receiver_start_round(r);
	if (d->train && !r->is_train)
		r->round_edge = r->edge + RECEIVER_TRAIN_PACKETS * r->mss;
	r->flight_bytes = min_t(u64, d->flight_bytes, RECEIVER_WINDOW_MAX);
	b->packet_us = d->packet_us;
	r->is_train = d->train;
	r->path = d->path;
	r->waits = d->waits;
	r->is_shallow = d->shallow;
	r->state = d->state;
	r->report = d->report;
	r->report.mode = peer_clock_mode(&r->forward.clock);
	receiver_aim(r, b);
}

/* What the link holds.  It has held the window, and a pair of packets is no burst. */
static inline u32 receiver_link_bytes(const struct receiver *r, const struct bursts *b)
{
	return max(scale(r->forward.least_us, r->mss, b->packet_us),
		   max(r->window_bytes, 2 * BURST_GROWTH_PARTS * r->mss));
}

/* Move the window by the last segment's part of the way. */
static inline void receiver_advance(struct receiver *r, struct bursts *b)
{
	u32 step;

	if (r->window_bytes == r->goal_bytes)
		return;
	step = scale(distance(r->goal_bytes, r->from_bytes), r->advance_bytes, r->from_bytes) + 1;
	step = min(step, distance(r->window_bytes, r->goal_bytes));
	if (r->is_train)
		r->window_bytes = r->goal_bytes;
	else if (r->window_bytes > r->goal_bytes)
		r->window_bytes -= step;
	else
		r->window_bytes += bursts_allow(b, step, receiver_link_bytes(r, b));
}

#endif /* RECEIVER_H */
