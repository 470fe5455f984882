// SPDX-License-Identifier: GPL-2.0-only
/* Each direction of the link: a queue, its schedule, and what netem would do. */
#include "sim.h"
#include "testbed/link/replay.h"

#define MAX_BYPASSES	16	/* as in spec/bypass.py */

struct link {
	struct queue *queue;
	struct replay replay;
	struct timer server, courier;
	struct fifo line;	/* sorted by arrival */
	const char *name;
	long delay, jitter, slot, last_arrival;
	double loss, early, enter_burst, leave_burst;
	bool is_normal, in_order, in_burst, on_sender;
	bool is_netem;		/* whose limit counts the packets on the line too */
};

struct conditions {
	struct timer timer;
	struct link *link;
	long delay, jitter;
	double loss;
};

static struct link links[2 * (1 + MAX_BYPASSES)];
static struct packet *spare_packets;

static void fifo_insert(struct fifo *fifo, struct packet *after, struct packet *packet)
{
	packet->prev = after;
	packet->next = after ? after->next : fifo->head;
	*(after ? &after->next : &fifo->head) = packet;
	*(packet->next ? &packet->next->prev : &fifo->tail) = packet;
	fifo->packets++;
	fifo->bytes += packet->bytes;
}

void fifo_push(struct fifo *fifo, struct packet *packet)
{
	fifo_insert(fifo, fifo->tail, packet);
}

struct packet *fifo_pop(struct fifo *fifo)
{
	struct packet *packet = fifo->head;

	if (packet) {
		fifo->head = packet->next;
		*(fifo->head ? &fifo->head->prev : &fifo->tail) = NULL;
		fifo->packets--;
		fifo->bytes -= packet->bytes;
	}
	return packet;
}

static void leave_queue(struct packet *packet)
{
	if (packet->queued)
		--*packet->queued;
	packet->queued = NULL;
}

void drop(struct packet *packet)
{
	leave_queue(packet);
	packet->next = spare_packets;
	spare_packets = packet;
}

static bool is_lost(struct link *link)
{
	bool was_in_burst = link->in_burst;

	if (link->loss || !link->enter_burst)
		return link->loss && dice() < link->loss;
	link->in_burst ^= dice() < (was_in_burst ? link->leave_burst : link->enter_burst);
	return was_in_burst;
}

static long draw_jitter(const struct link *link)
{
	if (!link->jitter)
		return 0;
	if (link->is_normal)
		return link->jitter * sqrt(-2 * log(1 - dice())) * cos(2 * M_PI * dice());
	return link->jitter * (2 * dice() - 1);
}

/* The packet has left the shaper at @sent. */
static void carry(struct link *link, struct packet *packet, long sent, bool is_late)
{
	struct packet *after = link->line.tail;
	long arrival = max(sent + link->delay + draw_jitter(link), sent);

	if (link->early && dice() < link->early) {
		arrival = sent;
	} else if (is_late) {
		arrival += link->replay.schedule->late_ns;
	} else if (link->in_order) {
		arrival = max(link->last_arrival, arrival);
		link->last_arrival = arrival;
	}
	packet->time = link->slot ? (arrival / link->slot + 1) * link->slot : arrival;

	while (after && after->time > packet->time)
		after = after->prev;
	fifo_insert(&link->line, after, packet);
	if (!after)
		set_timer(&link->courier, packet->time);
}

static void deliver(struct timer *timer)
{
	struct link *link = task_owner(timer, struct link, courier);
	struct packet *packet = fifo_pop(&link->line);

	if (link->line.head)
		set_timer(timer, link->line.head->time);
	packet->arrive(packet);
	drop(packet);
}

static void serve(struct timer *timer)
{
	struct link *link = task_owner(timer, struct link, server);
	struct replay *replay = &link->replay;
	struct packet *packet;

	replay_advance(replay, now, queue_bytes(link->queue));
	while ((packet = queue_peek(link->queue))) {
		long ready = replay_ready_ns(replay, packet->bytes), sent;

		if (ready > now) {
			set_timer(timer, ready);
			return;
		}
		queue_take(link->queue);
		leave_queue(packet);
		sent = replay_send(replay, packet->bytes, queue_bytes(link->queue));
		if (is_lost(link))
			drop(packet);
		else
			carry(link, packet, sent, replay_is_late(replay));
	}
}

void transmit(int direction, struct packet contents)
{
	struct link *link = &links[direction];
	struct packet *packet = spare_packets ?: allocate(sizeof(*packet));

	spare_packets = packet->next;
	*packet = contents;
	packet->time = now;
	if (packet->queued)
		++*packet->queued;
	replay_advance(&link->replay, now, queue_bytes(link->queue));
	queue_push(link->queue, packet, link->is_netem ? link->line.packets : 0);
	if (!link->server.place)
		serve(&link->server);
}

bool is_on_sender(int direction)
{
	return links[direction].on_sender;
}

static void sample_link(void *owner)
{
	struct link *link = owner;

	queue_log(link->queue, link->name);
}

static double plan_share(const char *key)
{
	return strtod(plan_text(key), NULL) / 100;
}

static void read_schedule(struct replay *replay, const char *path, long size)
{
	FILE *file = fopen(path, "r");
	void *schedule = allocate(size);

	if (!file || !fread(schedule, size, 1, file) || !replay_init(replay, schedule, size))
		die("cannot read %s", path);
	fclose(file);
}

void add_link(void)
{
	struct link *link = &links[plan_number("reverse")];

	*link = (struct link) {
		.queue = queue_create(plan_text("queue"), plan_number("limit")),
		.server.fire = serve,
		.courier.fire = deliver,
		.name = plan_text("name"),
		.slot = plan_number("slot"),
		.early = plan_share("early"),
		.enter_burst = plan_share("enter"),
		.leave_burst = plan_share("leave"),
		.is_normal = plan_number("normal"),
		.in_order = plan_number("in_order"),
		.on_sender = plan_number("on_sender"),
		.is_netem = !strcmp(plan_text("queue"), "netem"),
	};
	read_schedule(&link->replay, plan_text("schedule"), plan_number("schedule_bytes"));
	/* A shaper starts with its bucket full. */
	link->replay.credit = link->replay.schedule->burst_bytes * REPLAY_BYTE;
	if (plan_number("shaped"))
		on_each_sample(sample_link, link);
}

static void apply(struct timer *timer)
{
	struct conditions *new = task_owner(timer, struct conditions, timer);

	new->link->delay = new->delay;
	new->link->jitter = new->jitter;
	new->link->loss = new->loss;
}

void add_conditions(void)
{
	struct conditions *new = allocate(sizeof(*new));

	*new = (struct conditions) {
		.timer.fire = apply,
		.link = &links[plan_number("reverse")],
		.delay = plan_number("delay"),
		.jitter = plan_number("jitter"),
		.loss = plan_share("loss"),
	};
	/* Before anything else that is due then. */
	set_timer(&new->timer, plan_number("at") - 1);
}
