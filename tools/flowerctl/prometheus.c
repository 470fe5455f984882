// SPDX-License-Identifier: GPL-2.0-only
/* The jobs, in the text format that node_exporter's textfile collector reads. */
#include "reading.h"

enum figure {
	BYTES,
	YIELDING,
	RATE,
	QUEUE,
	CONNECTIONS,
	ESCAPES,
	FIGURES
};

static const struct metric {
	const char	*name;
	const char	*type;
	bool		has_ways;
	const char	*help;
} metrics[FIGURES] = {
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
};

/* A label must be UTF-8, so as in JSON each byte outside ASCII becomes its own code point. */
static void print_label(const char *text)
{
	for (; *text; text++) {
		unsigned char c = *text;

		if (c == '"' || c == '\\')
			printf("\\%c", c);
		else if (c == '\n')
			printf("\\n");
		else if (c < ' ' || c == 0x7f)
			putchar('?');
		else if (c > 0x7f)
			printf("%c%c", 0xc0 | c >> 6, 0x80 | (c & 0x3f));
		else
			putchar(c);
	}
}

static void print_sample(const struct rows *rows, const struct listed_job *job, enum figure figure,
			 enum direction way)
{
	const struct sum sum = rows_sum(rows, job, way);
	const double values[FIGURES] = {
		[BYTES]		= job->ledger.way[way].bytes,
		[YIELDING]	= job->ledger.way[way].yielding_us / USEC_PER_SEC,
		[RATE]		= sum.rate_bps / 8,
		[QUEUE]		= sum.queue_us / USEC_PER_SEC,
		[CONNECTIONS]	= sum.connections,
		[ESCAPES]	= job->ledger.escapes,
	};

	if (figure == QUEUE && !sum.moving)
		return;

	/* Prometheus has a label "job" of its own, and two jobs may have one name. */
	printf("%s{name=\"", metrics[figure].name);
	print_label(job->ledger.name);
	printf("\",id=\"%llu\"", (unsigned long long)job->id);
	if (metrics[figure].has_ways)
		printf(",direction=\"%s\"", way_names[way]);
	printf("} %.15g\n", values[figure]);
}

void print_prometheus(const struct rows *rows)
{
	const struct jobs *jobs = &rows->now->jobs;

	printf("# HELP flower_connections Connections in the background, in a job or not.\n"
	       "# TYPE flower_connections gauge\nflower_connections %zu\n", rows->count);

	for (enum figure figure = 0; figure < FIGURES; figure++) {
		const struct metric *metric = &metrics[figure];

		printf("# HELP %s %s\n", metric->name, metric->help);
		printf("# TYPE %s %s\n", metric->name, metric->type);
		for (size_t i = 0; i < jobs->count; i++) {
			print_sample(rows, &jobs->job[i], figure, SEND);
			if (metric->has_ways)
				print_sample(rows, &jobs->job[i], figure, RECEIVE);
		}
	}
}
