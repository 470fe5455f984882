// SPDX-License-Identifier: GPL-2.0-only
/* Find and join cgroups of the version 2 hierarchy. */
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

#include "lib/lib.h"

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

const char *cgroup_top(void)
{
	struct statfs fs;

	for (size_t i = 0; i < ARRAY_SIZE(mount_points); i++) {
		if (!statfs(mount_points[i], &fs) && fs.f_type == CGROUP2_SUPER_MAGIC)
			return mount_points[i];
	}
	return NULL;
}

bool cgroup_read(pid_t pid, char *path)
{
	static const char prefix[] = "\n0::";
	const char *top = cgroup_top();
	char lines[4 * PATH_MAX] = "\n";
	char file[32], *own;

	snprintf(file, sizeof(file), "/proc/%d/cgroup", pid);
	read_text(file, lines + 1, sizeof(lines) - 1);
	own = strstr(lines, prefix);
	if (!top || !own)
		return false;

	own += strlen(prefix);
	own[strcspn(own, "\n")] = '\0';
	return snprintf(path, PATH_MAX, "%s%s", top, strcmp(own, "/") ? own : "") < PATH_MAX;
}

int cgroup_of(pid_t pid, char *path)
{
	if (!cgroup_top())
		return fail("cgroup v2 is not mounted: mount -t cgroup2 none /sys/fs/cgroup");
	if (!cgroup_read(pid, path))
		return fail("/proc/%d/cgroup names no version 2 cgroup that can be used", pid);
	return 0;
}

/* The number by which sock_diag knows it.  No later cgroup gets the same. */
__u64 cgroup_id(const char *path)
{
	struct stat folder;

	return stat(path, &folder) ? 0 : folder.st_ino;
}

/* Is @pid at or below @path?  One that has exited stays listed, even in a removed cgroup. */
enum place cgroup_place(const char *path, pid_t pid)
{
	size_t length = strlen(path);
	char own[PATH_MAX];

	if (!cgroup_read(pid, own) || !cgroup_id(own))
		return NOWHERE;
	return !strncmp(own, path, length) && strchr("/", own[length]) ? INSIDE : OUTSIDE;
}

char *cgroup_parent(const char *path, char *parent)
{
	snprintf(parent, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path), path);
	return parent;
}

/* Is there a process at or below it? */
bool cgroup_is_populated(const char *path)
{
	char name[PATH_MAX + NAME_MAX], events[64];

	snprintf(name, sizeof(name), "%s/cgroup.events", path);
	read_text(name, events, sizeof(events));
	return strstr(events, "populated 1");
}

/* Like open(), for one of the cgroup's files. */
int cgroup_open(const char *path, const char *file, int flags)
{
	char name[PATH_MAX + NAME_MAX];

	snprintf(name, sizeof(name), "%s/%s", path, file);
	return open(name, flags | O_CLOEXEC);
}

/* Its own, and not those of cgroups below it. */
void cgroup_visit_processes(const char *path, process_visitor *visit, void *data)
{
	FILE *procs = fdopen(cgroup_open(path, "cgroup.procs", O_RDONLY), "r");
	pid_t pid;

	if (!procs)
		return;
	while (fscanf(procs, "%d", &pid) == 1)
		visit(pid, data);
	fclose(procs);
}

int cgroup_join(const char *path, pid_t pid)
{
	int procs = cgroup_open(path, "cgroup.procs", O_WRONLY);
	int error = 0;

	if (procs < 0 || dprintf(procs, "%d", pid) < 0)
		error = fail("cannot move process %d to %s: %s", pid, path, strerror(errno));
	close(procs);
	return error;
}
