// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work out what a job's terms come to now, and tell its BPF programs.  Those hold the cap or the
 * pause whatever becomes of us, and pause the job at the very packet that ends its budget.
 */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "job/accounts.h"

/* A crash loses no more of the count than this part of the budget, or this time's bytes. */
#define UNSAVED_SHARE	0.002
#define UNSAVED_US	(60 * USEC_PER_SEC)
/* Each question starts a program. */
#define ASK_US		(5 * USEC_PER_SEC)

double job_bytes(const struct job *job, enum direction way)
{
	return job->memory->meter.way[way].bytes + job->memory->adopted_bytes[way];
}

static double unsaved_bytes(const struct job *job)
{
	return job_bytes(job, SEND) + job_bytes(job, RECEIVE) - job->memory->saved_bytes;
}

/* If the file cannot be written, the bytes stay unsaved, and still count. */
void charge_budget(struct accounts *accounts, const struct job *job)
{
	double bytes = unsaved_bytes(job);

	accounts->saved_us = now_us();
	if (accounts->budget.limit_bytes && bytes)
		accounts->is_unsaved = budget_spend(job->owner, job->name, bytes);
	if (!accounts->is_unsaved || !accounts->budget.limit_bytes)
		job->memory->saved_bytes += bytes;
}

/* Other jobs of the name spend it too.  If the file cannot be read, the last figures hold. */
static void follow_budget(struct accounts *accounts, const struct job *job)
{
	struct standing *standing = &accounts->ledger.standing;
	struct meter *meter = &job->memory->meter;
	struct budget *budget = &accounts->budget;
	double counted_bytes;

	if (!accounts->saved_us)
		budget_read(job->owner, job->name, budget);
	if (now_us() - accounts->saved_us > UNSAVED_US ||
	    (!accounts->is_unsaved && unsaved_bytes(job) > UNSAVED_SHARE * budget->limit_bytes))
		charge_budget(accounts, job);
	budget_read(job->owner, job->name, budget);

	counted_bytes = meter->way[SEND].bytes + meter->way[RECEIVE].bytes;
	standing->budget_bytes = budget->limit_bytes;
	standing->period = budget->period;
	standing->left_bytes = MAX(budget_left_bytes(budget) - unsaved_bytes(job), 0);
	meter->allowed_bytes = budget->limit_bytes ?
			       MAX(counted_bytes + standing->left_bytes, 1) : 0;
}

/* While NetworkManager restarts, its last word holds. */
static bool is_metered(struct accounts *accounts, const struct job *job)
{
	int answer;

	if (!accounts->terms.heeds_meter)
		return false;
	if (accounts->asked_us && now_us() - accounts->asked_us < ASK_US)
		return accounts->is_metered;
	accounts->asked_us = now_us();
	answer = link_is_metered();
	if (answer >= 0)
		accounts->is_metered = answer;
	else if (!accounts->is_unanswered)
		fail(NO_MANAGER ": %s stays as it is", job->name);
	accounts->is_unanswered = answer < 0;
	return accounts->is_metered;
}

/* Returns whether a timetable pauses the job. */
static bool follow_rates(const struct terms *terms, struct standing *standing)
{
	struct tm now = local_time();
	bool is_paused = false;

	memset(standing->cap_bps, 0, sizeof(standing->cap_bps));
	memset(standing->reason, UNHELD, sizeof(standing->reason));
	for (size_t i = 0; i < ARRAY_SIZE(terms->rates); i++) {
		const struct timetable *rates = &terms->rates[i];
		struct tariff tariff = timetable_at(rates, &now);

		is_paused |= tariff.is_paused;
		standing->needs_watcher |= rates->count > 1;
		for (enum direction way = 0; way < WAYS; way++) {
			double cap_bps = tighter_cap(standing->cap_bps[way], tariff.cap_bps[way]);

			if (cap_bps != standing->cap_bps[way])
				standing->reason[way] = rates->count > 1 ? CAPPED_BY_TIMETABLE :
									   CAPPED;
			standing->cap_bps[way] = cap_bps;
		}
	}
	return is_paused;
}

/* A new cap begins with no debt, and with shares that need little correcting. */
static void set_cap(struct meter_way *way, __u64 cap, unsigned int connections)
{
	__u64 now_ns = now_us() * 1000;

	if (cap == way->cap)
		return;
	if (way->bytes)
		way->paid_ns = now_ns;
	way->epoch_ns = now_ns;
	way->epoch_bytes = way->charged_bytes;
	way->capped_ns = 0;
	way->share = MAX(cap / MAX(connections, 1), LEAST_SHARE);
	way->cap = cap;
}

static void read_terms(struct accounts *accounts, const struct job *job)
{
	int lock = memory_lock(job);

	accounts->terms = job->memory->terms;
	accounts->ledger.standing.edition = job->memory->edition;
	close(lock);
	accounts->has_terms = true;
	job->memory->meter.lan = accounts->terms.lan;
}

void enforce_terms(struct accounts *accounts, const struct job *job)
{
	struct standing *standing = &accounts->ledger.standing;
	bool was_spent = standing->reason[SEND] == PAUSED_BY_BUDGET;
	const struct terms *terms = &accounts->terms;
	struct meter *meter = &job->memory->meter;
	enum reason pause = UNHELD;

	if (!accounts->has_terms || standing->edition != job->memory->edition)
		read_terms(accounts, job);
	follow_budget(accounts, job);
	standing->is_detached = terms->is_detached;
	standing->needs_watcher = standing->budget_bytes || terms->heeds_meter;

	if (follow_rates(terms, standing))
		pause = PAUSED_BY_TIMETABLE;
	if (is_metered(accounts, job))
		pause = PAUSED_BY_METER;
	if (standing->budget_bytes && !standing->left_bytes)
		pause = PAUSED_BY_BUDGET;
	if (terms->is_paused)
		pause = PAUSED_BY_HAND;
	if (pause == PAUSED_BY_BUDGET && !was_spent)
		fail("%s has spent its budget of %.2f MB, and is paused until the next %s",
		     job->name, standing->budget_bytes / 1e6, period_names[standing->period]);

	if (standing->budget_bytes || terms_hold_back(terms))
		meter->was_held = true;
	meter->is_paused = pause;
	for (enum direction way = 0; way < WAYS; way++) {
		double cap = standing->cap_bps[way] / 8;

		standing->reason[way] = pause ?: standing->reason[way];
		/* During a pause the shares would grow, for the cap is never reached. */
		cap = cap && !pause ? MAX(cap - accounts->adopted_bps[way] / 8, LEAST_SHARE) : 0;
		set_cap(&meter->way[way], cap, accounts->busy[way]);
	}
}
