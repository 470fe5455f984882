// SPDX-License-Identifier: GPL-2.0-only
/* Say what limits a flow, from two readings of it. */
#include "flowerctl.h"

/*
 * The kernel times each stall.  A paced sender spreads its data over the round
 * trip and stalls for only a part of it, while one that is not limited never
 * stalls, so a small share is enough.
 */
#define STALLED_SHARE	0.1

static const struct limit link_limit = { "link", "filling the link" };
static const struct limit rival_limit = { "yielding", "yielding" };
static const struct limit application_limit = { "application", "the application" };
static const struct limit send_buffer_limit = { "send_buffer", "the send buffer" };
static const struct limit receiver_limit = { "receive_window", "the receiver's window" };

/* All that the receiver allows is in flight, to within one send. */
static bool receive_window_is_full(const struct tcp_info *tcp)
{
	__u64 flight_bytes = (__u64)tcp->tcpi_unacked * tcp->tcpi_snd_mss;

	return tcp->tcpi_notsent_bytes && tcp->tcpi_unacked + 2 < tcp->tcpi_snd_cwnd &&
	       flight_bytes + 2 * tcp->tcpi_snd_mss > tcp->tcpi_snd_wnd;
}

/* Nothing waits to be sent, but for the part of a packet that Nagle's rule holds back. */
static bool is_drained(const struct flow *flow)
{
	return flow->tcp.tcpi_notsent_bytes < flow->tcp.tcpi_snd_mss;
}

/* Why it has no data.  A writer sleeps until a third of its buffer is free. */
static const struct limit *supply_limit(const struct flow *flow)
{
	bool asleep = flow->queued_bytes > flow->sndbuf_bytes / 3 * 2;

	return asleep ? &send_buffer_limit : &application_limit;
}

const struct limit *flow_limit(const struct flow *before, const struct flow *now,
			       double elapsed_us)
{
	const struct tcp_info *old = &before->tcp, *tcp = &now->tcp;
	double stalled_us = STALLED_SHARE * elapsed_us;

	if (tcp->tcpi_rwnd_limited - old->tcpi_rwnd_limited > stalled_us ||
	    receive_window_is_full(tcp))
		return &receiver_limit;

	if (tcp->tcpi_sndbuf_limited - old->tcpi_sndbuf_limited > stalled_us)
		return &send_buffer_limit;

	/* Pacing delays any burst, but only a controller that sets the rate always has data. */
	if (is_drained(now))
		return supply_limit(now);
	if (is_drained(before))
		return supply_limit(before);

	return now->info.state == FLOWER_YIELDING ? &rival_limit : &link_limit;
}

static const struct limit server_limit = { "server", "the server" };
static const struct limit receive_buffer_limit = { "receive_buffer", "the receive buffer" };
static const struct limit unseen_limit = { "unknown", "unknown: only root can tell" };
static const struct limit uncontrolled_limits[] = {
	[DOWNLOAD_UNKNOWN]	= { "not_under_flowerctl", "NOT CONTROLLED: no run or attach" },
	[DOWNLOAD_ONLY_SEND]	= { "only_send", "NOT CONTROLLED: --only send" },
	[DOWNLOAD_OTHER_CC]	= { "other_cc", "NOT CONTROLLED: only flower can receive" },
	[DOWNLOAD_REFUSED]	= { "refused", "NOT CONTROLLED: the kernel refused" },
};

/* The window moves with each ACK, and TCP's lags ours, so a little less is no limit. */
static bool is_well_below(__u32 bytes, __u32 other_bytes)
{
	return bytes < other_bytes / 4 * 3;
}

/* @bytes came between the two readings. */
const struct limit *download_limit(const struct flow *flow, double bytes)
{
	const struct download_report *download = &flow->download;

	if (!download->control && !can_see_downloads())
		return &unseen_limit;
	if (download->control != DOWNLOAD_STEERED)
		return &uncontrolled_limits[download->control % ARRAY_SIZE(uncontrolled_limits)];

	/* Data takes up to half of the buffer, and the rest is the kernel's overhead. */
	if (flow->unread_bytes > flow->rcvbuf_bytes / 4 &&
	    (!bytes || is_well_below(download->offered_bytes, download->wanted_bytes)))
		return &application_limit;
	if (bytes && download->info.state == FLOWER_YIELDING)
		return &rival_limit;
	if (!bytes || is_well_below(download->used_bytes, download->offered_bytes))
		return &server_limit;
	if (is_well_below(download->offered_bytes, download->wanted_bytes))
		return &receive_buffer_limit;
	return &link_limit;
}
