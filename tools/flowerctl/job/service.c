// SPDX-License-Identifier: GPL-2.0-only
/*
 * How an ordinary user's "flowerctl run" gets into the background.  It sends its policy to
 * flowerctl.socket, and systemd starts "flowerctl serve" as root on that connection.  That
 * moves the process that connected into a new job, and stays as its janitor.  Their set, pause
 * and resume go the same way, and reach only the jobs that the same user has begun.
 *
 * The server takes no path, descriptor or process ID from its client.  What it has to say
 * goes back a line to a packet, and READY says that it has done what was asked.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/pidfd.h>
#include <sys/un.h>
#include <unistd.h>

#include "job/job.h"

#define SOCKET_PATH	"/run/flowerctl.socket"
#define READY		'\0'
#define PATIENCE_S	10	/* a client sends its request at once */

struct request {
	char		version[64];
	struct policy	policy;
	struct change	change;
	char		name[JOB_NAME_SIZE];
	__u8		steers;		/* the jobs of that name, and begins none */
	__u8		is_adopted;
	__u8		tells_outcome;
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

/* Returns the connection. */
static int ask(struct request *request, const char *name)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SOCKET_PATH };
	int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	snprintf(request->version, sizeof(request->version), VERSION);
	snprintf(request->name, sizeof(request->name), "%s", name);
	if (server < 0 || connect(server, (const struct sockaddr *)&address, sizeof(address)))
		return fail("%s needs root: use sudo, or have root run: %s (%s)",
			    request->steers ? "steering a job" : "attaching a BPF program",
			    "systemctl enable --now flowerctl.socket", strerror(errno));
	if (send(server, request, sizeof(*request), MSG_NOSIGNAL) < 0 || wait_until_ready(server))
		return request->steers ? -1 :
		       fail("flowerctl.socket did not put the command in the background");
	return server;
}

int service_start_job(struct job *job)
{
	struct request request = {
		.policy = job->policy,
		.change = job->change,
		.is_adopted = job->is_adopted,
		.tells_outcome = job->tells_outcome,
	};

	job->exit_socket = ask(&request, job->name);
	if (job->exit_socket < 0)
		return -1;
	/* Under inetd the standard error is the connection. */
	if (job->uses_syslog)
		return 0;
	return detach(NULL, relay_warnings,
		      &(struct relay){ job->exit_socket, pidfd_open(job->pid, 0) });
}

int service_steer(const char *wanted, const struct change *change)
{
	return ask(&(struct request){ .change = *change, .steers = true }, wanted) < 0 ? -1 : 0;
}

/* Root may load and select any controller, and the client must gain nothing by that. */
static bool may_select(const char *cc)
{
	char allowed[1024];

	read_text("/proc/sys/net/ipv4/tcp_allowed_congestion_control", allowed, sizeof(allowed));
	return !*cc || !strcmp(cc, "flower") || is_listed(cc, allowed);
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
	policy->is_detached = false;
	if (policy->receive > DOWNLOAD_OTHER_CC || !change_is_valid(&request->change) ||
	    !is_a_name(request->name))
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

static int say_ready(void)
{
	send(STDIN_FILENO, &(char){ READY }, 1, MSG_NOSIGNAL);
	return 0;
}

static int serve_job(const struct request *request, const struct ucred *client)
{
	struct job job = {
		.policy = request->policy,
		.change = request->change,
		.owner = client->uid,
		.group = client->gid,
		.pid = client->pid,
		.exit_socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
		.is_adopted = request->is_adopted,
		.tells_outcome = request->tells_outcome,
	};

	job_set_name(&job, request->name);
	if (check_client(client) || job_prepare(&job))
		return -1;
	if (check_client(client) || cgroup_join(job.cgroup, job.pid)) {
		rmdir(job.cgroup);
		return -1;
	}

	say_ready();
	close_inherited_fds();
	signal(SIGPIPE, SIG_IGN);
	janitor_work(&job);
	return 0;
}

/* The request is on standard input. */
int service_answer(const struct ucred *client)
{
	struct request request;

	if (read_request(&request))
		return -1;
	if (request.steers)
		return jobs_steer(request.name, &request.change, client->uid) ?: say_ready();
	return serve_job(&request, client);
}
