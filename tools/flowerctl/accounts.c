// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keep a job's ledger.  Bytes come from BPF, which sees every packet.  Yielding and the
 * queue come from looking at the connections as status does.
 */
#include <stdlib.h>
#include <string.h>

#include "accounts.h"

/* Far longer than a yielding connection pauses. */
#define STALLED_US	(60 * USEC_PER_SEC)

/* A few of the meter's epochs on a satellite link. */
#define CAPPED_US	(5 * USEC_PER_SEC)

void accounts_open(struct accounts *accounts, const struct job *job)
{
	memcpy(accounts->ledger.name, job->name, JOB_NAME_SIZE);
	accounts->ledger.form = job->form;
	accounts->ledger.start_us = job->start_us;
	accounts->ledger.look_us = job->start_us;
	accounts->before.time_us = job->start_us;
	accounts->progress_us = job->start_us;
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
static void add_adopted_bytes(struct accounts *accounts, const struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->row[i];

		if (!row->job || jobs_find(&rows->now->jobs, row->flow->cgroup_id) ||
		    !flows_find(&accounts->before.flows, row->flow))
			continue;
		for (enum direction way = 0; way < WAYS; way++)
			accounts->adopted_bytes[way] += row->way[way].bytes;
	}
}

static void look_at_connections(struct accounts *accounts, const struct job *job)
{
	struct reading *before = &accounts->before, now;
	struct rows rows;
	int error = reading_take(&now, accounts->is_over ? NULL : job->cgroup);

	/* Closed sockets outlast the cgroup. */
	if (!now.jobs.count) {
		jobs_free(&now.jobs);
		now.jobs = before->jobs;
		before->jobs = (struct jobs){};
	}
	if (job->is_adopted)
		flows_find_processes(&now.flows);
	accounts->ledger.is_draining = false;
	if (!error && !rows_make(&rows, before, &now)) {
		for (enum direction way = 0; way < WAYS; way++) {
			struct sum sum = rows_sum(&rows, NULL, way);

			add_look(&accounts->ledger.way[way], &sum, now.time_us - before->time_us);
		}
		note_draining(accounts, &rows);
		add_adopted_bytes(accounts, &rows);
		free(rows.row);
	}
	accounts->is_blind = error;
	reading_free(before);
	*before = now;
}

void accounts_update(struct accounts *accounts, const struct job *job)
{
	struct ledger *ledger = &accounts->ledger, written;
	struct meter meter = {};

	ledger->look_us = now_us();
	accounts->is_over |= cgroup_id(job->cgroup) != job->id ||
			     (ledger_read(job->cgroup, &written) &&
			      written.start_us > job->start_us);
	if (!accounts->is_blind)
		look_at_connections(accounts, job);

	meter_read(job->bpf, &meter);
	for (enum direction way = 0; way < WAYS; way++) {
		double capped_us = meter.way[way].capped_ns / 1e3;

		ledger->way[way].bytes = meter.way[way].bytes + accounts->adopted_bytes[way];
		ledger->inner_bytes[way] = meter.way[way].inner_bytes;
		ledger->way[way].is_capped = capped_us && ledger->look_us - capped_us < CAPPED_US;
	}

	if (!accounts->is_over)
		ledger_write(job->cgroup, ledger);
}
