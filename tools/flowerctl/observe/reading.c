// SPDX-License-Identifier: GPL-2.0-only
/* Read the background connections and their jobs, and work out what changed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "observe/observe.h"

const char *const way_names[WAYS] = { [SEND] = "send", [RECEIVE] = "receive" };

static const struct limit unsent_limit = { "only_receive", "NOT CONTROLLED: --only receive" };
static const struct limit other_cc_limit = { "other_cc", "NOT CONTROLLED: another controller" };

/* With the jobs at and below @top_cgroup.  Free it also after an error. */
int reading_take(struct reading *reading, const char *top_cgroup)
{
	jobs_read(&reading->jobs, top_cgroup);
	reading->time_us = now_us();
	return flows_read(&reading->flows, &reading->jobs, false);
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
		.limit = flow->sender ? flow_limit(old, flow, elapsed_us) :
			 flow->download.control == DOWNLOAD_STEERED ? &unsent_limit :
								      &other_cc_limit,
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

static int compare_peers(const void *left, const void *right)
{
	const struct row *const *a = left, *const *b = right;

	return strcmp((*a)->flow->peer.address, (*b)->flow->peer.address);
}

static int compare_paths(const void *left, const void *right, void *direction)
{
	const struct row *const *a = left, *const *b = right;
	enum direction way = *(enum direction *)direction;

	return compare_peers(a, b) ?:
	       strcmp((*a)->flow->local.address, (*b)->flow->local.address) ?:
	       (int)((*a)->way[way].path_info->path - (*b)->way[way].path_info->path);
}

/* What no row can tell by itself: the number of its path, and whether there is a rival. */
static void rows_compare(struct row **sorted, size_t count)
{
	unsigned int paths = 0;

	for (enum direction way = 0; way < WAYS; way++) {
		qsort_r(sorted, count, sizeof(*sorted), compare_paths, &way);
		for (size_t i = 0; i < count; i++) {
			if (!sorted[i]->way[way].path_info->path)
				continue;
			paths += !i || compare_paths(&sorted[i - 1], &sorted[i], &way);
			sorted[i]->way[way].path = paths;
		}
	}
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_peers(&sorted[first], &sorted[end]))
			end++;
		rows_settle_limits(sorted + first, end - first);
	}
}

static void sum_add(struct sum *sum, const struct way *way)
{
	sum->connections++;
	sum->rate_bps += way->rate_bps;
	sum->wanting += way->limit->wants_more;
	sum->seen_pct = MAX(sum->seen_pct, way_seen_pct(way));
	sum->yielding += way->limit == &rival_limit;
	if (way->cc && (way->limit->wants_more || way->bytes > CHATTER_BYTES)) {
		sum->moving++;
		sum->queue_us += (way->info->qdelay_us - sum->queue_us) / sum->moving;
	}
}

/* The first two are those of all jobs together. */
static struct sum *sums_of(const struct rows *rows, const struct listed_job *job)
{
	return rows->sums + (job ? WAYS * (1 + job - rows->now->jobs.job) : 0);
}

static void rows_add_up(struct rows *rows)
{
	for (const struct row *row = rows->row; row < rows->row + rows->count; row++) {
		for (enum direction way = 0; row->job && way < WAYS; way++) {
			sum_add(&sums_of(rows, NULL)[way], &row->way[way]);
			sum_add(&sums_of(rows, row->job)[way], &row->way[way]);
		}
	}
}

void rows_free(struct rows *rows)
{
	free(rows->row);
	free(rows->sums);
}

int rows_make(struct rows *rows, const struct reading *before, const struct reading *now)
{
	static const struct flow unborn;
	double elapsed_us = now->time_us - before->time_us;
	struct row **sorted = calloc(now->flows.count + 1, sizeof(*sorted));

	*rows = (struct rows){ .now = now, .count = now->flows.count };
	rows->row = calloc(rows->count + 1, sizeof(*rows->row));
	rows->sums = calloc(now->jobs.count + 1, WAYS * sizeof(*rows->sums));
	if (!sorted || !rows->row || !rows->sums) {
		free(sorted);
		rows_free(rows);
		return fail("cannot list the connections: %s", strerror(ENOMEM));
	}

	for (size_t i = 0; i < rows->count; i++) {
		const struct flow *flow = &now->flows.flow[i];
		const struct flow *old = flows_find(&before->flows, flow) ?: &unborn;

		rows->row[i] = (struct row){
			.flow = flow,
			.job = job_of(&now->jobs, flow),
			.way[SEND] = sending(old, flow, elapsed_us),
			.way[RECEIVE] = receiving(old, flow, elapsed_us),
		};
		sorted[i] = &rows->row[i];
	}
	rows_compare(sorted, rows->count);
	rows_add_up(rows);
	free(sorted);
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
	return sums_of(rows, job)[way];
}

bool sum_is_yielding(const struct sum *sum)
{
	return 2 * sum->yielding > sum->wanting;
}
