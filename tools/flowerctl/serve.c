// SPDX-License-Identifier: GPL-2.0-only
/*
 * How an ordinary user's "flowerctl run" gets into the background.  It sends its policy to
 * flowerctl.socket, and systemd starts "flowerctl serve" as root on that connection.  That
 * moves the process that connected into a new job, and stays as its janitor.
 *
 * The server takes no path, descriptor or process ID from its client.  What it has to say
 * goes back a line to a packet, and READY says that the job has begun.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "job.h"

#define SOCKET_PATH	"/run/flowerctl.socket"
#define READY		'\0'
#define PATIENCE_S	10	/* a client sends its request at once */

struct request {
	char		version[16];
	struct policy	policy;
	char		name[JOB_NAME_SIZE];
};

/* Returns 1 after a line, 0 at READY, and -1 if the server has gone. */
static int relay_line(int server)
{
	char line[2048];
	ssize_t length = recv(server, line, sizeof(line), 0);

	if (length <= 0)
		return -1;
	if (line[0] == READY)
		return 0;
	fwrite(line, 1, length, stderr);
	return 1;
}

static int wait_until_ready(int server)
{
	int result;

	do {
		result = relay_line(server);
	} while (result > 0);
	return result;
}

struct relay {
	int	server;
	int	command;	/* a pidfd */
};

/* systemd keeps the connection open for as long as the server runs, and that waits for us. */
static void relay_warnings(const void *data)
{
	const struct relay *relay = data;
	struct pollfd waits[] = { { relay->server, POLLIN }, { relay->command, POLLIN } };

	while (poll(waits, ARRAY_SIZE(waits), -1) > 0 && waits[0].revents &&
	       relay_line(relay->server) > 0)
		;
}

int ask_for_job(const struct job *job)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SOCKET_PATH };
	int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct request request = { .version = VERSION, .policy = job->policy };

	if (server < 0 || connect(server, (const struct sockaddr *)&address, sizeof(address)))
		return fail("attaching a BPF program needs root: use sudo, or %s (%s)",
			    "have root run: systemctl enable --now flowerctl.socket",
			    strerror(errno));

	memcpy(request.name, job->name, sizeof(request.name));
	if (send(server, &request, sizeof(request), MSG_NOSIGNAL) < 0 || wait_until_ready(server))
		return fail("flowerctl.socket did not put the command in the background");

	/* Under inetd the standard error is the connection. */
	if (job->uses_syslog)
		return 0;
	return detach(NULL, relay_warnings,
		      &(struct relay){ server, syscall(SYS_pidfd_open, job->pid, 0) });
}

/* Root may load and select any controller, and the client must gain nothing by that. */
static bool may_select(const char *cc)
{
	char allowed[1024];

	read_text("/proc/sys/net/ipv4/tcp_allowed_congestion_control", allowed, sizeof(allowed));
	return !*cc || !strcmp(cc, "flower") || is_listed(cc, allowed);
}

static bool is_cap_or_none(__u64 rate_bps)
{
	return !rate_bps || is_a_cap(rate_bps);
}

static int read_request(struct request *request)
{
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	struct policy *policy = &request->policy;

	setsockopt(STDIN_FILENO, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (recv(STDIN_FILENO, request, sizeof(*request), MSG_TRUNC) != sizeof(*request) ||
	    strncmp(request->version, VERSION, sizeof(request->version)))
		return fail("flowerctl.socket serves only flowerctl " VERSION);

	request->name[JOB_NAME_SIZE - 1] = '\0';
	policy->cc[CC_NAME_SIZE - 1] = '\0';
	memset(policy->invocation, 0, INVOCATION_SIZE);
	if (policy->receive > DOWNLOAD_OTHER_CC || !is_cap_or_none(policy->max_rate_bps[SEND]) ||
	    !is_cap_or_none(policy->max_rate_bps[RECEIVE]))
		return fail("the request to flowerctl.socket makes no sense");
	if (!may_select(policy->cc))
		return fail("only root may select '%s'", policy->cc);
	return 0;
}

/* If the client has gone, its ID may be someone else's by now. */
static int check_client(const struct ucred *client)
{
	struct stat process;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", client->pid);
	if (stat(path, &process) || process.st_uid != client->uid)
		return fail("the process that asked has gone");
	return 0;
}

int serve_command(const struct options *options)
{
	struct request request;
	struct job job = {};
	socklen_t size = sizeof(struct ucred);
	struct ucred client;

	if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &client, &size))
		usage_error("serve is started by flowerctl.socket");
	if (read_request(&request) || check_client(&client))
		return EXIT_FAILURE;

	job.policy = request.policy;
	job.pid = client.pid;
	memcpy(job.name, request.name, sizeof(job.name));
	if (job_prepare(&job))
		return EXIT_FAILURE;
	if (check_client(&client) || cgroup_join(job.cgroup, job.pid)) {
		rmdir(job.cgroup);
		return EXIT_FAILURE;
	}

	send(STDIN_FILENO, &(char){ READY }, 1, MSG_NOSIGNAL);
	close_inherited_fds();
	signal(SIGPIPE, SIG_IGN);
	janitor_work(&job);
	return EXIT_SUCCESS;
}
