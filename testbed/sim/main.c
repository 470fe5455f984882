// SPDX-License-Identifier: GPL-2.0-only
/* sim PLAN LOG TRACE: the clock, the dice, and UDP. */
#include "sim.h"

#define MAX_TIMERS	131072		/* four for each connection, and the link's */
#define UDP_HEADER	28
#define ETHERNET_BYTES	14
#define MAX_NODES	128		/* the dumbbell's, and the hosts beside it */
#define TOS_LE		4

struct sampled {
	struct sampled *next;
	void (*sample)(void *owner);
	void *owner;
};

struct datagrams {
	struct timer timer;
	long id, direction, stop, gap, frame, payload, received, node;
	bool is_foreground;
};

long now, target_us, foreground_bytes[MAX_NODES];
FILE *trace_log;

static struct timer *heap[MAX_TIMERS], sampler;
static int timers;
static struct sampled *sampled;
static long duration, sample_interval;

static void place(struct timer *timer, int index)
{
	heap[index] = timer;
	timer->place = index;
}

void set_timer(struct timer *timer, long due)
{
	int index = timer->place ?: ++timers;

	timer->due = due;
	for (; index > 1 && heap[index / 2]->due > due; index /= 2)
		place(heap[index / 2], index);
	for (int child; (child = 2 * index) <= timers; index = child) {
		child += child < timers && heap[child + 1]->due < heap[child]->due;
		if (heap[child]->due >= due)
			break;
		place(heap[child], index);
	}
	place(timer, index);
}

static struct timer *pop_timer(void)
{
	struct timer *first = heap[1], *last = heap[timers--];

	if (last != first) {
		last->place = 1;
		set_timer(last, last->due);
	}
	first->place = 0;
	return first;
}

/* From 0 up to 1. */
double dice(void)
{
	return drand48();
}

void count_foreground(long node, long bytes)
{
	foreground_bytes[node] += bytes + ETHERNET_BYTES;
}

/* Does the flow in this line of the plan lack the mark of background traffic? */
bool is_unmarked(void)
{
	return plan_number("tos") != TOS_LE;
}

void on_each_sample(void (*sample)(void *owner), void *owner)
{
	struct sampled *entry = allocate(sizeof(*entry));

	*entry = (struct sampled){ sampled, sample, owner };
	sampled = entry;
}

static void sample_all(struct timer *timer)
{
	for (struct sampled *entry = sampled; entry; entry = entry->next)
		entry->sample(entry->owner);
	set_timer(timer, now + sample_interval);
}

void add_clock(void)
{
	duration = plan_number("duration");
	sample_interval = plan_number("sample");
	target_us = plan_number("target_us");
	srand48(plan_number("seed"));
	sampler.fire = sample_all;
	set_timer(&sampler, 0);
}

static void datagram_arrives(struct packet *packet)
{
	struct datagrams *flow = packet->owner;

	if (flow->id < 0)
		printf("probe %ld %ld\n", packet->stamp, now - packet->stamp);
	flow->received += flow->payload;
}

static void send_frame(struct timer *timer)
{
	struct datagrams *flow = task_owner(timer, struct datagrams, timer);

	for (int i = 0; i < flow->frame && flow->is_foreground; i++)
		count_foreground(flow->node, flow->payload + UDP_HEADER);
	for (int i = 0; i < flow->frame; i++)
		transmit(flow->direction, (struct packet){
			.arrive = datagram_arrives, .owner = flow, .flow = flow->id,
			.bytes = flow->payload + UDP_HEADER, .stamp = now,
		});
	if (now + flow->gap < flow->stop)
		set_timer(timer, now + flow->gap);
}

static void sample_udp(void *owner)
{
	struct datagrams *flow = owner;

	if (flow->received)
		printf("udp %ld %ld %ld\n", flow->id, now, flow->received);
}

static struct datagrams *add_datagrams(struct datagrams settings, long start)
{
	struct datagrams *flow = allocate(sizeof(*flow));

	*flow = settings;
	flow->direction += plan_number("reverse");
	flow->gap = plan_number("gap");
	flow->timer.fire = send_frame;
	set_timer(&flow->timer, start);
	return flow;
}

void add_udp(void)
{
	struct datagrams flow = {
		.id = plan_number("id"), .stop = plan_number("stop"),
		.frame = plan_number("frame"), .payload = plan_number("payload"),
		.direction = plan_number("link"),
		.node = plan_number("source_node"), .is_foreground = is_unmarked(),
	};

	on_each_sample(sample_udp, add_datagrams(flow, plan_number("start")));
}

void add_probe(void)
{
	struct datagrams probe = { .id = -1, .stop = NEVER, .frame = 1, .payload = sizeof(long) };

	add_datagrams(probe, plan_number("gap") / 2);
}

int main(int argc, char **argv)
{
	static const struct verb verbs[] = {
		{ "clock", add_clock }, { "link", add_link }, { "conditions", add_conditions },
		{ "tcp", add_tcp }, { "udp", add_udp }, { "probe", add_probe }, { }
	};

	if (argc < 3 || !freopen(argv[2], "w", stdout))
		die("usage: sim PLAN LOG [TRACE]");
	trace_log = argc > 3 ? fopen(argv[3], "w") : NULL;
	read_plan(argv[1], verbs);
	printf("start 0\n");
	while (heap[1]->due < duration) {
		struct timer *timer = pop_timer();

		now = timer->due;
		timer->fire(timer);
	}
	now = duration;
	sample_all(&sampler);
	printf("end %ld\n", now);
	return 0;
}
