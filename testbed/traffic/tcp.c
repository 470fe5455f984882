// SPDX-License-Identifier: GPL-2.0-only
/*
 * TCP flows: their sockets and their data.  chunks.c says when data may go.
 *
 * The sink reads only when SO_RCVLOWAT bytes have gathered.  That does not
 * change its ACKs: below the mark Linux acknowledges every second segment,
 * just as it does for a prompt reader (__tcp_ack_snd_check).  The mark is
 * lowered to meet the end of each chunk, where reading does hasten the ACK.
 */
#include <errno.h>
#include <linux/net_tstamp.h>
#include <linux/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "flow.h"

#define ZEROS_BYTES	(16L << 20)
#define CC_NAME_BYTES	16
#define PRIME_MSEC	200000	/* longer than a connection attempt lasts */

struct flow *flows[MAX_FLOWS];

/* A file of holes: sendfile() then copies nothing and takes no memory. */
static int zeros(void)
{
	static int fd;

	if (!fd) {
		fd = check(memfd_create("zeros", MFD_CLOEXEC), "memfd_create");
		check(ftruncate(fd, ZEROS_BYTES), "ftruncate");
	}
	return fd;
}

static struct endpoint *server_of(struct flow *flow)
{
	return flow->fetch ? &flow->source : &flow->sink;
}

static int dial(struct flow *flow, int fd)
{
	struct sockaddr_in *address = &server_of(flow)->address;

	if (connect(fd, (struct sockaddr *)address, sizeof(*address)) && errno != EINPROGRESS)
		check(-1, "connect");
	return fd;
}

/* A socket stays in the cgroup where it was opened, and so do a listener's connections. */
static int open_end(struct flow *flow, const struct endpoint *end)
{
	int fd;

	if (end != &flow->sink || !*flow->receiver)
		return open_socket(end, SOCK_STREAM);
	join_cgroup(flow->receiver);
	fd = open_socket(end, SOCK_STREAM);
	join_cgroup(NULL);
	return fd;
}

static int open_client(struct flow *flow)
{
	return open_end(flow, flow->fetch ? &flow->sink : &flow->source);
}

/* Before the handshake, and again after reads, since the kernel raises it as it learns the MSS. */
static void clamp_window(struct flow *flow, int fd)
{
	if (flow->window)
		set_option(fd, IPPROTO_TCP, TCP_WINDOW_CLAMP, flow->window);
}

static void configure_source(struct flow *flow, int fd)
{
	if (setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, flow->cc, strlen(flow->cc)))
		die("cannot select the controller %s: %s", flow->cc, strerror(errno));
	set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 2 * flow->write_batch);
	if (flow->tos)
		set_option(fd, IPPROTO_IP, IP_TOS, flow->tos);
	if (flow->size || flow->chunk || flow->greetings)
		set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

static void verify_controller(struct flow *flow)
{
	char name[CC_NAME_BYTES + 1] = "";
	socklen_t length = CC_NAME_BYTES;

	check(getsockopt(flow->source_fd, IPPROTO_TCP, TCP_CONGESTION, name, &length),
	      "TCP_CONGESTION");
	if (strcmp(name, flow->cc))
		die("flow %ld asked for the controller %s, but its sender runs %s",
		    flow->id + 1, flow->cc, name);
}

/* SACKed data counts as delivered, or a recovery would look like a stall. */
static long log_sample(struct flow *flow, struct tcp_info *info)
{
	socklen_t length = sizeof(*info);
	long bytes;

	check(getsockopt(flow->source_fd, IPPROTO_TCP, TCP_INFO, info, &length), "TCP_INFO");
	bytes = info->tcpi_bytes_acked + (long)info->tcpi_sacked * info->tcpi_snd_mss;
	if (!flow->fetch && bytes)
		bytes--;	/* the SYN */
	if (flow->size && flow->received == flow->size)
		bytes = flow->size;	/* the last ACKs are on their way */
	printf("tcp %ld %ld %ld %u %u %ld %u\n", flow->id, now, flow->past_bytes + bytes,
	       info->tcpi_snd_cwnd, info->tcpi_rtt,
	       flow->past_retransmits + info->tcpi_total_retrans, info->tcpi_segs_in);
	return bytes;
}

static void sample(struct task *task)
{
	struct flow *flow = task_owner(task, struct flow, timer);
	struct tcp_info info;

	if (flow->established)
		log_sample(flow, &info);
}

