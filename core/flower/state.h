/* SPDX-License-Identifier: GPL-2.0-only */
/* flower's state, and the limits that follow from it: the target, the alarm and the floor. */
#ifndef FLOWER_STATE_H
#define FLOWER_STATE_H

#include "core/flower/model.h"

/* They are drawn in tcp_flower.c. */
enum flower_phase {
	PHASE_MEASURE,
	PHASE_STEER,
	PHASE_CUT,
	PHASE_CHECK,
	PHASE_AWAY,
};

/**
 * struct flower_limits - queues, in microseconds
 * @plain_us: the target for a lone flow on a quiet link
 * @solo_us: for a lone flow on this one
 * @target_us: for this flow
 * @alarm_us: a queue that stands this high, or a burst that reaches it, is an alarm
 * @tolerance_us: but bursts up to this have proved harmless
 */
struct flower_limits {
	u32	plain_us;
	u32	solo_us;
	u32	target_us;
	u32	alarm_us;
	u32	tolerance_us;
};

/**
 * struct flower_company - what is known of other senders
 * @since_ms: the time since the last sign of one
 * @visit_ms: the time since they came
 * @headroom_ms: for how much longer to leave part of the link free
 * @calm_ms: how long it has since looked free
 * @noise_us: the noise before they came
 * @others: as in struct flower_sample
 * @crowd: how many other paths of this host are giving way
 * @false_alarms: in a row, up to FALSE_ALARMS
 * @failed_returns: to a shallow buffer, up to BACKOFFS_MAX
 * @is_held: another of those paths has the turn to come back
 * @is_counted: someone is sending whom the path counts, and makes room for
 */
struct flower_company {
	u32	since_ms;
	u32	visit_ms;
	u32	headroom_ms;
	u32	calm_ms;
	u32	noise_us;
	u32	crowd;
	u32	others;
	u8	false_alarms;
	u8	failed_returns;
	bool	is_held;
	bool	is_counted;
};

/**
 * struct flower_loss - what losses have shown
 * @buffer_us: the queue at which the link drops packets; 0 if unknown
 * @excess: rises with each loss, and falls with each delivery
 * @delivered: the count of deliveries at the last loss
 * @thin_ms: for how much longer to keep no queue, in a buffer too thin for one
 * @undo_window: what the latest loss took from us, in case it was none; or 0
 * @is_radio: the path loses packets with no queue at all
 * @is_policed: it drops many packets with next to no queue
 */
struct flower_loss {
	u32	buffer_us;
	u32	excess;
	u32	delivered;
	u32	thin_ms;
	u32	undo_window;
	bool	is_radio;
	bool	is_policed;
};

/**
 * struct flower_climb - for PHASE_STEER
 * @wall: the window that last filled our part of the link; 0 if unknown
 * @usual: the mean window while nobody else was about
 * @renewed: the greatest window since the queue was last drained
 * @boost: rounds in a row that found room, up to BOOST_MAX
 * @pushed: rounds for which a new queue is still of our own making
 */
struct flower_climb {
	u32	wall;
	u32	usual;
	u32	renewed;
	u8	boost;
	u8	pushed;
};

enum flower_cause {
	CAUSE_OWN,		/* our overshoot */
	CAUSE_RENEWAL,		/* no alarm: we want to see the base */
	CAUSE_BURST,
	CAUSE_STANDING,
};

/**
 * struct flower_cut - for PHASE_CUT and PHASE_CHECK
 * @window_before: the window that was cut
 * @resume: the window that delivered as much, without the excess queue
 * @delay_us: of the last packets that were sent before the cut
 * @peak_us: their highest queue
 * @cause: enum flower_cause
 * @standing_rounds: in a row, in which the queue did not drain
 * @proved: a queue or a burst has outlasted the cut
 */
struct flower_cut {
	u32	window_before;
	u32	resume;
	u32	delay_us;
	u32	peak_us;
	u8	cause;
	u8	standing_rounds;
	bool	proved;
};

