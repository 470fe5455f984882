// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl run: move into a new cgroup that carries the policy, then become
 * the command.  As no process stands in between, signals, job control, the
 * standard streams and the exit status are simply the command's own.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "flowerctl.h"

#define INHERITED_DOWNLOAD "what the inherited socket %d receives is NOT in the background"

static int socket_option(int fd, int name)
{
	socklen_t size = sizeof(int);
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &size);
	return value;
}

static bool is_tcp(int fd)
{
	int protocol = socket_option(fd, SO_PROTOCOL);

	return socket_option(fd, SO_TYPE) == SOCK_STREAM &&
	       (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP);
}

/* Under inetd the standard error is the connection, and a warning there would break it. */
static void warn_of_download(int fd)
{
	if (is_tcp(STDERR_FILENO))
		syslog(LOG_WARNING, INHERITED_DOWNLOAD, fd);
	else
		fail(INHERITED_DOWNLOAD, fd);
}

/* A socket stays in the cgroup where it was opened, as under inetd or ">/dev/tcp/". */
static void adopt_socket(int fd, const void *data)
{
	const struct policy *policy = data;
	int tos = TOS_LE;

	if (!is_tcp(fd))
		return;

	if (policy->receive == DOWNLOAD_STEERED)
		warn_of_download(fd);
	if (!*policy->cc)
		exit(EXIT_NO_EFFECT);
	if (setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, policy->cc, strlen(policy->cc))) {
		fail("the inherited socket %d cannot use '%s': %s", fd, policy->cc,
		     strerror(errno));
		exit(EXIT_NO_EFFECT);
	}
	if (policy->mark) {
		setsockopt(fd, IPPROTO_IP, IP_TOS, &tos, sizeof(tos));
		setsockopt(fd, IPPROTO_IPV6, IPV6_TCLASS, &tos, sizeof(tos));
	}
}

static int enter_background(const struct policy *policy)
{
	char cgroup[PATH_MAX];
	struct bpf_object *bpf;

	/* The janitor inherits this hold on the module. */
	if (controller_hold(policy) < 0 || cgroup_create(getpid(), cgroup))
		return -1;

	bpf = policy_attach(policy, cgroup);
	if (!bpf || janitor_start(cgroup, bpf, policy->cc)) {
		rmdir(cgroup);
		return -1;
	}
	if (cgroup_join(cgroup, getpid()) || policy_verify(policy))
		return -1;

	visit_inherited_fds(adopt_socket, policy);
	return 0;
}

int run_command(const struct options *options)
{
	char **argv = options->operands;
	int error;

	if (!argv[0])
		usage_error("run needs a command");
	if (enter_background(&options->policy) || become_sudo_caller())
		return EXIT_NO_EFFECT;

	execvp(argv[0], argv);
	error = errno;
	fail("cannot run '%s': %s", argv[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
