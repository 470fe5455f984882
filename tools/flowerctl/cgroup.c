// SPDX-License-Identifier: GPL-2.0-only
/* Find, create and join cgroups of the version 2 hierarchy. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <linux/magic.h>

#include "flowerctl.h"

/*
 * "ip netns exec" hides the hierarchy behind a fresh /sys, but init still sees
 * it.  Mounting it anew would reset its options for the whole system.
 */
static const char *const mount_points[] = {
	"/sys/fs/cgroup",
	"/sys/fs/cgroup/unified",
	"/proc/1/root/sys/fs/cgroup",
	"/proc/1/root/sys/fs/cgroup/unified",
};

static const char *find_mount_point(void)
{
	struct statfs fs;

	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		if (!statfs(mount_points[i], &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
			return mount_points[i];
	}
	return NULL;
}

int cgroup_of(pid_t pid, char *path)
{
	static const char prefix[] = "\n0::";
	const char *mount_point = find_mount_point();
	char lines[4 * PATH_MAX] = "\n";
	char file[32], *own;

	if (!mount_point)
		return fail("cgroup v2 is not mounted: mount -t cgroup2 none /sys/fs/cgroup");

	snprintf(file, sizeof(file), "/proc/%d/cgroup", pid);
	read_text(file, lines + 1, sizeof(lines) - 1);
	own = strstr(lines, prefix);
	if (!own)
		return fail("%s names no version 2 cgroup", file);

	own += strlen(prefix);
	own[strcspn(own, "\n")] = '\0';
	if (snprintf(path, PATH_MAX, "%s%s", mount_point, own) >= PATH_MAX)
		return fail("the path of this cgroup is too long");
	return 0;
}

/* Below that of @pid, so that its limits, and whoever stops it, still apply. */
int cgroup_create(pid_t pid, char *path)
{
	char parent[PATH_MAX];

	if (cgroup_of(pid, parent))
		return -1;
	if (snprintf(path, PATH_MAX, "%s/flower-XXXXXX", parent) >= PATH_MAX)
		return fail("the path of the new cgroup is too long");

	/* Runtimes read their own cgroup's files, which mkdtemp() would hide. */
	if (!mkdtemp(path) || chmod(path, 0755))
		return fail("cannot create a cgroup in %s: %s", parent, strerror(errno));
	return 0;
}

/* Like open(), for one of the cgroup's files. */
int cgroup_open(const char *path, const char *file, int flags)
{
	char name[PATH_MAX + NAME_MAX];

	snprintf(name, sizeof(name), "%s/%s", path, file);
	return open(name, flags | O_CLOEXEC);
}

int cgroup_join(const char *path, pid_t pid)
{
	int procs = cgroup_open(path, "cgroup.procs", O_WRONLY);
	int error = 0;

	if (procs < 0 || dprintf(procs, "%d", pid) < 0)
		error = fail("cannot join the cgroup %s: %s", path, strerror(errno));
	close(procs);
	return error;
}
