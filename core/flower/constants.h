/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every constant of flower's model and policy, and the switches that take mechanisms
 * out.  The tables are in tables.h.  Names with _PCT are percentages, and _PARTS divisors.
 */
#ifndef FLOWER_CONSTANTS_H
#define FLOWER_CONSTANTS_H

#include "core/flower/interface.h"

/*
 * To measure what a mechanism buys, build without it: -DFLOWER_WITHOUT=WITH_TRAIN.
 * tests/ablation names the cases that show each one.
 */
enum flower_mechanism {
	WITH_FUZZY = 1,		/* the cells around an input are mixed, in place of the nearest */
	WITH_TREND,		/* steering sees whether the queue grows */
	WITH_PEAK,		/* bursts after a cut show someone */
	WITH_DETECTOR,		/* qmax bounds steps in company, and weighs a calm round */
	WITH_ONE_WAY,		/* the reverse queue is taken off the delay */
	WITH_TRAIN,		/* a packet train times the link */
	WITH_NOISE,		/* jitter is not queue */
	WITH_WANDER,		/* a queue that goes back and forth raises the target */
	WITH_ON_DEMAND,		/* very long gaps raise the target */
	WITH_SHARE,		/* a small share raises the target */
	WITH_TOLERANCE,		/* false alarms raise the alarm */
	WITH_HEADROOM,		/* part of the link is left free while people are about */
	WITH_TRIAL,		/* a level delay is tried as the base */
	WITH_RENEWAL,		/* a shrinking flow drains the queue to see the base */
	WITH_RADIO_LOSS,	/* a loss at a short queue is ignored */
	WITH_WARINESS,		/* beside a rival, a shallow buffer is left at once */
	WITH_CROWD,		/* one of many watches seldom and returns gently */
	WITH_SIGHT,		/* foreground traffic of this host is counted */
};

#ifndef FLOWER_WITHOUT
#define FLOWER_WITHOUT 0
#endif

static inline bool flower_is_built(enum flower_mechanism mechanism)
{
	return mechanism != FLOWER_WITHOUT;
}

/* Time */

/* Timers count 1024 us, which we call a millisecond. */
#define MS_SHIFT		10
/* They stop here: what is older no longer matters. */
#define LONG_AGO_MS		60000

/* The peer's clock */

/* The reverse queue's share of the delay is kept to a thousandth. */
#define STRETCH_UNIT		1024
/* A change of it by this much is worth a new decision. */
#define STRETCH_STEP		16
/* Beside heavy loss, this much claimed reverse queue is a lie. */
#define STRETCH_SUSPECT		(STRETCH_UNIT / 16)
/* Heavy: this part of the window is missing. */
#define SUSPECT_LOSS_PARTS	12
/* A path's delay wanders by this part, which is no jump of the peer's clock. */
#define CLOCK_DOUBT_PARTS	16

/* The train */

/* TCP's initial window. */
#define TRAIN_PACKETS		10
/* Where round trips are short, a few more cost little, and a slow link queues for longer. */
#define TRAIN_SHORT_PACKETS	6
#define TRAIN_SHORT_RTT_US	100000
/* A shaper lets this many pass on the credit that it gathered while idle. */
#define TRAIN_LEAD		2
/* Times of sending are kept in 16 us.  Even a slow host takes under 16 a packet. */
#define TRAIN_SENT_SHIFT	4
#define TRAIN_SENT_GAP		16
/* A train that passes faster, at 240 Mbit/s, may have met only a token bucket. */
#define TRAIN_LEAST_PACKET_NS	50000
/* One train can halve the time per packet, or multiply it by this. */
#define TRAIN_SLOWDOWN		4
/* A returning flow's train is this part of the link, and so is the window after it. */
#define TRAIN_BDP_PARTS		8

/* Noise */

