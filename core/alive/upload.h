/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What keeps an upload's programs from giving up.  Three things must happen in time:
 *
 * - What the program last wrote must arrive.  It may be waiting to write more, or for a
 *   reply.  That costs little only if the socket holds little, so unsent data is bounded.
 * - A peer that speaks must get enough data to speak again.  A keepalive of ssh waits behind
 *   ssh's own buffer, so the first sign of life is the server's next window update.
 * - The server must see its least speed, which is a mean over the request.
 */
#ifndef ALIVE_UPLOAD_H
#define ALIVE_UPLOAD_H

#include "core/alive/deadline.h"

/* OpenSSH acknowledges each fourth packet of 32 KiB, and its cipher adds a little. */
#define ALIVE_ANSWER_BYTES	(136 << 10)
/* Most peers that ever reply have done so by this time, so until then there is no hurry. */
#define ALIVE_SILENCE_MS	12000
/* A program that is still there so long after the deadline has a longer timeout. */
#define ALIVE_OVERDUE_MS	20000
/* Near the deadline, what is left is still spread over so many round trips. */
#define ALIVE_LEAST_ROUNDS	4

/* The least speed sets in with this much time to spare, which is more than any pause... */
#define ALIVE_SPARE_MS		12000
/* ...and being further ahead than this earns no credit. */
#define ALIVE_CREDIT_MAX_MS	3600000

/* Against such deadlines, to look more often would only cost time. */
#define ALIVE_LOOK_MS		1000

/* Unsent data lasts a quarter to half a second: enough to bridge a read from a disk... */
#define ALIVE_UNSENT_PARTS	4
/* ...and at least for a first flight. */
#define ALIVE_UNSENT_MIN	(16 << 10)
#define ALIVE_UNSENT_MAX	(1024 << 20)

/**
 * struct alive_stream - a connection, at the end of a round.  Positions are modulo 2^32.
 * @now_ms: when, likewise
 * @written: the end of what the program has written
 * @acked: and of what has arrived
 * @heard: how many segments of data the peer has sent
 * @rtt_us: the latest round trip, up to DELAY_MAX_US
 * @mss: the bytes in a full packet, 1 to 65535
 * @is_lossy: TCP is answering a loss or a mark
 */
struct alive_stream {
	u32	now_ms;
	u32	written;
	u32	acked;
	u32	heard;
	u32	rtt_us;
	u32	mss;
	bool	is_lossy;
};

/**
 * struct alive_upload - zero at first
 * @look_ms: when the last round ended
 * @written: as it was then
 * @acked: likewise
 * @heard: likewise
 * @credit_ms: how far the request is ahead of the least speed
 * @write_ms: the program last wrote after this time
 * @answer_ms: and the peer last spoke after this
 * @answer_at: it will speak again when this much has arrived
 * @most_bytes: a window that moves as Reno's does; 0 before the first round
 * @awaits_answer: the two before it are valid
 */
struct alive_upload {
	u32	look_ms;
	u32	written;
	u32	acked;
	u32	heard;
	u32	credit_ms;
	u32	write_ms;
	u32	answer_ms;
	u32	answer_at;
	u32	most_bytes;
	bool	awaits_answer;
};

/* The bound on unsent data at @rate bytes a second.  As a power of two it seldom changes. */
static inline u32 alive_unsent_bytes(u64 rate)
{
	return 1U << fls(clamp_t(u64, rate / ALIVE_UNSENT_PARTS, ALIVE_UNSENT_MIN - 1,
				 ALIVE_UNSENT_MAX - 1));
}

/* The flight that delivers @bytes by the deadline, of which @age_ms have passed. */
static inline u32 alive_flight_for(const struct alive_stream *s, u32 bytes, u32 age_ms)
{
	u32 left_us = less_or_zero(ALIVE_DEADLINE_MS, age_ms) * USEC_PER_MSEC;

	return scale(bytes, s->rtt_us, max(left_us, ALIVE_LEAST_ROUNDS * s->rtt_us));
}

/* A new request may begin whenever the peer has spoken. */
static inline u32 alive_credit_ms(const struct alive_upload *a, const struct alive_stream *s)
{
	u32 earned_ms = scale(s->acked - a->acked, MILLI, ALIVE_LEAST_RATE);

	if (!a->most_bytes || s->heard != a->heard)
		return 0;
	return min_t(u32, less_or_zero(a->credit_ms + earned_ms, s->now_ms - a->look_ms),
		     ALIVE_CREDIT_MAX_MS);
}

/* Up to twice as fast with no time to spare, when one lost packet could end the request. */
static inline u32 alive_least_rate(const struct alive_upload *a)
{
	return 2 * ALIVE_LEAST_RATE - ALIVE_LEAST_RATE * a->credit_ms / ALIVE_SPARE_MS;
}

static inline void alive_follow(struct alive_upload *a, const struct alive_stream *s)
{
	const u32 over_ms = ALIVE_DEADLINE_MS + ALIVE_OVERDUE_MS;

	a->credit_ms = alive_credit_ms(a, s);
	if (!a->most_bytes) {
		a->look_ms = s->now_ms;
		a->write_ms = s->now_ms;
	}
	if (s->written != a->written || s->now_ms - a->write_ms > over_ms)
		a->write_ms = a->look_ms;
	if (s->heard != a->heard) {
		a->answer_ms = a->look_ms;
		a->answer_at = s->acked + ALIVE_ANSWER_BYTES;
		a->awaits_answer = true;
	}
	if (a->answer_at - s->acked > ALIVE_ANSWER_BYTES || s->now_ms - a->answer_ms > over_ms)
		a->awaits_answer = false;

	/* Time in which the program wrote nothing does not count towards its timeout. */
	if (s->now_ms - a->look_ms > ALIVE_DEADLINE_MS)
		a->write_ms = s->now_ms;
	a->look_ms = s->now_ms;
	a->written = s->written;
	a->acked = s->acked;
	a->heard = s->heard;
}

/*
 * The least flight for the next round, in bytes.  A link may be too slow to keep all of its
 * connections alive, so this answers loss as any TCP must.
 */
static inline u32 alive_upload_round(struct alive_upload *a, const struct alive_stream *s)
{
	u32 bytes, silence_ms;

	alive_follow(a, s);
	bytes = alive_flight_for(s, s->written - s->acked, s->now_ms - a->write_ms);
	if (a->credit_ms < ALIVE_SPARE_MS)
		bytes = max(bytes, scale(alive_least_rate(a), s->rtt_us, USEC_PER_SEC));
	silence_ms = s->now_ms - a->answer_ms;
	if (a->awaits_answer && silence_ms > ALIVE_SILENCE_MS)
		bytes = max(bytes, alive_flight_for(s, a->answer_at - s->acked, silence_ms));

	a->most_bytes = s->is_lossy ? a->most_bytes / 2 : a->most_bytes + s->mss;
	a->most_bytes = max(min(a->most_bytes, 2 * bytes), 2 * s->mss);
	return min(bytes, a->most_bytes);
}

#endif /* ALIVE_UPLOAD_H */
