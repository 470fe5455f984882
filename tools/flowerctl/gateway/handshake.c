// SPDX-License-Identifier: GPL-2.0-only
/* From a host's SYN to two open connections.  The server's comes first. */
#include <errno.h>
#include <unistd.h>

#include "gateway/gateway.h"

/* At once.  A further SYN is dropped, and its host tries again. */
#define MOST_HANDSHAKES	1024
/* Four tries of a SYN.  If only our own is filtered, the host's next still comes in time. */
#define PATIENCE_US	(20 * USEC_PER_SEC)

enum step {
	UNUSED,
	NEEDS_SOCKET,
	CONNECTING,
	AWAITS_HOST,	/* which has been sent to a listener, so the kernel holds no SYN */
};

static struct handshake {
	enum step	step;
	struct watch	server;
	struct host	*host;
	double		start_us;
	struct packet	syn;
} handshakes[MOST_HANDSHAKES];
static size_t count;
/* None from here on has ever been used. */
static struct handshake *end = handshakes;

size_t handshakes_count(void)
{
	return count;
}

static void forget(struct handshake *handshake)
{
	handshake->host->connections--;
	handshake->step = UNUSED;
	count--;
}

/* The host then learns from the server itself, or from a router, why there is no connection. */
static void give_up(struct handshake *handshake)
{
	if (handshake->step != AWAITS_HOST)
		queue_decide(&handshake->syn, FATE_PASS);
	watch_stop(&handshake->server);
	forget(handshake);
}

static void let_pass(struct handshake *handshake)
{
	figures.passed += handshake->step != AWAITS_HOST;
	give_up(handshake);
}

/* NAT changes addresses and ports, but not where the host begins to count. */
static struct handshake *find(const struct packet *syn, bool is_translated)
{
	for (struct handshake *each = handshakes; each < end; each++) {
		if (each->step && each->syn.sequence == syn->sequence &&
		    (is_translated ? each->step == AWAITS_HOST :
				     IN6_ARE_ADDR_EQUAL(&each->syn.source, &syn->source)) &&
		    IN6_ARE_ADDR_EQUAL(&each->syn.destination, &syn->destination) &&
		    each->syn.port == syn->port)
			return each;
	}
	return NULL;
}

bool handshake_is_known(const struct packet *syn)
{
	return find(syn, false);
}

static int family_of(const struct packet *syn)
{
	return IN6_IS_ADDR_V4MAPPED(&syn->destination) ? AF_INET : AF_INET6;
}

void handshake_begin(const struct packet *syn, struct host *host)
{
	struct handshake *handshake = handshakes;

	while (handshake < end && handshake->step)
		handshake++;
	if (handshake == handshakes + MOST_HANDSHAKES ||
	    !host_ask_for_socket(host, family_of(syn))) {
		queue_decide(syn, FATE_DROP);
		return;
	}
	end = MAX(end, handshake + 1);
	*handshake = (struct handshake){ NEEDS_SOCKET, { .fd = -1 }, host, now_us(), *syn };
	host->connections++;
	count++;
}

static void server_ready(struct watch *server)
{
	struct handshake *handshake = container_of(server, struct handshake, server);
	const struct packet *syn = &handshake->syn;
	struct tcp_info tcp = {};
	unsigned int listener;
	int error = 0;

	getsockopt(server->fd, IPPROTO_TCP, TCP_INFO, &tcp, &(socklen_t){ sizeof(tcp) });
	if (handshake->step != CONNECTING)
		return;
	/* A server that has answered and then reset the connection gets a relay to say so. */
	if (!tcp.tcpi_bytes_acked) {
		getsockopt(server->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
		if (error)
			give_up(handshake);
		return;
	}
	listener = listener_for(&syn->source);
	if (!listener || !packet_send_again(syn, LISTENER_PRIORITY + listener)) {
		let_pass(handshake);
		return;
	}
	queue_decide(syn, FATE_DROP);
	handshake->step = AWAITS_HOST;
	handshake->start_us = now_us();
}

/* By the way that the router had chosen for the host, be that a tunnel or a second uplink. */
static void connect_server(struct handshake *handshake, int sock)
{
	const struct packet *syn = &handshake->syn;
	union endpoint_address server = endpoint_of(&syn->destination, syn->port);

	handshake->server = (struct watch){ sock, server_ready };
	handshake->step = CONNECTING;
	socket_prepare(sock);
	set_option(sock, IPPROTO_TCP, TCP_NOTSENT_LOWAT, FLOWER_LOWAT_RELAY);
	if (set_option(sock, SOL_SOCKET, SO_BINDTOIFINDEX, syn->device) ||
	    set_option(sock, SOL_SOCKET, SO_MARK, syn->mark) ||
	    (connect(sock, &server.any, sizeof(server)) && errno != EINPROGRESS))
		let_pass(handshake);
	else
		watch_start(&handshake->server, EPOLLOUT | EPOLLET);
}

/* With -1, the job of @host has none to give. */
void handshake_take_socket(struct host *host, int sock)
{
	int family = 0;

	getsockopt(sock, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof(family) });
	for (struct handshake *each = handshakes; each < end; each++) {
		if (each->step != NEEDS_SOCKET || each->host != host)
			continue;
		if (sock < 0) {
			let_pass(each);
		} else if (family_of(&each->syn) == family) {
			connect_server(each, sock);
			return;
		}
	}
	close(sock);
}

/* @syn is the one that began @sock, with the destination that the host gave it. */
void handshake_take_host_side(int sock, const struct packet *syn)
{
	struct handshake *handshake = find(syn, true);

	if (!handshake) {
		close(sock);
		return;
	}
	relay_begin(sock, handshake->server.fd, handshake->host);
	handshake->server.fd = -1;
	forget(handshake);
}

void handshakes_expire(bool all)
{
	for (struct handshake *each = handshakes; each < end; each++) {
		if (each->step && (all || now_us() - each->start_us > PATIENCE_US))
			let_pass(each);
	}
}
