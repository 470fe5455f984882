/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A busy flower and a rival behind a bottleneck with an endless buffer.  A large
 * window travels in chunks that share an ACK, so a round costs the same at any rate.
 */
#ifndef TESTS_LINK_H
#define TESTS_LINK_H

#include "check.h"
#include "core/flower/sender.h"

#define LINK_MSS		1500
#define LINK_TARGET_US		(10 * MS)
#define CHUNKS_PER_WINDOW	32
#define CHUNKS_MAX		1024

struct chunk {
	double	sent_us;
	double	acked_us;
	double	queue_us;
	u32	packets;
	u32	delivered;	/* when it was sent */
	bool	is_rivals;
	bool	is_marked;
};

struct link {
	struct flower_sender sender;
	struct flower	flower;
	double	packet_us;
	double	base_us;
	u32	rival_cwnd;
	bool	marks;		/* every packet, with ECN */

	double	now_us;
	double	idle_us;	/* when the bottleneck is next idle */
	double	send_us;	/* when pacing next lets a packet go */
	double	gap_us;
	u32	cwnd;
	u32	in_flight;
	u32	rival_in_flight;
	u32	delivered;
	u32	answered;	/* marks on the packets up to this one are old news */
	u32	head;
	u32	tail;
	struct chunk chunks[CHUNKS_MAX];
};

struct link_result {
	double	use;		/* of the link, from 0 to 1 */
	double	queue_us;	/* the mean over our packets */
};

/* Our microseconds wrap after a second. */
static inline struct link link_of(double bits_per_s, double base_us)
{
	return (struct link) {
		.packet_us = 8e6 * LINK_MSS / bits_per_s,
		.base_us = base_us,
		.now_us = (1ULL << 32) - SECOND,
		.cwnd = 10,
	};
}

static inline void link_enqueue(struct link *l, u32 packets, bool is_rivals)
{
	double queue_us = fmax(l->idle_us - l->now_us, 0);

	assert_true(l->tail - l->head < CHUNKS_MAX);
	l->chunks[l->tail++ % CHUNKS_MAX] = (struct chunk) {
		.sent_us	= l->now_us,
		.acked_us	= l->now_us + queue_us + l->base_us,
		.queue_us	= queue_us,
		.packets	= packets,
		.delivered	= l->delivered,
		.is_rivals	= is_rivals,
		.is_marked	= l->marks,
	};
	l->idle_us = l->now_us + queue_us + packets * l->packet_us;
}

static inline void link_send(struct link *l)
{
	u32 packets = min(l->cwnd - l->in_flight, l->cwnd / CHUNKS_PER_WINDOW + 1);

	l->now_us = fmax(l->now_us, l->send_us);
	link_enqueue(l, packets, false);
	l->send_us = l->now_us + packets * l->gap_us;
	l->in_flight += packets;
}

static inline void link_ack(struct link *l, const struct chunk *chunk)
{
	struct sender_ack ack = { .sample = {
		.now_us		= l->now_us,
		.target_us	= LINK_TARGET_US,
		.rtt_us		= fmin((u64)l->now_us - (u64)chunk->sent_us, DELAY_MAX_US),
		.mss		= LINK_MSS,
		.acked		= chunk->packets,
		.delivered_bytes = (l->delivered + chunk->packets) * LINK_MSS,
		.peak_flight	= min(l->cwnd, PACKETS_MAX),
		.in_flight	= l->in_flight - chunk->packets,
		.delivered	= l->delivered + chunk->packets,
		.trip_packets	= min(l->delivered + chunk->packets - chunk->delivered,
				      PACKETS_MAX),
		.ecn_echo	= chunk->is_marked,
	} };
	struct sender_orders orders;

	l->in_flight = ack.sample.in_flight;
	l->delivered = ack.sample.delivered;
	if (!l->sender.control.started)
		control_start(&l->sender.control, l->cwnd);
	if (chunk->is_marked && l->delivered > l->answered) {
		control_on_loss(&l->sender.control, l->cwnd);
		l->answered = l->delivered + l->in_flight;
	}
	flower_sender_ack(&l->sender, &l->flower, &ack, &orders);
	l->cwnd = orders.cwnd;
	l->gap_us = 1e6 * LINK_MSS / orders.pacing_rate;
	l->send_us = fmax(l->send_us, l->now_us + orders.pause_us);
}

static inline struct link_result link_run(struct link *l, double duration_us)
{
	double start_us = l->now_us, packets = 0, queued_us = 0;

	while (l->now_us < start_us + duration_us) {
		const struct chunk *next = &l->chunks[l->head % CHUNKS_MAX];
		bool is_empty = l->head == l->tail;

		if (l->rival_in_flight < l->rival_cwnd) {
			link_enqueue(l, 2, true);
			l->rival_in_flight += 2;
		} else if (l->in_flight < l->cwnd && (is_empty || l->send_us < next->acked_us)) {
			link_send(l);
		} else {
			l->head++;
			l->now_us = fmax(l->now_us, next->acked_us);
			if (next->is_rivals) {
				l->rival_in_flight -= 2;
				continue;
			}
			packets += next->packets;
			queued_us += next->packets * next->queue_us;
			link_ack(l, next);
		}
	}
	return (struct link_result) {
		.use = packets * l->packet_us / (l->now_us - start_us),
		.queue_us = queued_us / packets,
	};
}

#endif /* TESTS_LINK_H */