/**
 * struct flower_trial - a level delay that may be the path's own
 * @old_base_us: the base to go back to; 0 unless the level is on trial
 * @level_us: the delay
 * @level_ms: how long it has been level
 * @level_rounds: in how many rounds, up to 2
 * @failures: trials that met a queue, up to BACKOFFS_MAX
 */
struct flower_trial {
	u32	old_base_us;
	u32	level_us;
	u32	level_ms;
	u8	level_rounds;
	u8	failures;
};

/**
 * struct flower - one connection
 * @model: the path
 * @limits: what follows from it
 * @company: the others on it
 * @loss: its drops
 * @climb: growth
 * @cut: the latest cut
 * @trial: the base
 * @qdelay_us: to report: the last round's delay above the proven base
 * @window: the packets to send per base delay, in WINDOW_UNITs
 * @phase: enum flower_phase
 * @phase_rounds: rounds that have ended in it, up to U8_MAX
 * @state: enum flower_state
 * @output: the steering rule base's latest, as struct flower_info has it
 * @error: its input
 * @news_us: the last decision stands until the round has a higher delay
 */
struct flower {
	struct flower_model	model;
	struct flower_limits	limits;
	struct flower_company	company;
	struct flower_loss	loss;
	struct flower_climb	climb;
	struct flower_cut	cut;
	struct flower_trial	trial;
	u32	qdelay_us;
	u32	window;
	u8	phase;
	u8	phase_rounds;
	u8	state;
	s16	output;
	s16	error;
	u32	news_us;
};

static inline void flower_enter(struct flower *f, enum flower_phase phase, enum flower_state state)
{
	f->phase = phase;
	f->phase_rounds = 0;
	f->state = state;
}

static inline u32 flower_rounds_ms(const struct flower *f, u32 rounds)
{
	return rounds * f->model.base_us >> MS_SHIFT;
}

static inline bool flower_remembers_rival(const struct flower *f)
{
	u32 memory_ms = flower_rounds_ms(f, MEMORY_ROUNDS);

	return f->company.since_ms < clamp_t(u32, memory_ms, MEMORY_MIN_MS, MEMORY_MAX_MS);
}

static inline bool flower_buffer_is_shallow(const struct flower *f)
{
	return flower_is_built(WITH_WARINESS) && f->loss.buffer_us &&
	       f->loss.buffer_us < min(percent_of(f->model.base_us, SHALLOW_BASE_PCT),
				       SHALLOW_TARGETS * f->limits.plain_us);
}

static inline bool flower_buffer_is_thin(const struct flower *f)
{
	return f->loss.buffer_us && f->loss.buffer_us < SPARE_PACKETS * model_packet_us(&f->model);
}

/* Here a rival would lose packets before we had looked twice. */
static inline bool flower_is_wary(const struct flower *f)
{
	return flower_buffer_is_shallow(f) && flower_remembers_rival(f);
}

/* @limit_us is the user's target. */
static inline u32 flower_plain_target_us(const struct flower_model *m, u32 limit_us)
{
	u32 part_us = scale(m->base_us, limit_us, TARGET_FULL_BASE_US);
	u32 packet_us = model_packet_us(m);
	u32 target_us = clamp_t(u32, TARGET_CROWD_PACKETS * packet_us, part_us, 2 * part_us);

	target_us = max_t(u32, target_us, m->base_us < TARGET_MIN_US ? TARGET_HOST_US :
								       TARGET_MIN_US);
	return max(min(target_us, limit_us), TARGET_MIN_PACKETS * packet_us);
}

/* The queue that it takes to keep a rough link busy. */
static inline u32 flower_allowance_us(const struct flower_model *m)
{
	u32 noise_us = model_noise_us(m), wander_us = 0, demand_us = 0;

	if (!noise_us && m->noise.peak_us <= DEMAND_NOISE_US)
		return 0;
	if (flower_is_built(WITH_WANDER))
		wander_us = min(percent_of(m->noise.wander_us, TARGET_WANDER_PCT),
				percent_of(noise_us, TARGET_WANDER_MAX_PCT));
	if (flower_is_built(WITH_ON_DEMAND))
		demand_us = min(percent_of(less_or_zero(m->noise.peak_us, DEMAND_NOISE_US),
					   DEMAND_TARGET_PCT),
				percent_of(m->base_us, DEMAND_BASE_PCT));
	return min(max(percent_of(noise_us, TARGET_NOISE_PCT) + wander_us, demand_us),
		   DELAY_MAX_US);
}

