/* SPDX-License-Identifier: GPL-2.0-only */
/* One test against an iperf3 server, on sockets that the caller has prepared. */
#ifndef IPERF_H
#define IPERF_H

#include <netdb.h>

#include "commands/commands.h"

#define IPERF_PORT		"5201"
#define IPERF_MAX_STREAMS	2

/**
 * struct iperf - a test
 * @server: where it listens
 * @download: the server sends
 * @seconds: how long the caller will let it run
 * @most_bytes: reset the streams once they have moved more than this; 0 for no limit
 * @streams: how many of @stream are used
 * @stream: sockets that are not yet connected; iperf_finish() closes them
 * @control: the connection that carries the test's states
 * @pump: the processes that keep each stream busy
 */
struct iperf {
	const struct addrinfo	*server;
	bool			download;
	unsigned int		seconds;
	double			most_bytes;
	unsigned int		streams;
	int			stream[IPERF_MAX_STREAMS];
	int			control;
	pid_t			pump[IPERF_MAX_STREAMS];
};

int iperf_start(struct iperf *test);
double iperf_bytes(const struct iperf *test, unsigned int stream);
bool iperf_was_cut(const struct iperf *test);
int iperf_finish(struct iperf *test);

#endif /* IPERF_H */