/* Packets that a link held back arrive within this time, and the last is not late. */
#define SLICE_US		2000
/* A span is short enough that a queue moves only one way in it. */
#define SPAN_SLICES		8
/* Yet it covers several of a radio's frames. */
#define SPAN_US			60000
/* The noise is the mean of about so many spans. */
#define NOISE_SPANS		16
/* After the first few, no span counts for over twice the noise and this. */
#define NOISE_FIRST_SPANS	4
#define NOISE_LEAP_US		2000
/* Others' packets fall between ours, by up to this many if our share is small. */
#define NOISE_CROWD_PACKETS	6
/* On an empty link the mean delay is this much of the noise above the least. */
#define NOISE_MEAN_PCT		60
/* The noise reaches this far below the top of its band. */
#define NOISE_BAND_PCT		110
/* Jitter that keeps packets in order lifts delays by up to so many times the noise. */
#define NOISE_LIFT		3
/* A round with fewer samples may not have reached the top of the band. */
#define NOISE_TOP_SAMPLES	8
/* The wander is the mean over about a fade's length, and over some rounds on any path. */
#define WANDER_MS		6400
#define WANDER_LEAST_ROUNDS	8
#define WANDER_MOST_ROUNDS	48
/* From nothing it can rise by this much a round, which is what hosts add to a delay. */
#define WANDER_LEAP_US		200
/* A link with less noise than this is a wire. */
#define WIRE_NOISE_US		400
/* The greatest noise fades by this part a round, so that capacity on demand stays known. */
#define NOISE_PEAK_PARTS	1024

/* Capacity */

/* A round must deliver this many packets to measure the link, and twice that at first. */
#define RATE_PACKETS		4
/* A full link that delivers all but this part of the capacity has confirmed it. */
#define RATE_CONFIRM_PARTS	8
/* An empty link that delivers so many times the capacity has disproved it. */
#define RATE_DOUBT		2
/* So has a policer, if the capacity is this much of what it passes. */
#define RATE_GROSS_PCT		125

/* The target */

/*
 * A rival in slow start adds a target's worth of queue to raise the alarm, and doubles
 * that twice before our cut shows.  So below this round trip the target shrinks in
 * proportion, and five default targets fit a sixth of a BDP.
 */
#define TARGET_FULL_BASE_US	320000
/* Several flows' packets collide, so go up to twice that to hold this many. */
#define TARGET_CROWD_PACKETS	8
/* Hosts and their timers blur anything shorter. */
#define TARGET_MIN_US		1000
/* On a path shorter than that the hosts are the bottleneck, and a tick of 4 ms can pass. */
#define TARGET_HOST_US		5000
/* A delayed ACK covers two packets, so the queue is seen in such steps. */
#define TARGET_MIN_PACKETS	2
/* With none of the link the target is this much higher, which evens out shares. */
#define TARGET_SHARE_PCT	200
/* Shares of the link are kept to a thousandth. */
#define LACK_UNIT		1024
/* More noise than this is the wait for capacity on demand. */
#define DEMAND_NOISE_US		50000
/* The target then rises steeply... */
#define DEMAND_TARGET_PCT	900
/* ...to this much of a round trip, which is how long a request takes. */
#define DEMAND_BASE_PCT		75
/* In a known buffer aim for a third, so that the alarm comes at two thirds. */
#define TARGET_BUFFER_PARTS	3
/* A wary flow aims lower, and so leaves before the rival loses a packet. */
#define TARGET_WARY_PCT		65

/* Steering */

/* struct flower_info has its error in these parts. */
#define ERROR_UNIT		10000
/* A round with room counts for about so much, and more than 64 tell nothing new. */
#define ROOM_ROUND		100
#define ROOM_MOST		(64 * ROOM_ROUND)
/* A train that met no queue is as good as many rounds. */
#define ROOM_TRAIN		(16 * ROOM_ROUND)
/* A token bucket hides an excess for many rounds, so room beyond the link counts for less. */
#define ROOM_PATIENCE		6
/* Until the link is timed, slow down as if it held this. */
#define UNKNOWN_WINDOW		(128 * WINDOW_UNIT)
/* A step shows two rounds late, and its queue stands for one more. */
#define PUSHED_ROUNDS		3
/* So three steps must fit into half of the buffer. */
#define STEP_QMAX_PARTS		6

/* Alarms */

