// SPDX-License-Identifier: GPL-2.0-only
/*
 * Constant-rate UDP, in single packets or in frames, and the delay probe.
 *
 * Packets are written ahead in batches.  Each has its time of departure, for
 * which fq holds it back (SO_TXTIME), and carries that time as its payload.
 */
#include <errno.h>
#include <linux/net_tstamp.h>
#include <string.h>

#include "traffic.h"

#define BATCH		64
#define MAX_PAYLOAD	1500
#define SOCKET_BYTES	(256 << 20)
/* Write so far ahead, or a batch if that is less; fq drops what is over 10 s early. */
#define MAX_AHEAD	(5 * NSEC_PER_SEC)
/* And at least this far, so that waking late makes no gap. */
#define MIN_AHEAD	(50 * NSEC_PER_MSEC)

struct datagrams {
	struct task task;
	int source_fd, sink_fd;
	long id, start, stop, gap, payload;
	long frame;		/* packets that leave together */
	long departure;		/* of the next packet to be written */
	long written;
	long received;
};

struct packet {
	long departure;
	struct iovec parts[2];
	long control[CMSG_SPACE(sizeof(struct timespec)) / sizeof(long)];
};

static struct packet packets[BATCH];
static struct mmsghdr messages[BATCH];

static struct msghdr *prepare_message(int index, long payload)
{
	static char padding[MAX_PAYLOAD];
	struct packet *packet = &packets[index];

	packet->parts[0] = (struct iovec){ &packet->departure, sizeof(packet->departure) };
	packet->parts[1] = (struct iovec){ padding, payload - sizeof(packet->departure) };
	messages[index].msg_hdr = (struct msghdr) {
		.msg_iov = packet->parts,
		.msg_iovlen = 2,
		.msg_control = packet->control,
		.msg_controllen = sizeof(packet->control),
	};
	return &messages[index].msg_hdr;
}

static void prepare_departure(struct datagrams *flow, int index)
{
	struct msghdr *message = prepare_message(index, flow->payload);
	struct cmsghdr *control = CMSG_FIRSTHDR(message);
	long time = run_to_monotonic(flow->departure);

	packets[index].departure = flow->departure;
	control->cmsg_level = SOL_SOCKET;
	control->cmsg_type = SCM_TXTIME;
	control->cmsg_len = CMSG_LEN(sizeof(time));
	memcpy(CMSG_DATA(control), &time, sizeof(time));
	message->msg_controllen = CMSG_SPACE(sizeof(time));
}

static void write_batch(struct task *task)
{
	struct datagrams *flow = task_owner(task, struct datagrams, task);
	int count = 0;

	while (count < BATCH && flow->departure < smaller(now + MAX_AHEAD, flow->stop)) {
		prepare_departure(flow, count++);
		if (++flow->written % flow->frame == 0)
			flow->departure += flow->gap;
	}
	if (check(sendmmsg(flow->source_fd, messages, count, 0), "sendmmsg") != count)
		die("a UDP sender's buffer is full");
	task->due = flow->departure < flow->stop ? flow->departure - MIN_AHEAD : NEVER;
}

static int read_batch(struct datagrams *flow)
{
	int count;

	for (int i = 0; i < BATCH; i++)
		prepare_message(i, sizeof(long));
	count = recvmmsg(flow->sink_fd, messages, BATCH, 0, NULL);
	return count < 0 && errno == EAGAIN ? 0 : check(count, "recvmmsg");
}

static struct datagrams *add_datagrams(void (*on_time)(struct task *task))
{
	struct sock_txtime txtime = { .clockid = CLOCK_MONOTONIC };
	struct datagrams *flow = allocate(sizeof(*flow));
	struct endpoint source = { }, sink = { };

	plan_endpoints(&source, &sink);
	sink.address.sin_port = htons(plan_number("port"));
	flow->source_fd = open_socket(&source, SOCK_DGRAM);
	flow->sink_fd = open_socket(&sink, SOCK_DGRAM);
	set_option(flow->source_fd, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BYTES);
	set_option(flow->sink_fd, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BYTES);
	check(setsockopt(flow->source_fd, SOL_SOCKET, SO_TXTIME, &txtime, sizeof(txtime)),
	      "SO_TXTIME");
	check(connect(flow->source_fd, (struct sockaddr *)&sink.address, sizeof(sink.address)),
	      "connect");
	flow->gap = plan_number("gap");
	flow->task.on_time = on_time;
	add_task(&flow->task);
	return flow;
}

static void count_received(struct datagrams *flow)
{
	int count;

	do {
		count = read_batch(flow);
		flow->received += count;
	} while (count == BATCH);
}

static void write_udp(struct task *task)
{
	write_batch(task);
	count_received(task_owner(task, struct datagrams, task));
}

static void sample_udp(struct task *task)
{
	struct datagrams *flow = task_owner(task, struct datagrams, task);

	if (now < flow->start)
		return;
	count_received(flow);
	printf("udp %ld %ld %ld\n", flow->id, now, flow->received * flow->payload);
}

void add_udp(void)
{
	struct datagrams *flow = add_datagrams(write_udp);

	flow->id = plan_number("id");
	flow->start = plan_number("start");
	flow->stop = plan_number("stop");
	flow->payload = plan_number("payload");
	flow->frame = plan_number("frame");
	flow->departure = flow->start;
	set_option(flow->source_fd, IPPROTO_IP, IP_TOS, plan_number("tos"));
	flow->task.due = flow->start - MIN_AHEAD;
	flow->task.on_sample = sample_udp;
	flow->task.on_end = sample_udp;
}

/* The kernel stamps probes as they arrive, so reading them can wait. */
static void log_probe(int index)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(&messages[index].msg_hdr);
	long departure = packets[index].departure;
	struct timespec stamp;

	if (!control)
		die("a probe came without its time of arrival");
	memcpy(&stamp, CMSG_DATA(control), sizeof(stamp));
	printf("probe %ld %ld\n", departure, realtime_to_run(&stamp) - departure);
}

static void read_probes(struct task *task)
{
	int count;

	do {
		count = read_batch(task_owner(task, struct datagrams, task));
		for (int i = 0; i < count; i++)
			log_probe(i);
	} while (count == BATCH);
}

static void write_probes(struct task *task)
{
	write_batch(task);
	read_probes(task);
}

void add_probe(void)
{
	struct datagrams *probe = add_datagrams(write_probes);

	set_option(probe->sink_fd, SOL_SOCKET, SO_TIMESTAMPNS, 1);
	probe->payload = sizeof(long);
	probe->frame = 1;
	probe->departure = smaller(probe->gap, MIN_AHEAD);
	probe->stop = NEVER;
	probe->task.on_end = read_probes;
}
