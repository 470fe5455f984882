// SPDX-License-Identifier: GPL-2.0-only
/*
 * Say what limits a flow, from two readings of it.  Where that is its controller, the first
 * answer is "link", and rows_settle_limits() then asks whether there is a rival.
 */
#include <string.h>

#include "observe/observe.h"

/*
 * The kernel times each stall.  A paced sender spreads its data over the round
 * trip and stalls for only a part of it, while one that is not limited never
 * stalls, so a small share is enough.
 */
#define STALLED_SHARE	0.1
/* Of a flow's whole life.  More than the receiver's buffer takes to grow at the start. */
#define OFTEN_STALLED_SHARE	0.25

/* The end of struct flower_info's scale: for flower, a queue of three times its target. */
#define LONG_QUEUE_ERROR	(-10000)

/* The most that RFC 6817 lets a background transfer aim at. */
#define FOREIGN_QUEUE_US	100000

/* Longer than any pause, or any round trip that is not a fault. */
#define STALLED_MS	10000

/* With more of the link than this left to traffic that it can count, it is yielding. */
#define YIELDING_SEEN_PCT	50

#define WINDOW_UNITS_PER_PACKET	256

static const struct limit link_limit = { "link", "filling the link", true };
const struct limit rival_limit = { "yielding", "yielding", true };
const struct limit stalled_limit = { "stalled", "stalled" };
static const struct limit cap_limit = { "max_rate", "--max-rate" };
static const struct limit paused_limit = { "paused", "paused" };
static const struct limit application_limit = { "application", "the application" };
static const struct limit send_buffer_limit = { "send_buffer", "the send buffer" };
static const struct limit unseen_limit = { "unknown", "unknown: only root can tell" };
static const struct limit receiver_limit = { "receive_window", "the receiver's window" };

/* All that the receiver allows is in flight, to within one send. */
static bool receive_window_is_full(const struct tcp_info *tcp)
{
	__u64 flight_bytes = (__u64)tcp->tcpi_unacked * tcp->tcpi_snd_mss;

	return tcp->tcpi_notsent_bytes && tcp->tcpi_unacked + 2 < tcp->tcpi_snd_cwnd &&
	       flight_bytes + 2 * tcp->tcpi_snd_mss > tcp->tcpi_snd_wnd;
}

/*
 * After a cut for a false alarm, the flow may send for some seconds just below a slow reader's
 * rate.  Its window then moves, as the backlog does, whereas that of a reader who keeps up stands.
 */
static bool reader_is_behind(const struct tcp_info *old, const struct tcp_info *tcp)
{
	return tcp->tcpi_rwnd_limited > OFTEN_STALLED_SHARE * tcp->tcpi_busy_time &&
	       tcp->tcpi_snd_wnd != old->tcpi_snd_wnd;
}

/* Nothing waits to be sent, but for the part of a packet that Nagle's rule holds back. */
static bool is_drained(const struct flow *flow)
{
	return flow->tcp.tcpi_notsent_bytes < flow->tcp.tcpi_snd_mss;
}

/*
 * Why it has no data.  A writer sleeps until a third of its buffer is free.  But one that is only
 * slow can have as much in it, so the kernel must also have seen it wait.
 */
static const struct limit *supply_limit(const struct flow *flow, bool has_waited)
{
	bool asleep = has_waited && flow->queued_bytes > flow->sndbuf_bytes / 3 * 2;

	return asleep ? &send_buffer_limit : &application_limit;
}

const struct limit *flow_limit(const struct flow *before, const struct flow *now,
			       double elapsed_us)
{
	const struct tcp_info *old = &before->tcp, *tcp = &now->tcp;
	bool has_waited = tcp->tcpi_sndbuf_limited > old->tcpi_sndbuf_limited;
	double stalled_us = STALLED_SHARE * elapsed_us;

	if (tcp->tcpi_retransmits && tcp->tcpi_last_ack_recv >= STALLED_MS)
		return &stalled_limit;

	if (tcp->tcpi_rwnd_limited - old->tcpi_rwnd_limited > stalled_us ||
	    receive_window_is_full(tcp))
		return &receiver_limit;

	if (tcp->tcpi_sndbuf_limited - old->tcpi_sndbuf_limited > stalled_us)
		return &send_buffer_limit;

	/* Pacing delays any burst, but only a controller that sets the rate always has data. */
	if (is_drained(now))
		return supply_limit(now, has_waited);
	if (is_drained(before))
		return supply_limit(before, has_waited);
	/* Both readings may have come just after a write. */
	if (tcp->tcpi_delivery_rate_app_limited)
		return &application_limit;
	if (reader_is_behind(old, tcp))
		return &receiver_limit;

	return now->sender == FORM_BPF && !now->info.window && !can_see_bpf() ? &unseen_limit :
										&link_limit;
}

static const struct limit server_limit = { "server", "the server" };
static const struct limit receive_buffer_limit = { "receive_buffer", "the receive buffer" };
static const struct limit uncontrolled_limits[] = {
	[DOWNLOAD_UNKNOWN]	= { "not_under_flowerctl", "NOT CONTROLLED: no run or attach" },
	[DOWNLOAD_ONLY_SEND]	= { "only_send", "NOT CONTROLLED: --only send" },
	[DOWNLOAD_OTHER_CC]	= { "other_cc", "NOT CONTROLLED: only flower can receive" },
	[DOWNLOAD_DETACHED]	= { "detached", "NOT CONTROLLED: detached" },
};

