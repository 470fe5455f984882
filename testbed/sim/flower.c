// SPDX-License-Identifier: GPL-2.0-only
/* flower on a simulated connection: the counterpart of kernel/flower_socket.h. */
#include "core/flower/sender.h"
#include "core/path/host.h"
#include "tcp.h"

#define FIRST_PORT	10000	/* as in run/plan.py */

struct flower_socket {
	struct flower_sender	sender;
	struct path_member	member;
	struct flower_path	*path;
	double			ordered_rate;
};

static void start(struct connection *c)
{
	c->private = allocate(sizeof(struct flower_socket));
	c->cwnd = flower_first_flight(c->min_rtt / NSEC_PER_USEC, c->cwnd);
	c->cwnd = host_first_flight(host_of(c), now / NSEC_PER_USEC, c->cwnd);
}

void trace_round(const struct connection *c, const struct flower_info *report, u32 aim_us)
{
	static const char * const states[] = { "starting", "filling", "holding", "yielding" };

	fprintf(trace_log, " %.6f: flower_round: sport=%d dport=65535 state=%s qdelay_us=%u",
		now / 1e9, FIRST_PORT + c->id, states[report->state], report->qdelay_us);
	fprintf(trace_log, " target_us=%u output=%d window=%u cwnd=%.0f\n",
		aim_us, report->output, report->window, c->cwnd);
}

static void acked(struct connection *c, const struct news *news)
{
	struct flower_socket *fs = c->private;
	struct sender_orders orders;
	struct sender_ack ack = {
		.sample = {
			.now_us		= now / NSEC_PER_USEC,
			.target_us	= target_us,
			.rtt_us		= min_t(long, news->rtt / NSEC_PER_USEC, DELAY_MAX_US),
			.tsval		= news->stamp / NSEC_PER_MSEC,
			.mss		= MSS,
			.acked		= news->acked,
			.delivered_bytes = c->delivered_bytes,
			.delivered	= c->delivered,
			.trip_packets	= c->delivered - news->newest->delivered,
			.in_flight	= c->in_flight,
			.peak_flight	= c->cwnd_limited || c->was_cwnd_limited ?
					  fmax(c->cwnd, c->most_in_flight) : c->most_in_flight,
			.lost		= news->lost,
			.holes		= c->holes,
			.has_tsval	= c->flow->timestamps,
			.app_limited	= news->newest->app_limited,
			.sacks		= c->delivered > c->first_unacked,
			.recovering	= c->state == TCP_RECOVERY,
			.is_drained	= !c->unsent && c->first_unacked == c->segments,
		},
		.unrepaired	= c->lost,
		.outstanding	= c->segments - c->first_unacked,
		.ssthresh	= c->ssthresh,
		.srtt_us	= min_t(long, c->srtt / NSEC_PER_USEC, DELAY_MAX_US),
	};

	if (!fs->sender.control.started)
		control_start(&fs->sender.control, c->cwnd);
	find_path(c, &fs->path, &fs->member);
	flower_sender_ack(&fs->sender, fs->path, &fs->member, &ack, &orders);
	if (orders.round_end && fs->sender.control.state == FLOWER_YIELDING)
		host_count(host_of(c), fs->path, ack.sample.now_us);
	c->cwnd = orders.cwnd;
	fs->ordered_rate = orders.needs_timer ? orders.pacing_rate : 0;
	if (orders.pause_us)
		c->next_send = max(c->next_send, now + orders.pause_us * NSEC_PER_USEC);
	if (orders.trace && trace_log) {
		const struct flower_info report = control_report(&fs->sender.control);

		trace_round(c, &report, orders.target_us);
	}
}

static void lost(struct connection *c, enum tcp_state state)
{
	struct control *control = c->private;

	if (state == TCP_OPEN)
		control_on_undo(control);
	else if (c->state == TCP_OPEN)
		c->ssthresh = control_on_loss(control, c->cwnd);
	if (state == TCP_LOSS)
		control_on_timeout(control);
}

static void look(struct connection *c)
{
	struct flower_socket *fs = c->private;
	struct debt_look look = {
		.now_ns		= now,
		.next_ns	= c->next_send,
		.device		= 1,
		.seen_bytes	= foreground_bytes[c->flow->source_node],
		.sent		= c->sendings,
		.mss		= MSS,
		.is_queued	= c->queued,
	};
	u64 rate = 0;

	if (debt_has_news(&fs->member.debt, look.seen_bytes, now))
		rate = flower_sender_look(&fs->sender, &fs->member.debt, &look);
	c->bytes_per_s = rate ?: fs->ordered_rate;
}

static void sending(struct connection *c)
{
	struct flower_socket *fs = c->private;
	struct control *control = &fs->sender.control;

	if (!fs->sender.is_held_back && control_on_idle(control, (now - c->last_send) / rto_of(c)))
		c->cwnd = fmin(c->cwnd, window_packets(control));
}

static void end(struct connection *c)
{
	struct flower_socket *fs = c->private;

	if (fs->path)
		path_leave(fs->path, &fs->member);
}

const struct controller flower = { "flower", start, acked, lost, sending, end, look };
