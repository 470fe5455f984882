// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each chosen host is a job.  A socket belongs for good to the cgroup in which it was opened, so
 * the job's one process does nothing but open sockets and hand them to the gateway.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gateway/gateway.h"

/* Each has two processes, and some megabytes in the kernel. */
#define MOST_HOSTS	128
/* To make room for another, a job is ended that has had no connection for this long. */
#define IDLE_US		(600 * USEC_PER_SEC)
/* If a job cannot begin, its host goes untouched for this long. */
#define RETRY_US	(10 * USEC_PER_SEC)
/* Room for a request from each handshake. */
#define CHANNEL_BYTES	(1024 * 1024)

static struct host hosts[MOST_HOSTS];

union rights {
	struct cmsghdr	header;
	char		room[CMSG_SPACE(sizeof(int))];
};

static void send_socket(int channel, int sock)
{
	union rights rights = { .header = { CMSG_LEN(sizeof(sock)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ "", 1 },
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sock < 0 ? 0 : sizeof(rights),
	};

	memcpy(CMSG_DATA(&rights.header), &sock, sizeof(sock));
	sendmsg(channel, &message, MSG_NOSIGNAL);
}

/* It must hold no socket of the gateway's, or that would not be reset when the gateway dies. */
static noreturn void supply_sockets(int channel, const char *name, const struct job *pattern)
{
	struct job job = *pattern;
	sigset_t none;
	int family;

	dup2(channel, STDIN_FILENO);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	job.pid = getpid();
	job_set_name(&job, name);
	if (job_enter(&job))
		_exit(EXIT_FAILURE);

	while (recv(STDIN_FILENO, &family, sizeof(family), 0) == sizeof(family)) {
		int sock = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

		send_socket(STDIN_FILENO, sock);
		close(sock);
	}
	_exit(EXIT_SUCCESS);
}

static void channel_ready(struct watch *channel)
{
	struct host *host = container_of(channel, struct host, channel);
	union rights rights = {};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = sizeof(rights),
	};
	ssize_t length = recvmsg(channel->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	int sock = -1;

	if (length < 0 && (errno == EAGAIN || errno == EBADF))
		return;
	if (length <= 0) {
		fail("the job of %s has ended, so for now its new connections pass untouched",
		     host->name);
		watch_stop(channel);
	} else if (message.msg_controllen) {
		memcpy(&sock, CMSG_DATA(&rights.header), sizeof(sock));
	}
	handshake_take_socket(host, sock);
}

static void host_start(struct host *host, const struct job *pattern)
{
	int ends[2];

	host->started_us = now_us();
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return;
	if (!fork())
		supply_sockets(ends[1], host->name, pattern);
	close(ends[1]);
	set_option(ends[0], SOL_SOCKET, SO_SNDBUFFORCE, CHANNEL_BYTES);
	host->channel = (struct watch){ ends[0], channel_ready };
	watch_start(&host->channel, EPOLLIN);
}

/* Its own place, or else one that was never used, or else that of the longest idle; or NULL. */
static struct host *place_for(const char *name)
{
	struct host *oldest = NULL;

	for (struct host *host = hosts; host < hosts + MOST_HOSTS; host++) {
		if (!*host->name || !strcmp(host->name, name))
			return host;
		if (!host->connections && now_us() - host->used_us > IDLE_US &&
		    (!oldest || host->used_us < oldest->used_us))
			oldest = host;
	}
	return oldest;
}

/* With its job begun as @pattern says; or NULL. */
struct host *host_find(const char *name, const struct job *pattern)
{
	struct host *host = place_for(name);

	if (!host)
		return NULL;
	if (strcmp(host->name, name)) {
		if (*host->name)
			watch_stop(&host->channel);
		*host = (struct host){ .channel.fd = -1 };
		snprintf(host->name, sizeof(host->name), "%s", name);
	}
	host->used_us = now_us();
	if (host->channel.fd < 0 && (!host->started_us || now_us() - host->started_us > RETRY_US))
		host_start(host, pattern);
	return host->channel.fd < 0 ? NULL : host;
}

/* It will come to handshake_take_socket(). */
bool host_ask_for_socket(struct host *host, int family)
{
	return send(host->channel.fd, &family, sizeof(family), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}
