/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What keeps a download's server from giving up.  It sleeps until a third of its send buffer
 * is free, and closes the connection if that takes too long.  Linux sizes the buffer by the
 * largest window that the connection has had, and never shrinks it.
 *
 * So the right edge moves at least fast enough to take that third by the deadline.  The
 * server's own congestion control still answers any loss.
 */
#ifndef ALIVE_DOWNLOAD_H
#define ALIVE_DOWNLOAD_H

#include "core/alive/deadline.h"

/* tcp_sndbuf_expand() gives a packet of cwnd up to nine times its size, and cwnd is twice ours. */
#define ALIVE_BUFFER_WINDOWS	18
/* The default of tcp_wmem. */
#define ALIVE_BUFFER_MAX	(4 << 20)
/* sk_stream_write_space() wakes the writer when this part is free. */
#define ALIVE_WAKE_PARTS	3
/* A repair holds the data up for some round trips, and so much of that is made up for. */
#define ALIVE_CATCH_UP_US	(4 * USEC_PER_SEC)

/**
 * struct alive_download - zero at first
 * @rate: the least, in bytes a second
 * @owed_bytes: how far the data is behind that.  It is also the least window, which so
 *		settles at @rate times the round trip, whatever that is.
 * @arrived_us: when data last came, modulo 2^32
 */
struct alive_download {
	u32	rate;
	u32	owed_bytes;
	u32	arrived_us;
};

/* The server has had @bytes in flight. */
static inline void alive_download_round(struct alive_download *a, u32 bytes)
{
	u32 buffer_bytes = min_t(u64, (u64)bytes * ALIVE_BUFFER_WINDOWS, ALIVE_BUFFER_MAX);
	u32 rate = buffer_bytes / (ALIVE_WAKE_PARTS * ALIVE_DEADLINE_MS / MILLI);

	a->rate = max_t(u32, max(a->rate, rate), ALIVE_LEAST_RATE);
}

/*
 * @bytes of new data have come.  A gap counts even after a short segment, which may only have
 * filled the window, and says nothing of what the server still holds.
 */
static inline void alive_download_take(struct alive_download *a, u32 now_us, u32 bytes)
{
	u32 gap_us = min_t(u32, now_us - a->arrived_us, ALIVE_CATCH_UP_US);
	u32 due_bytes = div_u64((u64)a->rate * gap_us, USEC_PER_SEC);

	a->arrived_us = now_us;
	a->owed_bytes = min_t(u32, less_or_zero(a->owed_bytes + due_bytes, bytes),
			      a->rate * (ALIVE_CATCH_UP_US / USEC_PER_SEC));
}

#endif /* ALIVE_DOWNLOAD_H */