/* The square of the part of the link that @window lacks, in LACK_UNITs. */
static inline u32 flower_lack(const struct flower_model *m, u32 window)
{
	u32 bdp = model_bdp(m), lack;

	if (window >= bdp || !m->packet_ns)
		return 0;
	lack = scale(bdp - window, LACK_UNIT, bdp);
	return lack * lack / LACK_UNIT;
}

/*
 * The target rises as @window's share of the link falls.  Flows in one queue can then
 * all be on target only if their shares are equal.
 */
static inline void flower_set_limits(struct flower *f, u32 limit_us, u32 window)
{
	u32 buffer_us = f->loss.buffer_us, packet_us = model_packet_us(&f->model), allowance_us;
	struct flower_limits *l = &f->limits;
	struct flower_model *m = &f->model;
	u32 lack = flower_lack(m, window);

	l->plain_us = flower_plain_target_us(m, limit_us);
	l->target_us = l->plain_us;
	if (flower_is_wary(f)) {
		/* The rival's bursts are no noise. */
		m->noise.mean_us = min(m->noise.mean_us, f->company.noise_us);
		l->target_us = percent_of(l->plain_us, TARGET_WARY_PCT);
	} else if (flower_is_built(WITH_SHARE) && lack) {
		l->target_us += scale(l->plain_us, lack * TARGET_SHARE_PCT, LACK_UNIT * 100);
	}
	allowance_us = flower_allowance_us(m);
	l->target_us += allowance_us;
	/* However shallow the buffer, aim for something that can be seen. */
	if (buffer_us)
		l->target_us = min(l->target_us, max(buffer_us / TARGET_BUFFER_PARTS,
						     max_t(u32, packet_us, TARGET_MIN_US / 4)));
	l->solo_us = min(l->plain_us + allowance_us, l->target_us);

	l->alarm_us = percent_of(l->target_us, ALARM_TARGET_PCT) +
		      percent_of(model_noise_us(m), ALARM_NOISE_PCT);
	if (!buffer_us || l->alarm_us < buffer_us / 2)
		l->alarm_us += packet_us * (1 + min_t(u32, f->company.others, ALARM_OTHERS));
	/* However shallow the buffer, the pair of one who waits must be no alarm. */
	else if (f->company.others)
		l->alarm_us += SPARE_PACKETS * packet_us;
	m->noise.packets_us = packet_us;
	if (lack)
		m->noise.packets_us += scale(packet_us, lack * NOISE_CROWD_PACKETS, LACK_UNIT);
}

/* The delay above which one slice is an alarm. */
static inline u32 flower_alarming_us(const struct flower *f)
{
	return f->model.base_us + f->model.lift_us +
	       max(f->limits.alarm_us, f->climb.pushed ? 0 : f->limits.tolerance_us);
}

/* The least window: the floors of a crowd must not add up. */
static inline u32 flower_floor(const struct flower *f)
{
	const struct flower_model *m = &f->model;
	u32 pause_us = clamp_t(u32, scale(WATCH_PAUSE_US, f->company.crowd + 1, CROWD_FLOWS),
			       WATCH_PAUSE_US, PAUSE_MAX_US);
	u32 least = scale(WINDOW_PAIR, m->base_us, m->base_us + pause_us);

	return clamp_t(u32, f->climb.usual / FLOOR_PARTS, max(least, 1U), WINDOW_PAIR);
}

/* A window on an empty path that delivers what @window does behind a queue of @queue_us. */
static inline u32 flower_unqueued(const struct flower *f, u32 window, u32 queue_us)
{
	return scale(window, f->model.base_us, f->model.base_us + queue_us);
}

#endif /* FLOWER_STATE_H */
