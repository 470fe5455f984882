// SPDX-License-Identifier: GPL-2.0-only
/* Reach the host that the user has named, and time the way there by TCP and by ping. */
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor/doctor.h"

/* More than routers that answer ping slowly would explain. */
#define MIN_GAP_US	(100 * USEC_PER_MSEC)

#define CONNECT_SECONDS	10

/* Five a second.  Both times are 0 if none is answered. */
struct ping ping(const char *address, unsigned int count)
{
	char count_option[16], output[1024];
	const char *const argv[] = { "ping", "-nq", count_option, "-i0.2", "-W3", address, NULL };
	double least_ms, mean_ms;
	const char *summary;

	snprintf(count_option, sizeof(count_option), "-c%u", count);
	read_output(argv, output, sizeof(output));
	summary = strstr(output, "min/avg/max");
	if (!summary || sscanf(summary, "%*[^=]= %lf/%lf", &least_ms, &mean_ms) != 2)
		return (struct ping){};
	return (struct ping){ least_ms * USEC_PER_MSEC, mean_ms * USEC_PER_MSEC };
}

/* Returns 0, or an errno. */
static int time_handshake(const struct addrinfo *peer, double *rtt_us)
{
	struct timeval patience = { .tv_sec = CONNECT_SECONDS };
	int sock = socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct tcp_info tcp = {};
	socklen_t size = sizeof(tcp);
	int error = 0;

	if (sock < 0 || setsockopt(sock, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
	    connect(sock, peer->ai_addr, peer->ai_addrlen) ||
	    getsockopt(sock, IPPROTO_TCP, TCP_INFO, &tcp, &size))
		error = errno == EINPROGRESS ? ETIMEDOUT : errno;
	close(sock);
	*rtt_us = tcp.tcpi_rtt;
	return error;
}

/* Take the first address that accepts a connection.  Without one, @peer->error says why. */
bool peer_reach(struct peer *peer, const char *host, const char *port)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	int error = getaddrinfo(host, port, &hints, &peer->all);

	if (error) {
		peer->all = NULL;
		snprintf(peer->error, sizeof(peer->error), "cannot find %s: %s", host,
			 gai_strerror(error));
		return false;
	}

	for (peer->chosen = peer->all; peer->chosen; peer->chosen = peer->chosen->ai_next) {
		getnameinfo(peer->chosen->ai_addr, peer->chosen->ai_addrlen, peer->address,
			    sizeof(peer->address), NULL, 0, NI_NUMERICHOST);
		error = time_handshake(peer->chosen, &peer->handshake_us);
		if (!error)
			return true;
	}
	snprintf(peer->error, sizeof(peer->error), "cannot connect to port %s of %s: %s", port,
		 peer->address, strerror(error));
	return false;
}

/* Satellite modems acknowledge TCP themselves, and let ping through. */
bool is_proxied(double tcp_us, double path_us)
{
	return path_us > 2 * tcp_us && path_us - tcp_us > MIN_GAP_US;
}
