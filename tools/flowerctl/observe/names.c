// SPDX-License-Identifier: GPL-2.0-only
/*
 * A budget and the last outcome belong to a user's name for a job, and so outlast it.  They are
 * the files UID/NAME.budget and UID/NAME.outcome in STATE_FOLDER, which only root writes.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "observe/observe.h"

/* For each user, who could otherwise fill the disk. */
#define MOST_FILES	1000

static const struct field budget_fields[] = {
	{ "limit_bytes", offsetof(struct budget, limit_bytes) },
	{ "is_monthly", offsetof(struct budget, period) },
	{ "date", offsetof(struct budget, date) },
	{ "day_bytes", offsetof(struct budget, spent_bytes[DAY]) },
	{ "month_bytes", offsetof(struct budget, spent_bytes[MONTH]) },
	{}
};

static const struct field outcome_fields[] = {
	{ "end_s", offsetof(struct outcome, end_s) },
	{ "success_s", offsetof(struct outcome, success_s) },
	{ "exit_status", offsetof(struct outcome, exit_status) },
	{ "elapsed_us", offsetof(struct outcome, elapsed_us) },
	{ "sent_bytes", offsetof(struct outcome, bytes[SEND]) },
	{ "received_bytes", offsetof(struct outcome, bytes[RECEIVE]) },
	{}
};

bool is_a_name(const char *name)
{
	return *name && strlen(name) < JOB_NAME_SIZE && !strchr(name, '/');
}

static const char *path_of(uid_t owner, const char *name, const char *kind, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, STATE_FOLDER "/%u/%s.%s", owner, name, kind);
	return path;
}

