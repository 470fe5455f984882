/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every controller here tells user space about a socket, through
 * getsockopt(TCP_CC_INFO) and sock_diag.  This is a stable interface.
 */
#ifndef FLOWER_INFO_H
#define FLOWER_INFO_H

#include <linux/types.h>

/*
 * The sock_diag attribute that carries struct flower_info.  Ask for it with
 * the INET_DIAG_VEGASINFO bit, since the request mask has no bit to spare.
 * The answer has a number of its own, far above the kernel's, so that ss(8)
 * does not read it as Vegas's round-trip time.
 */
#define FLOWER_DIAG_INFO	0x3f10

/* Where the queuing delay comes from. */
enum flower_mode {
	FLOWER_MODE_RTT,	/* round trips: the peer's clock is unknown */
	FLOWER_MODE_OWD,	/* one-way delay, from TCP timestamps */
};

enum flower_state {
	FLOWER_STARTING,	/* slow start */
	FLOWER_FILLING,		/* the queue is short, so the window grows */
	FLOWER_HOLDING,		/* the queue is near its target */
	FLOWER_YIELDING,	/* giving way, after delay or loss */
};

/**
 * struct flower_info - a controller's latest decision
 * @qdelay_us: estimated queuing delay
 * @window: the controller's own window, in 1/256 packet
 * @trend_us: how much the queuing delay fell over the last round trip
 * @output: change of the window per round trip, in 1/256 packet; for the fuzzy
 *	    controllers, the rule base's output before any scaling
 * @error: distance below the target, from -10000 to 10000 (100 %)
 * @state: enum flower_state
 * @mode: enum flower_mode
 * @base_ms: flower's round trip of the empty path, which @qdelay_us is above; else 0
 */
struct flower_info {
	__u32	qdelay_us;
	__u32	window;
	__s32	trend_us;
	__s16	output;
	__s16	error;
	__u8	state;
	__u8	mode;
	__u16	base_ms;
};

/*
 * An answer has room for one attribute.  Ask with the bit of INET_DIAG_CONG alone, and flower
 * gives this one instead.
 */
#define FLOWER_DIAG_PATH	0x3f11

/**
 * struct flower_path_info - a connection's place among those that share a controller
 * @path: the same for those between two addresses that share one; 0 if it has none
 * @waits: 1 if it sends next to nothing until it has its turn, and else 0
 * @seen_pct: the part of the link that it has lately left to traffic that this host can count
 */
struct flower_path_info {
	__u32	path;
	__u32	waits;
	__u32	seen_pct;
};

/*
 * flower does not count packets with this SO_PRIORITY, as if they were another host's.  To a
 * qdisc it means best effort.
 */
#define FLOWER_PRIORITY_UNSEEN	0x3f120000

/*
 * A relay sets TCP_NOTSENT_LOWAT to this, and flower then lets no less wait in the socket.  While
 * it yields it delivers that much a minute, which the sender behind the relay needs to wake up.
 */
#define FLOWER_LOWAT_RELAY	((128 << 10) + 2)

#endif /* FLOWER_INFO_H */
