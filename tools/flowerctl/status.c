// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl status: read the background connections twice, and print what changed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reading.h"

#define CLEAR_SCREEN	"\033[H\033[J"
#define LEAVING		"leaving %u %% to traffic that this host sees"
#define PEER_SIZE	(INET6_ADDRSTRLEN + sizeof("[]:65535"))

static bool keeps_alive(const struct way *way)
{
	return way->keeps_alive && way->limit == &rival_limit;
}

static bool waits_turn(const struct way *way)
{
	return way->path_info->waits && way->limit->wants_more;
}

static void print_json_way(const struct way *way)
{
	printf("\"controlled\":%s,\"rate_bps\":%.0f", way->cc ? "true" : "false", way->rate_bps);
	printf(",\"base_rtt_us\":%u,\"qdelay_us\":%u", way->base_us, way->info->qdelay_us);
	printf(",\"mode\":\"%s\"", way->info->mode == FLOWER_MODE_OWD ? "owd" : "rtt");
	printf(",\"limit\":\"%s\",\"bytes\":%.0f", way->limit->key, way->total_bytes);
	printf(",\"silence_us\":%.0f,\"keeps_alive\":%s", way->silence_us,
	       keeps_alive(way) ? "true" : "false");
	if (way->path)
		printf(",\"path\":%u", way->path);
	else
		printf(",\"path\":null");
	printf(",\"waits_turn\":%s", waits_turn(way) ? "true" : "false");
	printf(",\"seen_percent\":%u", way_seen_pct(way));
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
	if (row->job)
		printf(",\"job\":%llu", (unsigned long long)row->job->id);
	else
		printf(",\"job\":null");
	printf(",\"local_address\":\"%s\",\"local_port\":%u", flow->local.address,
	       flow->local.port);
	printf(",\"peer_address\":\"%s\",\"peer_port\":%u,\"cc\":", flow->peer.address,
	       flow->peer.port);
	print_json_string(flow->cc);
	printf(",\"form\":%s", form_keys[flow->sender]);
	printf(",\"marked\":%s,", flow->marked ? "true" : "false");
	print_json_way(&row->way[SEND]);
	printf(",\"receive\":{");
	print_json_way(&row->way[RECEIVE]);
	printf("}}");
}

static void print_json_job(const struct rows *rows, const struct listed_job *job)
{
	const struct ledger *ledger = &job->ledger;

	printf("{\"id\":%llu,\"name\":", (unsigned long long)job->id);
	print_json_string(ledger->name);
	printf(",\"elapsed_us\":%.0f,\"connections\":%u,\"escapes\":%u",
	       rows->now->time_us - ledger->start_us, rows_sum(rows, job, SEND).connections,
	       ledger->escapes);
	for (enum direction way = 0; way < WAYS; way++) {
		struct sum sum = rows_sum(rows, job, way);

		printf(",\"%s\":{\"bytes\":%.0f,\"yielding_us\":%.0f,\"rate_bps\":%.0f",
		       way_names[way], ledger->way[way].bytes, ledger->way[way].yielding_us,
		       sum.rate_bps);
		printf(",\"seen_percent\":%u", sum.seen_pct);
		if (sum.moving)
			printf(",\"qdelay_us\":%.0f}", sum.queue_us);
		else
			printf(",\"qdelay_us\":null}");
	}
	putchar('}');
}

