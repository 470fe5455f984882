/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The policy, as a path sees it:
 *
 *	sample -> model -> rule base -> phases -> window
 *
 * It knows no connection, nor how many there are, and core/path/ uses nothing of it but what
 * is in this file.  tcp_flower.c describes the algorithm.
 */
#ifndef FLOWER_H
#define FLOWER_H

#include "core/flower/policy.h"

/* To send per base delay; 0 before the first decision. */
static inline u32 flower_window(const struct flower *f)
{
	return f->window;
}

/* 0 before the first delay. */
static inline u32 flower_base_us(const struct flower *f)
{
	return f->model.base_us;
}

static inline u32 flower_noise_us(const struct flower *f)
{
	return f->model.noise.mean_us;
}

static inline u32 flower_latest_us(const struct flower *f)
{
	return f->model.last_us;
}

/* How far apart the delays of two packets in one queue can be. */
static inline u32 flower_blur_us(const struct flower *f)
{
	return f->limits.alarm_us / 2 + 2 * model_packet_us(&f->model);
}

/* The delay that would be no news: the last round's, up to the target. */
static inline u32 flower_expected_us(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	return m->base_us + model_idle_mean_us(m) + min(m->summary.queue_us, f->limits.target_us);
}

/* The least queue that is sure to raise an alarm. */
static inline u32 flower_alarm_us(const struct flower *f)
{
	return max(f->limits.alarm_us, f->limits.tolerance_us);
}

/* The link's time per packet; 0 if unknown. */
static inline u32 flower_packet_ns(const struct flower *f)
{
	return f->model.packet_ns;
}

/* Has nothing alarmed it? */
static inline bool flower_is_at_ease(const struct flower *f)
{
	return f->phase == PHASE_STEER || f->phase == PHASE_MEASURE ||
	       (policy_is_cut(f) && f->cut.cause == CAUSE_RENEWAL);
}

/* Has a whole round passed without an alarm? */
static inline bool flower_is_steering(const struct flower *f)
{
	return f->phase == PHASE_STEER && f->phase_rounds;
}

/* Did the last round fill the link, at about the rate that we know? */
static inline bool flower_finds_link_full(const struct flower *f)
{
	const struct flower_model *m = &f->model;

	return m->summary.was_full && (u64)m->summary.packets * m->packet_ns <=
	       (u64)(m->summary.elapsed_us + m->summary.elapsed_us / RATE_CONFIRM_PARTS) * MILLI;
}

static inline bool flower_is_policed(const struct flower *f)
{
	return f->loss.is_policed;
}

/* The part of a link of @packet_ns a packet that the last round took, where all is @unit. */
static inline u32 flower_load(const struct flower *f, u32 packet_ns, u32 unit)
{
	const struct flower_summary *sum = &f->model.summary;

	return scale(scale(sum->packets, packet_ns, MILLI), unit, sum->elapsed_us);
}

static inline u64 flower_round_start_us(const struct flower *f)
{
	return f->model.round.start_us;
}

/* The time since the latest delay, to within a slice. */
static inline u32 flower_silence_us(const struct flower *f, u64 now_us)
{
	if (now_us > f->model.round.start_us + S32_MAX)
		return S32_MAX;
	return max_t(s32, (u32)now_us - f->model.slice_start_us - SLICE_US, 0);
}

/* Is the window to go back to back, to time the link? */
static inline bool flower_is_timing(const struct flower *f)
{
	return f->model.train.is_running;
}

/* Another connection will send the train. */
static inline void flower_restart_train(struct flower *f, const struct flower_sample *s)
{
	f->model.train = (struct flower_train) { .is_running = true };
	f->phase_rounds = 0;
	model_start_round(&f->model, s);
}

/* So many other paths have given way too.  With @is_held, this one may not come back yet. */
static inline void flower_set_crowd(struct flower *f, u32 paths, bool is_held)
{
	f->company.crowd = paths;
	f->company.is_held = is_held;
}

/* The path knows the link's time per packet better than we could measure it now. */
static inline void flower_set_packet_ns(struct flower *f, u32 packet_ns)
{
	f->model.packet_ns = packet_ns ?: f->model.packet_ns;
}

/* With @is_counted, the path makes room out of our window for traffic that it counts. */
static inline void flower_set_counted(struct flower *f, bool is_counted)
{
	f->company.is_counted = is_counted;
}

/* The alarm that has just been raised was for that traffic, so it needs no cut. */
static inline void flower_take_back_cut(struct flower *f)
{
	if (!policy_is_cut(f))
		return;
	f->window = f->cut.window_before;
	steer_begin(f, 0);
	f->news_us = flower_alarming_us(f);
}

