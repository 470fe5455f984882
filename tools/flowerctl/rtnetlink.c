// SPDX-License-Identifier: GPL-2.0-only
/* Ask the kernel which devices a transfer leaves through, and what queues they have. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <libmnl/libmnl.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include "rtnetlink.h"

#define ANSWER_BYTES	32768	/* the most that netlink puts in one message */
#define REQUEST_BYTES	128

static int ask(const struct nlmsghdr *request, mnl_cb_t take, void *data)
{
	struct mnl_socket *netlink = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	__u32 buffer[ANSWER_BYTES / sizeof(__u32)];
	int result = MNL_CB_ERROR;
	ssize_t length;

	if (!netlink)
		return -1;
	if (mnl_socket_sendto(netlink, request, request->nlmsg_len) >= 0)
		result = MNL_CB_OK;
	while (result == MNL_CB_OK) {
		length = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer));
		result = length < 0 ? MNL_CB_ERROR : mnl_cb_run(buffer, length, 0, 0, take, data);
	}
	mnl_socket_close(netlink);
	return result == MNL_CB_ERROR ? -1 : 0;
}

/* An answer to a single question ends only if it is acknowledged. */
static struct nlmsghdr *new_request(void *buffer, int type, bool dump)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);

	header->nlmsg_type = type;
	header->nlmsg_flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK);
	return header;
}

static const struct nlattr *attribute(const struct nlmsghdr *header, size_t offset, int type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, offset) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

static const struct nlattr *nested(const struct nlattr *nest, int type)
{
	const struct nlattr *attr;

	if (!nest)
		return NULL;
	mnl_attr_for_each_nested(attr, nest) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

static void copy_name(char name[IF_NAMESIZE], const struct nlattr *attr)
{
	snprintf(name, IF_NAMESIZE, "%s", attr ? mnl_attr_get_str(attr) : "");
}

static int take_link(const struct nlmsghdr *header, void *data)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(header);
	struct devices *devices = data;
	struct device *device = &devices->device[devices->count];

	if (link->ifi_flags & IFF_LOOPBACK)
		return MNL_CB_OK;

	device->index = link->ifi_index;
	copy_name(device->name, attribute(header, sizeof(*link), IFLA_IFNAME));
	copy_name(device->kind,
		  nested(attribute(header, sizeof(*link), IFLA_LINKINFO), IFLA_INFO_KIND));
	devices->count++;
	return MNL_CB_OK;
}

static int add_device(struct devices *devices, int index)
{
	__u32 buffer[REQUEST_BYTES / sizeof(__u32)];
	struct nlmsghdr *header = new_request(buffer, RTM_GETLINK, false);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(header, sizeof(*link));

	for (size_t i = 0; i < devices->count; i++) {
		if (devices->device[i].index == index)
			return MNL_CB_OK;
	}
	if (devices->count == MAX_DEVICES) {
		errno = E2BIG;
		return MNL_CB_ERROR;
	}
	link->ifi_index = index;
	return ask(header, take_link, devices) ? MNL_CB_ERROR : MNL_CB_OK;
}

static int take_route(const struct nlmsghdr *header, void *devices)
{
	const struct nlattr *device = attribute(header, sizeof(struct rtmsg), RTA_OIF);
	const struct nlattr *hops = attribute(header, sizeof(struct rtmsg), RTA_MULTIPATH);
	const struct rtnexthop *hop;
	int left;

	if (!hops)
		return device ? add_device(devices, mnl_attr_get_u32(device)) : MNL_CB_OK;

	left = mnl_attr_get_payload_len(hops);
	for (hop = mnl_attr_get_payload(hops); left > 0; hop = RTNH_NEXT(hop)) {
		if (add_device(devices, hop->rtnh_ifindex) == MNL_CB_ERROR)
			return MNL_CB_ERROR;
		left -= RTNH_ALIGN(hop->rtnh_len);
	}
	return MNL_CB_OK;
}

static int take_default_route(const struct nlmsghdr *header, void *devices)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(header);

	if (route->rtm_dst_len || route->rtm_type != RTN_UNICAST)
		return MNL_CB_OK;
	return take_route(header, devices);
}

/* Of both families and of every table. */
int devices_add_defaults(struct devices *devices)
{
	__u32 buffer[REQUEST_BYTES / sizeof(__u32)];
	struct nlmsghdr *header = new_request(buffer, RTM_GETROUTE, true);

	mnl_nlmsg_put_extra_header(header, sizeof(struct rtmsg));
	return ask(header, take_default_route, devices);
}

/* An address that has no route adds nothing. */
void devices_add_route_to(struct devices *devices, const char *address)
{
	__u32 buffer[REQUEST_BYTES / sizeof(__u32)];
	struct nlmsghdr *header = new_request(buffer, RTM_GETROUTE, false);
	struct rtmsg *route = mnl_nlmsg_put_extra_header(header, sizeof(*route));
	bool ipv6 = strchr(address, ':');
	size_t size = ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
	struct in6_addr destination;

	route->rtm_family = ipv6 ? AF_INET6 : AF_INET;
	route->rtm_dst_len = 8 * size;
	if (inet_pton(route->rtm_family, address, &destination) != 1)
		return;
	mnl_attr_put(header, RTA_DST, size, &destination);
	ask(header, take_route, devices);
}

static void read_cake(struct qdisc *qdisc, const struct nlattr *options)
{
	const struct nlattr *rate = nested(options, TCA_CAKE_BASE_RATE64);
	const struct nlattr *mode = nested(options, TCA_CAKE_DIFFSERV_MODE);

	qdisc->shapes = rate && mnl_attr_get_u64(rate);
	qdisc->obeys_mark = mode && mnl_attr_get_u32(mode) != CAKE_DIFFSERV_BESTEFFORT &&
			    mnl_attr_get_u32(mode) != CAKE_DIFFSERV_PRECEDENCE;
}

static int take_qdisc(const struct nlmsghdr *header, void *data)
{
	const struct tcmsg *msg = mnl_nlmsg_get_payload(header);
	struct qdiscs *qdiscs = data;
	struct qdisc *qdisc;

	if (msg->tcm_parent == TC_H_INGRESS)
		return MNL_CB_OK;

	qdisc = reallocarray(qdiscs->qdisc, qdiscs->count + 1, sizeof(*qdisc));
	if (!qdisc)
		return MNL_CB_ERROR;
	qdiscs->qdisc = qdisc;
	qdisc += qdiscs->count++;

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
	return MNL_CB_OK;
}

/* With the FIFOs that a shaper makes for itself.  The caller frees @qdiscs->qdisc. */
int qdiscs_read(struct qdiscs *qdiscs)
{
	__u32 buffer[REQUEST_BYTES / sizeof(__u32)];
	struct nlmsghdr *header = new_request(buffer, RTM_GETQDISC, true);

	mnl_nlmsg_put_extra_header(header, sizeof(struct tcmsg));
	mnl_attr_put(header, TCA_DUMP_INVISIBLE, 0, "");
	return ask(header, take_qdisc, qdiscs);
}
