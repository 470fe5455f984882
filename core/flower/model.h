/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What flower knows of its path.  A delay is a round trip less the reverse
 * queue (peer_clock.h), and is read as
 *
 *	delay = base + noise + queue
 *
 * The base is the least delay seen.  Unlike RFC 6817's it never expires, for
 * then a rival's lasting queue would become base: it rises only when
 * the policy has shown that there is no queue.  The noise is the band that
 * jitter or link-layer slots spread the delay over.
 */
#ifndef FLOWER_MODEL_H
#define FLOWER_MODEL_H

#include "core/flower/train.h"
#include "core/peer_clock.h"
#include "peak_valley.h"

/**
 * struct flower_model - the path as measured; delays are 1 to DELAY_MAX_US
 * @clock: the peer's
 * @peaks: fed each round's highest queue
 * @train: the latest packet train
 * @base_us: the least delay; 0 before the first
 * @packet_ns: the bottleneck's time per packet, up to 2.1 s; 0 if unknown
 * @buffer_us: the queue at which the link drops packets; 0 if unknown
 * @noise_packed: the width of the band of noise
 * @noise_credit: noisy rounds that it would take to raise the noise
 * @stretch: the reverse queue as a share of the delay, in STRETCH_UNITs
 * @last_us: the latest delay
 * @sure_us: as much of it as cannot be the receiver's waiting
 * @rise_us: how far it was above the one before
 * @base_fall_us: how far this sample lowered the base
 * @low_us: the least delay of this round
 * @high_us: the greatest; 0 before the round's first
 * @round_delivered: the count of deliveries when this round began
 * @round_packets: packets delivered in the last round that ended
 * @round_ms: when this round began
 * @round_end: this sample covers a packet sent since then
 * @round_timed: the round that it ends has had a delay
 * @qdelay_us: the queue of the last round
 * @trend_us: how far it fell from the round before
 * @trend_turned: the round before, it moved the other way
 */
struct flower_model {
	struct peer_clock	clock;
	struct peak_valley	peaks;
	struct flower_train	train;
	u32	base_us;
	u32	packet_ns;
	u32	buffer_us;
	u16	noise_packed;
	u16	noise_credit;
	u32	stretch;

	u32	last_us;
	u32	sure_us;
	s32	rise_us;
	u32	base_fall_us;

	u32	low_us;
	u32	high_us;
	u32	round_delivered;
	u32	round_packets;
	u16	round_ms;
	bool	round_end;
	bool	round_timed;

	u32	qdelay_us;
	s32	trend_us;
	bool	trend_turned;
};

/* Round down to the grain of the detector's history. */
static inline u32 coarse_us(u32 delay_us)
{
	return delay_unpack(delay_pack(delay_us));
}

/* A reverse queue is known only to a tick, and the rest of it blurs the delay. */
static inline u32 model_rounding_us(const struct flower_model *m)
{
	return m->stretch ? m->clock.tick_us : 0;
}

static inline u32 model_noise_us(const struct flower_model *m)
{
	return max(delay_unpack(m->noise_packed), model_rounding_us(m));
}

static inline u32 model_packet_us(const struct flower_model *m)
{
	return m->packet_ns / MILLI;
}

static inline u32 less_or_zero(u32 a, u32 b)
{
	return a - min(a, b);
}

static inline u32 model_queue_us(const struct flower_model *m, u32 delay_us)
{
	return less_or_zero(delay_us, m->base_us + model_noise_us(m));
}

/* The window that the bottleneck passes in @time_us.  Unknown counts as fast. */
static inline u32 model_window(const struct flower_model *m, u32 time_us)
{
	return min_t(u64, div_u64((u64)time_us * MILLI * WINDOW_UNIT, max(m->packet_ns, 1U)),
		     WINDOW_MAX);
}

/* The window that fills the link; packets travel in pairs, so at least that. */
static inline u32 model_bdp(const struct flower_model *m)
{
	return max(model_window(m, m->base_us), WINDOW_PAIR);
}

/* How far this round's delays lie from each other and from @level_us. */
static inline u32 model_moved_us(const struct flower_model *m, u32 level_us)
{
	return less_or_zero(max(m->high_us, level_us) - min(m->low_us, level_us),
			    model_noise_us(m));
}

/* What peer_clock.h needs of a sample. */
static inline struct ack model_stamp(const struct flower_model *m, const struct flower_sample *s)
{
	return (struct ack) {
		.now_us		= s->now_us,
		.rtt_us		= s->rtt_us,
		.tsval		= s->tsval,
		.round_end	= m->round_end,
	};
}

/*
 * The reverse queue can only be a part of what the round trip has gained, so a
 * lag beyond that is a jump of the peer's clock.  A lag below zero that stays
 * within it is a fast clock or a shorter way back, and moves the anchor.
 */
