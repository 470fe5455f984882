/* SPDX-License-Identifier: GPL-2.0-only */
/* What flowerctl and its BPF programs agree on. */
#ifndef BPF_SHARED_H
#define BPF_SHARED_H

#include <linux/types.h>

#include "flower_info.h"

#define CC_NAME_SIZE	16	/* the kernel's TCP_CA_NAME_MAX */
#define INVOCATION_SIZE	40	/* systemd's have 32 digits */
#define TOS_DSCP_MASK	0xfc
#define TOS_LE		0x04	/* Lower Effort, RFC 8622: DSCP 1 */
#define LAN_PREFIXES	16	/* each is compared with every packet */
/* Bytes a second: a packet every few seconds, which keeps a connection alive. */
#define LEAST_SHARE	500

/**
 * struct policy - what every TCP socket in a cgroup gets
 * @cc: name of the congestion controller; empty to leave sending as it is
 * @mark: whether to set DSCP LE
 * @receive: enum download_control
 * @is_detached: it once asked for more, which is to be undone
 * @invocation: systemd's ID for the run of the unit that it is for; or empty
 */
struct policy {
	char	cc[CC_NAME_SIZE];
	__u32	mark;
	__u32	receive;
	__u32	is_detached;
	char	invocation[INVOCATION_SIZE];
};

/* IPv4 is mapped into IPv6. */
struct prefix {
	__be32	address[4];
	__be32	mask[4];
};

struct prefixes {
	__u32		count;
	struct prefix	prefix[LAN_PREFIXES];
};

static inline int prefix_has(const struct prefix *p, const __be32 *address)
{
	return !(((address[0] ^ p->address[0]) & p->mask[0]) |
		 ((address[1] ^ p->address[1]) & p->mask[1]) |
		 ((address[2] ^ p->address[2]) & p->mask[2]) |
		 ((address[3] ^ p->address[3]) & p->mask[3]));
}

enum direction {
	SEND,
	RECEIVE,
	WAYS
};

/**
 * struct meter_way - one direction of all of a job's sockets.  Rates are in bytes a second.
 * @bytes: of IP packets, with their headers and repeats
 * @inner_bytes: the part of @bytes that belongs to jobs within this one
 * @charged_bytes: the part that counts towards @cap
 * @cap: the limit; 0 if none
 * @share: the limit for each connection that keeps all of them at @cap
 * @outer_share: the least @share of the jobs around this one; 0 if none
 * @paid_ns: when all of @charged_bytes will have been within @cap
 * @epoch_ns: when @share was last set
 * @epoch_bytes: @charged_bytes at that time
 * @rtt_us: the longest round trip since then
 * @capped_ns: when the job was last found at @cap
 */
struct meter_way {
	__u64	bytes;
	__u64	inner_bytes;
	__u64	charged_bytes;
	__u64	cap;
	__u64	share;
	__u64	outer_share;
	__u64	paid_ns;
	__u64	epoch_ns;
	__u64	epoch_bytes;
	__u64	rtt_us;
	__u64	capped_ns;
};

/**
 * struct meter - the start of the memory that a job's programs share with flowerctl
 * @way: by enum direction
 * @allowed_bytes: the job pauses when the bytes of both directions reach this; 0 for never
 * @spare_ns: when it will have paid for what it moved in a pause, beyond the least rates
 * @is_paused: for any other reason
 * @outer_is_paused: a job around this one is
 * @was_held: it has had a cap or a pause, so its sockets may have limits to lift
 * @lan: peers whose traffic it neither counts nor holds
 */
struct meter {
	struct meter_way	way[WAYS];
	__u64			allowed_bytes;
	__u64			spare_ns;
	__u32			is_paused;
	__u32			outer_is_paused;
	__u32			was_held;
	struct prefixes		lan;
};

/* Reports on a socket, which flowerctl reads through sock_diag */

/* sock_diag hands out every program's storage, so ours begins with this.  It names the layout. */
#define DOWNLOAD_MAGIC	0x666c7232

/* Whether the window is steered, or why not. */
enum download_control {
	DOWNLOAD_UNKNOWN,	/* the socket has none of this */
	DOWNLOAD_STEERED,
	DOWNLOAD_ONLY_SEND,
	DOWNLOAD_OTHER_CC,
	DOWNLOAD_DETACHED,
};

/**
 * struct download_report - the receiving side of a connection, as of its last round trip
 * @magic: DOWNLOAD_MAGIC
 * @control: enum download_control
 * @keeps_alive: it yields less than it would, so that the server does not time out
 * @info: flower's latest decision
 * @base_us: the least round trip; 0 if unknown
 * @wanted_bytes: the window that flower allows
 * @offered_bytes: the one that TCP advertises
 * @used_bytes: how much of that the server fills
 * @own_clamp_bytes: the program's TCP_WINDOW_CLAMP from before the handshake; 0 if none
 * @path_info: its place among the downloads from its server
 */
struct download_report {
	__u32			magic;
	__u16			control;
	__u16			keeps_alive;
	struct flower_info	info;
	__u32			base_us;
	__u32			wanted_bytes;
	__u32			offered_bytes;
	__u32			used_bytes;
	__u32			own_clamp_bytes;
	struct flower_path_info	path_info;
};

/* The name that jobs fall back to, for the moment in which "flower" changes hands. */
#define SPARE_NAME	"flower_spare"

/* As DOWNLOAD_MAGIC. */
#define UPLOAD_MAGIC	0x666c7332

/* The start of a socket's storage, which stands in for get_info. */
struct upload_report {
	__u32			magic;
	struct flower_info	info;
	struct flower_path_info	path_info;
};

#endif /* BPF_SHARED_H */
