// SPDX-License-Identifier: GPL-2.0-only
/*
 * Does this host hide its rivals from a background transfer?  Behind a shaper of its
 * own it does: a per-flow queue shows each flow only itself, and in a FIFO the stack
 * keeps every local sender's share short.  Only the mark helps there, and a tunnel
 * may lose it.
 */
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/pkt_sched.h>

#include "doctor/doctor.h"
#include "lib/rtnetlink.h"

#define PER_FLOW_QDISCS	"cake fq fq_codel fq_pie sfq"
#define OTHER_TUNNELS	"geneve gre gretap ip6gre ip6gretap ip6tnl ipip sit tun vti vti6 vxlan xfrm"

/* WireGuard copies nothing of the inner header, so only a whole tunnel can be marked. */
#define MARK_TUNNEL \
	"sudo nft 'add table inet flower; " \
	"add chain inet flower tunnels { type filter hook postrouting priority 0; }; " \
	"add rule inet flower tunnels udp sport %1$d ip dscp set 1; " \
	"add rule inet flower tunnels udp sport %1$d ip6 dscp set 1'"

static bool is_parent(const struct qdisc *parent, const struct qdisc *child)
{
	return parent->device == child->device && parent->handle && child->parent != TC_H_ROOT &&
	       TC_H_MAJ(child->parent) == parent->handle;
}

static bool is_leaf(const struct qdiscs *all, const struct qdisc *qdisc)
{
	for (size_t i = 0; i < all->count; i++) {
		if (is_parent(qdisc, &all->qdisc[i]))
			return false;
	}
	return true;
}

/* @qdisc itself, or the nearest above it that shapes, or NULL. */
static const struct qdisc *shaper_of(const struct qdiscs *all, const struct qdisc *qdisc)
{
	if (qdisc->shapes)
		return qdisc;
	for (size_t i = 0; i < all->count; i++) {
		if (is_parent(&all->qdisc[i], qdisc))
			return shaper_of(all, &all->qdisc[i]);
	}
	return NULL;
}

/* The fix keeps the shaper and its classes, so it needs no rate. */
static void judge_queue(struct report *report, const struct link_facts *link,
			const struct device *device, const struct qdisc *queue,
			const struct qdisc *shaper)
{
	char name[QUOTED_SIZE(IF_NAMESIZE)], place[32] = "root", rtt[32] = "", fix[256];

	if (queue->parent != TC_H_ROOT)
		snprintf(place, sizeof(place), "parent %x:%x", TC_H_MAJ(queue->parent) >> 16,
			 TC_H_MIN(queue->parent));
	if (queue->obeys_mark) {
		report_ok(report, "queues", "cake on %s (%s) obeys the mark", device->name, place);
		return;
	}

	if (link->rtt_us)
		snprintf(rtt, sizeof(rtt), " rtt %.0fus", link->rtt_us);
	snprintf(fix, sizeof(fix), "sudo tc qdisc replace dev %s %s cake diffserv3%s",
		 quote_for_shell(name, device->name), place, rtt);
	report_problem(report, "queues", fix, "%s shapes %s, and its %s %s%s", shaper->kind,
		       device->name, queue == shaper ? "queue" : queue->kind,
		       is_listed(queue->kind, PER_FLOW_QDISCS) ?
		       "gives each background connection a full share" :
		       "shows local senders too little delay to yield",
		       *rtt ? "" : " (give --rtt for a fix that suits a long link)");
}

/* Returns whether the device has a shaper. */
static bool check_device(struct report *report, const struct link_facts *link,
			 const struct device *device, const struct qdiscs *all)
{
	bool shaped = false;

	for (size_t i = 0; i < all->count; i++) {
		const struct qdisc *queue = &all->qdisc[i], *shaper;

		if (queue->device != device->index || !is_leaf(all, queue))
			continue;
		shaper = shaper_of(all, queue);
		if (shaper) {
			judge_queue(report, link, device, queue, shaper);
			shaped = true;
		}
	}
	if (!shaped)
		report_ok(report, "queues", "%s has no shaper", device->name);
	return shaped;
}

