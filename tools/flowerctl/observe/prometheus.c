// SPDX-License-Identifier: GPL-2.0-only
/* The jobs, in the text format that node_exporter's textfile collector reads. */
#include <math.h>
#include <stdlib.h>

#include "observe/observe.h"

struct metric {
	const char	*name;
	const char	*type;
	bool		has_ways;
	const char	*help;
};

enum { BYTES, YIELDING, RATE, QUEUE, CONNECTIONS, ESCAPES, CAP, PAUSED, WATCHED, JOB_FIGURES };

static const struct metric job_metrics[JOB_FIGURES] = {
	[BYTES]		= { "flower_job_bytes_total", "counter", true,
			    "IP packets of the job, closed connections included." },
	[YIELDING]	= { "flower_job_yielding_seconds_total", "counter", true,
			    "Time in which the job gave way to other traffic." },
	[RATE]		= { "flower_job_rate_bytes_per_second", "gauge", true,
			    "Payload of the job's open connections, over the interval." },
	[QUEUE]		= { "flower_job_queue_seconds", "gauge", true,
			    "Queuing delay that the job sees while it has data to move." },
	[CONNECTIONS]	= { "flower_job_connections", "gauge", false,
			    "Open connections of the job." },
	[ESCAPES]	= { "flower_job_escapes_total", "counter", false,
			    "Processes of the job that have left the background." },
	[CAP]		= { "flower_job_max_rate_bytes_per_second", "gauge", true,
			    "The cap in force, with the reason for it." },
	[PAUSED]	= { "flower_job_paused", "gauge", false,
			    "1 while the job is paused, with the reason for that." },
	[WATCHED]	= { "flower_job_watched", "gauge", false,
			    "0 if no process follows the job's timetable and budget." },
};

enum { BUDGET, LEFT, END, SUCCESS, STATUS, DURATION, MOVED, NAME_FIGURES };

static const struct metric name_metrics[NAME_FIGURES] = {
	[BUDGET]	= { "flower_budget_bytes", "gauge", false,
			    "The budget of the name, for a day or a month." },
	[LEFT]		= { "flower_budget_left_bytes", "gauge", false,
			    "What is left of it." },
	[END]		= { "flower_last_run_timestamp_seconds", "gauge", false,
			    "When the last job of the name ended." },
	[SUCCESS]	= { "flower_last_success_timestamp_seconds", "gauge", false,
			    "When one last ended with the exit status 0; 0 if never." },
	[STATUS]	= { "flower_last_run_exit_status", "gauge", false,
			    "The exit status of the last job of the name." },
	[DURATION]	= { "flower_last_run_duration_seconds", "gauge", false,
			    "How long it ran." },
	[MOVED]		= { "flower_last_run_bytes", "gauge", true,
			    "Its IP packets." },
};

static void print_heading(const struct metric *metric)
{
	printf("# HELP %s %s\n", metric->name, metric->help);
	printf("# TYPE %s %s\n", metric->name, metric->type);
}

/* A label must be UTF-8, so as in JSON any other byte becomes the code point of its value. */
static void print_label(const char *text)
{
	while (*text) {
		size_t length = utf8_length(text);
		unsigned char c = *text;

		if (c == '"' || c == '\\')
			printf("\\%c", c);
		else if (c == '\n')
			printf("\\n");
		else if (c < ' ' || c == 0x7f)
			putchar('?');
		else if (!length)
			printf("%c%c", 0xc0 | c >> 6, 0x80 | (c & 0x3f));
		else
			fwrite(text, 1, length, stdout);
		text += length ?: 1;
	}
}

/* Prometheus has a label "job" of its own.  @more are further labels, and NAN is no sample. */
static void print_sample(const struct metric *metric, const char *name, const char *more,
			 enum direction way, double value)
{
	if (isnan(value) || (way != SEND && !metric->has_ways))
		return;
	printf("%s{name=\"", metric->name);
	print_label(name);
	printf("\",%s", more);
	if (metric->has_ways)
		printf(",direction=\"%s\"", way_names[way]);
	printf("} %.15g\n", value);
}

