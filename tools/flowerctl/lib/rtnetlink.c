// SPDX-License-Identifier: GPL-2.0-only
/* Ask the kernel which devices a transfer leaves through, and what queues they have. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/pkt_sched.h>

#include "lib/netlink.h"
#include "lib/rtnetlink.h"

static void copy_name(char name[IF_NAMESIZE], const struct rtattr *attr)
{
	snprintf(name, IF_NAMESIZE, "%s", attr ? (const char *)RTA_DATA(attr) : "");
}

static int take_link(const struct nlmsghdr *header, void *data)
{
	const struct ifinfomsg *link = NLMSG_DATA(header);
	struct devices *devices = data;
	struct device *device = &devices->device[devices->count];

	if (link->ifi_flags & IFF_LOOPBACK)
		return 0;

	device->index = link->ifi_index;
	copy_name(device->name, attribute(header, sizeof(*link), IFLA_IFNAME));
	copy_name(device->kind,
		  nested(attribute(header, sizeof(*link), IFLA_LINKINFO), IFLA_INFO_KIND));
	devices->count++;
	return 0;
}

static int add_device(struct devices *devices, int index)
{
	struct question question;
	struct ifinfomsg *link = question_begin(&question, RTM_GETLINK, false, sizeof(*link));

	for (size_t i = 0; i < devices->count; i++) {
		if (devices->device[i].index == index)
			return 0;
	}
	if (devices->count == MAX_DEVICES) {
		errno = E2BIG;
		return -1;
	}
	link->ifi_index = index;
	return question_ask(&question, NETLINK_ROUTE, take_link, devices);
}

static int take_route(const struct nlmsghdr *header, void *devices)
{
	const struct rtattr *device = attribute(header, sizeof(struct rtmsg), RTA_OIF);
	const struct rtattr *hops = attribute(header, sizeof(struct rtmsg), RTA_MULTIPATH);
	const struct rtnexthop *hop;
	int left;

	if (!hops)
		return device ? add_device(devices, *(const int *)RTA_DATA(device)) : 0;

	left = RTA_PAYLOAD(hops);
	for (hop = RTA_DATA(hops); left > 0; hop = RTNH_NEXT(hop)) {
		if (add_device(devices, hop->rtnh_ifindex))
			return -1;
		left -= RTNH_ALIGN(hop->rtnh_len);
	}
	return 0;
}

static int take_default_route(const struct nlmsghdr *header, void *devices)
{
	const struct rtmsg *route = NLMSG_DATA(header);

	if (route->rtm_dst_len || route->rtm_type != RTN_UNICAST)
		return 0;
	return take_route(header, devices);
}

/* Of both families and of every table. */
int devices_add_defaults(struct devices *devices)
{
	struct question question;

	question_begin(&question, RTM_GETROUTE, true, sizeof(struct rtmsg));
	return question_ask(&question, NETLINK_ROUTE, take_default_route, devices);
}

/* An address that has no route adds nothing. */
void devices_add_route_to(struct devices *devices, const char *address)
{
	struct question question;
	struct rtmsg *route = question_begin(&question, RTM_GETROUTE, false, sizeof(*route));
	bool ipv6 = strchr(address, ':');
	size_t size = ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
	struct in6_addr destination;

	route->rtm_family = ipv6 ? AF_INET6 : AF_INET;
	route->rtm_dst_len = 8 * size;
	if (inet_pton(route->rtm_family, address, &destination) != 1)
		return;
	question_add(&question, RTA_DST, &destination, size);
	question_ask(&question, NETLINK_ROUTE, take_route, devices);
}

static void read_cake(struct qdisc *qdisc, const struct rtattr *options)
{
	__u32 mode = CAKE_DIFFSERV_BESTEFFORT;
	__u64 rate = 0;

	attribute_copy(nested(options, TCA_CAKE_BASE_RATE64), &rate, sizeof(rate));
	attribute_copy(nested(options, TCA_CAKE_DIFFSERV_MODE), &mode, sizeof(mode));
	qdisc->shapes = rate;
	qdisc->obeys_mark = mode != CAKE_DIFFSERV_BESTEFFORT && mode != CAKE_DIFFSERV_PRECEDENCE;
}

static int take_qdisc(const struct nlmsghdr *header, void *data)
{
	const struct tcmsg *msg = NLMSG_DATA(header);
	struct qdiscs *qdiscs = data;
	struct qdisc *qdisc;

	if (msg->tcm_parent == TC_H_INGRESS)
		return 0;

	qdisc = APPEND(qdiscs->qdisc, qdiscs->count);
	if (!qdisc)
		return -1;
	*qdisc = (struct qdisc){
		.device = msg->tcm_ifindex,
		.handle = msg->tcm_handle,
		.parent = msg->tcm_parent,
	};
	copy_name(qdisc->kind, attribute(header, sizeof(*msg), TCA_KIND));
	if (!strcmp(qdisc->kind, "cake"))
		read_cake(qdisc, attribute(header, sizeof(*msg), TCA_OPTIONS));
	else
		qdisc->shapes = is_listed(qdisc->kind, "htb hfsc tbf");
	return 0;
}

/* With the FIFOs that a shaper makes for itself.  The caller frees @qdiscs->qdisc. */
int qdiscs_read(struct qdiscs *qdiscs)
{
	struct question question;

	question_begin(&question, RTM_GETQDISC, true, sizeof(struct tcmsg));
	question_add(&question, TCA_DUMP_INVISIBLE, "", 0);
	return question_ask(&question, NETLINK_ROUTE, take_qdisc, qdiscs);
}