static void print_json(const struct rows *rows)
{
	const struct jobs *jobs = &rows->now->jobs;

	printf("{\"version\":%d,\"time\":%.3f,\"sockets\":[", JSON_VERSION, unix_time_s());
	for (size_t i = 0; i < rows->count; i++) {
		if (i)
			putchar(',');
		print_json_row(&rows->row[i]);
	}
	printf("],\"jobs\":[");
	for (size_t i = 0; i < jobs->count; i++) {
		if (i)
			putchar(',');
		print_json_job(rows, &jobs->job[i]);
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

static void print_table_way(const struct row *row, enum direction direction, int peer_width)
{
	const struct way *way = &row->way[direction];
	const struct flow *flow = row->flow;
	char process[32] = "-", queue[16] = "-", path[16] = "-", peer[PEER_SIZE], cc[32];

	if (flow->pid)
		snprintf(process, sizeof(process), "%s[%d]", flow->process, flow->pid);
	make_printable(process);
	format_peer(peer, &flow->peer);
	snprintf(cc, sizeof(cc), "%s%s", way->cc ?: "-",
		 direction == SEND && flow->sender == FORM_BPF ? " (BPF)" : "");

	/* Only data renews the estimate. */
	if (way->cc && way->bytes && way->info->window)
		snprintf(queue, sizeof(queue), "%.0f ms", way->info->qdelay_us / USEC_PER_MSEC);
	if (way->path)
		snprintf(path, sizeof(path), "%u", way->path);

	printf("%-20s %-*s  %-7s  %-12s %-4s %7.2f %6.0f ms %8s %5s  %s", process, peer_width, peer,
	       way_names[direction], cc, flow->marked ? "LE" : "-",
	       way->rate_bps / BITS_PER_MBIT, way->base_us / USEC_PER_MSEC, queue, path,
	       way->limit->words);
	if (way_seen_pct(way))
		printf(", " LEAVING, way_seen_pct(way));
	if (waits_turn(way))
		fputs(", waiting for its turn", stdout);
	if (way->limit == &stalled_limit)
		printf(" for %.0f s", way->silence_us / USEC_PER_SEC);
	puts(keeps_alive(way) ? ", but fast enough that the server does not time out" : "");
}

/* A direction that has never carried more than a request or a reply is left out. */
static void print_table_row(const struct row *row, int peer_width)
{
	const struct tcp_info *tcp = &row->flow->tcp;
	bool receives = tcp->tcpi_bytes_received > CHATTER_BYTES;

	if (tcp->tcpi_bytes_acked > CHATTER_BYTES || tcp->tcpi_notsent_bytes || !receives)
		print_table_way(row, SEND, peer_width);
	if (receives)
		print_table_way(row, RECEIVE, peer_width);
}

static void print_connections(const struct rows *rows)
{
	int peer_width = widest_peer(&rows->now->flows);

	if (!rows->count) {
		puts(can_see_bpf() ? "No background connections." :
		     "No background connections.  Only root sees those of --only receive.");
		return;
	}

	printf("%-20s %-*s  %-7s  %-12s %-4s %7s %9s %8s %5s  %s\n", "PROCESS", peer_width, "PEER",
	       "WAY", "CONTROLLER", "MARK", "MBIT/S", "BASE RTT", "QUEUE", "PATH", "LIMIT");
	for (size_t i = 0; i < rows->count; i++)
		print_table_row(&rows->row[i], peer_width);
}

static void print_job(const struct rows *rows, const struct listed_job *job)
{
	const struct ledger *ledger = &job->ledger;
	char name[JOB_NAME_SIZE];

	memcpy(name, ledger->name, sizeof(name));
	make_printable(name);
	for (enum direction way = 0; way < WAYS; way++) {
		struct sum sum = rows_sum(rows, job, way);

		printf("%-20s %-7s %11u %7.2f %10.2f %7.0f s %7.0f s", name, way_names[way],
		       sum.connections, sum.rate_bps / BITS_PER_MBIT, ledger->way[way].bytes / 1e6,
		       (rows->now->time_us - ledger->start_us) / USEC_PER_SEC,
		       ledger->way[way].yielding_us / USEC_PER_SEC);
		if (sum.seen_pct)
			printf("  " LEAVING, sum.seen_pct);
		if (ledger->escapes)
			printf("  %u process(es) ESCAPED", ledger->escapes);
		putchar('\n');
	}
}

static void print_tables(const struct rows *rows)
{
	const struct jobs *jobs = &rows->now->jobs;

	print_connections(rows);
	if (jobs->count)
		printf("\n%-20s %-7s %11s %7s %10s %9s %9s\n", "JOB", "WAY", "CONNECTIONS",
		       "MBIT/S", "MB", "TIME", "YIELDING");
	for (size_t i = 0; i < jobs->count; i++)
		print_job(rows, &jobs->job[i]);
}

static int print_reading(const struct options *options, const struct reading *before,
			 struct reading *now)
{
	struct rows rows;

	flows_find_processes(&now->flows);
	if (rows_make(&rows, before, now))
		return -1;

	if (options->given & OPT_JSON) {
		print_json(&rows);
	} else if (options->given & OPT_PROMETHEUS) {
		print_prometheus(&rows);
	} else {
		if (options->given & OPT_WATCH)
			fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
		print_tables(&rows);
	}
	free(rows.row);
	return 0;
}

int status_command(const struct options *options)
{
	struct reading before, now;
	int error = reading_take(&before, NULL);

	while (!error) {
		usleep(options->interval_us);
		error = reading_take(&now, cgroup_top()) ?: print_reading(options, &before, &now);
		reading_free(&before);
		before = now;
		if (!(options->given & OPT_WATCH) || fflush(stdout))
			break;
	}
	reading_free(&before);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
