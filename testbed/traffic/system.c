// SPDX-License-Identifier: GPL-2.0-only
/* System calls that either work or end the run. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "traffic.h"

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

long check(long result, const char *what)
{
	if (result < 0)
		die("%s: %s", what, strerror(errno));
	return result;
}

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		die("out of memory");
	return memory;
}

void enter(enum node node)
{
	static const char * const names[NODES] = { "sender", "near", "far", "receiver" };
	static enum node current = MAX_NODES;
	static int fds[MAX_NODES];
	char path[PATH_MAX];

	if (node == current)
		return;
	if (!fds[node]) {
		if (node < NODES)
			snprintf(path, sizeof(path), "/run/netns/%s", names[node]);
		else
			snprintf(path, sizeof(path), "/run/netns/host%d", node - NODES);
		fds[node] = check(open(path, O_RDONLY | O_CLOEXEC), path);
	}
	check(setns(fds[node], CLONE_NEWNET), "setns");
	current = node;
}

/* That which play.sh has made for a receiver, or the root if @name is NULL. */
void join_cgroup(const char *name)
{
	char path[PATH_MAX] = "/sys/fs/cgroup/cgroup.procs";
	int fd;

	if (name)
		snprintf(path, sizeof(path), "/sys/fs/cgroup/%s.scope/cgroup.procs", name);
	fd = check(open(path, O_WRONLY | O_CLOEXEC), path);
	check(write(fd, "0", 1), path);
	close(fd);
}

static struct {
	int send, receive;
} buffer_bytes;

/* For TCP sockets, where the namespaces' defaults are left small for other programs. */
void add_buffers(void)
{
	buffer_bytes.send = plan_number("send");
	buffer_bytes.receive = plan_number("receive");
}

static void set_buffer(int fd, int name, int bytes)
{
	if (bytes)
		set_option(fd, SOL_SOCKET, name, bytes / 2);	/* the kernel doubles it */
}

/* A non-blocking socket in the endpoint's namespace, bound to its address. */
int open_socket(const struct endpoint *end, int type)
{
	int fd;

	enter(end->node);
	fd = check(socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket");
	if (type == SOCK_STREAM) {
		set_buffer(fd, SO_SNDBUFFORCE, buffer_bytes.send);
		set_buffer(fd, SO_RCVBUFFORCE, buffer_bytes.receive);
	}
	check(bind(fd, (const struct sockaddr *)&end->address, sizeof(end->address)), "bind");
	return fd;
}

void set_option(int fd, int level, int name, int value)
{
	if (setsockopt(fd, level, name, &value, sizeof(value)))
		die("socket option %d of level %d: %s", name, level, strerror(errno));
}