static inline u32 model_delay_us(struct flower_model *m, const struct flower_sample *s)
{
	const struct ack stamp = model_stamp(m, s);
	struct peer_clock *pc = &m->clock;
	s32 lag_us, gain_us, doubt_us;

	if (!s->has_tsval || !flower_is_built(WITH_ONE_WAY))
		return s->rtt_us;
	if (!pc->tick_us) {
		peer_clock_watch(pc, &stamp, m->base_us);
		return s->rtt_us;
	}

	/* Within a tick the lag is rounding, and our own clock is the finer. */
	lag_us = peer_clock_lag_us(pc, &stamp);
	if (lag_us >= 0 && lag_us <= pc->tick_us)
		return s->rtt_us;

	gain_us = (s32)s->rtt_us - (s32)m->base_us;
	doubt_us = pc->tick_us + CLOCK_SLACK_US + m->base_us / CLOCK_DOUBT_PARTS +
		   model_noise_us(m);
	if (lag_us > max(gain_us, 0) + doubt_us || lag_us < min(gain_us, 0) - doubt_us)
		peer_clock_strike(pc);
	else if (lag_us < 0)
		peer_clock_shift(pc, lag_us);
	else
		return max_t(s32, (s32)s->rtt_us - (lag_us - pc->tick_us), 1);
	return s->rtt_us;
}

/* Follow reverse queue / delay without dividing: each step closes half the gap or more. */
static inline void model_follow_stretch(struct flower_model *m, u32 reverse_us, u32 delay_us)
{
	s64 miss = (s64)reverse_us * STRETCH_UNIT - (s64)m->stretch * delay_us;

	m->stretch = clamp_t(s64, m->stretch + (miss >> fls(delay_us)), 0, U16_MAX);
}

/* The ACK of a lone packet may have waited for the receiver's timer. */
static inline bool sample_may_have_waited(const struct flower_sample *s)
{
	return s->acked < 2 && !s->sacks;
}

/* Add a delay to the round's range. */
static inline void model_record(struct flower_model *m, const struct flower_sample *s, u32 delay_us)
{
	u32 sure_us = sample_may_have_waited(s) ? min(delay_us, m->last_us) : delay_us;

	m->rise_us = (s32)delay_us - (s32)m->last_us;
	m->last_us = delay_us;
	m->sure_us = max(sure_us, m->base_us);
	m->low_us = m->high_us ? min(m->low_us, m->sure_us) : m->sure_us;
	m->high_us = max(m->high_us, m->sure_us);
}

/* Begin a round whose packets are all sent from now on. */
static inline void model_restart_round(struct flower_model *m, const struct flower_sample *s)
{
	m->round_delivered = s->delivered;
}

/* Let the round that this sample was to end go on until the next, without its delays. */
static inline void model_extend_round(struct flower_model *m)
{
	m->round_delivered -= m->round_packets;
	m->round_end = false;
	m->high_us = 0;
}

static inline void model_count_round(struct flower_model *m, const struct flower_sample *s)
{
	if (s->events & EVENT_START)
		model_restart_round(m, s);
	m->round_end = s->trip_packets && s->trip_packets <= s->delivered - m->round_delivered;
	if (!m->round_end)
		return;
	m->round_packets = s->delivered - m->round_delivered;
	m->round_timed = s->rtt_us || m->high_us;
	model_restart_round(m, s);
}

/*
 * After a switch of controller the queue may be full already.  Otherwise the least
 * round trip is the handshake's, whose small packets cross a slow link sooner than data.
 */
static inline void model_start(struct flower_model *m, const struct flower_sample *s)
{
	m->base_us = s->was_mid_flow ? min(s->min_rtt_us, s->rtt_us) : s->rtt_us;
	m->last_us = m->base_us;
	m->round_ms = s->now_us >> MS_SHIFT;
}

static __always_inline void model_update(struct flower_model *m, const struct flower_sample *s)
{
	u32 delay_us;

	model_count_round(m, s);
	m->base_fall_us = 0;
	if (!s->rtt_us)
		return;
	if (!m->base_us)
		model_start(m, s);

	delay_us = model_delay_us(m, s);
	if (m->stretch || delay_us != s->rtt_us)
		model_follow_stretch(m, s->rtt_us - delay_us, delay_us);
	m->base_fall_us = less_or_zero(m->base_us, delay_us);
	m->base_us -= m->base_fall_us;
	model_record(m, s, delay_us);
}

static inline void model_forget_range(struct flower_model *m)
{
	m->high_us = 0;
}

/* Give a round that had no delay this one. */
static inline void model_assume_delay(struct flower_model *m, u32 delay_us)
{
	if (m->high_us)
		return;
	m->low_us = delay_us;
	m->high_us = delay_us;
}

/* Narrow the round's range to its last delay, or to @default_us if it had none. */
static inline void model_keep_last_delay(struct flower_model *m, u32 default_us)
{
	m->high_us = m->high_us ? min(m->last_us, m->high_us) : default_us;
	m->low_us = m->high_us;
}

