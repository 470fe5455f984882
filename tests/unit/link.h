/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The busy members of a path, and a rival, behind a bottleneck with an endless buffer.  A large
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
#define FLOWS_MAX		40

struct chunk {
	double	sent_us;
	double	acked_us;
	double	queue_us;
	u32	packets;
	u32	delivered;	/* when it was sent */
	struct flow *flow;	/* NULL for the rival's */
	bool	is_marked;
};

struct flow {
	struct flower_sender sender;
	struct path_member member;
	double	lie_us;		/* added to its round trips */
	u32	unsent;		/* packets */
	bool	is_gone;	/* without a word, and its ACKs with it */

	double	send_us;	/* when pacing next lets a packet go */
	double	gap_us;
	u32	cwnd;
	u32	in_flight;
	u32	delivered;
	u32	answered;	/* marks on the packets up to this one are old news */
};

struct link {
	struct flower_path path;
	struct flow flows[FLOWS_MAX];
	int	count;
	double	packet_us;
	double	base_us;
	u32	rival_cwnd;
	bool	marks;		/* every packet, with ECN */
	u32	loses_one_in;	/* packets, whatever the queue; 0 for none */

	double	now_us;
	double	idle_us;	/* when the bottleneck is next idle */
	u32	rival_in_flight;
	u32	head;
	u32	tail;
	struct chunk chunks[CHUNKS_MAX];
};

struct link_result {
	double	use;		/* of the link, from 0 to 1 */
	double	queue_us;	/* the mean over our packets */
};

static inline struct flow *link_join(struct link *l)
{
	struct flow *flow = &l->flows[l->count++];

	*flow = (struct flow) { .member.id = l->count, .unsent = U32_MAX, .cwnd = 10 };
	return flow;
}

/* With one flow.  Our microseconds wrap after a second. */
static inline struct link link_of(double bits_per_s, double base_us)
{
	struct link l = {
		.packet_us = 8e6 * LINK_MSS / bits_per_s,
		.base_us = base_us,
		.now_us = (1ULL << 32) - SECOND,
	};

	link_join(&l);
	return l;
}

static inline void link_enqueue(struct link *l, u32 packets, struct flow *flow)
{
	double queue_us = fmax(l->idle_us - l->now_us, 0);

	assert_true(l->tail - l->head < CHUNKS_MAX);
	l->chunks[l->tail++ % CHUNKS_MAX] = (struct chunk) {
		.sent_us	= l->now_us,
		.acked_us	= l->now_us + queue_us + l->base_us,
		.queue_us	= queue_us,
		.packets	= packets,
		.delivered	= flow ? flow->delivered : 0,
		.flow		= flow,
		.is_marked	= l->marks,
	};
	l->idle_us = l->now_us + queue_us + packets * l->packet_us;
}

static inline void link_send(struct link *l, struct flow *f)
{
	u32 packets = min(min(f->cwnd - f->in_flight, f->cwnd / CHUNKS_PER_WINDOW + 1), f->unsent);

	l->now_us = fmax(l->now_us, f->send_us);
	link_enqueue(l, packets, f);
	f->send_us = l->now_us + packets * f->gap_us;
	f->in_flight += packets;
	f->unsent -= f->unsent == U32_MAX ? 0 : packets;
}

static inline void link_ack(struct link *l, const struct chunk *chunk)
{
	struct flow *f = chunk->flow;
	struct sender_ack ack = { .sample = {
		.now_us		= l->now_us,
		.target_us	= LINK_TARGET_US,
		.rtt_us		= fmin((u64)l->now_us - (u64)chunk->sent_us + f->lie_us,
				       DELAY_MAX_US),
		.mss		= LINK_MSS,
		.acked		= chunk->packets,
		.delivered_bytes = (f->delivered + chunk->packets) * LINK_MSS,
		.peak_flight	= min(f->unsent ? f->cwnd : f->in_flight, PACKETS_MAX),
		.in_flight	= f->in_flight - chunk->packets,
		.delivered	= f->delivered + chunk->packets,
		.trip_packets	= min(f->delivered + chunk->packets - chunk->delivered,
				      PACKETS_MAX),
		.ecn_echo	= chunk->is_marked,
		.is_drained	= !f->unsent && f->in_flight == chunk->packets,
	} };
	struct sender_orders orders;

	if (l->loses_one_in)
		ack.sample.lost = (f->delivered % l->loses_one_in + chunk->packets) /
				  l->loses_one_in;
	f->in_flight = ack.sample.in_flight;
	f->delivered = ack.sample.delivered;
	if (!f->sender.control.started)
		control_start(&f->sender.control, f->cwnd);
	if ((chunk->is_marked || ack.sample.lost) && f->delivered > f->answered) {
		control_on_loss(&f->sender.control, f->cwnd);
		f->answered = f->delivered + f->in_flight;
	}
	flower_sender_ack(&f->sender, &l->path, &f->member, &ack, &orders);
	f->cwnd = orders.cwnd;
	f->gap_us = 1e6 * LINK_MSS / orders.pacing_rate;
	f->send_us = fmax(f->send_us, l->now_us + orders.pause_us);
}

/* The flow that may send soonest, or NULL. */
static inline struct flow *link_next_sender(struct link *l)
{
	struct flow *next = NULL;

	for (struct flow *f = l->flows; f < l->flows + l->count; f++) {
		if (f->in_flight < f->cwnd && f->unsent && !f->is_gone &&
		    (!next || f->send_us < next->send_us))
			next = f;
	}
	return next;
}

/* It ends early if nobody has anything left to do. */
static inline struct link_result link_run(struct link *l, double duration_us)
{
	double start_us = l->now_us, packets = 0, queued_us = 0;

	while (l->now_us < start_us + duration_us) {
		const struct chunk *next = &l->chunks[l->head % CHUNKS_MAX];
		struct flow *sender = link_next_sender(l);
		bool is_empty = l->head == l->tail;

		if (is_empty && !sender && !l->rival_cwnd)
			break;
		if (l->rival_in_flight < l->rival_cwnd) {
			link_enqueue(l, 2, NULL);
			l->rival_in_flight += 2;
		} else if (sender && (is_empty || sender->send_us < next->acked_us)) {
			link_send(l, sender);
		} else {
			l->head++;
			l->now_us = fmax(l->now_us, next->acked_us);
			if (!next->flow) {
				l->rival_in_flight -= 2;
			} else if (!next->flow->is_gone) {
				packets += next->packets;
				queued_us += next->packets * next->queue_us;
				link_ack(l, next);
			}
		}
	}
	return (struct link_result) {
		.use = packets * l->packet_us / (l->now_us - start_us),
		.queue_us = queued_us / packets,
	};
}

#endif /* TESTS_LINK_H */
