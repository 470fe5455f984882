// SPDX-License-Identifier: GPL-2.0-only
/*
 * Both ends of a connection, as Linux behaves: SACK, RACK, a tail loss probe,
 * delayed ACKs and pacing.  An ACK says how many packets have arrived, and the
 * sender looks them up in the receiver's ring.
 */
#include "tcp.h"

#define DELAYED_ACK	(40 * NSEC_PER_MSEC)
#define MIN_RTO		(200 * NSEC_PER_MSEC)
#define QUICK_ACKS	16
#define SMALL_QUEUE	4	/* packets that a socket may have in its own host's queue */

long rto_of(const struct connection *c)
{
	return c->srtt + max(4 * c->rttvar, MIN_RTO);
}

static void send_packet(struct connection *c, bool is_data, void (*arrive)(struct packet *),
			long bytes, long number)
{
	int direction = c->direction ^ !is_data;

	if (c->flow->is_foreground)
		count_foreground(is_data ? c->flow->source_node : c->flow->sink_node,
				 bytes + HEADER_BYTES);
	transmit(direction, (struct packet){
		.arrive = arrive, .owner = c, .flow = c->id, .bytes = bytes + HEADER_BYTES,
		.number = number, .stamp = now,
		.edge = c->download && !is_data ? download_edge(c) : NEVER,
		.queued = is_data && is_on_sender(direction) ? &c->queued : NULL,
	});
}

static void ack_arrives(struct packet *packet);

void send_ack(struct connection *c)
{
	if (c->answered == c->arrived)
		return;
	c->answered = c->arrived;
	send_packet(c, false, ack_arrives, 0, c->arrived);
}

static void ack_is_due(struct timer *timer)
{
	send_ack(task_owner(timer, struct connection, ack_timer));
}

static void data_arrives(struct packet *packet)
{
	struct connection *c = packet->owner;
	long number = c->log[packet->number % RING].segment;
	bool is_next = number == c->in_order && number >= c->highest;

	if (c->download)
		download_take(c, packet, &c->stream[number % RING]);
	if (now - c->last_arrival > rto_of(c))
		c->quick_acks = QUICK_ACKS;
	c->last_arrival = now;
	c->arrivals[c->arrived++ % RING] = packet->number;
	c->highest = max(c->highest, number + 1);
	c->stream[number % RING].received = true;
	for (; c->in_order < c->highest && c->stream[c->in_order % RING].received; c->in_order++)
		c->received_bytes += c->stream[c->in_order % RING].bytes;

	/* Unread data keeps the window from advancing, and then only the timer answers. */
	if (!is_next || c->quick_acks-- > 0 ||
	    (c->arrived - c->answered >= 2 && !c->flow->read_every))
		send_ack(c);
	else if (c->arrived - c->answered == 1)
		set_timer(&c->ack_timer, now + DELAYED_ACK);
	program_received(c->flow);
}

static void arm_watchdog(struct connection *c)
{
	long wait = rto_of(c) << min(c->backoff, 8L);

	if (!c->probed && c->state == TCP_OPEN)
		wait = min(wait, 2 * c->srtt + (c->in_flight == 1 ? MIN_RTO : 2 * NSEC_PER_MSEC));
	set_timer(&c->watchdog, max(now, c->next_send) + wait);
}

/* A window too small for a packet is filled only once the probe timer has expired. */
static long next_bytes(const struct connection *c)
{
	long bytes = min_t(long, c->unsent, MSS);

	return c->probe_at && now >= c->probe_at ? min(bytes, c->edge - c->sent_bytes) : bytes;
}

static bool has_new_data(const struct connection *c)
{
	long outstanding = c->segments - c->first_unacked;

	return next_bytes(c) > 0 && outstanding < RING / 4 &&
	       c->sent_bytes + next_bytes(c) <= c->edge &&
	       (!c->flow->window || (outstanding + 1) * MSS <= c->flow->window);
}

static long next_segment(struct connection *c)
{
	long bytes = next_bytes(c);

	if (c->lost) {
		c->next_repair = max(c->next_repair, c->first_unacked);
		while (!c->stream[c->next_repair % RING].lost)
			c->next_repair++;
		c->stream[c->next_repair % RING].lost = false;
		c->lost--;
		return c->next_repair;
	}
	if (!has_new_data(c))
		return c->segments - 1;
	c->stream[c->segments % RING] = (struct segment){ .start = c->sent_bytes, .bytes = bytes };
	c->sent_bytes += bytes;
	c->probe_at = 0;
	c->unsent -= bytes;
	return c->segments++;
}