/* A reset, so that what is still in the send buffer never reaches the link. */
static void abort_socket(int *fd)
{
	struct linger linger = { .l_onoff = 1 };

	if (*fd < 0)
		return;
	check(setsockopt(*fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)), "SO_LINGER");
	close(*fd);
	*fd = -1;
}

void hang_up(struct flow *flow)
{
	struct tcp_info info;

	if (flow->established) {
		verify_controller(flow);
		flow->past_bytes += log_sample(flow, &info);
		flow->past_retransmits += info.tcpi_total_retrans;
	}
	abort_socket(&flow->source_fd);
	abort_socket(&flow->sink_fd);
	flow->established = false;
	flow->allowed = 0;
	flow->written = 0;
	flow->received = 0;
	flow->low_water = 0;
	flow->greeted = 0;
	flow->chunks_received = 0;
	flow->next_write = NEVER;
}

static void finish(struct task *task)
{
	struct flow *flow = task_owner(task, struct flow, timer);

	hang_up(flow);
	abort_socket(&flow->listen_fd);
	flow->resting = false;
	task->due = NEVER;
	task->ended = true;
}

void write_data(struct flow *flow)
{
	if (!flow->established)
		return;
	if (!greet(flow)) {
		flow->timer.due = smaller(flow->timer.due, flow->next_write);
		return;
	}
	while (flow->written < flow->allowed) {
		long wanted = smaller(flow->allowed - flow->written, ZEROS_BYTES);
		off_t offset = 0;
		long count = sendfile(flow->source_fd, zeros(), &offset, wanted);

		if (count < 0 && errno == EAGAIN)
			return;
		flow->written += check(count, "sendfile");
		if (count < wanted)
			return;
	}
}

void set_low_water(struct flow *flow)
{
	long mark = smaller(next_chunk_end(flow) - flow->received, flow->read_batch);

	if (flow->sink_fd < 0 || !mark || mark == flow->low_water)
		return;
	set_option(flow->sink_fd, SOL_SOCKET, SO_RCVLOWAT, mark);
	flow->low_water = mark;
}

static void watch_source(struct flow *flow, int fd)
{
	flow->source_fd = fd;
	watch(&flow->writer, fd, (flow->reply ? EPOLLIN : 0) | EPOLLOUT | EPOLLET);
}

static void watch_sink(struct flow *flow, int fd)
{
	flow->sink_fd = fd;
	set_low_water(flow);
	if (!flow->read_every)
		watch(&flow->reader, fd, EPOLLIN | EPOLLET);
}

void open_connection(struct flow *flow)
{
	int fd = open_client(flow);

	if (flow->fetch) {
		clamp_window(flow, fd);
		watch_sink(flow, dial(flow, fd));
	} else {
		configure_source(flow, fd);
		watch_source(flow, dial(flow, fd));
	}
}

static void source_ready(struct task *task, uint32_t events)
{
	struct flow *flow = task_owner(task, struct flow, writer);

	if (flow->source_fd < 0)
		return;
	if (events & EPOLLHUP) {
		/* TCP gave up, as it may under heavy loss: that is a result. */
		printf("broken %ld %ld\n", flow->id, now);
		finish(&flow->timer);
		return;
	}
	if (!flow->established) {
		flow->established = true;
		verify_controller(flow);
		if (flow->chunk && !flow->every && !flow->reply)
			set_option(flow->source_fd, SOL_SOCKET, SO_TIMESTAMPING,
				   SOF_TIMESTAMPING_TX_ACK | SOF_TIMESTAMPING_OPT_TSONLY);
	}
	write_data(flow);
	check_chunk_answered(flow, events);
}

static void read_data(struct flow *flow)
{
	static char never_written[1L << 28];
	long count;

	if (flow->sink_fd < 0)
		return;
	/* An error here is also the source's, and is logged there. */
	count = recv(flow->sink_fd, never_written, sizeof(never_written), MSG_TRUNC);
	if (count <= 0)
		return;
	flow->received += count;
	clamp_window(flow, flow->sink_fd);
	chunks_arrived(flow);
	if (flow->received == flow->size) {
		printf("done %ld %ld\n", flow->id, now);
		finish(&flow->timer);
	} else {
		set_low_water(flow);
	}
}

