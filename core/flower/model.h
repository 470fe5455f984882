/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What flower knows of its path.  A delay is read as
 *
 *	delay = base + noise + queue
 *
 * The base is the least delay seen.  Unlike RFC 6817's it never expires, for then a
 * rival's lasting queue would become base: only the policy raises it, on proof.
 *
 * No single sample counts for much.  The ACK of a lone or a last packet may have waited
 * for the receiver's timer, and one beyond a hole may have overtaken the others, so each is
 * believed only as far as the one before agrees.  A high delay must last for a slice
 * of time, which packets that were held back and arrive in a clump do not.
 */
#ifndef FLOWER_MODEL_H
#define FLOWER_MODEL_H

#include "core/flower/noise.h"
#include "core/flower/train.h"
#include "peak_valley.h"

/**
 * struct flower_round - a round trip, as its samples come in
 * @start_us: when it began
 * @delivered: the count of deliveries then
 * @sum_us: of its delays
 * @samples: how many there were
 * @low_us: the least; U32_MAX before the first
 * @high_us: the greatest that lasted a slice
 * @burst_us: the most that such a one rose above an earlier delay
 * @clump: the most packets beyond a pair that one ACK covered
 * @disordered: the receiver had a hole
 * @overflowed: the link dropped many packets, or marked one
 * @marked: it marked one, with ECN
 */
struct flower_round {
	u64	start_us;
	u64	sum_us;
	u32	delivered;
	u32	samples;
	u32	low_us;
	u32	high_us;
	u32	burst_us;
	u32	clump;
	bool	disordered;
	bool	overflowed;
	bool	marked;
};

/**
 * struct flower_summary - the last round that ended
 * @elapsed_ms: how long it took, up to LONG_AGO_MS
 * @elapsed_us: the same, exactly
 * @packets: what it delivered
 * @low_us: its least delay; 0 before the first round
 * @standing_us: the queue that never drained
 * @mean_us: its mean delay above the base
 * @queue_us: the same, less the noise
 * @trend_us: how far that fell from the round before
 * @burst_us: as in struct flower_round
 * @clump: likewise
 * @was_full: the link was never idle
 * @was_timed: it had a delay
 */
struct flower_summary {
	u32	elapsed_ms;
	u32	elapsed_us;
	u32	packets;
	u32	low_us;
	u32	standing_us;
	u32	mean_us;
	u32	queue_us;
	s32	trend_us;
	u32	burst_us;
	u32	clump;
	bool	was_full;
	bool	was_timed;
};

/**
 * struct flower_model - the path as measured; delays are 1 to DELAY_MAX_US
 * @noise: of the delay
 * @round: the one in progress
 * @summary: the one before
 * @peaks: fed each round's highest queue
 * @train: the latest packet train
 * @stretch: as in the latest sample that was decided on
 * @tick_us: likewise; 0 if there is no reverse queue
 * @base_us: the least delay; 0 before the first
 * @top_us: the least that a round's greatest delay has been; 0 if unknown
 * @lift_us: how far above the base the band of noise lies
 * @drained_us: the mean delay above the base when we last took our queue away, or any
 *		lower one since; 0 if we never have
 * @last_us: the latest delay, unfiltered
 * @sure_us: the latest that lasted a slice
 * @slice_start_us: when the slice in progress began, modulo 2^32
 * @slice_low_us: its least delay
 * @packet_ns: the bottleneck's time per packet, up to 2.1 s; 0 if unknown
 * @confirmed: we have had about that rate on a full link
 * @has_bucket: a train has passed at once
 * @round_end: this sample covers a packet sent since the round began
 * @sparse: for the policy to set: too few packets are sent to tell noise from queue
 * @drained: likewise: we have just taken our queue away
 */
struct flower_model {
	struct flower_noise	noise;
	struct flower_round	round;
	struct flower_summary	summary;
	struct peak_valley	peaks;
	struct flower_train	train;
	u32	stretch;
	u32	tick_us;
	u32	base_us;
	u32	top_us;
	u32	lift_us;
	u32	drained_us;
	u32	last_us;
	u32	sure_us;
	u32	slice_start_us;
	u32	slice_low_us;
	u32	packet_ns;
	bool	confirmed;
	bool	has_bucket;
	bool	round_end;
	bool	sparse;
	bool	drained;
};

static inline u32 model_packet_us(const struct flower_model *m)
{
	return m->packet_ns / MILLI;
}

static inline u32 model_queue_us(const struct flower_model *m, u32 delay_us)
{
	return less_or_zero(delay_us, m->base_us + m->lift_us);
}

/* How far above the base the mean delay of an empty link is. */
static inline u32 model_idle_mean_us(const struct flower_model *m)
{
	if (!m->noise.mean_us)
		return m->lift_us;
	return max(m->lift_us + percent_of(m->noise.mean_us, NOISE_MEAN_PCT),
		   min(m->drained_us, NOISE_LIFT * m->noise.mean_us));
}