static void send_one(struct connection *c)
{
	long known = c->segments, number = next_segment(c), bytes = c->stream[number % RING].bytes;

	if (!c->in_flight) {
		c->first_time = now;
		c->delivered_time = now;
		arm_watchdog(c);
	}
	c->log[c->sendings % RING] = (struct sending) {
		.segment = number, .time = now, .delivered = c->delivered,
		.delivered_time = c->delivered_time, .first_time = c->first_time, .echo = c->echo,
		.in_flight = true, .is_repair = number < known,
		.app_limited = c->delivered < c->app_limited_until,
	};
	c->repairs += number < known;
	c->most_in_flight = max(c->most_in_flight, ++c->in_flight);
	c->last_send = now;
	/* The first ten are never paced. */
	if (c->bytes_per_s && c->sendings >= INITIAL_WINDOW - 1)
		c->next_send = max(c->next_send, now) + bytes * 1e9 / c->bytes_per_s;
	send_packet(c, true, data_arrives, bytes, c->sendings++);
}

void send_data(struct connection *c)
{
	if (c->is_open && c->controller->look)
		c->controller->look(c);
	if (c->is_open && !c->in_flight && c->unsent)
		c->controller->sending(c);
	while (c->is_open && (c->lost || has_new_data(c))) {
		bool may_pair = c->cwnd >= 4 && c->sendings >= INITIAL_WINDOW;

		if (c->in_flight + 1 > c->cwnd) {
			c->cwnd_limited = true;
			return;
		}
		if (now < c->next_send || c->queued >= SMALL_QUEUE) {
			set_timer(&c->pacer,
				  now < c->next_send ? c->next_send : now + NSEC_PER_MSEC);
			return;
		}
		send_one(c);
		/* Pacing lets two segments go at a time. */
		if (may_pair && c->in_flight + 1 <= c->cwnd && !c->lost && has_new_data(c))
			send_one(c);
	}
	if (c->is_open && c->unsent && !c->in_flight && !c->probe_at) {
		c->probe_at = now + rto_of(c);
		set_timer(&c->pacer, c->probe_at);
	}
	if (!c->unsent && c->in_flight < c->cwnd)
		c->app_limited_until = c->delivered + c->in_flight + 1;
}

static void pacer_fires(struct timer *timer)
{
	send_data(task_owner(timer, struct connection, pacer));
}

static void set_state(struct connection *c, enum tcp_state state)
{
	c->controller->lost(c, state);
	c->state = state;
	c->recover_until = c->segments;
}

/* Give up on what was sent until @sent, before the sending @last.  Returns how much is lost. */
static long mark_lost(struct connection *c, long last, long sent)
{
	long count = 0;

	for (; c->oldest < last; c->oldest++) {
		struct sending *s = &c->log[c->oldest % RING];
		struct segment *segment = &c->stream[s->segment % RING];

		if (!s->in_flight)
			continue;
		if (s->time > sent)
			break;
		s->in_flight = false;
		c->in_flight--;
		if (segment->acked || segment->lost)
			continue;
		segment->lost = true;
		c->next_repair = min(c->next_repair, s->segment);
		c->holes += !s->is_repair;
		c->lost++;
		count++;
	}
	return count;
}

static void watchdog_fires(struct timer *timer)
{
	struct connection *c = task_owner(timer, struct connection, watchdog);

	if (!c->is_open || !c->in_flight)
		return;
	if (c->probed || c->state != TCP_OPEN) {
		set_state(c, TCP_LOSS);
		mark_lost(c, c->sendings, now);
		c->cwnd = 1;
		c->backoff++;
	}
	c->probed = true;
	send_one(c);
	arm_watchdog(c);
}

/* The sending @number was only late.  After a timeout, so are all that followed it. */
static void undo(struct connection *c, long number)
{
	if (c->state == TCP_LOSS) {
		c->oldest = min(c->oldest, number);
		c->holes = 0;
	} else {
		c->reorder_window = min(c->reorder_window + c->min_rtt / 4, c->srtt);
	}
	for (; c->state == TCP_LOSS && number < c->sendings; number++) {
		struct sending *s = &c->log[number % RING];
		struct segment *segment = &c->stream[s->segment % RING];

		s->in_flight |= segment->lost;
		c->in_flight += segment->lost;
		c->lost -= segment->lost;
		segment->lost = false;
	}
	if (c->holes <= 1)
		set_state(c, TCP_OPEN);
}

