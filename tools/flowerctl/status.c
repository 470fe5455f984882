// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl status: read the background connections twice, and print what changed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "flowerctl.h"

#define CLEAR_SCREEN	"\033[H\033[J"
#define PEER_SIZE	(INET6_ADDRSTRLEN + sizeof("[]:65535"))
/* TCP's initial window, which no controller holds back. */
#define CHATTER_BYTES	15000

struct reading {
	struct flows	flows;
	double		time_us;
};

/* One direction of a connection. */
struct way {
	const char		*name;
	const char		*cc;		/* NULL unless it is in the background */
	const struct flower_info *info;
	const struct limit	*limit;
	double			bytes;
	double			rate_bps;
	__u32			base_us;
};

struct row {
	const struct flow	*flow;
	struct way		send;
	struct way		receive;
};

static const struct limit unsent_limit = { "only_receive", "NOT CONTROLLED: --only receive" };

static int take_reading(struct reading *reading)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	reading->time_us = now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1e3;
	return flows_read(&reading->flows);
}

/* The kernel's minimum is all ones until it has a sample. */
static __u32 base_rtt_us(const struct flow *flow)
{
	return flow->tcp.tcpi_min_rtt == ~0U ? 0 : flow->tcp.tcpi_min_rtt;
}

static struct way sending(const struct flow *old, const struct flow *flow, double elapsed_us)
{
	double bytes = flow->tcp.tcpi_bytes_acked - old->tcp.tcpi_bytes_acked;

	return (struct way){
		.name = "send",
		.cc = flow->sends ? flow->cc : NULL,
		.info = &flow->info,
		.limit = flow->sends ? flow_limit(old, flow, elapsed_us) : &unsent_limit,
		.bytes = bytes,
		.rate_bps = 8 * bytes * USEC_PER_SEC / elapsed_us,
		.base_us = base_rtt_us(flow),
	};
}

static struct way receiving(const struct flow *old, const struct flow *flow, double elapsed_us)
{
	double bytes = flow->tcp.tcpi_bytes_received - old->tcp.tcpi_bytes_received;

	return (struct way){
		.name = "receive",
		.cc = flow->download.control == DOWNLOAD_STEERED ? "flower" : NULL,
		.info = &flow->download.info,
		.limit = download_limit(flow, bytes),
		.bytes = bytes,
		.rate_bps = 8 * bytes * USEC_PER_SEC / elapsed_us,
		.base_us = flow->download.base_us ?: base_rtt_us(flow),
	};
}

static struct row make_row(const struct reading *before, const struct reading *now, size_t index)
{
	static const struct flow unborn;
	const struct flow *flow = &now->flows.flow[index];
	const struct flow *old = flows_find(&before->flows, flow) ?: &unborn;
	double elapsed_us = now->time_us - before->time_us;

	return (struct row){
		.flow = flow,
		.send = sending(old, flow, elapsed_us),
		.receive = receiving(old, flow, elapsed_us),
	};
}

static void print_json_way(const struct way *way)
{
	printf("\"controlled\":%s,\"rate_bps\":%.0f", way->cc ? "true" : "false", way->rate_bps);
	printf(",\"base_rtt_us\":%u,\"qdelay_us\":%u", way->base_us, way->info->qdelay_us);
	printf(",\"mode\":\"%s\"", way->info->mode == FLOWER_MODE_OWD ? "owd" : "rtt");
	printf(",\"limit\":\"%s\"", way->limit->key);
}

static void print_json_row(const struct row *row)
{
	const struct flow *flow = row->flow;

	if (flow->pid) {
		printf("{\"pid\":%d,\"process\":", flow->pid);
		print_json_string(flow->process);
	} else {
		printf("{\"pid\":null,\"process\":null");
	}
	printf(",\"local_address\":\"%s\",\"local_port\":%u", flow->local.address,
	       flow->local.port);
	printf(",\"peer_address\":\"%s\",\"peer_port\":%u,\"cc\":", flow->peer.address,
	       flow->peer.port);
	print_json_string(flow->cc);
	printf(",\"marked\":%s,", flow->marked ? "true" : "false");
	print_json_way(&row->send);
	printf(",\"receive\":{");
	print_json_way(&row->receive);
	printf("}}");
}