/* A packet for each other connection that may have sent at that moment, up to so many. */
#define ALARM_OTHERS		3
/* After two false alarms in a row, the alarm lies this high above their peak. */
#define TOLERANCE_PCT		125
/* It fades over a few of a link's holds, which come seconds apart. */
#define TOLERANCE_MS		30000

/* Cuts */

/* What a cut leaves after our own overshoot, which the delay then measures. */
#define CUT_OWN_PCT		88
/* A queue that outlasts cuts to this part of the window is not ours. */
#define LEAVE_PARTS		12
/* Jitter makes bursts of up to so many times its mean. */
#define BURST_NOISES		3
/* Bursts that last so many rounds and build no queue have all the room they need. */
#define BURST_ROUNDS		8

/* Company */

/* Signs of a rival belong together if they are within BBR's cycle of eight round trips. */
#define MEMORY_ROUNDS		12
/* On a short path a rival's cycle still takes seconds. */
#define MEMORY_MIN_MS		3000
/* On a long one CUBIC's takes no more than this. */
#define MEMORY_MAX_MS		16000
/* Whoever stays for longer is a rival, and no fade or cut of a crowd like us. */
#define VISIT_MS		20000

/* Keeping watch */

/* It takes under 1 % of what we had. */
#define FLOOR_PARTS		128
/* Look this often, or a free link would go unnoticed. */
#define WATCH_PAUSE_US		1500000
/* With under this part of the link we are one of a crowd, and others look too. */
#define CROWD_FLOWS		8
/* Few crowds are larger, so each flow can return with this part of the link at once. */
#define CROWD_MOST_FLOWS	256
/* Every rival pauses for a round trip or two when it repairs a loss. */
#define WAIT_ROUNDS		3
#define WAIT_MS			1000
/* Each return that ends in a shallow buffer's drop doubles the wait, up to this. */
#define WAIT_MAX_MS		5000
#define BACKOFFS_MAX		4
/* Under CoDel a rival can go unseen once or twice. */
#define VAIN_LEAVES		3

/* The base */

/* A delay that stays within the noise, a pair and this is level. */
#define LEVEL_US		4000
/* Try it as the base after so long, and after twice as long each time. */
#define TRIAL_WAIT_MS		600
/* A flow also waits as long as it took to send this many packets, as crowds add up. */
#define TRIAL_WAIT_PACKETS	100
/* No rival can hide while we send this much of what the link carries. */
#define TRIAL_PROOF_PCT		60
/* A climb gets there in fewer rounds than this. */
#define TRIAL_ROUNDS		16
/* The delay did not move if it moved by under this part of what our cut took off. */
#define UNMOVED_PARTS		3
/* Drain the queue when the window has sunk to this much of the last time. */
#define RENEWAL_PCT		88
#define RENEWAL_ROUNDS		8
/* The usual window is the mean over about this time. */
#define USUAL_MS		10000

/* Loss */

/* No radio that TCP is usable over loses this part of the packets, in separate runs. */
#define HEAVY_LOSS_PARTS	8
/* It takes so many losses too many to be sure. */
#define HEAVY_LOSSES		5
/* Behind a known policer two losses within this many packets are enough. */
#define POLICED_LOSS_PARTS	64
/* Fewer packets than this could miss a burst that overflowed the buffer. */
#define WATCHFUL_WINDOW		(32 * WINDOW_UNIT)
/* A buffer below this much of a round trip overflows before our cut shows. */
#define SHALLOW_BASE_PCT	60
/* Unless it holds so many targets. */
#define SHALLOW_TARGETS		16
/* A rival that fills a buffer of fewer packets than this may raise no alarm. */
#define THIN_PACKETS		12
/* A buffer of a few packets gets none of ours for this long after a loss. */
#define THIN_MS			45000
/* This much of the link makes no queue. */
#define NO_QUEUE_PCT		95
/* This much, which a flow that leaves room for others never takes, can meet a policer. */
#define AT_RATE_PCT		98
/* Fewer delays in a round of repairs may all have waited for the receiver's timer. */
#define REPAIR_SAMPLES		4
/* A pair, and the packet that rounding the window up adds. */
#define SPARE_PACKETS		3

#endif /* FLOWER_CONSTANTS_H */
