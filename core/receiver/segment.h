/* SPDX-License-Identifier: GPL-2.0-only */
/* What a receiver sees of TCP: the segments of data that come, and the ACKs that leave. */
#ifndef RECEIVER_SEGMENT_H
#define RECEIVER_SEGMENT_H

#include "core/flower/scale.h"

/**
 * struct receiver_segment - data that has arrived, and that TCP has yet to take in
 * @now_us: when
 * @seq: of its first byte
 * @end: and of the byte after its last; up to 2^20 further
 * @packet_bytes: the payload of its first packet, if it is several; 1 to 65535
 * @expected: the first byte that TCP lacks.  It may be behind the times.
 * @tsval: the server's clock, if @has_stamps
 * @tsecr: ours, as of the last ACK that the server had
 * @has_stamps: it carries timestamps
 * @is_pushed: it ends a write
 * @is_marked: ECN has marked it
 */
struct receiver_segment {
	u64	now_us;
	u32	seq;
	u32	end;
	u32	packet_bytes;
	u32	expected;
	u32	tsval;
	u32	tsecr;
	bool	has_stamps;
	bool	is_pushed;
	bool	is_marked;
};

/**
 * struct receiver_ack - a segment that leaves
 * @now_us: when, modulo 2^32
 * @edge: the first byte that it does not let the server send
 * @tsval: our clock, if @has_stamps
 * @has_stamps: it carries timestamps
 */
struct receiver_ack {
	u32	now_us;
	u32	edge;
	u32	tsval;
	bool	has_stamps;
};

static inline bool seq_after(u32 seq, u32 other)
{
	return (s32)(seq - other) > 0;
}

/* How far @seq is beyond @other; 0 if it is not. */
static inline u32 seq_beyond(u32 seq, u32 other)
{
	return max_t(s32, seq - other, 0);
}

#endif /* RECEIVER_SEGMENT_H */
