// SPDX-License-Identifier: GPL-2.0-only
/* Do the settings of TCP let a background transfer measure delay and fill the link? */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "doctor/doctor.h"

#define SYSCTL_DIR	"/proc/sys/net/ipv4/"
#define GEO_RTT_US	(600 * USEC_PER_MSEC)

/*
 * Buffer sizes, in bandwidth-delay products.  A buffer also pays for the
 * kernel's bookkeeping and for data that waits, so under two it limits the
 * rate.  Four leaves room to repair a loss at full speed.
 */
#define NEEDED_BDPS	2
#define ADVISED_BDPS	4

void check_timestamps(struct report *report, const struct flows *flows)
{
	static const char harm[] = "so a busy reverse path will slow background transfers";
	char setting[16];

	read_text(SYSCTL_DIR "tcp_timestamps", setting, sizeof(setting));
	if (!strcmp(setting, "0")) {
		report_problem(report, "timestamps", "sudo sysctl -w net.ipv4.tcp_timestamps=1",
			       "TCP timestamps are off, %s", harm);
		return;
	}

	for (size_t i = 0; i < flows->count; i++) {
		const struct flow *flow = &flows->flow[i];

		if (flow->tcp.tcpi_options & TCPI_OPT_TIMESTAMPS)
			continue;
		report_problem(report, "timestamps",
			       "on that peer: sysctl -w net.ipv4.tcp_timestamps=1, and connect again",
			       "the connection to %s has no TCP timestamps, %s",
			       flow->peer.address, harm);
		return;
	}
	report_ok(report, "timestamps", "TCP timestamps are on");
}

static void check_buffer(struct report *report, const struct link_facts *link,
			 const char *sysctl, enum direction way)
{
	double rate_bps = link->rate_bps[way];
	double rtt_us = link->rtt_us ?: GEO_RTT_US;
	double bdp_bytes = rate_bps / 8 * rtt_us / USEC_PER_SEC;
	double advised = ADVISED_BDPS * bdp_bytes, enough_bps;
	char path[64], text[64], finding[128], fix[256];
	int least, initial, most;

	snprintf(path, sizeof(path), SYSCTL_DIR "%s", sysctl);
	read_text(path, text, sizeof(text));
	if (sscanf(text, "%d %d %d", &least, &initial, &most) != 3) {
		report_problem(report, "buffers", "mount /proc", "cannot read %s", path);
		return;
	}

	enough_bps = 8.0 * most / NEEDED_BDPS * USEC_PER_SEC / rtt_us;
	snprintf(finding, sizeof(finding), "%s is enough to %s %.1f Mbit/s at %g ms",
		 sysctl, way_names[way], enough_bps / BITS_PER_MBIT, rtt_us / USEC_PER_MSEC);
	if (!rate_bps) {
		report_unchecked(report, "buffers", "give --rate and --rtt; %s", finding);
		return;
	}
	if (enough_bps >= rate_bps) {
		report_ok(report, "buffers", "%s", finding);
		return;
	}

	if (NEEDED_BDPS * bdp_bytes > INT_MAX)
		snprintf(fix, sizeof(fix), "use several connections: no buffer is that large");
	else
		snprintf(fix, sizeof(fix), "sudo sysctl -w net.ipv4.%s='%d %d %.0f'",
			 sysctl, least, initial, advised < INT_MAX ? advised : INT_MAX);
	report_problem(report, "buffers", fix, "%s, not %g Mbit/s", finding,
		       rate_bps / BITS_PER_MBIT);
}

void check_buffers(struct report *report, const struct link_facts *link)
{
	check_buffer(report, link, "tcp_wmem", SEND);
	check_buffer(report, link, "tcp_rmem", RECEIVE);
}