/* A reverse queue is known only to a tick, and the rest of it blurs the delay. */
static inline u32 model_noise_us(const struct flower_model *m)
{
	return max(m->noise.mean_us, m->tick_us);
}

/* The window that the bottleneck passes in @time_us.  Unknown counts as fast. */
static inline u32 model_window(const struct flower_model *m, u32 time_us)
{
	return scale(time_us, MILLI * WINDOW_UNIT, m->packet_ns);
}

/* The window that fills the link; packets travel in pairs, so at least that. */
static inline u32 model_bdp(const struct flower_model *m)
{
	return max(model_window(m, m->base_us), WINDOW_PAIR);
}

/* Begin a round whose packets are all sent from now on. */
static inline void model_start_round(struct flower_model *m, const struct flower_sample *s)
{
	m->round = (struct flower_round) {
		.start_us	= s->now_us,
		.delivered	= s->path_delivered,
		.low_us		= U32_MAX,
	};
}

/*
 * After a switch of controller the queue may be full already.  Otherwise the least
 * round trip is the handshake's, whose small packets cross a slow link sooner than data.
 */
static SELDOM void model_start(struct flower_model *m, const struct flower_sample *s)
{
	m->base_us = min(s->prior_rtt_us ?: U32_MAX, s->rtt_us);
	m->last_us = s->rtt_us;
	m->slice_start_us = s->now_us;
	m->slice_low_us = s->rtt_us;
	noise_start_span(&m->noise, s->now_us, s->rtt_us);
	model_start_round(m, s);
}

static SELDOM void model_end_span(struct flower_model *m, u32 now_us, u32 delay_us)
{
	u32 swing_us = noise_swing_us(&m->noise, delay_us);
	u32 blur_us = max(m->noise.mean_us, swing_us);
	bool was_empty = m->drained ||
			 model_queue_us(m, m->noise.span.low_us) <= model_packet_us(m) + blur_us;

	if (!m->sparse && !m->train.is_running)
		noise_learn(&m->noise, swing_us, was_empty);
	noise_start_span(&m->noise, now_us, delay_us);
}

static __always_inline void model_end_slice(struct flower_model *m, u32 now_us, u32 delay_us)
{
	struct noise_span *span = &m->noise.span;
	struct flower_round *r = &m->round;
	u32 sure_us = min(m->slice_low_us, delay_us);

	m->sure_us = sure_us;
	m->slice_start_us = now_us;
	m->slice_low_us = delay_us;
	r->high_us = max(r->high_us, sure_us);
	r->burst_us = max_t(s32, r->burst_us, (s32)sure_us - (s32)r->low_us);
	if (++span->slices >= SPAN_SLICES && now_us - span->start_us >= SPAN_US)
		model_end_span(m, now_us, delay_us);
}

static __always_inline void model_record(struct flower_model *m, const struct flower_sample *s,
					 u32 raw_us)
{
	struct noise_span *span = &m->noise.span;
	struct flower_round *r = &m->round;
	u32 delay_us = raw_us;

	if (s->acked != 2) {
		if (s->acked < 2 || s->is_drained)
			delay_us = min(raw_us, m->last_us);
		else
			r->clump = max(r->clump, s->acked - 2);
	}
	if (s->sacks) {
		delay_us = max(raw_us, min(m->last_us, m->slice_low_us));
		r->disordered = true;
	}
	m->last_us = raw_us;
	r->low_us = min(r->low_us, delay_us);
	r->sum_us += delay_us;
	r->samples++;
	span->low_us = min(span->low_us, delay_us);
	span->high_us = max(span->high_us, delay_us);
	if ((u32)s->now_us - m->slice_start_us >= SLICE_US)
		model_end_slice(m, s->now_us, delay_us);
	else
		m->slice_low_us = min(m->slice_low_us, delay_us);
}

static __always_inline void model_update(struct flower_model *m, const struct flower_sample *s)
{
	m->round_end = s->round_end;
	/* Nothing can be judged before the first delay. */
	if (!m->base_us) {
		m->train.is_running = true;
		m->round_end = false;
		if (s->rtt_us)
			model_start(m, s);
	}
	if (!s->rtt_us)
		return;
	if (m->train.is_running)
		train_sample(&m->train, s, (s32)s->delay_us - (s32)m->last_us);
	model_record(m, s, s->delay_us);
}

/* Take the train's word for the link's rate, if it has one.  Returns whether it was timed. */
static inline bool model_read_train(struct flower_model *m)
{
	if (!train_is_timed(&m->train))
		return false;
	if (train_packet_ns(&m->train, 0) < TRAIN_LEAST_PACKET_NS) {
		m->has_bucket = true;
	} else {
		m->packet_ns = train_packet_ns(&m->train, m->packet_ns);
		m->confirmed = false;
	}
	return true;
}

