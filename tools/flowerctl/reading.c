// SPDX-License-Identifier: GPL-2.0-only
/* Read the background connections and their jobs, and work out what changed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reading.h"

const char *const way_names[WAYS] = { [SEND] = "send", [RECEIVE] = "receive" };

static const struct limit unsent_limit = { "only_receive", "NOT CONTROLLED: --only receive" };

/* With the jobs at and below @top_cgroup.  Free it also after an error. */
int reading_take(struct reading *reading, const char *top_cgroup)
{
	jobs_read(&reading->jobs, top_cgroup);
	reading->time_us = now_us();
	return flows_read(&reading->flows);
}

void reading_free(struct reading *reading)
{
	free(reading->flows.flow);
	jobs_free(&reading->jobs);
}

static struct way sending(const struct flow *old, const struct flow *flow, double elapsed_us)
{
	double bytes = flow->tcp.tcpi_bytes_acked - old->tcp.tcpi_bytes_acked;

	return (struct way){
		.cc = flow->sender ? flow->cc : NULL,
		.info = &flow->info,
		.old_info = &old->info,
		.path_info = &flow->path_info,
		.limit = flow->sender ? flow_limit(old, flow, elapsed_us) : &unsent_limit,
		.total_bytes = flow->tcp.tcpi_bytes_acked,
		.bytes = bytes,
		.rate_bps = 8 * bytes * USEC_PER_SEC / elapsed_us,
		.base_us = flow_base_us(flow),
		.silence_us = flow->tcp.tcpi_last_ack_recv * USEC_PER_MSEC,
	};
}

static struct way receiving(const struct flow *old, const struct flow *flow, double elapsed_us)
{
	double bytes = flow->tcp.tcpi_bytes_received - old->tcp.tcpi_bytes_received;

	return (struct way){
		.cc = flow->download.control == DOWNLOAD_STEERED ? "flower" : NULL,
		.info = &flow->download.info,
		.old_info = &old->download.info,
		.path_info = &flow->download.path_info,
		.limit = download_limit(flow, bytes, elapsed_us),
		.total_bytes = flow->tcp.tcpi_bytes_received,
		.bytes = bytes,
		.rate_bps = 8 * bytes * USEC_PER_SEC / elapsed_us,
		.base_us = flow->download.base_us ?: flow_base_us(flow),
		.silence_us = flow->tcp.tcpi_last_data_recv * USEC_PER_MSEC,
		.keeps_alive = flow->download.keeps_alive,
	};
}

/* An adopted socket has stayed in its old cgroup, but its process has not. */
static const struct listed_job *job_of(const struct jobs *jobs, const struct flow *flow)
{
	const struct listed_job *job = jobs_find(jobs, flow->cgroup_id);
	char path[PATH_MAX];

	if (job || !flow->pid || !cgroup_read(flow->pid, path))
		return job;
	return jobs_find(jobs, cgroup_id(path));
}

static bool share_a_path(const struct row *a, const struct row *b, enum direction way)
{
	return a->way[way].path_info->path == b->way[way].path_info->path &&
	       !strcmp(a->flow->peer.address, b->flow->peer.address) &&
	       !strcmp(a->flow->local.address, b->flow->local.address);
}

static void rows_number_paths(struct rows *rows)
{
	unsigned int paths = 0;

	for (size_t i = 0; i < rows->count; i++) {
		for (enum direction way = 0; way < WAYS; way++) {
			struct way *own = &rows->row[i].way[way];
			size_t first = 0;

			if (!own->path_info->path)
				continue;
			while (!share_a_path(&rows->row[first], &rows->row[i], way))
				first++;
			own->path = rows->row[first].way[way].path ?: ++paths;
		}
	}
}

/* The caller frees @rows->row. */
int rows_make(struct rows *rows, const struct reading *before, const struct reading *now)
{
	static const struct flow unborn;
	double elapsed_us = now->time_us - before->time_us;

	*rows = (struct rows){ .now = now, .count = now->flows.count };
	rows->row = calloc(rows->count + 1, sizeof(*rows->row));
	if (!rows->row)
		return fail("cannot list the connections: %s", strerror(errno));

	for (size_t i = 0; i < rows->count; i++) {
		const struct flow *flow = &now->flows.flow[i];
		const struct flow *old = flows_find(&before->flows, flow) ?: &unborn;

		rows->row[i] = (struct row){
			.flow = flow,
			.job = job_of(&now->jobs, flow),
			.way[SEND] = sending(old, flow, elapsed_us),
			.way[RECEIVE] = receiving(old, flow, elapsed_us),
		};
	}
	rows_number_paths(rows);
	rows_settle_limits(rows);
	return 0;
}

/* The part of the link that it leaves to traffic that it counts.  Only sending renews that. */
unsigned int way_seen_pct(const struct way *way)
{
	return way->limit->wants_more ? way->path_info->seen_pct : 0;
}

/* Of @job, or with NULL of every job. */
struct sum rows_sum(const struct rows *rows, const struct listed_job *job, enum direction way)
{
	struct sum sum = {};

	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->row[i];
		const struct way *own = &row->way[way];

		if (!row->job || (job && row->job != job))
			continue;
		sum.connections++;
		sum.rate_bps += own->rate_bps;
		sum.wanting += own->limit->wants_more;
		sum.seen_pct = MAX(sum.seen_pct, way_seen_pct(own));
		sum.yielding += own->limit == &rival_limit;
		if (own->cc && (own->limit->wants_more || own->bytes > CHATTER_BYTES)) {
			sum.moving++;
			sum.queue_us += (own->info->qdelay_us - sum.queue_us) / sum.moving;
		}
	}
	return sum;
}

bool sum_is_yielding(const struct sum *sum)
{
	return 2 * sum->yielding > sum->wanting;
}
