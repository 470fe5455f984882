// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keep a job's ledger.  Bytes come from BPF, which sees every packet.  Yielding and the
 * queue come from looking at the connections as status does.
 */
#include <stdlib.h>
#include <string.h>

#include "job/accounts.h"

/* Far longer than a yielding connection pauses. */
#define STALLED_US	(60 * USEC_PER_SEC)

/* A few of the meter's epochs on a satellite link. */
#define CAPPED_US	(5 * USEC_PER_SEC)

/* Longer than any connection that has data stays silent. */
#define IDLE_US		(20 * USEC_PER_SEC)

/* IP and TCP with timestamps. */
#define IPV4_HEADERS_BYTES	52
#define IPV6_HEADERS_BYTES	72

/* It goes on from the ledger of the job's start, or of the janitor before. */
void accounts_open(struct accounts *accounts, const struct job *job)
{
	struct ledger *ledger = &accounts->ledger;

	*accounts = (struct accounts){};
	if (!ledger_read(job->cgroup, ledger) || ledger->start_us != job->start_us)
		*ledger = (struct ledger){ .start_us = job->start_us, .form = job->form };
	memcpy(ledger->name, job->name, JOB_NAME_SIZE);
	ledger->owner = job->owner;
	ledger->look_us = now_us();
	accounts->before.time_us = ledger->look_us;
	accounts->progress_us = ledger->look_us;
	accounts->moved_us = ledger->look_us;
	jobs_read(&accounts->before.jobs, job->cgroup);
}

static void add_look(struct ledger_way *way, const struct sum *sum, double elapsed_us)
{
	if (!sum->moving)
		return;
	way->busy_us += elapsed_us;
	way->queue_us += (sum->queue_us - way->queue_us) * elapsed_us / way->busy_us;
	if (sum->queue_us > way->peak_queue_us)
		way->peak_queue_us = sum->queue_us;
	if (sum_is_yielding(sum))
		way->yielding_us += elapsed_us;
}

static void note_draining(struct accounts *accounts, const struct rows *rows)
{
	bool has_data = false, has_moved = false;

	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->row[i];

		if (row->job && !row->flow->inode && row->flow->tcp.tcpi_notsent_bytes) {
			has_data = true;
			has_moved |= row->way[SEND].bytes > 0;
		}
	}
	if (!has_data || has_moved)
		accounts->progress_us = rows->now->time_us;
	accounts->ledger.is_draining = has_data &&
				       rows->now->time_us - accounts->progress_us < STALLED_US;
}

/* Only from the first look on, since what went before was not the job's. */
static void add_adopted_bytes(const struct flow *old, const struct flow *flow, double bytes[WAYS])
{
	int headers = strchr(flow->peer.address, ':') ? IPV6_HEADERS_BYTES : IPV4_HEADERS_BYTES;

	if (!old)
		return;
	bytes[SEND] += flow->tcp.tcpi_bytes_sent - old->tcp.tcpi_bytes_sent +
		       (double)headers * (flow->tcp.tcpi_segs_out - old->tcp.tcpi_segs_out);
	bytes[RECEIVE] += flow->tcp.tcpi_bytes_received - old->tcp.tcpi_bytes_received +
			  (double)headers * (flow->tcp.tcpi_segs_in - old->tcp.tcpi_segs_in);
}

static void take_rows(struct accounts *accounts, const struct job *job, const struct rows *rows)
{
	double elapsed_us = rows->now->time_us - accounts->before.time_us;

	for (enum direction way = 0; way < WAYS; way++) {
		struct sum sum = rows_sum(rows, NULL, way);

		add_look(&accounts->ledger.way[way], &sum, elapsed_us);
		accounts->busy[way] = 0;
	}
	for (const struct row *row = rows->row; row < rows->row + rows->count; row++) {
		if (row_is_adopted(rows, row)) {
			add_adopted_bytes(flows_find(&accounts->before.flows, row->flow), row->flow,
					  job->memory->adopted_bytes);
			continue;
		}
		for (enum direction way = 0; row->job && way < WAYS; way++)
			accounts->busy[way] += row_is_busy(row, way);
	}
	note_draining(accounts, rows);
	if (job->is_adopted) {
		enforce_terms(accounts, job);
		hold_adopted(accounts, job, rows);
	}
}

static void look_at_connections(struct accounts *accounts, const struct job *job)
{
	struct reading *before = &accounts->before, now;
	struct rows rows;
	int error;

	/* Closed sockets outlast the cgroup. */
	jobs_read(&now.jobs, accounts->is_over ? NULL : job->cgroup);
	if (!now.jobs.count) {
		jobs_free(&now.jobs);
		now.jobs = before->jobs;
		before->jobs = (struct jobs){};
	}
	now.time_us = now_us();
	error = flows_read(&now.flows, &now.jobs, !job->is_adopted);
	if (job->is_adopted)
		flows_find_processes(&now.flows, job->cgroup);
	accounts->ledger.is_draining = false;
	if (!error && !rows_make(&rows, before, &now)) {
		take_rows(accounts, job, &rows);
		rows_free(&rows);
	}
	accounts->is_blind = error;
	reading_free(before);
	*before = now;
}

/* Listing sockets walks the host's whole table, so a job that moves nothing does without. */
static bool is_idle(struct accounts *accounts, const struct job *job)
{
	const struct ledger *ledger = &accounts->ledger;

	if (job_bytes(job, SEND) != ledger->way[SEND].bytes ||
	    job_bytes(job, RECEIVE) != ledger->way[RECEIVE].bytes)
		accounts->moved_us = ledger->look_us;
	return job->has_meter && !job->is_adopted && !ledger->is_draining &&
	       ledger->look_us - accounts->moved_us > IDLE_US;
}

void accounts_update(struct accounts *accounts, const struct job *job)
{
	struct ledger *ledger = &accounts->ledger, written;

	ledger->look_us = now_us();
	accounts->is_over |= cgroup_id(job->cgroup) != job->id ||
			     (ledger_read(job->cgroup, &written) &&
			      written.start_us > job->start_us);
	if (accounts->is_blind || is_idle(accounts, job))
		accounts->before.time_us = ledger->look_us;
	else
		look_at_connections(accounts, job);
	enforce_terms(accounts, job);

	for (enum direction way = 0; way < WAYS; way++) {
		const struct meter_way *meter = &job->memory->meter.way[way];
		double capped_us = meter->capped_ns / 1e3;

		ledger->way[way].bytes = job_bytes(job, way);
		ledger->inner_bytes[way] = meter->inner_bytes;
		ledger->way[way].is_capped = accounts->adopted_bps[way] ||
					     (capped_us && ledger->look_us - capped_us < CAPPED_US);
	}

	if (!accounts->is_over)
		ledger_write(job->cgroup, ledger);
}
