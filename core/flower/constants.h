/* SPDX-License-Identifier: GPL-2.0-only */
/* Every constant of flower's model and policy, and the switches that take mechanisms out. */
#ifndef FLOWER_CONSTANTS_H
#define FLOWER_CONSTANTS_H

#include "core/flower/interface.h"

/*
 * To measure what a mechanism buys, build without it: -DFLOWER_WITHOUT=WITH_TRAIN.
 * tests/ablation names the cases that show each one.
 */
enum flower_mechanism {
	WITH_FUZZY = 1,		/* the rule base, in place of a proportional rule */
	WITH_DETECTOR,		/* qmax and valleys */
	WITH_ONE_WAY,		/* the reverse queue is taken off the delay */
	WITH_TRAIN,		/* a packet train times the link */
	WITH_DOUBLING,		/* steps double while the queue is empty */
	WITH_PACING,		/* the window is spread over the round trip */
	WITH_FLOOR,		/* windows below a pair */
	WITH_SHARE,		/* a small share raises the target */
	WITH_MIDDLE,		/* the queue is the middle of a round's delays */
	WITH_RENEWAL,		/* an old queue is drained to see the base */
	WITH_LULLS,		/* a rival's lulls are sat out */
	WITH_REBASE,		/* the base delay can rise */
	WITH_NOISE,		/* jitter is not queue */
	WITH_RADIO_LOSS,	/* a loss at a short queue is ignored */
	WITH_LOSSY_PATH,	/* so are all light losses, once one met no queue */
	WITH_OVERFILL,		/* overflowing a small path alone is no rival */
	WITH_DEPTH,		/* a shallow buffer lowers the target */
};

#ifndef FLOWER_WITHOUT
#define FLOWER_WITHOUT 0
#endif

static inline bool flower_is_built(enum flower_mechanism mechanism)
{
	return mechanism != FLOWER_WITHOUT;
}

/* The model */

/* Timers count 1024 us, which we call a millisecond, and stop at 67 s. */
#define MS_SHIFT		10

/* The reverse queue's share of the delay is kept to a thousandth. */
#define STRETCH_UNIT		1024

/* A path's delay wanders by this part, which is no jump of the peer's clock. */
#define CLOCK_DOUBT_PARTS	16

/* Jitter is in every round, whereas a rival's bursts come and go. */
#define NOISE_ROUNDS		6

/* Delayed ACKs alone spread the delay over two packet times. */
#define NOISE_FREE_PACKETS	2

/* A round of this many packets is sure to have reached the top of the band. */
#define NOISE_FULL_PACKETS	32

/* TCP's initial window. */
#define TRAIN_PACKETS		10

/* A shaper lets this many pass on the credit that it gathered while idle. */
#define TRAIN_LEAD		2

/* Times of sending are kept in 16 us.  Even a slow host takes under 16 a packet. */
#define TRAIN_SENT_SHIFT	4
#define TRAIN_SENT_GAP		16

/* The target and the floor */

/*
 * A rival in slow start adds a target's worth of queue to raise the alarm, and
 * doubles that twice before our cut shows.  So below this round trip the target
 * shrinks in proportion, and five default targets fit a sixth of a BDP.
 */
#define TARGET_FULL_BASE_US	320000

/* Several flows' packets collide, so go up to twice that to hold this many. */
#define TARGET_CROWD_PACKETS	8

/* Hosts and their timers blur anything shorter. */
#define TARGET_MIN_US		1000U

/* On a path shorter than that the hosts are the bottleneck, and a tick of 4 ms can pass. */
#define TARGET_HOST_US		5000U

/* A delayed ACK covers two packets, so the queue is seen in such steps. */
#define TARGET_MIN_PACKETS	2

/* In a known buffer aim for a third, so that the alarm comes at two thirds. */
#define TARGET_BUFFER_PARTS	3

/* A queue below this part of the target counts as none. */
#define EMPTY_TARGET_PARTS	4

/* A pair, and the packet that rounding the window up adds. */
#define SHALLOW_PACKETS		3

/* To keep watch, take under 1 % of the link. */
#define FLOOR_BDP_PARTS		128

/* A link that has let no train through may have room for little. */
#define FLOOR_UNTIMED		(WINDOW_PAIR / 16)

/* Steering */

/* A second train is worth a round; after that the path will not time one. */
#define TRAIN_ATTEMPTS		2

/* A step shows two rounds late, so three of them must stay within the target. */
#define STEP_TARGET_PARTS	4

/* A step shows two rounds late, and its queue stands for one more. */
#define PUSHED_ROUNDS		3

/* Between "large" and "medium": the queue is short, and it is not rising. */
#define OUTPUT_EMPTY		(STEP_UNIT / 10 * 7)

/*
 * By rounds with an empty queue.  First wait, as another flower's cut lasts two
 * rounds.  Then take plain steps; then double them; and at last size them by the
 * link, since a hole that lasts so long was not left by flows of our own size.
 */
#define BOOST_STEP		2
#define BOOST_DOUBLE		3
#define BOOST_LINK		6
#define BOOST_MAX		15

/* Two such steps too many make a queue of a third of the round trip, or of qmax. */
#define CLIMB_BDP_PARTS		6

/* Beyond the measured capacity the link is unknown, so grow by this part a round. */
#define CLIMB_BEYOND_PARTS	4

/* Drain a queue that has stood this long, to see the base.  It costs under 1 %. */
#define RENEW_ROUNDS		32
#define RENEW_MS		10000

/* Giving way */

/*
 * Two alarms within this time come from one rival.  It spans BBR's cycle of
 * eight round trips, and twice that where the queue is known to drop packets,
 * as CUBIC takes longer to refill it.  On a short path that is seconds.
 */
#define MEMORY_ROUNDS		12
#define MEMORY_MIN_MS		2000
#define MEMORY_MAX_MS		16000

/* After 67 s without a sign of a rival, nobody else is known to be there. */
#define ALONE_MS		U16_MAX

/* Every rival pauses for a round trip or two when it repairs a loss. */
#define LULL_MIN_ROUNDS		3
#define LULL_MIN_MS		1000

/* A rival's rhythm is forgotten by this part a second, so in about a minute. */
#define LULL_DECAY_PARTS	32

/* Reno moves the queue by a packet each round; CUBIC rests for a few seconds. */
#define PLATEAU_ROUNDS		8
#define PLATEAU_MS		4000

/* A cut must be this many times what the delay moved, to show that no queue is there. */
#define CUT_PROOF		3

/* A delay that moves by less than this part of the supposed queue has not moved. */
#define STILL_QUEUE_PARTS	16

/* On a smaller path each packet counts, and a train would be a large part of the link. */
#define SMALL_BDP		(32 * WINDOW_UNIT)

/* Someone may still be there when we return, so a train takes this part of the link. */
#define RETURN_BDP_PARTS	8

/* Loss */

/* No radio that TCP is usable over loses a twelfth of the packets. */
#define HEAVY_LOSS_PARTS	12

/* Fewer packets than this could miss a burst that overflowed the buffer. */
#define WATCHFUL_WINDOW		(32 * WINDOW_UNIT)

/* A reverse queue above this share of the delay could hide a full buffer of our own. */
#define STRETCH_SUSPECT		(STRETCH_UNIT / 16)

#endif /* FLOWER_CONSTANTS_H */
