// SPDX-License-Identifier: GPL-2.0-only
/* What list and status both say of a job. */
#include <math.h>

#include "observe/observe.h"

const char *const form_keys[] = { [FORM_MODULE] = "module", [FORM_BPF] = "bpf" };
const char *const form_words[] = { [FORM_MODULE] = "as a module", [FORM_BPF] = "in BPF" };
const char *const period_names[PERIODS] = { [DAY] = "day", [MONTH] = "month" };

const char *const reason_keys[REASONS] = {
	[CAPPED]		= "max_rate",
	[CAPPED_BY_TIMETABLE]	= "timetable",
	[PAUSED_BY_HAND]	= "pause",
	[PAUSED_BY_BUDGET]	= "budget",
	[PAUSED_BY_METER]	= "metered",
	[PAUSED_BY_TIMETABLE]	= "timetable",
};

static const char *const reason_words[REASONS] = {
	[UNHELD]		= "no cap",
	[CAPPED]		= "",
	[CAPPED_BY_TIMETABLE]	= ", by its timetable",
	[PAUSED_BY_HAND]	= "paused until resume",
	[PAUSED_BY_BUDGET]	= "paused, as its budget is spent",
	[PAUSED_BY_METER]	= "paused, as the link is metered",
	[PAUSED_BY_TIMETABLE]	= "paused by its timetable",
};

static const char *rate_words(double bps, char words[32])
{
	if (!bps)
		return "no cap";
	snprintf(words, 32, "%.4g %sbit/s", bps / (bps < BITS_PER_MBIT ? 1e3 : BITS_PER_MBIT),
		 bps < BITS_PER_MBIT ? "k" : "M");
	return words;
}

const char *budget_words(double left_bytes, double limit_bytes, enum period period,
			 char words[WORDS_SIZE])
{
	snprintf(words, WORDS_SIZE, "%.2f of %.2f MB left for the %s", left_bytes / 1e6,
		 limit_bytes / 1e6, period_names[period]);
	return words;
}

/* The cap in force and why, and the budget. */
const char *standing_words(const struct ledger *ledger, char words[WORDS_SIZE])
{
	const struct standing *now = &ledger->standing;
	enum reason reason = MAX(now->reason[SEND], now->reason[RECEIVE]);
	char up[32], down[32], budget[WORDS_SIZE];
	FILE *text = fmemopen(words, WORDS_SIZE, "w");

	if (!text)
		return "";
	if (now->is_detached)
		fputs("detached; ", text);
	if (reason == CAPPED || reason == CAPPED_BY_TIMETABLE)
		fprintf(text, "%s up, %s down", rate_words(now->cap_bps[SEND], up),
			rate_words(now->cap_bps[RECEIVE], down));
	fputs(reason_words[reason], text);
	if (now->budget_bytes)
		fprintf(text, "; %s",
			budget_words(now->left_bytes, now->budget_bytes, now->period, budget));
	if (ledger_is_stale(ledger))
		fputs("; NOT WATCHED, so all this stays as it is", text);
	fclose(text);
	return words;
}

static void json_budget(double left_bytes, double limit_bytes, enum period period)
{
	if (!limit_bytes) {
		json_string("budget", NULL);
		return;
	}
	json_object("budget");
	json_number("bytes", limit_bytes);
	json_string("period", period_names[period]);
	json_number("left_bytes", left_bytes);
	json_end();
}

void json_job(const struct listed_job *job)
{
	const struct ledger *ledger = &job->ledger;
	const struct standing *now = &ledger->standing;

	json_number("id", job->id);
	json_string("name", ledger->name);
	json_number("uid", ledger->owner);
	json_number("elapsed_us", now_us() - ledger->start_us);
	json_number("escapes", ledger->escapes);
	json_bool("paused", now->reason[SEND] >= FIRST_PAUSE);
	json_bool("detached", now->is_detached);
	json_bool("watched", !ledger_is_stale(ledger));
	json_budget(now->left_bytes, now->budget_bytes, now->period);
}

void json_job_way(const struct listed_job *job, enum direction way)
{
	const struct ledger *ledger = &job->ledger;

	json_number("bytes", ledger->way[way].bytes);
	json_number("yielding_us", ledger->way[way].yielding_us);
	json_number("max_rate_bps", ledger->standing.cap_bps[way] ?: NAN);
	json_string("held_by", reason_keys[ledger->standing.reason[way]]);
}

static void json_outcome(const struct outcome *outcome)
{
	if (!outcome->end_s) {
		json_string("last_run", NULL);
		return;
	}
	json_object("last_run");
	json_number("time", outcome->end_s);
	json_number("exit_status", outcome->exit_status < 0 ? NAN : outcome->exit_status);
	json_number("elapsed_us", outcome->elapsed_us);
	json_number("sent_bytes", outcome->bytes[SEND]);
	json_number("received_bytes", outcome->bytes[RECEIVE]);
	json_end();
}

void json_kept_names(const struct kept_names *names)
{
	json_array("names");
	for (size_t i = 0; i < names->count; i++) {
		const struct kept_name *kept = &names->kept[i];

		json_object(NULL);
		json_string("name", kept->name);
		json_number("uid", kept->owner);
		json_budget(budget_left_bytes(&kept->budget), kept->budget.limit_bytes,
			    kept->budget.period);
		json_outcome(&kept->outcome);
		json_number("last_success_time", kept->outcome.success_s ?: NAN);
		json_end();
	}
	json_end();
}
