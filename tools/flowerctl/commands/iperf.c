// SPDX-License-Identifier: GPL-2.0-only
/*
 * The client's side of iperf3's protocol.  The iperf3 program cannot do this job: a
 * server takes one test at a time, and all streams of a test get the same controller.
 *
 * The server announces each state in one byte.  Parameters and results are JSON after
 * a 32-bit length.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/sock_diag.h>

#include "commands/iperf.h"

enum {
	ACCESS_DENIED		= -1,
	TEST_START		= 1,
	TEST_RUNNING		= 2,
	TEST_END		= 4,
	PARAM_EXCHANGE		= 9,
	CREATE_STREAMS		= 10,
	EXCHANGE_RESULTS	= 13,
	DISPLAY_RESULTS		= 14,
	IPERF_DONE		= 16,
};

#define COOKIE_SIZE	37
#define EXIT_CUT	3	/* of a pump that has met the limit */
#define PATIENCE_S	30	/* several lost packets on a bloated satellite link */

/*
 * Before version 3.16 the server has one thread, and a write that blocks on one stream
 * starves the other.  A socket that is ready takes a block this small, and "burst" has
 * the server write one at a time.
 */
#define BLOCK_BYTES	4096
#define PARAMETERS \
	"{\"tcp\":true,\"time\":%u,\"parallel\":%u,%s\"len\":%d,\"burst\":1," \
	"\"congestion\":\"cubic\"}"
#define NO_RESULTS \
	"{\"cpu_util_total\":0,\"cpu_util_user\":0,\"cpu_util_system\":0," \
	"\"sender_has_retransmits\":0,\"streams\":[]}"

static int put(int sock, const void *data, size_t size)
{
	if (send(sock, data, size, MSG_NOSIGNAL) != (ssize_t)size)
		return fail("cannot write to the iperf3 server: %s", strerror(errno));
	return 0;
}

static int put_state(int sock, char state)
{
	return put(sock, &state, 1);
}

static int put_json(int sock, const char *text)
{
	__be32 length = htonl(strlen(text));

	return put(sock, &length, sizeof(length)) ?: put(sock, text, strlen(text));
}

/* With no @data, TCP discards it. */
static int get(int sock, void *data, size_t size)
{
	ssize_t got = recv(sock, data, size, MSG_WAITALL | (data ? 0 : MSG_TRUNC));

	if (got == (ssize_t)size)
		return 0;
	if (got < 0 && errno == EAGAIN)
		return fail("no answer in %d s: is that an iperf3 server?", PATIENCE_S);
	return fail("the iperf3 server has closed the connection");
}

static int expect(int sock, signed char wanted)
{
	signed char state;

	if (get(sock, &state, 1))
		return -1;
	if (state == wanted)
		return 0;
	if (state == ACCESS_DENIED)
		return fail("the iperf3 server is busy with another test");
	return fail("the server refuses the test, or is not iperf3 (it answers %d)", state);
}

static int skip_json(int sock)
{
	__be32 length;

	return get(sock, &length, sizeof(length)) ?: get(sock, NULL, ntohl(length));
}

/*
 * The cookie tells the server which connections belong together.  A server that has one
 * stream of a download spins until the next is there, so all connect before any sends it.
 */
static int introduce(const int *socks, unsigned int count, const struct addrinfo *server,
		     const char *cookie)
{
	for (unsigned int i = 0; i < count; i++) {
		if (connect(socks[i], server->ai_addr, server->ai_addrlen))
			return fail("cannot connect to the iperf3 server: %s", strerror(errno));
	}
	for (unsigned int i = 0; i < count; i++) {
		if (put(socks[i], cookie, COOKIE_SIZE))
			return -1;
	}
	return 0;
}

/* The parent has the sockets too, so closing them would not stop the data. */
static void keep_to_limit(const struct iperf *test)
{
	const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
	double bytes = 0;

	for (unsigned int i = 0; test->most_bytes && i < test->streams; i++)
		bytes += iperf_bytes(test, i);
	if (bytes <= test->most_bytes)
		return;
	for (unsigned int i = 0; i < test->streams; i++) {
		if (connect(test->stream[i], &nowhere, sizeof(nowhere)))
			shutdown(test->stream[i], SHUT_RDWR);
	}
	_exit(EXIT_CUT);
}

