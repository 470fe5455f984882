/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's state, and the limits that follow from it: how much queue it aims
 * for, how much alarms it, and how little it sends at least.
 */
#ifndef FLOWER_STATE_H
#define FLOWER_STATE_H

#include "core/flower/flower_path.h"
#include "core/flower/flower_train.h"
#include "peak_valley.h"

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
#define TARGET_DEPTH_PARTS	3

/* To keep watch, take under 1 % of the link... */
#define FLOOR_BDP_PARTS		128
/* ...but look this often, or a free link would go unnoticed. */
#define PAUSE_MAX_US		1500000

/* The phases are drawn in tcp_flower.c. */
enum flower_phase {
	PHASE_MEASURE,
	PHASE_STEER,
	PHASE_CUT,
	PHASE_CHECK,
	PHASE_AWAY,
};

/**
 * struct flower - one connection
 * @control: its window is the packets to send per base delay
 * @path: what it has measured
 * @peaks: fed each round's highest queue
 * @train: in PHASE_MEASURE, which needs neither of the next two
 * @wall: the window that last filled our part of the link; 0 if unknown
 * @level_us: the delay that a cut or a wait is judged against
 * @level_ms: how long the queue has stood (PHASE_STEER), or the delay has
 *	      stayed at @level_us (PHASE_AWAY)
 * @calm_ms: time since the last sign of someone else
 * @hold_ms: the longest lull that a rival has lately come back from
 * @alarm: the queue that alarms, packed
 * @depth: the queue at which the link drops packets, packed; 0 if unknown
 * @level_rounds: @level_ms in rounds, up to LEVEL_ROUNDS_MAX
 * @pushed: rounds for which a new queue is still of our own making
 * @phase: enum flower_phase
 * @boost: rounds in a row that found the queue empty, up to BOOST_MAX
 * @lossy: the path loses packets with no queue at all
 */
struct flower {
	struct control		control;
	struct flower_path	path;
	struct peak_valley	peaks;
	union {
		struct flower_train train;
		struct {
			u32	wall;
			u32	level_us;
		};
	};
	u16	level_ms;
	u16	calm_ms;
	u16	hold_ms;
	u16	alarm;
	u16	depth;
	u8	level_rounds:6,
		pushed:2;
	u8	phase:3,
		boost:4,
		lossy:1;
};

#define LEVEL_ROUNDS_MAX	63
#define BOOST_MAX		15

/* Where @calm_ms stops, after 67 s: nobody else is known to be there. */
#define CALM_ALONE		U16_MAX

/* A step shows two rounds late, and its queue stands for one more. */
#define PUSHED_ROUNDS		3

/* The queue to keep when alone.  @limit_us is the user's target. */
static inline u32 flower_solo_us(const struct flower *f, u32 limit_us)
{
	const struct flower_path *p = &f->path;
	u32 part_us = div_u64((u64)p->base_us * limit_us, TARGET_FULL_BASE_US);
	u32 solo_us = clamp_t(u32, TARGET_CROWD_PACKETS * path_packet_us(p), part_us, 2 * part_us);

	solo_us = max(solo_us, p->base_us < TARGET_MIN_US ? TARGET_HOST_US : TARGET_MIN_US);
	solo_us = max(min(solo_us, limit_us), TARGET_MIN_PACKETS * path_packet_us(p));
	return max(solo_us, path_noise_us(p) / 2);
}

/*
 * The queue to keep now: from the solo target, with all of the link, up to three
 * times that, with none.  Flows that share a queue can then all be on target
 * only if their shares are equal.
 */
static inline u32 flower_target_us(const struct flower *f, u32 limit_us)
{
	const struct flower_path *p = &f->path;
	u32 bdp = path_bdp(p), target_us = flower_solo_us(f, limit_us), least_us;
	u64 lack = div_u64((u64)less_or_zero(bdp, f->control.window) << 8, bdp);

	target_us += 2 * target_us * lack * lack >> 16;
	if (!f->depth)
		return target_us;

	/* However shallow the buffer, aim for something that can be seen. */
	least_us = max(path_packet_us(p), TARGET_MIN_US / 4) + path_rounding_us(p);
	return min(target_us, max(delay_unpack(f->depth) / TARGET_DEPTH_PARTS, least_us));
}

/* Twice the target, and a packet more where the buffer has room for it. */
static inline void flower_set_alarm(struct flower *f, u32 limit_us)
{
	u32 alarm_us = 2 * flower_target_us(f, limit_us);

	if (!f->depth || alarm_us < delay_unpack(f->depth) / 2)
		alarm_us += path_packet_us(&f->path);
	f->alarm = delay_pack(alarm_us + path_noise_us(&f->path));
}

static inline bool flower_is_alarming(const struct flower *f, u32 delay_us)
{
	return delay_us > f->path.base_us + path_noise_us(&f->path) + delay_unpack(f->alarm);
}

static inline u32 flower_floor(const struct flower *f)
{
	const struct flower_path *p = &f->path;
	u32 least = div_u64((u64)WINDOW_PAIR * p->base_us, p->base_us + PAUSE_MAX_US);
	/* A link that has let no train through may have room for little. */
	u32 share = p->packet_ns ? path_bdp(p) / FLOOR_BDP_PARTS : WINDOW_PAIR / 16;

	return clamp_t(u32, share, least, WINDOW_PAIR);
}

static inline void flower_set_window(struct flower *f, u64 window)
{
	window_set(&f->control, window, flower_floor(f));
}

static inline void flower_reset_level(struct flower *f)
{
	f->level_rounds = 0;
	f->level_ms = 0;
}

static inline void flower_enter(struct flower *f, enum flower_phase phase)
{
	f->phase = phase;
	flower_reset_level(f);
}

/* Steer from here on, in the largest steps for as long as the queue stays empty. */
static inline void flower_climb(struct flower *f)
{
	flower_enter(f, PHASE_STEER);
	f->boost = BOOST_MAX;
}

#endif /* FLOWER_STATE_H */