static void print_json(const struct reading *before, const struct reading *now)
{
	printf("{\"version\":%d,\"sockets\":[", JSON_VERSION);
	for (size_t i = 0; i < now->flows.count; i++) {
		struct row row = make_row(before, now, i);

		if (i)
			putchar(',');
		print_json_row(&row);
	}
	puts("]}");
}

/* Returns the length. */
static int format_peer(char text[PEER_SIZE], const struct endpoint *peer)
{
	if (strchr(peer->address, ':'))
		return snprintf(text, PEER_SIZE, "[%s]:%u", peer->address, peer->port);
	return snprintf(text, PEER_SIZE, "%s:%u", peer->address, peer->port);
}

static int widest_peer(const struct flows *flows)
{
	char text[PEER_SIZE];
	int widest = 0;

	for (size_t i = 0; i < flows->count; i++) {
		int width = format_peer(text, &flows->flow[i].peer);

		if (width > widest)
			widest = width;
	}
	return widest;
}

static void print_table_way(const struct flow *flow, const struct way *way, int peer_width)
{
	char process[32] = "-", queue[16] = "-", peer[PEER_SIZE];

	if (flow->pid)
		snprintf(process, sizeof(process), "%s[%d]", flow->process, flow->pid);
	make_printable(process);
	format_peer(peer, &flow->peer);

	/* Only data renews the estimate. */
	if (way->cc && way->bytes)
		snprintf(queue, sizeof(queue), "%.0f ms", way->info->qdelay_us / USEC_PER_MSEC);

	printf("%-20s %-*s  %-7s  %-12s %-4s %7.2f %6.0f ms %8s  %s\n", process, peer_width, peer,
	       way->name, way->cc ?: "-", flow->marked ? "LE" : "-", way->rate_bps / BITS_PER_MBIT,
	       way->base_us / USEC_PER_MSEC, queue, way->limit->words);
}

/* A direction that has never carried more than a request or a reply is left out. */
static void print_table_row(const struct row *row, int peer_width)
{
	const struct tcp_info *tcp = &row->flow->tcp;
	bool receives = tcp->tcpi_bytes_received > CHATTER_BYTES;

	if (tcp->tcpi_bytes_acked > CHATTER_BYTES || tcp->tcpi_notsent_bytes || !receives)
		print_table_way(row->flow, &row->send, peer_width);
	if (receives)
		print_table_way(row->flow, &row->receive, peer_width);
}

static void print_table(const struct reading *before, const struct reading *now)
{
	int peer_width = widest_peer(&now->flows);

	if (!now->flows.count) {
		puts(can_see_downloads() ? "No background connections." :
		     "No background connections.  Only root sees those of --only receive.");
		return;
	}

	printf("%-20s %-*s  %-7s  %-12s %-4s %7s %9s %8s  %s\n", "PROCESS", peer_width, "PEER",
	       "WAY", "CONTROLLER", "MARK", "MBIT/S", "BASE RTT", "QUEUE", "LIMIT");
	for (size_t i = 0; i < now->flows.count; i++) {
		struct row row = make_row(before, now, i);

		print_table_row(&row, peer_width);
	}
}

static void print_reading(const struct options *options, const struct reading *before,
			  struct reading *now)
{
	flows_find_processes(&now->flows);
	if (options->given & OPT_JSON) {
		print_json(before, now);
		return;
	}

	if (options->given & OPT_WATCH)
		fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
	print_table(before, now);
}

int status_command(const struct options *options)
{
	struct reading before, now;
	int error = take_reading(&before);

	while (!error) {
		usleep(options->interval_us);
		error = take_reading(&now);
		if (!error)
			print_reading(options, &before, &now);

		free(before.flows.flow);
		before = now;
		if (!(options->given & OPT_WATCH) || fflush(stdout))
			break;
	}
	free(before.flows.flow);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
