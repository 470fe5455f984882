// SPDX-License-Identifier: GPL-2.0-only
/* Addresses and prefixes of both families. */
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "lib/lib.h"

#define ADDRESS_BITS	128
#define MAPPED_BITS	96	/* that come before an IPv4 address */

struct in6_addr address_of(int family, const void *bytes)
{
	struct in6_addr address = { .s6_addr32[2] = htonl(0xffff) };

	if (family == AF_INET)
		memcpy(&address.s6_addr32[3], bytes, sizeof(struct in_addr));
	else
		memcpy(&address, bytes, sizeof(address));
	return address;
}

const char *address_text(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN);
	return inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

static struct prefix prefix_of(int family, const void *bytes, int bits)
{
	struct in6_addr address = address_of(family, bytes);
	struct prefix prefix = {};

	bits += family == AF_INET ? MAPPED_BITS : 0;
	for (int i = 0; i < 4 && bits > 0; i++, bits -= 32) {
		prefix.mask[i] = htonl(~0U << (32 - MIN(bits, 32)));
		prefix.address[i] = address.s6_addr32[i] & prefix.mask[i];
	}
	return prefix;
}

static int count_bits(const __be32 *words, int count)
{
	int bits = 0;

	while (count--)
		bits += __builtin_popcount(words[count]);
	return bits;
}

/* ADDRESS or ADDRESS/BITS */
bool parse_prefix(const char *text, struct prefix *prefix)
{
	int family = strchr(text, ':') ? AF_INET6 : AF_INET;
	unsigned long most = ADDRESS_BITS - (family == AF_INET ? MAPPED_BITS : 0), bits = most;
	size_t length = strcspn(text, "/");
	char address[INET6_ADDRSTRLEN];
	struct in6_addr bytes;

	if (length >= sizeof(address) ||
	    (text[length] && !parse_whole(text + length + 1, most, &bits)))
		return false;
	snprintf(address, length + 1, "%s", text);
	if (inet_pton(family, address, &bytes) != 1)
		return false;
	*prefix = prefix_of(family, &bytes, bits);
	return true;
}

const char *prefix_text(const struct prefix *prefix, char text[PREFIX_SIZE])
{
	struct in6_addr address = address_of(AF_INET6, prefix->address);

	address_text(&address, text);
	sprintf(text + strlen(text), "/%d",
		count_bits(prefix->mask, 4) - (IN6_IS_ADDR_V4MAPPED(&address) ? MAPPED_BITS : 0));
	return text;
}

/* Those that this host is on.  A tunnel's peers are not its neighbours. */
void visit_own_networks(void (*visit)(const struct prefix *network, void *data), void *data)
{
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return;
	for (const struct ifaddrs *own = all; own; own = own->ifa_next) {
		const struct sockaddr_in6 *ip6 = (void *)own->ifa_addr;
		const struct sockaddr_in6 *mask6 = (void *)own->ifa_netmask;
		const struct sockaddr_in *ip = (void *)ip6, *mask = (void *)mask6;
		struct prefix network;

		if (!ip || !mask || !(own->ifa_flags & IFF_BROADCAST))
			continue;
		if (ip->sin_family == AF_INET)
			network = prefix_of(AF_INET, &ip->sin_addr,
					    count_bits(&mask->sin_addr.s_addr, 1));
		else if (ip->sin_family == AF_INET6)
			network = prefix_of(AF_INET6, &ip6->sin6_addr,
					    count_bits(mask6->sin6_addr.s6_addr32, 4));
		else
			continue;
		visit(&network, data);
	}
	freeifaddrs(all);
}
