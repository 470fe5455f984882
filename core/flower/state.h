/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's state, and the limits that follow from it: how much queue it aims
 * for, how much alarms it, and how little it sends at least.
 */
#ifndef FLOWER_STATE_H
#define FLOWER_STATE_H

#include "core/flower/model.h"

/* The phases are drawn in tcp_flower.c. */
enum flower_phase {
	PHASE_MEASURE,
	PHASE_STEER,
	PHASE_CUT,
	PHASE_CHECK,
	PHASE_AWAY,
};

/* How long something has lasted.  Both counts stop at U16_MAX. */
struct age {
	u16	rounds;
	u16	ms;
};

/**
 * struct flower - one connection
 * @model: what it has measured
 * @window: the packets to send per base delay, in WINDOW_UNITs
 * @residue: the window's bits below those
 * @phase: enum flower_phase
 * @target_us: the queue to keep
 * @alarm_us: the queue that alarms
 * @output: the rule base's latest, as struct flower_info has it
 * @error: its input
 * @state: enum flower_state
 * @decided_for: the last decision stands up to this delay, at this stretch and MSS
 * @ms_since_rival: time since the last sign of someone else, up to ALONE_MS
 * @lull_ms: the longest lull that a rival has lately come back from
 * @lossy: the path loses packets with no queue at all
 * @trains_failed: PHASE_MEASURE: full trains that could not be timed
 * @queue_age: PHASE_STEER: how long the queue has stood
 * @boost: PHASE_STEER: rounds in a row that found the queue empty, up to BOOST_MAX
 * @pushed: rounds for which a new queue is still of our own making
 * @window_before_cut: the window that last filled our part of the link; 0 if unknown
 * @delay_before_cut_us: the delay that a cut is judged against
 * @plateau_us: PHASE_AWAY: the delay that has not moved lately
 * @plateau_age: PHASE_AWAY: for how long
 */
struct flower {
	struct flower_model model;
	u32	window;
	u16	residue;
	u8	phase;
	u32	target_us;
	u32	alarm_us;
	s16	output;
	s16	error;
	u8	state;
	struct {
		u32	delay_us;
		u32	stretch;
		u32	mss;
	} decided_for;

	u16	ms_since_rival;
	u16	lull_ms;
	bool	lossy;

	u8	trains_failed;
	struct age queue_age;
	u8	boost;
	u8	pushed;
	u32	window_before_cut;
	u32	delay_before_cut_us;
	u32	plateau_us;
	struct age plateau_age;
};

static inline void age_add(struct age *age, u32 round_ms)
{
	age->rounds = min_t(u32, age->rounds + 1, U16_MAX);
	age->ms = min_t(u32, age->ms + round_ms, U16_MAX);
}

static inline u32 flower_packets(const struct flower *f)
{
	return f->window / WINDOW_UNIT;
}

/* The queue to keep when alone. */
static inline u32 flower_solo_us(const struct flower *f, const struct flower_sample *s)
{
	const struct flower_model *m = &f->model;
	u32 part_us = div_u64((u64)m->base_us * s->target_us, TARGET_FULL_BASE_US);
	u32 solo_us = clamp_t(u32, TARGET_CROWD_PACKETS * model_packet_us(m), part_us, 2 * part_us);

	solo_us = max(solo_us, m->base_us < TARGET_MIN_US ? TARGET_HOST_US : TARGET_MIN_US);
	solo_us = max(min(solo_us, s->target_us), TARGET_MIN_PACKETS * model_packet_us(m));
	return max(solo_us, model_noise_us(m) / 2);
}

/*
 * The queue to keep now: from the solo target, with all of the link, up to three
 * times that, with none.  Flows that share a queue can then all be on target
 * only if their shares are equal.
 */
static inline u32 flower_target_us(const struct flower *f, const struct flower_sample *s)
{
	const struct flower_model *m = &f->model;
	u32 bdp = model_bdp(m), target_us = flower_solo_us(f, s), least_us;
	u64 lack = div_u64((u64)less_or_zero(bdp, f->window) << 8, bdp);

	if (flower_is_built(WITH_SHARE))
		target_us += 2 * target_us * lack * lack >> 16;
	if (!m->buffer_us || !flower_is_built(WITH_DEPTH))
		return target_us;

	/* However shallow the buffer, aim for something that can be seen. */
	least_us = max(model_packet_us(m), TARGET_MIN_US / 4) + model_rounding_us(m);
	return min(target_us, max(f->model.buffer_us / TARGET_BUFFER_PARTS, least_us));
}

/* Twice the target, and a packet more where the buffer has room for it. */
static inline void flower_set_alarm(struct flower *f, const struct flower_sample *s)
{
	u32 alarm_us;

	f->target_us = flower_target_us(f, s);
	alarm_us = 2 * f->target_us;
	if (!f->model.buffer_us || alarm_us < f->model.buffer_us / 2)
		alarm_us += model_packet_us(&f->model);
	f->alarm_us = coarse_us(alarm_us + model_noise_us(&f->model));
}

static inline u32 flower_alarming_us(const struct flower *f)
{
	return f->model.base_us + model_noise_us(&f->model) + f->alarm_us;
}

static inline bool flower_is_alarming(const struct flower *f, u32 delay_us)
{
	return delay_us > flower_alarming_us(f);
}

static inline u32 flower_floor(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 least = div_u64((u64)WINDOW_PAIR * m->base_us, m->base_us + PAUSE_MAX_US);
	u32 share = m->packet_ns ? model_bdp(m) / FLOOR_BDP_PARTS : FLOOR_UNTIMED;

	return flower_is_built(WITH_FLOOR) ? clamp_t(u32, share, least, WINDOW_PAIR) : WINDOW_PAIR;
}

/* The one place that sets the window: to @window and @step more, which is in STEP_UNITs. */
static inline void flower_move_window(struct flower *f, u64 window, s64 step)
{
	s64 fine = (s64)(min_t(u64, window, WINDOW_MAX) << RESIDUE_BITS) + step;

	fine = clamp_t(s64, fine, (s64)flower_floor(f) << RESIDUE_BITS,
		       (s64)WINDOW_MAX << RESIDUE_BITS);
	f->window = fine >> RESIDUE_BITS;
	f->residue = fine & (BIT(RESIDUE_BITS) - 1);
}

static inline void flower_set_window(struct flower *f, u64 window)
{
	flower_move_window(f, window, 0);
}

/* Steer from here on, in the largest steps for as long as the queue stays empty. */
static inline void flower_climb(struct flower *f)
{
	f->phase = PHASE_STEER;
	f->queue_age = (struct age) {};
	f->boost = BOOST_MAX;
}

#endif /* FLOWER_STATE_H */
