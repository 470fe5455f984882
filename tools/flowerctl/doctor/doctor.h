/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks of what would defeat a background transfer.  They change nothing. */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "gateway/gateway.h"

/* What the user has said of the link.  Each is zero or empty if unknown. */
struct link_facts {
	double		rate_bps[WAYS];
	double		rtt_us;
	char		peer_host[256];
	const char	*peer_port;
};

/* peer.c: these print nothing */
struct peer {
	struct addrinfo	*all;		/* for freeaddrinfo(), unless NULL */
	struct addrinfo	*chosen;
	char		address[64];	/* with room for a scope */
	double		handshake_us;
	char		error[512];
};

struct ping {
	double	least_us;
	double	mean_us;
};

bool peer_reach(struct peer *peer, const char *host, const char *port);
struct ping ping(const char *address, unsigned int count);
bool is_proxied(double tcp_us, double path_us);

/* doctor.c */
struct report;

int doctor_examine(const struct link_facts *link, bool json);	/* 1 after a problem */
__printf(3, 4) void report_ok(struct report *report, const char *check, const char *format, ...);
__printf(3, 4) void report_unchecked(struct report *report, const char *check,
				     const char *format, ...);
__printf(4, 5) void report_problem(struct report *report, const char *check, const char *fix,
				   const char *format, ...);

/* check_*.c */
void check_gateway(struct report *report);
void check_modules(struct report *report);
void check_programs(struct report *report);
void check_timestamps(struct report *report, const struct flows *flows);
void check_buffers(struct report *report, const struct link_facts *link);
void check_queues(struct report *report, const struct link_facts *link, const struct flows *flows);
void check_proxy(struct report *report, const struct link_facts *link, const struct flows *flows);

#endif /* DOCTOR_H */
