// SPDX-License-Identifier: GPL-2.0-only
/* What the traffic program does with its sockets. */
#include "tcp.h"

static void sample(void *owner)
{
	struct flow *flow = owner;
	struct connection *c = flow->connection;

	if (c->is_open)
		printf("tcp %ld %ld %ld %.0f %ld %ld %ld\n", flow->id, now,
		       c->received_bytes == flow->size ? flow->size : c->delivered_bytes, c->cwnd,
		       c->srtt / NSEC_PER_USEC, c->repairs, c->acks);
}

static void finish(struct flow *flow)
{
	struct connection *c = flow->connection;

	sample(flow);
	if (c->is_open && c->controller->end)
		c->controller->end(c);
	if (c->is_open && c->download)
		download_end(c);
	c->is_open = false;
}

static void write_bytes(struct flow *flow, long bytes)
{
	bytes = min(bytes, (flow->size ?: NEVER) - flow->released);
	flow->released += bytes;
	flow->connection->unsent += bytes;
	send_data(flow->connection);
}

/* Write the next greeting or chunk, or everything.  Returns when the next is due. */
static long write_next(struct flow *flow)
{
	while (flow->greeted < flow->greetings) {
		flow->greeted++;
		write_bytes(flow, flow->greeting);
		if (flow->apart)
			return now + flow->apart;
	}
	write_bytes(flow, flow->chunk ? flow->chunk - flow->released % flow->chunk : NEVER);
	return flow->every ? flow->start + flow->released / flow->chunk * flow->every : NEVER;
}

static void wake_at(struct flow *flow, long time)
{
	set_timer(&flow->timer, min(max(time, now), flow->stop));
}

void program_connected(struct flow *flow)
{
	wake_at(flow, write_next(flow));
}

static void on_time(struct timer *timer)
{
	struct flow *flow = task_owner(timer, struct flow, timer);

	if (!flow->connection) {
		flow->connection = connect_flow(flow);
		on_each_sample(sample, flow);
	} else if (now >= flow->stop) {
		finish(flow);
	} else {
		program_connected(flow);
	}
}

void program_received(struct flow *flow)
{
	struct connection *c = flow->connection;

	for (; flow->chunk && flow->chunks < c->received_bytes / flow->chunk; flow->chunks++) {
		printf("chunk %ld %ld\n", flow->id, now);
		send_ack(c);
	}
	if (c->is_open && flow->size && c->received_bytes == flow->size) {
		printf("done %ld %ld\n", flow->id, now);
		finish(flow);
	}
	if (flow->read_every && !flow->reader.place)
		set_timer(&flow->reader, (now / flow->read_every + 1) * flow->read_every);
}

static void read_slowly(struct timer *timer)
{
	send_ack(task_owner(timer, struct flow, reader)->connection);
}

/* A reply comes with the last ACK of its request. */
void program_acked(struct flow *flow)
{
	if (flow->chunk && !flow->every && flow->released % flow->chunk == 0 &&
	    flow->connection->delivered_bytes == flow->released)
		wake_at(flow, now + flow->pause);
}

void add_tcp(void)
{
	const struct controller *controllers[] = { &reno, &cubic, &bbr, &flower };
	struct flow *flow = allocate(sizeof(*flow));

	*flow = (struct flow) {
		.timer.fire = on_time, .reader.fire = read_slowly,
		.id = plan_number("id"), .direction = plan_number("link") + plan_number("reverse"),
		.start = plan_number("start"), .stop = plan_number("stop"),
		.size = plan_number("size"), .chunk = plan_number("chunk"),
		.pause = plan_number("pause"), .every = plan_number("every"),
		.window = plan_number("window"), .read_every = plan_number("read_every"),
		.greetings = plan_number("greetings"), .greeting = plan_number("greeting"),
		.apart = plan_number("apart"), .fetch = plan_number("fetch"),
		.source = plan_text("source"), .sink = plan_text("sink"),
		.source_node = plan_number("source_node"), .sink_node = plan_number("sink_node"),
		.timestamps = plan_number("timestamps"), .is_download = *plan_text("receiver"),
	};
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
		if (!strcmp(controllers[i]->name, plan_text("cc")))
			flow->controller = controllers[i];
	flow->is_foreground = flow->controller != &flower && !flow->is_download && is_unmarked();
	set_timer(&flow->timer, flow->start);
}
