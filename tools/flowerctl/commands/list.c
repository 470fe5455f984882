// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl list: the user's jobs and what holds each, and what is kept of those that ended. */
#include <pwd.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "commands/commands.h"

static bool is_ours(uid_t owner)
{
	return !geteuid() || owner == geteuid();
}

static void print_name(const char *name, uid_t owner)
{
	const struct passwd *user = getpwuid(owner);
	char text[JOB_NAME_SIZE];

	snprintf(text, sizeof(text), "%s", name);
	make_printable(text);
	if (user)
		printf("%-20s %-10s", text, user->pw_name);
	else
		printf("%-20s %-10u", text, owner);
}

static bool is_wanted(const struct listed_job *job, const char *wanted)
{
	return is_ours(job->ledger.owner) &&
	       (!wanted || job_is_called(job->ledger.name, job->id, wanted));
}

/* Those that are called @wanted, or with NULL all.  Returns how many. */
static size_t print_jobs(const struct jobs *jobs, const char *wanted)
{
	char words[WORDS_SIZE];
	size_t count = 0;

	for (const struct listed_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const struct ledger *ledger = &job->ledger;

		if (!is_wanted(job, wanted))
			continue;
		if (!count++)
			printf("%-20s %-10s %7s %9s %10s %10s  %s\n", "JOB", "USER", "ID", "TIME",
			       "MB UP", "MB DOWN", "LIMITS");
		print_name(ledger->name, ledger->owner);
		printf(" %7llu %7.0f s %10.2f %10.2f  %s\n", (unsigned long long)job->id,
		       (now_us() - ledger->start_us) / USEC_PER_SEC, ledger->way[SEND].bytes / 1e6,
		       ledger->way[RECEIVE].bytes / 1e6, standing_words(ledger, words));
	}
	return count;
}

void print_jobs_called(const char *wanted)
{
	struct jobs jobs;

	jobs_read(&jobs, cgroup_top());
	print_jobs(&jobs, wanted);
	jobs_free(&jobs);
}

static void print_kept(const struct kept_name *kept)
{
	char ended[32] = "-", status[16] = "-", words[WORDS_SIZE] = "-";
	const struct outcome *last = &kept->outcome;
	const struct budget *budget = &kept->budget;
	time_t end = last->end_s;
	struct tm local;

	if (end && localtime_r(&end, &local))
		strftime(ended, sizeof(ended), "%F %R", &local);
	if (end && last->exit_status >= 0)
		snprintf(status, sizeof(status), "%.0f", last->exit_status);
	if (budget->limit_bytes)
		budget_words(budget_left_bytes(budget), budget->limit_bytes, budget->period, words);
	print_name(kept->name, kept->owner);
	printf(" %-16s %6s  %s\n", ended, status, words);
}

static void print_json(const struct jobs *jobs, const struct kept_names *names)
{
	json_begin();
	json_decimal("time", unix_time_s());
	json_array("jobs");
	for (const struct listed_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (!is_wanted(job, NULL))
			continue;
		json_object(NULL);
		json_job(job);
		for (enum direction way = 0; way < WAYS; way++) {
			json_object(way_names[way]);
			json_job_way(job, way);
			json_end();
		}
		json_end();
	}
	json_end();
	json_kept_names(names);
	json_end();
}

static void print_tables(const struct jobs *jobs, const struct kept_names *names)
{
	if (!print_jobs(jobs, NULL))
		puts(geteuid() ? "You have no running jobs.  Those begun with sudo are root's." :
				 "No running jobs.");
	if (names->count)
		printf("\n%-20s %-10s %-16s %6s  %s\n", "NAME", "USER", "LAST ENDED", "STATUS",
		       "BUDGET");
	for (size_t i = 0; i < names->count; i++)
		print_kept(&names->kept[i]);
}

static int list_run(const struct options *options)
{
	struct kept_names names;
	struct jobs jobs;
	size_t ours = 0;

	jobs_read(&jobs, cgroup_top());
	names_read(&names);
	for (size_t i = 0; i < names.count; i++) {
		if (is_ours(names.kept[i].owner))
			names.kept[ours++] = names.kept[i];
	}
	names.count = ours;
	if (options->json)
		print_json(&jobs, &names);
	else
		print_tables(&jobs, &names);
	free(names.kept);
	jobs_free(&jobs);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	"list", NULL, "list your jobs, with their caps, budgets and last outcomes", list_run,
	OPTIONS(&option_json),
};