static bool is_port_marked(int port)
{
	const char *const argv[] = { "nft", "--numeric", "list", "table", "inet", "flower", NULL };
	char rules[8192], rule[64];

	snprintf(rule, sizeof(rule), "udp sport %d ip dscp set 0x01", port);
	return read_output(argv, rules, sizeof(rules)) && strstr(rules, rule);
}

static void check_wireguard(struct report *report, const struct device *device, bool shaped)
{
	const char *const argv[] = { "wg", "show", device->name, "listen-port", NULL };
	char port[16], fix[512];

	if (!read_output(argv, port, sizeof(port))) {
		report_unchecked(report, "tunnels", "whether %s is marked: that needs root, and wg",
				 device->name);
		return;
	}

	snprintf(fix, sizeof(fix), MARK_TUNNEL, atoi(port));
	if (is_port_marked(atoi(port)))
		report_ok(report, "tunnels", "all of %s is marked DSCP LE", device->name);
	else if (shaped)
		report_problem(report, "tunnels", fix, "%s loses the mark before the shaper: %s",
			       device->name, "keep it for background traffic, and mark all of it");
	else
		report_unchecked(report, "tunnels",
				 "whether a router needs the mark, which %s loses.  To mark it: %s",
				 device->name, fix);
}

static void check_tunnels(struct report *report, const struct devices *devices, bool shaped)
{
	size_t tunnels = 0;

	for (size_t i = 0; i < devices->count; i++) {
		const struct device *device = &devices->device[i];

		if (!strcmp(device->kind, "wireguard"))
			check_wireguard(report, device, shaped);
		else if (is_listed(device->kind, OTHER_TUNNELS))
			report_unchecked(report, "tunnels", "whether %s passes the mark on: %s",
					 device->name,
					 "give it \"tos inherit\", or OpenVPN \"passtos\"");
		else
			continue;
		tunnels++;
	}
	if (!tunnels)
		report_ok(report, "tunnels", "none on the default routes, or to the peers");
}

/* check_proxy() reports a name that is unknown. */
static void add_routes_to_host(struct devices *devices, const char *host)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	char address[NI_MAXHOST];
	struct addrinfo *peers;

	if (getaddrinfo(host, NULL, &hints, &peers))
		return;
	for (const struct addrinfo *peer = peers; peer; peer = peer->ai_next) {
		if (!getnameinfo(peer->ai_addr, peer->ai_addrlen, address, sizeof(address), NULL, 0,
				 NI_NUMERICHOST))
			devices_add_route_to(devices, address);
	}
	freeaddrinfo(peers);
}

void check_queues(struct report *report, const struct link_facts *link, const struct flows *flows)
{
	struct devices devices = {};
	struct qdiscs qdiscs = {};
	bool shaped = false;

	if (*link->peer_host)
		add_routes_to_host(&devices, link->peer_host);
	for (size_t i = 0; i < flows->count; i++)
		devices_add_route_to(&devices, flows->flow[i].peer.address);

	if (devices_add_defaults(&devices) || qdiscs_read(&qdiscs)) {
		report_unchecked(report, "queues", "routes or qdiscs cannot be listed: %s",
				 strerror(errno));
	} else if (!devices.count) {
		report_unchecked(report, "queues", "there is no default route: give --peer");
	} else {
		/* A shaper on the tunnel itself still sees the mark. */
		for (size_t i = 0; i < devices.count; i++)
			shaped |= check_device(report, link, &devices.device[i], &qdiscs) &&
				  strcmp(devices.device[i].kind, "wireguard");
		report_unchecked(report, "queues", "those of routers and modems: %s",
				 "flowerctl test HOST measures them");
		check_tunnels(report, &devices, shaped);
	}
	free(qdiscs.qdisc);
}