static void take_sending(struct connection *c, long number, struct news *news)
{
	struct sending *s = &c->log[number % RING];
	struct segment *segment = &c->stream[s->segment % RING];

	if (!s->in_flight && !s->is_repair && c->state != TCP_OPEN)
		undo(c, number);
	c->in_flight -= s->in_flight;
	s->in_flight = false;
	if (segment->acked || s->segment < c->first_unacked)
		return;
	if (!s->is_repair && s->segment + 1 < c->highest_acked && !c->reorder_window)
		c->reorder_window = c->min_rtt / 4;
	c->highest_acked = max(c->highest_acked, s->segment + 1);
	c->holes -= c->holes && (s->is_repair || segment->lost);
	c->lost -= segment->lost;
	segment->lost = false;
	segment->acked = true;
	news->acked++;
	news->bytes += segment->bytes;
	if (!news->newest || s->time >= news->newest->time)
		news->newest = s;
}

static void take_rtt(struct connection *c, long rtt)
{
	c->rttvar += (labs(rtt - c->srtt) - c->rttvar) / 4;
	c->srtt += (rtt - c->srtt) / 8;
	c->min_rtt = min(c->min_rtt, rtt);
}

static void ack_arrives(struct packet *packet)
{
	struct connection *c = packet->owner;
	struct news news = { .stamp = packet->stamp };
	long last = 0;

	c->edge = max(c->edge, packet->edge);
	c->echo = max(c->echo, packet->stamp);
	for (; c->is_open && c->heard < packet->number; c->heard++) {
		last = max(last, c->arrivals[c->heard % RING]);
		take_sending(c, c->arrivals[c->heard % RING], &news);
	}
	if (!news.acked) {
		send_data(c);
		return;
	}
	while (c->first_unacked < c->segments && c->stream[c->first_unacked % RING].acked)
		c->first_unacked++;
	c->acks++;
	c->delivered += news.acked;
	c->delivered_bytes += news.bytes;
	c->delivered_time = now;
	c->first_time = news.newest->time;
	c->backoff = 0;
	c->probed = false;
	if (!news.newest->is_repair) {
		news.rtt = now - news.newest->time;
		take_rtt(c, news.rtt);
	}

	if (c->state != TCP_OPEN && c->first_unacked >= c->recover_until) {
		c->state = TCP_OPEN;
		c->holes = c->lost;
	}
	/* Until it has seen reordering, three SACKs are enough for Linux. */
	if (c->reorder_window || c->state != TCP_OPEN || c->delivered - c->first_unacked >= 3 ||
	    c->cwnd < 5)
		news.lost = mark_lost(c, last, news.newest->time - c->reorder_window);
	if (news.lost && c->state == TCP_OPEN)
		set_state(c, TCP_RECOVERY);

	c->controller->acked(c, &news);
	if (news.newest->delivered >= c->flight_round) {
		c->flight_round = c->delivered;
		c->most_in_flight = c->in_flight + news.acked;
		c->was_cwnd_limited = c->cwnd_limited;
		c->cwnd_limited = false;
	}
	send_data(c);
	arm_watchdog(c);
	program_acked(c->flow);
}

/* The handshake takes two crossings until the sender may send, or three if it is the server. */
static void handshake_arrives(struct packet *packet)
{
	struct connection *c = packet->owner;

	if (c->srtt || now >= c->flow->stop)
		return;
	if (packet->number == 1)
		c->last_send = packet->stamp;
	if (packet->number) {
		send_packet(c, packet->number == 2, handshake_arrives, 0, packet->number - 1);
		return;
	}
	c->srtt = now - c->last_send;
	c->rttvar = c->srtt / 2;
	c->min_rtt = c->srtt;
	c->last_send = now;
	c->edge = packet->edge;
	c->echo = packet->stamp;
	c->is_open = true;
	c->backoff = 0;
	c->watchdog.fire = watchdog_fires;
	c->controller->start(c);
	program_connected(c->flow);
}

static void send_syn(struct timer *timer)
{
	struct connection *c = task_owner(timer, struct connection, watchdog);

	send_packet(c, !c->flow->fetch, handshake_arrives, 0, 1 + c->flow->fetch);
	set_timer(timer, now + (NSEC_PER_SEC << min(c->backoff++, 6L)));
}

struct connection *connect_flow(struct flow *flow)
{
	struct connection *c = allocate(sizeof(*c));

	*c = (struct connection) {
		.controller = flow->controller, .flow = flow,
		.direction = flow->direction, .id = flow->id,
		.pacer.fire = pacer_fires, .watchdog.fire = send_syn, .ack_timer.fire = ack_is_due,
		.cwnd = INITIAL_WINDOW, .ssthresh = RING, .quick_acks = QUICK_ACKS,
		.stream = allocate(RING * sizeof(*c->stream)),
		.log = allocate(RING * sizeof(*c->log)),
		.arrivals = allocate(RING * sizeof(*c->arrivals)),
	};
	if (flow->is_download)
		download_start(c);
	send_syn(&c->watchdog);
	return c;
}