static noreturn void pump(const struct iperf *test, int sock, pid_t parent)
{
	static char block[1 << 16];

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);

	/* A modem may compress zeros. */
	if (getrandom(block, sizeof(block), 0) < 0)
		_exit(EXIT_FAILURE);
	while ((test->download ? recv(sock, block, sizeof(block), 0) :
				 send(sock, block, sizeof(block), MSG_NOSIGNAL)) > 0)
		keep_to_limit(test);
	_exit(EXIT_SUCCESS);
}

static int start_pumps(struct iperf *test)
{
	pid_t parent = getpid();

	for (unsigned int i = 0; i < test->streams; i++) {
		test->pump[i] = fork();
		if (test->pump[i] < 0)
			return fail("cannot start a process: %s", strerror(errno));
		if (!test->pump[i])
			pump(test, test->stream[i], parent);
	}
	return 0;
}

/* After a failure the caller must exit, which ends the test. */
int iperf_start(struct iperf *test)
{
	/* What is still in a stream's buffer at the end must not go on filling the link. */
	const struct linger discard = { .l_onoff = true };
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	char cookie[COOKIE_SIZE] = "", parameters[256];

	test->control = socket(test->server->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	setsockopt(test->control, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	snprintf(cookie, sizeof(cookie), "flowerctl-%d-%ld", getpid(), (long)time(NULL));
	snprintf(parameters, sizeof(parameters), PARAMETERS, test->seconds, test->streams,
		 test->download ? "\"reverse\":true," : "", BLOCK_BYTES);

	if (introduce(&test->control, 1, test->server, cookie) ||
	    expect(test->control, PARAM_EXCHANGE) || put_json(test->control, parameters) ||
	    expect(test->control, CREATE_STREAMS))
		return -1;

	for (unsigned int i = 0; i < test->streams; i++)
		setsockopt(test->stream[i], SOL_SOCKET, SO_LINGER, &discard, sizeof(discard));
	if (introduce(test->stream, test->streams, test->server, cookie) ||
	    expect(test->control, TEST_START) || expect(test->control, TEST_RUNNING))
		return -1;
	return start_pumps(test);
}

/*
 * No count says how much waits behind a hole.  Taking all segments as full gives too much if
 * some were small, and the memory in use bounds that error: it is next to none without a hole.
 */
static double bytes_behind_holes(int sock, const struct tcp_info *tcp)
{
	double bytes = (double)tcp->tcpi_data_segs_in * tcp->tcpi_rcv_mss -
		       tcp->tcpi_bytes_received;
	__u32 memory[SK_MEMINFO_VARS] = {};
	socklen_t size = sizeof(memory);

	getsockopt(sock, SOL_SOCKET, SO_MEMINFO, memory, &size);
	return MIN(MAX(bytes, 0), memory[SK_MEMINFO_RMEM_ALLOC]);
}

/* What has got through so far.  A repair holds a whole window back, so that counts too. */
double iperf_bytes(const struct iperf *test, unsigned int stream)
{
	struct tcp_info tcp = {};
	socklen_t size = sizeof(tcp);

	getsockopt(test->stream[stream], IPPROTO_TCP, TCP_INFO, &tcp, &size);
	if (test->download)
		return tcp.tcpi_bytes_received + bytes_behind_holes(test->stream[stream], &tcp);
	return tcp.tcpi_bytes_acked + (double)tcp.tcpi_sacked * tcp.tcpi_snd_mss;
}

/* If so, the streams' counts are lost, and the caller must exit. */
bool iperf_was_cut(const struct iperf *test)
{
	for (unsigned int i = 0; i < test->streams; i++) {
		siginfo_t end = {};

		if (!waitid(P_PID, test->pump[i], &end, WEXITED | WNOHANG | WNOWAIT) &&
		    end.si_code == CLD_EXITED && end.si_status == EXIT_CUT)
			return true;
	}
	return false;
}

int iperf_finish(struct iperf *test)
{
	int error = put_state(test->control, TEST_END) ?: expect(test->control, EXCHANGE_RESULTS);

	for (unsigned int i = 0; i < test->streams; i++) {
		kill(test->pump[i], SIGKILL);
		waitpid(test->pump[i], NULL, 0);
		close(test->stream[i]);
	}
	if (error || put_json(test->control, NO_RESULTS) || skip_json(test->control) ||
	    expect(test->control, DISPLAY_RESULTS) || put_state(test->control, IPERF_DONE))
		return -1;

	close(test->control);
	return 0;
}