/* It no longer does, though the traffic goes on.  @forgone is the part that went to it. */
static inline void flower_give_up(struct flower *f, u32 forgone)
{
	f->window = max(less_or_zero(f->window, forgone), min(f->window, WINDOW_INITIAL));
	f->climb.renewed = f->window;
	f->climb.boost = 0;
}

static inline bool flower_is_held(const struct flower *f)
{
	return f->company.is_held && f->phase == PHASE_AWAY;
}

/* Packets whose ACKs wait, in the reverse queue or at the receiver, no longer load the link. */
static inline u32 flower_flight(const struct flower *f, u32 window, u32 stretch)
{
	const struct flower_model *m = &f->model;
	u32 flight = window, waiting;

	if (m->train.is_running && window == f->window)
		return max(flight - flight % WINDOW_UNIT, WINDOW_UNIT);
	if (stretch)
		flight = scale(flight, STRETCH_UNIT + stretch, STRETCH_UNIT);
	if (!m->summary.clump || f->state == FLOWER_YIELDING)
		return flight;
	/* Those packets may be in the forward queue after all, so add at most half a target. */
	waiting = min(m->summary.clump * WINDOW_UNIT, model_window(m, f->limits.target_us / 2));
	return min(flight + min(scale(waiting, window, f->window), flight), WINDOW_MAX);
}

/* Users take "yielding" to mean that someone else wants the link. */
static inline enum flower_state flower_reported_state(const struct flower *f)
{
	/* A rival stays one until the trial has shown that it was a longer path. */
	if (f->trial.old_base_us && flower_remembers_rival(f))
		return FLOWER_YIELDING;
	/* A cut that only undoes our own overshoot is not reported as yielding. */
	if (policy_is_cut(f) && yield_is_ours(f) && !f->cut.proved)
		return FLOWER_HOLDING;
	return f->state;
}

/* For a connection that has @window of the path's, and the reverse queue @stretch. */
static inline void flower_write_decision(const struct flower *f, u32 window, u32 stretch, u32 mss,
					 struct flower_decision *d)
{
	const struct flower_model *m = &f->model;
	u32 packet_us = model_packet_us(m), buffer_us = f->loss.buffer_us;
	/* One that takes over a window has no flight yet to hold it to the link's rate. */
	u32 queue_us = f->company.others ? m->summary.queue_us : 0;
	u64 flight = flower_flight(f, window, stretch);

	*d = (struct flower_decision) {
		.rate		= window_rate(window, mss, m->base_us + queue_us),
		.packet_us	= packet_us,
		.flight_bytes	= (flight * mss + WINDOW_UNIT - 1) / WINDOW_UNIT,
		.report		= {
			.qdelay_us	= f->qdelay_us,
			.window		= window,
			.trend_us	= m->summary.trend_us,
			.output		= f->output,
			.error		= f->error,
			.state		= flower_reported_state(f),
			.base_ms	= (f->trial.old_base_us ?: m->base_us) / 1000,
		},
		/* Like the queue that is reported, it includes the noise. */
		.target_us	= f->limits.target_us + model_idle_mean_us(m),
		.state		= f->state,
		.round_timed	= m->summary.was_timed,
		.shallow	= flower_buffer_is_thin(f),
		/* A buffer that has overflowed may have no room even for a pair. */
		.queue_stands	= f->state == FLOWER_HOLDING && !buffer_us && !stretch &&
				  m->noise.mean_us <= packet_us && m->summary.clump < 2 &&
				  m->summary.standing_us > packet_us / 2,
	};
}

/* Returns whether the sample calls for flower_decide(), as a round's end or an event does. */
static __always_inline bool flower_take(struct flower *f, const struct flower_sample *s)
{
	model_update(&f->model, s);
	return f->model.round.high_us > f->news_us;
}

/* Returns whether all connections must hear of it at once. */
static inline bool flower_decide(struct flower *f, const struct flower_sample *s)
{
	u32 window = f->window;
	u8 phase = f->phase;

	f->company.others = s->others;
	f->model.stretch = s->stretch;
	f->model.tick_us = s->stretch ? s->tick_us : 0;
	policy_update(f, s);
	f->news_us = f->phase == PHASE_STEER ? flower_alarming_us(f) :
		     f->phase == PHASE_CUT ? 0 : U32_MAX;
	return f->phase != phase || f->window != window;
}

/* How many of TCP's first @packets to send, after a handshake of @rtt_us. */
static inline u32 flower_first_flight(u32 rtt_us, u32 packets)
{
	return rtt_us < TRAIN_SHORT_RTT_US ? min_t(u32, packets, TRAIN_SHORT_PACKETS) : packets;
}

#endif /* FLOWER_H */
