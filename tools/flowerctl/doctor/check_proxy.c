// SPDX-License-Identifier: GPL-2.0-only
/*
 * Is there a split-TCP proxy?  Satellite modems acknowledge TCP themselves, so
 * the controller sees only the cable to the modem.  They let ping through, so
 * the sign is a TCP round trip far shorter than the path's.
 */
#include <netdb.h>
#include <string.h>

#include "doctor/doctor.h"

/* Only a fresh round-trip time holds the same queue as the ping does. */
#define FRESH_MS	10000

#define MAX_PEERS	4	/* each costs seconds */
#define PINGS		3

#define TUNNEL_FIX \
	"send the transfer through a UDP tunnel such as WireGuard, " \
	"or turn off the modem's TCP acceleration"

static void judge(struct report *report, const struct link_facts *link,
		  const char *address, double tcp_us)
{
	double ping_us = ping(address, PINGS).least_us;
	double path_us = ping_us ?: link->rtt_us;
	const char *source = ping_us ? "ping takes" : "--rtt is";

	if (!path_us)
		report_unchecked(report, "proxy", "ping %s failed: give --rtt", address);
	else if (is_proxied(tcp_us, path_us))
		report_problem(report, "proxy", TUNNEL_FIX,
			       "TCP to %s is answered in %.0f ms but %s %.0f ms: %s",
			       address, tcp_us / USEC_PER_MSEC, source, path_us / USEC_PER_MSEC,
			       "a proxy splits the connection, which then cannot yield");
	else
		report_ok(report, "proxy", "TCP to %s is answered in %.0f ms and %s %.0f ms",
			  address, tcp_us / USEC_PER_MSEC, source, path_us / USEC_PER_MSEC);
}

static void check_named_peer(struct report *report, const struct link_facts *link)
{
	struct peer peer;

	if (peer_reach(&peer, link->peer_host, link->peer_port))
		judge(report, link, peer.address, peer.handshake_us);
	else
		report_problem(report, "proxy",
			       "give --peer a host and port that accept connections", "%s",
			       peer.error);
	if (peer.all)
		freeaddrinfo(peer.all);
}

static bool is_among(const char *address, const char *const *addresses, size_t count)
{
	while (count--) {
		if (!strcmp(address, addresses[count]))
			return true;
	}
	return false;
}

/* One that only receives has TCP's own estimate from its handshake. */
static double fresh_rtt_us(const struct flow *flow)
{
	const struct tcp_info *tcp = &flow->tcp;

	if (tcp->tcpi_last_data_sent <= FRESH_MS)
		return tcp->tcpi_rtt;
	if (flow->download.base_us)
		return flow->download.base_us + flow->download.info.qdelay_us;
	return tcp->tcpi_rcv_rtt ?: tcp->tcpi_rtt;
}

static void check_live_peers(struct report *report, const struct link_facts *link,
			     const struct flows *flows)
{
	const char *judged[MAX_PEERS];
	size_t count = 0;

	for (size_t i = 0; i < flows->count && count < MAX_PEERS; i++) {
		const struct flow *flow = &flows->flow[i];

		if (MIN(flow->tcp.tcpi_last_data_sent, flow->tcp.tcpi_last_data_recv) > FRESH_MS ||
		    is_among(flow->peer.address, judged, count))
			continue;
		judge(report, link, flow->peer.address, fresh_rtt_us(flow));
		judged[count++] = flow->peer.address;
	}
	if (!count)
		report_unchecked(report, "proxy", "no transfer runs: give --peer");
}

void check_proxy(struct report *report, const struct link_facts *link, const struct flows *flows)
{
	if (*link->peer_host)
		check_named_peer(report, link);
	else
		check_live_peers(report, link, flows);
}