/*
 * The middle of the round's range stands for it, not the paper's minimum: a paced
 * window fills the queue over a whole round, and the minimum is then a round old.
 */
static inline u32 model_middle_us(const struct flower_model *m)
{
	return flower_is_built(WITH_MIDDLE) ? (m->low_us + m->high_us) / 2 : m->low_us;
}

static inline void model_set_queue(struct flower_model *m, u32 delay_us)
{
	u32 qdelay_us = less_or_zero(delay_us, m->base_us);
	s32 trend_us = (s32)m->qdelay_us - (s32)qdelay_us;

	m->trend_turned = (m->trend_us ^ trend_us) < 0;
	m->trend_us = trend_us;
	m->qdelay_us = qdelay_us;
}

/* It takes two rounds to show a deeper buffer: one may be a timer's or a hiccup. */
static inline void model_record_peak(struct flower_model *m)
{
	u32 queue_us = model_queue_us(m, m->high_us);

	if (m->buffer_us)
		m->buffer_us = max(m->buffer_us,
				   coarse_us(min(queue_us, peak_valley_newest_us(&m->peaks))));
	peak_valley_update(&m->peaks, queue_us);
}

static inline u32 model_qmax_us(const struct flower_model *m)
{
	return flower_is_built(WITH_DETECTOR) ? peak_valley_highest_us(&m->peaks) : DELAY_MAX_US;
}

/* A buffer that has overflowed may have no room even for a pair, so it does not count. */
static inline bool model_queue_stands(const struct flower_model *m)
{
	return !m->stretch && !m->buffer_us && model_noise_us(m) <= model_packet_us(m) &&
	       m->low_us > m->base_us + model_packet_us(m) / 2;
}

static inline u16 model_elapsed_ms(const struct flower_model *m, u64 now_us)
{
	return (now_us >> MS_SHIFT) - m->round_ms;
}

/*
 * A slow peer's clock looks like a reverse queue that keeps growing.  So while
 * that queue is short, wear it down faster than crystals drift; model_delay_us()
 * takes back what was too much.
 */
static inline void model_next_round(struct flower_model *m, const struct flower_sample *s)
{
	const u32 ms_per_us = BIT(CLOCK_DRIFT_SHIFT - MS_SHIFT);
	const struct ack stamp = model_stamp(m, s);
	struct peer_clock *pc = &m->clock;

	if (pc->tick_us && s->has_tsval &&
	    peer_clock_lag_us(pc, &stamp) < 2 * pc->tick_us + 4 * CLOCK_SLACK_US)
		peer_clock_shift(pc, (m->round_ms % ms_per_us + model_elapsed_ms(m, s->now_us)) /
				     ms_per_us);
	m->round_ms = s->now_us >> MS_SHIFT;
	m->high_us = 0;
}

/*
 * Raise the noise to @spread_us if it has been as wide for long.  A quiet round
 * makes up for @credit noisy ones.  A new connection believes at once.
 */
static inline void model_raise_noise(struct flower_model *m, u32 spread_us, u32 credit)
{
	u16 spread = delay_pack(less_or_zero(spread_us, NOISE_FREE_PACKETS * model_packet_us(m)));

	if (spread <= m->noise_packed)
		m->noise_credit = min_t(u32, m->noise_credit + credit, NOISE_ROUNDS);
	else if (m->noise_credit)
		m->noise_credit--;
	else if (flower_is_built(WITH_NOISE))
		m->noise_packed = spread;
}

/* A queue that keeps growing or draining spreads the delays too, and that is no noise. */
static inline void model_learn_spread(struct flower_model *m)
{
	u32 drift_us = m->trend_turned ? 0 : 2 * abs(m->trend_us);

	model_raise_noise(m, less_or_zero(m->high_us - m->low_us, drift_us), NOISE_ROUNDS);
}

/* Noise is at most what a round's greatest delay leaves room for. */
static inline void model_lower_noise(struct flower_model *m, u32 packets)
{
	u32 room = delay_pack(less_or_zero(m->high_us, m->base_us));
	u32 excess = less_or_zero(m->noise_packed, room);

	m->noise_packed -= excess * min_t(u32, packets, NOISE_FULL_PACKETS) / NOISE_FULL_PACKETS;
}

/*
 * The link is at least as fast as it has delivered.  Bunched ACKs can suggest
 * more than we sent, which was @window per base delay at most.
 */
static inline void model_raise_capacity(struct flower_model *m, const struct flower_sample *s,
					u32 window)
{
	u32 packets = less_or_zero(s->trip_packets, s->acked);

	if (s->rtt_us && packets > 2 && !s->recovering)
		m->packet_ns = min_t(u64, m->packet_ns,
				     max(div_u64((u64)s->rtt_us * MILLI, packets),
					 div_u64((u64)m->base_us * MILLI * WINDOW_UNIT, window)));
}

#endif /* FLOWER_MODEL_H */
