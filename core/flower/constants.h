/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every constant of flower's model and policy, and the switches that take mechanisms
 * out.  scripts/tune searches those whose comment ends in a range, on random links.
 * Names with _PCT are percentages, and _PARTS divisors.
 */
#ifndef FLOWER_CONSTANTS_H
#define FLOWER_CONSTANTS_H

#include "core/flower/interface.h"

/*
 * To measure what a mechanism buys, build without it: -DFLOWER_WITHOUT=WITH_TRAIN.
 * tests/ablation names the cases that show each one.
 */
enum flower_mechanism {
	WITH_FUZZY = 1,		/* the paper's rule base, in place of a proportional rule */
	WITH_DETECTOR,		/* steps in company fit under the detector's qmax */
	WITH_ONE_WAY,		/* the reverse queue is taken off the delay */
	WITH_TRAIN,		/* a packet train times the link */
	WITH_NOISE,		/* jitter is not queue */
	WITH_WANDER,		/* a rate that varies raises the target */
	WITH_ON_DEMAND,		/* very long gaps raise the target */
	WITH_SHARE,		/* a small share raises the target */
	WITH_TOLERANCE,		/* false alarms raise the alarm */
	WITH_HEADROOM,		/* part of the link is left free while people are about */
	WITH_TRIAL,		/* a level delay is tried as the base */
	WITH_RENEWAL,		/* a shrinking flow drains the queue to see the base */
	WITH_RADIO_LOSS,	/* a loss at a short queue is ignored */
	WITH_WARINESS,		/* beside a rival, a shallow buffer is left at once */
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
/* A returning flow's train is this part of the link. */
#define TRAIN_BDP_PARTS		8

/* Noise */

/* Packets that a link held back arrive within this time, and the last is not late. */
#define SLICE_US		2000
/* A span is short enough that a queue moves only one way in it: 4..12 */
#define SPAN_SLICES		8
/* Yet it covers several of a radio's frames: 30000..150000 */
#define SPAN_US			60000
/* The noise is the mean of about so many spans: 8..48 */
#define NOISE_SPANS		16
/* After the first few, no span counts for over twice the noise and this. */
#define NOISE_FIRST_SPANS	4
#define NOISE_LEAP_US		2000
/* With a small share, up to so many of others' packets fall between ours: 0..10 */
#define NOISE_CROWD_PACKETS	6
/* On an empty link the mean delay is this much of the noise above the least: 30..120 */
#define NOISE_MEAN_PCT		60
/* The noise reaches this far below the top of its band: 50..200 */
#define NOISE_BAND_PCT		110
/* Jitter that keeps packets in order lifts delays by up to so many times the noise. */
#define NOISE_LIFT		3
/* A round with fewer samples may not have reached the top of the band. */
#define NOISE_TOP_SAMPLES	8
/* The wander is the mean of about so many rounds: 4..48 */
#define WANDER_ROUNDS		16
/* No round counts for over so many times the noise. */
#define WANDER_LEAP		8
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
#define RATE_GROSS_PCT		150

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
/* With none of the link the target is this much higher, which evens out shares: 100..250 */
#define TARGET_SHARE_PCT	200
/* Shares of the link are kept to a thousandth. */
#define LACK_UNIT		1024
/* A queue must bridge the noise, and our own small requests make some: 36..150 */
#define TARGET_NOISE_PCT	50
/* So it must the changes of rate: 50..500 */
#define TARGET_WANDER_PCT	200
/* But on a quiet wire those are people, so allow at most this much of the noise: 200..900 */
#define TARGET_WANDER_MAX_PCT	500
/* More noise than this is the wait for capacity on demand: 40000..90000 */
#define DEMAND_NOISE_US		50000
/* The target then rises steeply... */
#define DEMAND_TARGET_PCT	900
/* ...to this much of a round trip, which is how long a request takes. */
#define DEMAND_BASE_PCT		75
/* In a known buffer aim for a third, so that the alarm comes at two thirds. */
#define TARGET_BUFFER_PARTS	3
/* A wary flow aims lower, and so leaves before the rival loses a packet: 40..100 */
#define TARGET_WARY_PCT		65

/* Steering */

/* A step shows two rounds late, so three of them must stay within the target. */
#define STEP_TARGET_PARTS	4
/* A rival can grow as fast as a plain step, so steps down are larger: 100..400 */
#define STEP_DOWN_PCT		180
/* A conclusion of this much means that the link has room: 25..70 */
#define OUTPUT_ROOM_PCT		40
/* Below this, steps start small again: 0..25 */
#define OUTPUT_FULL_PCT		15
/* In rounds with room: first wait, since another flow's cut lasts two rounds... */
#define BOOST_STEP		2
/* ...then take plain steps, and from here on double them... */
#define BOOST_DOUBLE		3
/* ...and from here on there is more room than a flow of our size could have left: 6..16 */
#define BOOST_FAR		10
#define BOOST_MAX		63
/* A token bucket hides an excess for so many rounds, so take plain steps: 8..32 */
#define BOOST_PATIENCE		16
/* Two steps too many make the overshoot.  A step is at most this part of the window: 3..8 */
#define CLIMB_PARTS		5
/* A step may also be this part of an empty link, or of qmax while others are on it. */
#define CLIMB_BDP_PARTS		6
/* Or this part of a window that we have had before: 2..4 */
#define CLIMB_WALL_PARTS	3
/* On an unknown link, double up to this window and then grow by a quarter. */
#define CLIMB_DOUBLE_WINDOW	(32 * WINDOW_UNIT)
/* A window that holds this much of the target beyond the link is our own overshoot. */
#define PUSHED_TARGET_PCT	150
/* A step shows two rounds late, and its queue stands for one more. */
#define PUSHED_ROUNDS		3

/* Alarms */

/* Our own flows hold the queue at the target, so twice that is someone else: 150..250 */
#define ALARM_TARGET_PCT	200
/* On top of that, the noise: 0..400 */
#define ALARM_NOISE_PCT		200
/* And a packet for each other connection that may have sent at that moment, up to so many. */
#define ALARM_OTHERS		3
/* After so many false alarms in a row the path is known to have them: 1..4 */
#define FALSE_ALARMS		2
/* The alarm then lies this high above their peak: 105..200 */
#define TOLERANCE_PCT		125
/* It follows greater peaks by this part a round. */
#define TOLERANCE_RISE_PARTS	8
/* And it fades in about this time: 10000..60000 */
#define TOLERANCE_MS		30000

/* Cuts */

/* What a cut leaves of the window on a long path, where it lasts a second: 30..65 */
#define CUT_LONG_PCT		50
/* On a short path even a deep cut is soon undone: 5..50 */
#define CUT_SHORT_PCT		20
/* What it leaves after our own overshoot, which the delay then measures: 75..95 */
#define CUT_OWN_PCT		88
/* What each further round leaves, while a queue stands: 25..70 */
#define CUT_QUEUE_PCT		50
/* And while there are only bursts: 60..95 */
#define CUT_BURST_PCT		80
/* A stall or a cap measures the link as very slow, so go back to at least this: 20..80 */
#define RESUME_LEAST_PCT	40
/* A queue of this many targets, after our cut, is someone else's: 100..200 */
#define STANDING_TARGET_PCT	150
/* So is a burst of this much of the target: 40..150 */
#define BURST_TARGET_PCT	80
/* With this much of the noise added to that: 100..500 */
#define BURST_NOISE_PCT		300
/* Leave if a queue stands for more rounds than this: 0..3 */
#define STANDING_ROUNDS		2
/* Bursts that last so many rounds and build no queue have all the room they need: 3..12 */
#define BURST_ROUNDS		8
/* A sender that was just seen is still there for this long: 0..300 */
#define QUIET_MS		120
/* And for this long a cut is undone in steps: 0..3000 */
#define CAUTION_MS		1200

/* Company */

/* Signs of a rival belong together if they are within BBR's cycle of eight round trips. */
#define MEMORY_ROUNDS		12
/* On a short path a rival's cycle still takes seconds: 1500..6000 */
#define MEMORY_MIN_MS		3000
/* On a long one CUBIC's takes no more than this. */
#define MEMORY_MAX_MS		16000
/* Room for a page's first packets to drain, before they end its slow start: 8..22 */
#define HEADROOM_PCT		14
/* People come back within this time: 15000..60000 */
#define HEADROOM_MS		45000
/* With less of the link than this, the bursts may be those of our own crowd. */
#define HEADROOM_SHARE_PCT	70

/* Keeping watch */

/* While away, send this part of the usual window, which is under 1 %. */
#define FLOOR_PARTS		128
/* Look this often, or a free link would go unnoticed. */
#define WATCH_PAUSE_US		1500000
/* With more paths of this host than this, each looks less often, since the others look too. */
#define CROWD_FLOWS		8
/* Every rival pauses for a round trip or two when it repairs a loss. */
#define HOLD_ROUNDS		3
#define HOLD_MS			1000
/* Each return that ends in a shallow buffer's drop doubles the wait, up to: 3000..8000 */
#define HOLD_MAX_MS		5000
#define BACKOFFS_MAX		4

/* The base */

/* A delay that stays within the noise, a pair and this is level: 1000..8000 */
#define LEVEL_US		4000
/* Try it as the base after so long, and after twice as long each time: 300..2000 */
#define TRIAL_WAIT_MS		600
#define TRIAL_WAIT_ROUNDS	3
/* A flow also waits as long as it took to send this many packets, as crowds add up: 50..400 */
#define TRIAL_WAIT_PACKETS	100
/* No rival can hide while we send this much of what the link carries: 40..80 */
#define TRIAL_PROOF_PCT		60
/* A trial fails if the climb has not got there in so many rounds. */
#define TRIAL_ROUNDS		16
/* The delay did not move if it moved by under this part of what our cut took off. */
#define UNMOVED_PARTS		3
/* Drain the queue when the window has sunk to this much of the last time: 75..93 */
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
/* A buffer below this much of a round trip overflows before our cut shows: 30..100 */
#define SHALLOW_BASE_PCT	60
/* Unless it holds so many targets, or two paths on GEO could keep each other away: 10..30 */
#define SHALLOW_TARGETS		16
/* This much of the link makes no queue. */
#define NO_QUEUE_PCT		95
/* Fewer delays in a round of repairs may all have waited for the receiver's timer. */
#define REPAIR_SAMPLES		4
/* A pair, and the packet that rounding the window up adds. */
#define SPARE_PACKETS		3

#endif /* FLOWER_CONSTANTS_H */