static void print_job(const struct rows *rows, const struct listed_job *job, int figure,
		      enum direction way)
{
	const struct ledger *ledger = &job->ledger;
	enum reason reason = ledger->standing.reason[way];
	const struct sum sum = rows_sum(rows, job, way);
	const double values[JOB_FIGURES] = {
		[BYTES]		= ledger->way[way].bytes,
		[YIELDING]	= ledger->way[way].yielding_us / USEC_PER_SEC,
		[RATE]		= sum.rate_bps / 8,
		[QUEUE]		= sum.moving ? sum.queue_us / USEC_PER_SEC : NAN,
		[CONNECTIONS]	= sum.connections,
		[ESCAPES]	= ledger->escapes,
		[CAP]		= reason && reason < FIRST_PAUSE ?
				  ledger->standing.cap_bps[way] / 8 : NAN,
		[PAUSED]	= reason >= FIRST_PAUSE,
		[WATCHED]	= !ledger_is_stale(ledger),
	};
	char labels[64];
	/* Two jobs may have one name. */
	int length = snprintf(labels, sizeof(labels), "id=\"%llu\"", (unsigned long long)job->id);

	if ((figure == CAP || figure == PAUSED) && values[figure] > 0)
		snprintf(labels + length, sizeof(labels) - length, ",reason=\"%s\"",
			 reason_keys[reason]);
	print_sample(&job_metrics[figure], ledger->name, labels, way, values[figure]);
}

static void print_name(const struct kept_name *kept, int figure, enum direction way)
{
	const struct outcome *last = &kept->outcome;
	const double values[NAME_FIGURES] = {
		[BUDGET]	= kept->budget.limit_bytes,
		[LEFT]		= budget_left_bytes(&kept->budget),
		[END]		= last->end_s,
		[SUCCESS]	= last->success_s,
		[STATUS]	= last->exit_status < 0 ? NAN : last->exit_status,
		[DURATION]	= last->elapsed_us / USEC_PER_SEC,
		[MOVED]		= last->bytes[way],
	};
	char labels[32];

	snprintf(labels, sizeof(labels), "uid=\"%u\"", kept->owner);
	if (values[figure < END ? BUDGET : END])
		print_sample(&name_metrics[figure], kept->name, labels, way, values[figure]);
}

static void print_lone(const char *name, const char *type, const char *help, double value)
{
	print_heading(&(struct metric){ name, type, false, help });
	printf("%s %.15g\n", name, value);
}

static void print_gateway(const struct relayed *relayed)
{
	print_lone("flower_gateway_connections", "gauge",
		   "Connections that the gateway relays now.", relayed->open);
	print_lone("flower_gateway_relayed_total", "counter",
		   "Connections that it has put in the background.", relayed->connections);
	print_lone("flower_gateway_passed_total", "counter",
		   "Chosen connections that it has let pass untouched.", relayed->passed);
	print_lone("flower_gateway_quic_passed_total", "counter",
		   "QUIC flows of the chosen hosts that have passed it by.", relayed->quic_passed);
	print_lone("flower_gateway_quic_refused_total", "counter",
		   "Their QUIC packets that it has refused.", relayed->quic_refused);
}

void print_prometheus(const struct rows *rows)
{
	const struct jobs *jobs = &rows->now->jobs;
	struct kept_names names;
	struct relayed relayed;

	print_lone("flower_connections", "gauge", "Connections in the background, in a job or not.",
		   rows->count);
	for (int figure = 0; figure < JOB_FIGURES; figure++) {
		print_heading(&job_metrics[figure]);
		for (size_t i = 0; i < WAYS * jobs->count; i++)
			print_job(rows, &jobs->job[i / WAYS], figure, i % WAYS);
	}
	names_read(&names);
	for (int figure = 0; figure < NAME_FIGURES; figure++) {
		print_heading(&name_metrics[figure]);
		for (size_t i = 0; i < WAYS * names.count; i++)
			print_name(&names.kept[i / WAYS], figure, i % WAYS);
	}
	free(names.kept);
	if (relayed_read(&relayed))
		print_gateway(&relayed);
}
