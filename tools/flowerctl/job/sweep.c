// SPDX-License-Identifier: GPL-2.0-only
/*
 * Create and remove the cgroups of jobs.  A job's janitor removes its own, but may be killed
 * first.  So it holds a lock on the cgroup, and each flowerctl that is root removes those that
 * are empty and that nobody holds.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "job/job.h"

#define NAME_PREFIX	"flower-"
#define NAME_TEMPLATE	NAME_PREFIX "XXXXXX"
#define NEW_MODE	0700	/* mkdtemp()'s */

/* Returns its descriptor, or -1 with errno set. */
static int lock_cgroup(const char *path, int how)
{
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir >= 0 && flock(dir, how)) {
		close(dir);
		return -1;
	}
	return dir;
}

/*
 * Below @parent, so that its limits, and whoever stops it, still apply.  The lock lasts as long
 * as this process, and a janitor that it starts.
 */
int cgroup_create(const char *parent, char *path)
{
	int lock;

	/* Until it is locked, another flowerctl may take it for a leftover. */
	do {
		if (snprintf(path, PATH_MAX, "%s/" NAME_TEMPLATE, parent) >= PATH_MAX)
			return fail("the path of the new cgroup is too long");
		if (!mkdtemp(path))
			return fail("cannot create a cgroup in %s: %s", parent, strerror(errno));
		lock = lock_cgroup(path, LOCK_SH);
	} while (!cgroup_id(path));

	/* Runtimes read their own cgroup's files, which mkdtemp() would hide. */
	if (lock < 0 || fsetxattr(lock, LEDGER_ATTRIBUTE, "", 0, 0) || fchmod(lock, 0755)) {
		fail("cannot prepare the cgroup %s: %s", path, strerror(errno));
		rmdir(path);
		return -1;
	}
	return 0;
}

static int remove_folder(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	if (kind == FTW_DP)
		rmdir(path);
	return 0;
}

/* With those that its job has made, if all are empty. */
void cgroup_remove(const char *path)
{
	if (!cgroup_is_populated(path))
		nftw(path, remove_folder, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Someone else's cgroup may have such a name, but neither a ledger nor that mode. */
static bool is_ours(const char *path, const char *name, const struct stat *status)
{
	return starts_with(name, NAME_PREFIX) && strlen(name) == strlen(NAME_TEMPLATE) &&
	       !status->st_uid && ((status->st_mode & ACCESSPERMS) == NEW_MODE ||
				   getxattr(path, LEDGER_ATTRIBUTE, NULL, 0) >= 0);
}

static int sweep_folder(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	int lock;

	if (kind != FTW_DP || !is_ours(path, path + at->base, status))
		return 0;
	lock = lock_cgroup(path, LOCK_EX | LOCK_NB);
	if (lock >= 0)
		cgroup_remove(path);
	close(lock);
	return 0;
}

void cgroups_sweep(void)
{
	if (!geteuid() && cgroup_top())
		nftw(cgroup_top(), sweep_folder, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