/*
 * The link is at least as fast as it has delivered.  Only a second full round counts,
 * since in the first a token bucket spends its credit.  Bunched ACKs can suggest more
 * than the flight allowed.  A small share of a crowded link is no first estimate.
 */
static inline void model_learn_rate(struct flower_model *m, u32 elapsed_us, u32 window)
{
	u32 packets = m->summary.packets, packet_ns;

	if (packets <= (m->packet_ns ? RATE_PACKETS : m->has_bucket ? 1 : 2 * RATE_PACKETS))
		return;
	if (m->confirmed && (u64)elapsed_us * MILLI >= (u64)packets * m->packet_ns)
		return;
	packet_ns = max(scale(elapsed_us, MILLI, packets),
			scale(m->base_us, MILLI * WINDOW_UNIT, max(window, packets * WINDOW_UNIT)));
	m->packet_ns = max(min(m->packet_ns ?: U32_MAX, packet_ns), 1U);
	m->confirmed |= packet_ns - packet_ns / RATE_CONFIRM_PARTS < m->packet_ns;
}

/* A full link has passed @window.  Losses blur that, so it only corrects a gross error. */
static inline void model_bound_rate(struct flower_model *m, u32 window)
{
	if (m->packet_ns && percent_of(window, RATE_GROSS_PCT) < model_bdp(m))
		m->packet_ns = scale(m->base_us, MILLI * WINDOW_UNIT, max(window, WINDOW_PAIR));
}

/* What was taken for the link's rate may have been a share of it, or a round of jitter. */
static inline void model_doubt_rate(struct flower_model *m, u32 elapsed_us)
{
	u64 needed_ns = (u64)m->summary.packets * m->packet_ns;

	if (m->summary.packets > 2 * RATE_PACKETS &&
	    needed_ns > (u64)max(elapsed_us, m->base_us) * MILLI * RATE_DOUBT) {
		m->packet_ns = 0;
		m->confirmed = false;
	}
}

/* A packet can overtake the others, so beside a hole it takes two rounds to lower the base. */
static inline void model_learn_base(struct flower_model *m)
{
	const struct flower_round *r = &m->round;
	u32 noise_us = m->noise.mean_us;

	m->base_us = min(m->base_us, max(r->low_us, r->disordered ? m->summary.low_us : 0));
	if (r->samples >= NOISE_TOP_SAMPLES && !m->train.is_running)
		m->top_us = min(m->top_us ?: U32_MAX, r->high_us);
	m->lift_us = min(less_or_zero(m->top_us, m->base_us + percent_of(noise_us, NOISE_BAND_PCT)),
			 NOISE_LIFT * noise_us);
}

/* The round has ended: sum it up.  @window is what we let be sent in it. */
static inline void model_sum_up(struct flower_model *m, const struct flower_sample *s, u32 window)
{
	u32 elapsed_us = min_t(u64, s->now_us - m->round.start_us, LONG_AGO_MS << MS_SHIFT);
	struct flower_summary *sum = &m->summary;
	struct flower_round *r = &m->round;
	bool was_full = sum->was_full;
	u32 queue_us;

	/* A round with a single delay, which the one before has capped, measured nothing. */
	sum->was_timed = r->samples > 1 || (r->samples && r->low_us == m->last_us);
	/* Repairs cannot be timed, so go on from the last delay. */
	if (!r->samples)
		r->low_us = sum->low_us ?: m->base_us;
	r->high_us = max(r->high_us, r->low_us);
	model_learn_base(m);

	sum->mean_us = less_or_zero(r->samples ? div_u64(r->sum_us, r->samples) : r->low_us,
				    m->base_us);
	if (m->drained || sum->mean_us < m->drained_us)
		m->drained_us = max(sum->mean_us, 1U);
	queue_us = less_or_zero(sum->mean_us, model_idle_mean_us(m));
	if (!m->sparse)
		noise_end_round(&m->noise, distance(queue_us, sum->queue_us));
	peak_valley_update(&m->peaks, model_queue_us(m, r->high_us));

	sum->elapsed_ms = ((r->start_us & (BIT(MS_SHIFT) - 1)) + elapsed_us) >> MS_SHIFT;
	sum->elapsed_us = elapsed_us;
	sum->packets = min(s->path_delivered - r->delivered, PACKETS_MAX);
	sum->low_us = r->low_us;
	sum->standing_us = model_queue_us(m, r->low_us);
	sum->trend_us = (s32)sum->queue_us - (s32)queue_us;
	sum->queue_us = queue_us;
	sum->burst_us = r->burst_us;
	sum->clump = r->clump;
	sum->was_full = r->overflowed ||
			sum->standing_us > model_packet_us(m) / 2 + m->noise.mean_us;
	if (was_full && sum->was_full && !s->app_limited)
		model_learn_rate(m, elapsed_us, window);
	else if (!sum->was_full)
		model_doubt_rate(m, elapsed_us);
}

#endif /* FLOWER_MODEL_H */
