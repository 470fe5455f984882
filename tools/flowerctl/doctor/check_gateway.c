// SPDX-License-Identifier: GPL-2.0-only
/* On a router: can the gateway run, and does anything get past it? */
#include <errno.h>
#include <string.h>

#include "doctor/doctor.h"
#include "lib/netlink.h"

#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>

static bool is_on(const char *sysctl)
{
	char value[8];

	return read_text(sysctl, value, sizeof(value)) && strcmp(value, "0");
}

static int take_flowtable(const struct nlmsghdr *header, void *name)
{
	attribute_copy(attribute(header, sizeof(struct nfgenmsg), NFTA_FLOWTABLE_NAME), name,
		       NAME_MAX);
	return 0;
}

static void check_offload(struct report *report)
{
	char name[NAME_MAX + 1] = "";
	struct question question;

	question_begin(&question, NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETFLOWTABLE, true,
		       sizeof(struct nfgenmsg));
	if (question_ask(&question, NETLINK_NETFILTER, take_flowtable, name))
		report_unchecked(report, "gateway", "flow offload: %s", strerror(errno));
	else if (*name)
		report_problem(report, "gateway", "turn flow offloading off in the firewall",
			       "the flowtable '%s' may hide other hosts' traffic from the count",
			       name);
	else
		report_ok(report, "gateway", "no flow offload hides other hosts' traffic");
}

static void check_figures(struct report *report, const struct relayed *relayed)
{
	if (relayed->passed)
		report_problem(report, "gateway",
			       "raise --max-connections, and let this host connect to the outside",
			       "%.0f chosen connection(s) have passed untouched", relayed->passed);
	if (relayed->quic_passed)
		report_problem(report, "gateway", "add --refuse-quic, so that the hosts use TCP",
			       "%.0f QUIC flow(s) of the chosen hosts have passed it by",
			       relayed->quic_passed);
	if (!relayed->passed && !relayed->quic_passed)
		report_ok(report, "gateway", "it is running, and nothing has passed it by");
}

/* Many a host forwards for its containers, and has no use for one.  So that is no problem. */
void check_gateway(struct report *report)
{
	bool forwards = is_on("/proc/sys/net/ipv4/ip_forward") ||
			is_on("/proc/sys/net/ipv6/conf/all/forwarding");
	char version[256];
	struct relayed relayed;

	if (!relayed_read(&relayed)) {
		if (forwards && !read_output((const char *const []){ "nft", "-v", NULL }, version,
					     sizeof(version)))
			report_unchecked(report, "gateway", "it would need nft, from nftables");
		return;
	}
	if (!forwards)
		report_problem(report, "gateway", "sudo sysctl -w net.ipv4.ip_forward=1",
			       "this host forwards nothing");
	check_figures(report, &relayed);
	check_offload(report);
}
