/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A relay that puts the connections of other hosts in the background.
 *
 * A chosen host's SYN goes through the router's firewall as usual, and is held just before it
 * would leave.  The gateway then connects to the server itself, from a socket of that host's job.
 * If that fails, the SYN goes on untouched.  If it succeeds, a copy of the SYN is sent to a
 * listener of ours, by destination NAT, and the two connections are joined.
 *
 * So no packet is diverted unless the gateway is running and has asked for it.
 */
#ifndef GATEWAY_H
#define GATEWAY_H

#include <net/if.h>
#include <sys/epoll.h>

#include "job/job.h"

#define MOST_SELECTORS		64
#define DEFAULT_CONNECTIONS	4096
#define MOST_CONNECTIONS	100000
#define TABLE_NAME		"flower_gateway"
#define TABLE			"inet " TABLE_NAME

/* Our queue, and after it one for each selector, which so tells which one has matched. */
#define FIRST_QUEUE		26220
#define QUIC_PORT		443
/* For a packet that is to be rejected.  No packet that goes on gets it. */
#define REFUSED_MARK		0x666c7772
/* With a listener's number, the priority of a SYN that we send to it. */
#define LISTENER_PRIORITY	0x666c0000

enum selector_kind {
	BY_SOURCE,
	BY_MAC,
	BY_INTERFACE,
	BY_DESTINATION,
	BY_PORT,
};

struct selector {
	enum selector_kind	kind;
	bool			is_exception;
	bool			is_ipv6;
	char			text[PREFIX_SIZE];	/* as nftables takes it */
};

struct choice {
	struct selector	selector[MOST_SELECTORS];
	size_t		count;
	char		uplink[IF_NAMESIZE];	/* empty for those of the default routes */
	unsigned long	most_connections;
	bool		refuses_quic;
};

/* gateway.c */
struct watch {
	int	fd;
	void	(*ready)(struct watch *watch);
	__u32	events;		/* for which that is called */
};

#define container_of(member_at, type, member) \
	((type *)((char *)(member_at) - offsetof(type, member)))

extern struct relayed figures;

void watch_start(struct watch *watch, __u32 events);
void watch_again(struct watch *watch, __u32 events);
void watch_stop(struct watch *watch);
int gateway_run(const struct choice *choice, const struct job *pattern);

/* rules.c */
bool selector_parse(const char *text, struct selector *selector);
int rules_install(const struct choice *choice);
int rules_add_listener(unsigned int number, const struct in6_addr *address, __u16 port);
void rules_remove(void);
bool rules_are_there(void);

/* packet.c */
#define PACKET_BYTES	1500	/* with Fast Open, a SYN has data */

/* The first of a flow, which the kernel holds until it has a verdict. */
struct packet {
	__u32		id;
	__u16		queue;
	__u32		device;		/* by which it would leave */
	__u32		mark;
	bool		is_tcp;
	struct in6_addr	source;
	struct in6_addr	destination;
	__be16		port;		/* at the destination */
	__be32		sequence;
	size_t		length;		/* of @bytes; 0 if it has more than they can hold */
	__u8		bytes[PACKET_BYTES];
};

enum fate {
	FATE_PASS,
	FATE_DROP,
	FATE_REFUSE,
};

union endpoint_address {
	struct sockaddr		any;
	struct sockaddr_in	ip;
	struct sockaddr_in6	ip6;
};

union endpoint_address endpoint_of(const struct in6_addr *address, __be16 port);
struct in6_addr address_at(const union endpoint_address *end);
bool packet_parse(struct packet *packet, const __u8 *bytes, size_t length);
bool packet_send_again(const struct packet *packet, __u32 priority);

/* queue.c */
int queue_open(size_t queues, void (*take)(const struct packet *packet));
void queue_decide(const struct packet *packet, enum fate fate);
void queue_close(void);

/* hosts.c */
struct host {
	struct watch	channel;	/* to the process in its job; -1 if that has ended */
	char		name[JOB_NAME_SIZE];
	unsigned int	connections;	/* for others to count */
	double		used_us;
	double		started_us;
};

struct host *host_find(const char *name, const struct job *pattern);
bool host_ask_for_socket(struct host *host, int family);

/* handshake.c */
size_t handshakes_count(void);
void handshake_begin(const struct packet *syn, struct host *host);
bool handshake_is_known(const struct packet *syn);
void handshake_take_socket(struct host *host, int sock);
void handshake_take_host_side(int sock, const struct packet *syn);
void handshakes_expire(bool all);

/* listener.c */
void socket_prepare(int sock);
unsigned int listener_for(const struct in6_addr *host);
void listeners_close(void);

/* relay.c */
void relay_begin(int host_side, int server_side, struct host *host);
void relays_tidy(void);
void relays_expire(bool all);

#endif /* GATEWAY_H */