/* The window moves with each ACK, and TCP's lags ours, so a little less is no limit. */
static bool is_well_below(__u32 bytes, __u32 other_bytes)
{
	return bytes < other_bytes / 4 * 3;
}

/* A download that yields gets a packet or two a round trip, which may outlast the interval. */
static bool is_between_windows(const struct flow *flow)
{
	const struct download_report *download = &flow->download;

	return download->info.state == FLOWER_YIELDING &&
	       flow->tcp.tcpi_last_data_recv * USEC_PER_MSEC <
	       2.0 * (download->base_us + download->info.qdelay_us);
}

/* What flower's window lets come.  The one that is offered shrinks to what the server uses. */
static double allowed_bytes(const struct flow *flow, double elapsed_us)
{
	const struct download_report *download = &flow->download;
	double packets = (double)download->info.window / WINDOW_UNITS_PER_PACKET;

	return packets * flow->tcp.tcpi_rcv_mss * elapsed_us /
	       (download->base_us + download->info.qdelay_us + 1);
}

/* @bytes came between the two readings. */
const struct limit *download_limit(const struct flow *flow, double bytes, double elapsed_us)
{
	const struct download_report *download = &flow->download;

	if (!download->control && !can_see_bpf())
		return &unseen_limit;
	if (download->control != DOWNLOAD_STEERED)
		return &uncontrolled_limits[download->control % ARRAY_SIZE(uncontrolled_limits)];

	/* Data takes up to half of the buffer, and the rest is the kernel's overhead. */
	if (flow->unread_bytes > flow->rcvbuf_bytes / 4 &&
	    (!bytes || is_well_below(download->offered_bytes, download->wanted_bytes)))
		return &application_limit;
	if (download->path_info.waits)
		return &link_limit;
	if (!bytes && !is_between_windows(flow))
		return &server_limit;
	if (download->info.state == FLOWER_YIELDING)
		return &link_limit;
	if (is_well_below(download->used_bytes, download->offered_bytes))
		return &server_limit;
	if (is_well_below(download->offered_bytes, download->wanted_bytes))
		return &receive_buffer_limit;
	return bytes < allowed_bytes(flow, elapsed_us) / 2 ? &server_limit : &link_limit;
}

static bool gives_way_to_long_queue(const struct flower_info *info)
{
	return info->state == FLOWER_YIELDING && info->error <= LONG_QUEUE_ERROR;
}

/*
 * Connections to one peer share a bottleneck, and those that wait have only old news of it.
 * On an idle link they cut now and then, and beside a rival they try now and then to come
 * back.  So it takes most of them staying down, or a long queue with a second witness: the
 * other reading, or a foreign queue that most of them see.  A return within seconds of several
 * such reports is most often only a dip in the rival's queue, so those who wait count too.
 */
static bool has_rival(struct row *const *rows, size_t count, enum direction way)
{
	bool was_long = false, is_long = false;
	int votes = 0, foreign_votes = 0;
	size_t waiting = 0, waiting_long = 0;

	for (size_t i = 0; i < count; i++) {
		const struct way *other = &rows[i]->way[way];
		bool stays_down = other->old_info->state == FLOWER_YIELDING &&
				  other->info->state == FLOWER_YIELDING;

		if (!other->limit->wants_more)
			continue;
		if (other->path_info->waits) {
			waiting++;
			waiting_long += gives_way_to_long_queue(other->info);
			continue;
		}
		if (other->path_info->seen_pct > YIELDING_SEEN_PCT)
			return true;
		was_long |= gives_way_to_long_queue(other->old_info);
		is_long |= gives_way_to_long_queue(other->info);
		foreign_votes += other->info->qdelay_us > FOREIGN_QUEUE_US ? 1 : -1;
		votes += stays_down ? 1 : -1;
	}
	return votes > 0 || was_long + is_long + (foreign_votes > 0) >= 2 ||
	       (waiting_long >= 2 && 2 * waiting_long >= waiting);
}

static const struct limit *settled_limit(const struct row *row, enum direction direction,
					 bool is_beside_rival)
{
	const struct ledger *ledger = row->job ? &row->job->ledger : NULL;
	const struct way *way = &row->way[direction];
	const struct limit *own = way->limit;
	/* A small window looks like a small buffer, and another controller does not say. */
	bool may_be_held = own->wants_more || own == &receive_buffer_limit ||
			   (!way->cc && way->bytes > CHATTER_BYTES);

	if (ledger && ledger->standing.reason[direction] >= FIRST_PAUSE && own != &stalled_limit)
		return &paused_limit;
	if (ledger && ledger->way[direction].is_capped && may_be_held)
		return &cap_limit;
	if (!own->wants_more)
		return own;
	return is_beside_rival ? &rival_limit : &link_limit;
}

void rows_settle_limits(struct row **to_one_peer, size_t count)
{
	for (enum direction way = 0; way < WAYS; way++) {
		bool is_beside_rival = has_rival(to_one_peer, count, way);

		for (struct row **row = to_one_peer; row < to_one_peer + count; row++)
			(*row)->way[way].limit = settled_limit(*row, way, is_beside_rival);
	}
}
