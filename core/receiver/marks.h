/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Round trips at a receiver: from an ACK to the data that it let the server send.  That
 * data echoes the ACK's timestamp.  Without timestamps it is the data that lies between
 * the window's old edge and its new one.  Either way, the time includes any wait at the
 * server.
 *
 * One side writes marks and the other reads them, so they need no lock between them.
 */
#ifndef RECEIVER_MARKS_H
#define RECEIVER_MARKS_H

#include "core/receiver/segment.h"

#define MARKS		32
/* Every ACK of a small flight is marked.  Beyond this many, marks are thinned... */
#define MARKS_DENSE	8
/* ...to so many a round trip, which leaves room for the round trip to grow. */
#define MARKS_PER_TRIP	20

/* An ACK that has left, with the end of the data by then, and the window's before and after. */
struct mark {
	u32	sent_us;
	u32	tsval;
	u32	highest;
	u32	old_edge;
	u32	edge;
};

/**
 * struct marks - ACKs that the server has yet to answer
 * @ring: them
 * @written: how many there have been, modulo 2^32
 * @read: how many of those are done with
 * @last_tsval: of the last ACK, marked or not
 * @last_us: when the last mark was made
 * @rtt_us: the latest round trip
 */
struct marks {
	struct mark ring[MARKS];
	u32	written;
	u32	read;
	u32	last_tsval;
	u32	last_us;
	u32	rtt_us;
};

static inline void marks_write(struct marks *m, const struct receiver_ack *ack, u32 highest,
			       u32 old_edge)
{
	bool is_new = ack->has_stamps ? ack->tsval != m->last_tsval : ack->edge != old_edge;
	u32 open = m->written - m->read;

	m->last_tsval = ack->tsval;
	if (!is_new || open >= MARKS ||
	    (open >= MARKS_DENSE && ack->now_us - m->last_us < m->rtt_us / MARKS_PER_TRIP))
		return;
	m->ring[m->written % MARKS] = (struct mark) {
		.sent_us	= ack->now_us,
		.tsval		= ack->tsval,
		.highest	= highest,
		.old_edge	= old_edge,
		.edge		= ack->edge,
	};
	m->last_us = ack->now_us;
	m->written++;
}

static inline const struct mark *marks_oldest(const struct marks *m)
{
	return &m->ring[m->read % MARKS];
}

/* The round trip of new data, which answers marks_oldest(); 0 if it answers no mark. */
static inline u32 marks_time(struct marks *m, const struct receiver_segment *seg)
{
	for (int i = 0; i < MARKS && m->read != m->written; i++, m->read++) {
		const struct mark *mark = marks_oldest(m);

		if (seg->has_stamps ? seq_after(seg->tsecr, mark->tsval) :
				      seq_after(seg->end, mark->edge))
			continue;
		if (seg->has_stamps ? seg->tsecr != mark->tsval :
				      !seq_after(seg->end, mark->old_edge))
			return 0;
		m->rtt_us = clamp_t(u32, (u32)seg->now_us - mark->sent_us, 1, DELAY_MAX_US);
		return m->rtt_us;
	}
	return 0;
}

#endif /* RECEIVER_MARKS_H */
