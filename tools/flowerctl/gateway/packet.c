// SPDX-License-Identifier: GPL-2.0-only
/* Read the first packet of a flow, and send a copy of it. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>
#include <unistd.h>

#include "gateway/gateway.h"

union endpoint_address endpoint_of(const struct in6_addr *address, __be16 port)
{
	union endpoint_address end = {};

	if (IN6_IS_ADDR_V4MAPPED(address))
		end.ip = (struct sockaddr_in){ AF_INET, port, { address->s6_addr32[3] } };
	else
		end.ip6 = (struct sockaddr_in6){ AF_INET6, port, 0, *address };
	return end;
}

struct in6_addr address_at(const union endpoint_address *end)
{
	if (end->any.sa_family == AF_INET)
		return address_of(AF_INET, &end->ip.sin_addr);
	return end->ip6.sin6_addr;
}

/* Returns where the next header begins, or 0. */
static size_t parse_ip(struct packet *packet, const __u8 *bytes, size_t length, int *protocol)
{
	struct ip6_hdr ip6;
	struct ip ip;

	if (length >= sizeof(ip) && bytes[0] >> 4 == 4) {
		memcpy(&ip, bytes, sizeof(ip));
		packet->source = address_of(AF_INET, &ip.ip_src);
		packet->destination = address_of(AF_INET, &ip.ip_dst);
		*protocol = ip.ip_p;
		return 4 * ip.ip_hl;
	}
	if (length < sizeof(ip6) || bytes[0] >> 4 != 6)
		return 0;
	memcpy(&ip6, bytes, sizeof(ip6));
	packet->source = ip6.ip6_src;
	packet->destination = ip6.ip6_dst;
	*protocol = ip6.ip6_nxt;
	/* Such an address would pass for one of IPv4. */
	if (IN6_IS_ADDR_V4MAPPED(&ip6.ip6_src) || IN6_IS_ADDR_V4MAPPED(&ip6.ip6_dst))
		return 0;
	return sizeof(ip6);
}

/* Returns whether it is TCP or UDP, straight after IP.  Both begin with the ports. */
bool packet_parse(struct packet *packet, const __u8 *bytes, size_t length)
{
	int protocol = 0;
	size_t at = parse_ip(packet, bytes, length, &protocol);
	struct tcphdr tcp = {};

	if (!at || at + offsetof(struct tcphdr, ack_seq) > length)
		return false;
	memcpy(&tcp, bytes + at, offsetof(struct tcphdr, ack_seq));
	packet->is_tcp = protocol == IPPROTO_TCP;
	packet->port = tcp.dest;
	packet->sequence = tcp.seq;
	packet->length = length <= sizeof(packet->bytes) ? length : 0;
	memcpy(packet->bytes, bytes, packet->length);
	return packet->is_tcp || protocol == IPPROTO_UDP;
}

/* As it is, but from this host. */
bool packet_send_again(const struct packet *packet, __u32 priority)
{
	union endpoint_address to = endpoint_of(&packet->destination, 0);
	int raw = socket(to.any.sa_family, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_RAW);
	bool is_sent = raw >= 0 && !set_option(raw, SOL_SOCKET, SO_PRIORITY, priority) &&
		       !set_option(raw, SOL_SOCKET, SO_MARK, packet->mark) &&
		       sendto(raw, packet->bytes, packet->length, 0, &to.any, sizeof(to)) > 0;

	close(raw);
	return is_sent;
}
