// SPDX-License-Identifier: GPL-2.0-only
/* What /proc says of processes.  Only root can see the sockets of other users. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "lib/lib.h"

/* In the order of their IDs. */
void processes_visit(process_visitor *visit, void *data)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		if (atoi(entry->d_name) > 0)
			visit(atoi(entry->d_name), data);
	}
	closedir(proc);
}

/* The ID that was given out last; 0 if unknown. */
pid_t process_newest(void)
{
	char text[128];

	read_text("/proc/loadavg", text, sizeof(text));
	return atoi(strrchr(text, ' ') ?: "");
}

void process_name(pid_t pid, char name[COMM_SIZE])
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	read_text(path, name, COMM_SIZE);
}

static bool read_stat(pid_t pid, char *state, pid_t *parent)
{
	char path[32], fields[256];
	const char *after_name;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	read_text(path, fields, sizeof(fields));
	/* The name may have brackets of its own. */
	after_name = strrchr(fields, ')');
	return after_name && sscanf(after_name, ") %c %d", state, parent) == 2;
}

pid_t process_parent(pid_t pid)
{
	pid_t parent;

	return read_stat(pid, &(char){ 0 }, &parent) ? parent : 0;
}

bool process_is_stopped(pid_t pid)
{
	char state;

	return read_stat(pid, &state, &(pid_t){ 0 }) && state == 'T';
}

void process_visit_sockets(pid_t pid, socket_visitor *visit, void *data)
{
	const struct dirent *entry;
	char path[32];
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	fds = opendir(path);
	if (!fds)
		return;

	while ((entry = readdir(fds))) {
		char target[32] = "";
		__u32 inode;

		if (readlinkat(dirfd(fds), entry->d_name, target, sizeof(target) - 1) > 0 &&
		    sscanf(target, "socket:[%u]", &inode) == 1)
			visit(pid, atoi(entry->d_name), inode, data);
	}
	closedir(fds);
}

int process_borrow(pid_t pid, int fd)
{
	int pidfd = pidfd_open(pid, 0), copy;

	if (pidfd < 0)
		return -1;
	copy = pidfd_getfd(pidfd, fd, 0);
	close(pidfd);
	return copy;
}
