// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl status: read the background connections twice, and print what changed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"

#define MIN_INTERVAL_US	(100 * USEC_PER_MSEC)
#define MAX_INTERVAL_US	(3600 * USEC_PER_SEC)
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
	json_bool("controlled", way->cc);
	json_number("rate_bps", way->rate_bps);
	json_number("base_rtt_us", way->base_us);
	json_number("qdelay_us", way->info->qdelay_us);
	json_string("mode", way->info->mode == FLOWER_MODE_OWD ? "owd" : "rtt");
	json_string("limit", way->limit->key);
	json_number("bytes", way->total_bytes);
	json_number("silence_us", way->silence_us);
	json_bool("keeps_alive", keeps_alive(way));
	json_number("path", way->path ? (double)way->path : NAN);
	json_bool("waits_turn", waits_turn(way));
	json_number("seen_percent", way_seen_pct(way));
}

static void print_json_row(const struct row *row)
{
	const struct flow *flow = row->flow;

	json_object(NULL);
	json_number("pid", flow->pid ? (double)flow->pid : NAN);
	json_string("process", flow->pid ? flow->process : NULL);
	json_number("job", row->job ? (double)row->job->id : NAN);
	json_string("local_address", flow->local.address);
	json_number("local_port", flow->local.port);
	json_string("peer_address", flow->peer.address);
	json_number("peer_port", flow->peer.port);
	json_string("cc", flow->cc);
	json_string("form", form_keys[flow->sender]);
	json_bool("marked", flow->marked);
	print_json_way(&row->way[SEND]);
	json_object("receive");
	print_json_way(&row->way[RECEIVE]);
	json_end();
	json_end();
}

static void print_json_job(const struct rows *rows, const struct listed_job *job)
{
	json_object(NULL);
	json_job(job);
	json_number("connections", rows_sum(rows, job, SEND).connections);
	for (enum direction way = 0; way < WAYS; way++) {
		struct sum sum = rows_sum(rows, job, way);

		json_object(way_names[way]);
		json_job_way(job, way);
		json_number("rate_bps", sum.rate_bps);
		json_number("seen_percent", sum.seen_pct);
		json_number("qdelay_us", sum.moving ? sum.queue_us : NAN);
		json_end();
	}
	json_end();
}

static void print_json_gateway(void)
{
	struct relayed relayed;

	if (!relayed_read(&relayed)) {
		json_string("gateway", NULL);
		return;
	}
	json_object("gateway");
	json_number("connections", relayed.open);
	json_number("relayed", relayed.connections);
	json_number("passed", relayed.passed);
	json_number("quic_passed", relayed.quic_passed);
	json_number("quic_refused", relayed.quic_refused);
	json_end();
}

static void print_json(const struct rows *rows)
{
	const struct jobs *jobs = &rows->now->jobs;

	json_begin();
	json_decimal("time", unix_time_s());
	json_array("sockets");
	for (size_t i = 0; i < rows->count; i++)
		print_json_row(&rows->row[i]);
	json_end();
	json_array("jobs");
	for (size_t i = 0; i < jobs->count; i++)
		print_json_job(rows, &jobs->job[i]);
	json_end();
	print_json_gateway();
	json_end();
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
	const struct standing *standing = &ledger->standing;
	char name[JOB_NAME_SIZE], words[WORDS_SIZE];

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
	if (standing->reason[SEND] || standing->reason[RECEIVE] || standing->budget_bytes ||
	    standing->is_detached)
		printf("%-20s %s\n", name, standing_words(ledger, words));
}

static void print_gateway(void)
{
	struct relayed relayed;

	if (!relayed_read(&relayed))
		return;
	printf("\nThe gateway relays %.0f connection(s), of %.0f so far; %.0f passed untouched.\n",
	       relayed.open, relayed.connections, relayed.passed);
	printf("QUIC: %.0f flow(s) passed it by, and %.0f packet(s) were refused.\n",
	       relayed.quic_passed, relayed.quic_refused);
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
	print_gateway();
}

static int print_reading(const struct options *options, const struct reading *before,
			 struct reading *now)
{
	struct rows rows;

	flows_find_processes(&now->flows, NULL);
	if (rows_make(&rows, before, now))
		return -1;

	if (options->json) {
		print_json(&rows);
	} else if (options->prometheus) {
		print_prometheus(&rows);
	} else {
		if (options->watch)
			fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
		print_tables(&rows);
	}
	rows_free(&rows);
	return 0;
}

static int status_run(const struct options *options)
{
	struct reading before, now;
	int error;

	if (options->prometheus && (options->json || options->watch))
		usage_error("--prometheus goes with neither --json nor --watch");
	error = reading_take(&before, cgroup_top());
	while (!error) {
		usleep(options->interval_us);
		error = reading_take(&now, cgroup_top()) ?: print_reading(options, &before, &now);
		reading_free(&before);
		before = now;
		if (!options->watch || fflush(stdout))
			break;
	}
	reading_free(&before);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void take_interval(struct options *options, const struct option_spec *spec, const char *text)
{
	options->interval_us = time_or_seconds_us(text);
	if (options->interval_us < MIN_INTERVAL_US || options->interval_us > MAX_INTERVAL_US)
		value_error(spec, text, "give a time from 100ms to 3600s");
}

const struct command status_command = {
	"status", NULL, "list background connections and jobs, and what limits each", status_run,
	OPTIONS(FLAG("watch", "repeat until interrupted", watch),
		OPTION("interval", "TIME", "measure rates over TIME (default: 2s)", take_interval),
		&option_json,
		FLAG("prometheus", "print metrics for node_exporter's textfile collector",
		     prometheus)),
};