static void sink_ready(struct task *task, uint32_t events)
{
	read_data(task_owner(task, struct flow, reader));
}

static void accept_connection(struct task *task, uint32_t events)
{
	struct flow *flow = task_owner(task, struct flow, listener);
	int fd;

	if (flow->listen_fd < 0)
		return;
	fd = check(accept4(flow->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), "accept");
	if (flow->fetch) {
		watch_source(flow, fd);
	} else {
		abort_socket(&flow->sink_fd);
		watch_sink(flow, fd);
	}
}

static void await_input(int fd)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };

	if (poll(&input, 1, PRIME_MSEC) != 1)
		die("no connection across the link");
}

/*
 * A route's ssthresh reaches a socket only through the kernel's cache of
 * metrics, where an entry is made when a connection closes in good order.
 */
static void prime_metrics(struct flow *flow)
{
	int client = dial(flow, open_client(flow));
	int server, source, sink;

	await_input(flow->listen_fd);
	server = check(accept(flow->listen_fd, NULL, NULL), "accept");
	source = flow->fetch ? server : client;
	sink = flow->fetch ? client : server;
	shutdown(source, SHUT_WR);
	await_input(sink);
	close(sink);
	await_input(source);
	close(source);
}

static void open_listener(struct flow *flow)
{
	flow->listen_fd = open_end(flow, server_of(flow));
	if (flow->fetch)
		configure_source(flow, flow->listen_fd);
	else
		clamp_window(flow, flow->listen_fd);
	check(listen(flow->listen_fd, SOMAXCONN), "listen");
	watch(&flow->listener, flow->listen_fd, EPOLLIN);
}

/* The flow's stop, or the time for a chunk, a greeting or a read. */
static void on_time(struct task *task)
{
	struct flow *flow = task_owner(task, struct flow, timer);

	if (now >= flow->stop) {
		finish(task);
		return;
	}
	if (flow->next_chunk <= now) {
		flow->next_chunk = NEVER;
		if (flow->listen_fd < 0)
			open_listener(flow);
		if (!flow->started)
			open_connection(flow);
		flow->started = true;
		if (!flow->resting)
			release_chunk(flow);
	}
	if (flow->next_write <= now) {
		flow->next_write = NEVER;
		write_data(flow);
	}
	if (flow->next_read <= now) {
		flow->next_read += flow->read_every;
		read_data(flow);
	}
	if (!task->ended)
		task->due = smaller(smaller(flow->next_chunk, flow->next_write),
				    smaller(flow->next_read, flow->stop));
}

void add_tcp(void)
{
	struct flow *flow = allocate(sizeof(*flow));

	*flow = (struct flow) {
		.timer.due = plan_number("start"),
		.timer.on_time = on_time,
		.timer.on_sample = sample,
		.timer.on_end = finish,
		.listener.on_ready = accept_connection,
		.writer.on_ready = source_ready,
		.reader.on_ready = sink_ready,
		.cc = plan_text("cc"),
		.receiver = plan_text("receiver"),
		.id = plan_number("id"),
		.start = plan_number("start"),
		.stop = plan_number("stop"),
		.size = plan_number("size"),
		.chunk = plan_number("chunk"),
		.pause = plan_number("pause"),
		.every = plan_number("every"),
		.reply = plan_number("reply"),
		.reconnect = plan_number("reconnect"),
		.greetings = plan_number("greetings"),
		.greeting = plan_number("greeting"),
		.apart = plan_number("apart"),
		.window = plan_number("window"),
		.read_every = plan_number("read_every"),
		.read_batch = plan_number("read_batch"),
		.write_batch = plan_number("write_batch"),
		.tos = plan_number("tos"),
		.fetch = plan_number("fetch"),
		.next_chunk = plan_number("start"),
		.next_write = NEVER,
		.listen_fd = -1,
		.source_fd = -1,
		.sink_fd = -1,
	};
	if (flow->id >= MAX_FLOWS)
		die("plan: more than %d flows", MAX_FLOWS);
	flows[flow->id] = flow;
	plan_endpoints(&flow->source, &flow->sink);
	server_of(flow)->address.sin_port = htons(plan_number("port"));
	flow->next_read = flow->read_every ? flow->start + flow->read_every : NEVER;
	if (!plan_number("slow_start")) {
		open_listener(flow);
		prime_metrics(flow);
	}
	add_later(&flow->timer);
}
