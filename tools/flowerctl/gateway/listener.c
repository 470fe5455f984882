// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hosts' connections end at a listener on the router's address in their network.  What it
 * accepts is joined only to a connection that the gateway has already made for that very SYN, so
 * nobody can use it to reach anything.
 */
#include <unistd.h>

#include "gateway/gateway.h"

/* Of <linux/netfilter_ipv4.h>, and the same for IPv6. */
#define SO_ORIGINAL_DST		80
/* A router has an address or two in each of its networks. */
#define MOST_LISTENERS		64
/*
 * What a host may send ahead of the link, so that its progress bar stays near the truth.  The
 * kernel doubles it.  A host's own buffer grows with it, and must drain before its program
 * times out.
 */
#define HOST_WINDOW_BYTES	(24 << 10)
/* And what may wait for a host that is slow to read. */
#define HOST_UNSENT_BYTES	(64 << 10)
/* An end that has vanished must not hold a place for ever, and the other's probes end here. */
#define KEEPALIVE_S		120

static struct listener {
	struct watch	watch;
	struct in6_addr	address;
} listeners[MOST_LISTENERS];
static size_t count;

/* For both sides of a relay.  However the gateway ends, neither sees a clean end of file. */
void socket_prepare(int sock)
{
	setsockopt(sock, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = true },
		   sizeof(struct linger));
	set_option(sock, IPPROTO_TCP, TCP_NODELAY, true);
	set_option(sock, SOL_SOCKET, SO_OOBINLINE, true);
	set_option(sock, SOL_SOCKET, SO_KEEPALIVE, true);
	set_option(sock, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_S);
}

/* Put the destination from before NAT into @syn. */
static bool find_first_destination(int sock, struct packet *syn)
{
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&syn->destination);
	union endpoint_address first;

	if (getsockopt(sock, is_ipv4 ? SOL_IP : SOL_IPV6, SO_ORIGINAL_DST, &first,
		       &(socklen_t){ sizeof(first) }))
		return false;
	syn->destination = address_at(&first);
	syn->port = first.ip.sin_port;
	return true;
}

static void listener_ready(struct watch *watch)
{
	int sock = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	__u8 headers[PACKET_BYTES];
	socklen_t size = sizeof(headers);
	struct packet syn;

	if (sock < 0)
		return;
	if (!getsockopt(sock, IPPROTO_TCP, TCP_SAVED_SYN, headers, &size) &&
	    packet_parse(&syn, headers, size) && find_first_destination(sock, &syn))
		handshake_take_host_side(sock, &syn);
	else
		close(sock);
}

/* The one that the router would use towards @host. */
static bool find_own_address(const struct in6_addr *host, union endpoint_address *own)
{
	union endpoint_address to = endpoint_of(host, htons(1));
	int probe = socket(to.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool is_found = !connect(probe, &to.any, sizeof(to)) &&
			!getsockname(probe, &own->any, &(socklen_t){ sizeof(*own) });

	close(probe);
	own->ip.sin_port = 0;
	return is_found;
}

static bool listener_open(const struct in6_addr *address, union endpoint_address *own)
{
	int sock = socket(own->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	socket_prepare(sock);
	set_option(sock, SOL_SOCKET, SO_RCVBUFFORCE, HOST_WINDOW_BYTES);
	set_option(sock, IPPROTO_TCP, TCP_NOTSENT_LOWAT, HOST_UNSENT_BYTES);
	set_option(sock, IPPROTO_TCP, TCP_SAVE_SYN, true);
	if (bind(sock, &own->any, sizeof(*own)) || listen(sock, SOMAXCONN) ||
	    getsockname(sock, &own->any, &(socklen_t){ sizeof(*own) }) ||
	    rules_add_listener(count + 1, address, ntohs(own->ip.sin_port))) {
		close(sock);
		return false;
	}
	listeners[count] = (struct listener){ { sock, listener_ready }, *address };
	watch_start(&listeners[count++].watch, EPOLLIN);
	return true;
}

/* The number of the one for @host, which is opened if need be; or 0. */
unsigned int listener_for(const struct in6_addr *host)
{
	union endpoint_address own;
	struct in6_addr address;

	if (!find_own_address(host, &own))
		return 0;
	address = address_at(&own);
	for (size_t i = 0; i < count; i++) {
		if (IN6_ARE_ADDR_EQUAL(&listeners[i].address, &address))
			return i + 1;
	}
	return count < MOST_LISTENERS && listener_open(&address, &own) ? count : 0;
}

void listeners_close(void)
{
	while (count)
		watch_stop(&listeners[--count].watch);
}