/* Make the owner's folder, which its group can read.  Returns a lock to close, or -1. */
static int lock_folder(uid_t owner)
{
	const struct passwd *user = getpwuid(owner);
	mode_t inherited = umask(0);
	char path[PATH_MAX];
	int lock = -1;

	mkdir(STATE_FOLDER, 0755);
	snprintf(path, sizeof(path), STATE_FOLDER "/%u", owner);
	mkdir(path, owner ? 0750 : 0755);
	umask(inherited);
	if (!chown(path, 0, user ? user->pw_gid : 0))
		lock = open(strcat(path, "/lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock < 0)
		return fail("cannot write to %s: %s", path, strerror(errno));
	flock(lock, LOCK_EX);
	return lock;
}

static bool has_room_for(const char *path, uid_t owner)
{
	char folder[PATH_MAX];
	struct stat status;
	size_t files = 0;
	DIR *dir;

	if (!stat(path, &status))
		return true;
	snprintf(folder, sizeof(folder), STATE_FOLDER "/%u", owner);
	dir = opendir(folder);
	while (dir && readdir(dir))
		files++;
	if (dir)
		closedir(dir);
	return files < MOST_FILES;
}

static int store(uid_t owner, const char *name, const char *kind, const struct field *fields,
		 const void *record)
{
	char path[PATH_MAX];

	if (!has_room_for(path_of(owner, name, kind, path), owner))
		return fail("cannot write %s: its folder has %d files; remove those of old names",
			    path, MOST_FILES);
	if (record_write(path, kind, fields, record))
		return fail("cannot write %s: %s", path, strerror(errno));
	return 0;
}

/* A clock that has gone back, as on a router that has just booted, begins no new period. */
static void budget_turn_to_today(struct budget *budget)
{
	struct tm now = local_time();
	long month = (now.tm_year + 1900) * 100 + now.tm_mon + 1, date = month * 100 + now.tm_mday;

	if (date <= budget->date)
		return;
	budget->spent_bytes[DAY] = 0;
	if (month * 100 > budget->date)
		budget->spent_bytes[MONTH] = 0;
	budget->date = date;
}

double budget_left_bytes(const struct budget *budget)
{
	return MAX(budget->limit_bytes - budget->spent_bytes[(enum period)budget->period], 0);
}

/* As of today.  Returns -1 with errno set, and prints nothing. */
int budget_read(uid_t owner, const char *name, struct budget *budget)
{
	struct budget found = {};
	char path[PATH_MAX];

	if (record_read(path_of(owner, name, "budget", path), "budget", budget_fields, &found) < 0)
		return -1;
	found.period = found.period ? MONTH : DAY;
	if (found.limit_bytes)
		budget_turn_to_today(&found);
	*budget = found;
	return 0;
}

static int budget_change(uid_t owner, const char *name, const struct budget *wanted, double bytes)
{
	char path[PATH_MAX];
	struct budget budget;

	path_of(owner, name, "budget", path);
	if (wanted && !wanted->limit_bytes)
		return !unlink(path) || errno == ENOENT ? 0 :
		       fail("cannot remove %s: %s", path, strerror(errno));
	if (budget_read(owner, name, &budget))
		return fail("cannot read %s (--budget off removes it): %s", path, strerror(errno));
	if (wanted) {
		budget.limit_bytes = wanted->limit_bytes;
		budget.period = wanted->period;
	}
	budget_turn_to_today(&budget);
	for (enum period period = 0; period < PERIODS; period++)
		budget.spent_bytes[period] += bytes;
	return budget.limit_bytes ? store(owner, name, "budget", budget_fields, &budget) : 0;
}

static int budget_update(uid_t owner, const char *name, const struct budget *wanted, double bytes)
{
	int lock = lock_folder(owner);
	int error = lock < 0 ? -1 : budget_change(owner, name, wanted, bytes);

	close(lock);
	return error;
}

/* Take the limit and the period of @wanted, and keep the count.  No limit removes both. */
int budget_set(uid_t owner, const char *name, const struct budget *wanted)
{
	return budget_update(owner, name, wanted, 0);
}

int budget_spend(uid_t owner, const char *name, double bytes)
{
	return budget_update(owner, name, NULL, bytes);
}

static bool outcome_read(uid_t owner, const char *name, struct outcome *outcome)
{
	char path[PATH_MAX];

	path_of(owner, name, "outcome", path);
	if (record_read(path, "outcome", outcome_fields, outcome) > 0)
		return true;
	*outcome = (struct outcome){};
	return false;
}

/* It fills in the two times. */
int outcome_write(uid_t owner, const char *name, struct outcome *outcome)
{
	int lock = lock_folder(owner), error;
	struct outcome last;

	if (lock < 0)
		return -1;
	outcome_read(owner, name, &last);
	outcome->end_s = unix_time_s();
	outcome->success_s = outcome->exit_status ? last.success_s : outcome->end_s;
	error = store(owner, name, "outcome", outcome_fields, outcome);
	close(lock);
	return error;
}

static void add_name(struct kept_names *names, uid_t owner, const char *file)
{
	const char *kind = strrchr(file, '.') ?: "";
	struct kept_name name = { .owner = owner }, *added;
	bool has_outcome;

	if (!is_listed(kind, ".budget .outcome"))
		return;
	snprintf(name.name, sizeof(name.name), "%.*s", (int)(kind - file), file);
	has_outcome = outcome_read(owner, name.name, &name.outcome);
	/* A name that has both files is listed once. */
	if (has_outcome == !strcmp(kind, ".budget"))
		return;
	budget_read(owner, name.name, &name.budget);
	added = APPEND(names->kept, names->count);
	if (added)
		*added = name;
}

static void add_names_of(struct kept_names *names, uid_t owner)
{
	struct dirent **files = NULL;
	char path[PATH_MAX];
	int count;

	snprintf(path, sizeof(path), STATE_FOLDER "/%u", owner);
	count = scandir(path, &files, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		add_name(names, owner, files[i]->d_name);
		free(files[i]);
	}
	free(files);
}

/* All that we may see.  The caller frees @names->kept. */
void names_read(struct kept_names *names)
{
	DIR *dir = opendir(STATE_FOLDER);
	const struct dirent *entry;
	unsigned long owner;

	*names = (struct kept_names){};
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		if (parse_whole(entry->d_name, UINT_MAX, &owner) && may_see(owner))
			add_names_of(names, owner);
	}
	closedir(dir);
}
