/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What flower knows of its path.  A delay is a round trip less the reverse
 * queue (peer_clock.h), and is read as
 *
 *	delay = base + noise + queue
 *
 * The base is the least delay seen.  Unlike RFC 6817's it never expires, for
 * then a rival's lasting queue would become base: it rises only when
 * flower_yield.h has shown that there is no queue.  The noise is the band that
 * jitter or link-layer slots spread the delay over.
 */
#ifndef FLOWER_PATH_H
#define FLOWER_PATH_H

#include "core/delay.h"

/* Jitter is in every round, whereas a rival's bursts come and go. */
#define NOISE_ROUNDS	6

/* Delayed ACKs alone spread the delay over two packet times. */
#define NOISE_FREE_PACKETS 2

/* A round of this many packets is sure to have reached the top of the band. */
#define NOISE_FULL_PACKETS 32

#define STRETCH_UNIT	1024

/* Timers count 1024 us, which we call a millisecond, and stop at 67 s. */
#define MS_SHIFT	10

/**
 * struct flower_path - the path as measured; delays are 1 to DELAY_MAX_US
 * @clock: the peer's
 * @base_us: the least delay; 0 before the first
 * @last_us: the latest delay
 * @low_us: the least delay of this round
 * @high_us: the greatest; 0 before the round's first
 * @packet_ns: the bottleneck's time per packet, up to 2.1 s; 0 if unknown
 * @noise: packed
 * @stretch: the reverse queue as a share of the delay, in STRETCH_UNITs
 * @round_ms: when this round began
 * @steady: noisy rounds that it would take to raise @noise
 */
struct flower_path {
	struct peer_clock clock;
	u32	base_us;
	u32	last_us;
	u32	low_us;
	u32	high_us;
	u32	packet_ns;
	u16	noise;
	u16	stretch;
	u16	round_ms;
	u8	steady;
};

/* A reverse queue is known only to a tick, and the rest of it blurs the delay. */
static inline u32 path_rounding_us(const struct flower_path *p)
{
	return p->stretch ? p->clock.tick_us : 0;
}

static inline u32 path_noise_us(const struct flower_path *p)
{
	return max(delay_unpack(p->noise), path_rounding_us(p));
}

static inline u32 path_packet_us(const struct flower_path *p)
{
	return p->packet_ns / MILLI;
}

static inline u32 less_or_zero(u32 a, u32 b)
{
	return a - min(a, b);
}

static inline u32 path_queue_us(const struct flower_path *p, u32 delay_us)
{
	return less_or_zero(delay_us, p->base_us + path_noise_us(p));
}

/* The window that the bottleneck passes in @time_us.  Unknown counts as fast. */
static inline u32 path_window(const struct flower_path *p, u32 time_us)
{
	return min_t(u64, div_u64((u64)time_us * MILLI * WINDOW_UNIT, max(p->packet_ns, 1U)),
		     WINDOW_MAX);
}

/* The window that fills the link; packets travel in pairs, so at least that. */
static inline u32 path_bdp(const struct flower_path *p)
{
	return max(path_window(p, p->base_us), WINDOW_PAIR);
}

/* How far this round's delays lie from each other and from @level_us. */
static inline u32 path_moved_us(const struct flower_path *p, u32 level_us)
{
	return less_or_zero(max(p->high_us, level_us) - min(p->low_us, level_us),
			    path_noise_us(p));
}

/* Within a tick the lag is rounding, and our own clock is the finer. */
static __always_inline bool path_delay_is_rtt(const struct flower_path *p, const struct ack *ack)
{
	const struct peer_clock *pc = &p->clock;
	s32 lag_us = peer_clock_lag_us(pc, ack);

	return !ack->has_tsval || (pc->tick_us && lag_us >= 0 && lag_us <= pc->tick_us);
}

/*
 * The reverse queue can only be a part of what the round trip has gained, so a
 * lag beyond that is a jump of the peer's clock.  A lag below zero that stays
 * within it is a fast clock or a shorter way back, and moves the anchor.
 */
static inline u32 path_delay_us(struct flower_path *p, const struct ack *ack)
{
	struct peer_clock *pc = &p->clock;
	s32 lag_us, gain_us, doubt_us;

	if (path_delay_is_rtt(p, ack))
		return ack->rtt_us;
	if (!pc->tick_us) {
		peer_clock_watch(pc, ack, p->base_us);
		return ack->rtt_us;
	}

	lag_us = peer_clock_lag_us(pc, ack);
	gain_us = (s32)ack->rtt_us - (s32)p->base_us;
	doubt_us = pc->tick_us + CLOCK_SLACK_US + p->base_us / 16 + path_noise_us(p);
	if (lag_us > max(gain_us, 0) + doubt_us || lag_us < min(gain_us, 0) - doubt_us)
		peer_clock_strike(pc);
	else if (lag_us < 0)
		peer_clock_shift(pc, lag_us);
	else
		return max_t(s32, (s32)ack->rtt_us - (lag_us - pc->tick_us), 1);
	return ack->rtt_us;
}

/* Follow reverse queue / delay without dividing: each step closes half the gap or more. */
static inline void path_follow_stretch(struct flower_path *p, u32 reverse_us, u32 delay_us)
{
	s64 miss = (s64)reverse_us * STRETCH_UNIT - (s64)p->stretch * delay_us;

	p->stretch = clamp_t(s64, p->stretch + (miss >> fls(delay_us)), 0, U16_MAX);
}

/* The ACK of a lone packet may have waited for the receiver's timer. */
static __always_inline bool ack_may_have_waited(const struct ack *ack)
{
	return ack->acked < 2 && !ack->sacks;
}

/* Add a delay to the round's range, and return as much of it as is sure. */
static __always_inline u32 path_record(struct flower_path *p, const struct ack *ack, u32 delay_us)
{
	u32 sure_us = delay_us;

	if (ack_may_have_waited(ack))
		sure_us = min(delay_us, p->last_us);
	p->last_us = delay_us;
	sure_us = max(sure_us, p->base_us);
	p->low_us = p->high_us ? min(p->low_us, sure_us) : sure_us;
	p->high_us = max(p->high_us, sure_us);
	return sure_us;
}

/* Take in an ACK that has an RTT sample. */
static inline u32 path_sample(struct flower_path *p, const struct ack *ack)
{
	u32 delay_us = path_delay_us(p, ack);

	path_follow_stretch(p, ack->rtt_us - delay_us, delay_us);
	p->base_us = min(p->base_us, delay_us);
	return path_record(p, ack, delay_us);
}

static inline u16 path_elapsed_ms(const struct flower_path *p, u64 now_us)
{
	return (now_us >> MS_SHIFT) - p->round_ms;
}

/*
 * A slow peer's clock looks like a reverse queue that keeps growing.  So while
 * that queue is short, wear it down faster than crystals drift; path_delay_us()
 * takes back what was too much.
 */
static inline void path_next_round(struct flower_path *p, const struct ack *ack)
{
	const u32 ms_per_us = BIT(CLOCK_DRIFT_SHIFT - MS_SHIFT);
	struct peer_clock *pc = &p->clock;

	if (pc->tick_us && ack->has_tsval &&
	    peer_clock_lag_us(pc, ack) < 2 * pc->tick_us + 4 * CLOCK_SLACK_US)
		peer_clock_shift(pc, (p->round_ms % ms_per_us + path_elapsed_ms(p, ack->now_us)) /
				     ms_per_us);
	p->round_ms = ack->now_us >> MS_SHIFT;
	p->high_us = 0;
}

/*
 * Raise the noise to @spread_us if it has been as wide for long.  A quiet round
 * makes up for @credit noisy ones.  A new connection believes at once.
 */
static inline void path_raise_noise(struct flower_path *p, u32 spread_us, u32 credit)
{
	u16 spread = delay_pack(less_or_zero(spread_us, NOISE_FREE_PACKETS * path_packet_us(p)));

	if (spread <= p->noise)
		p->steady = min_t(u32, p->steady + credit, NOISE_ROUNDS);
	else if (p->steady)
		p->steady--;
	else
		p->noise = spread;
}

/* Noise is at most what a round's greatest delay leaves room for. */
static inline void path_lower_noise(struct flower_path *p, u32 packets)
{
	u32 excess = less_or_zero(p->noise, delay_pack(less_or_zero(p->high_us, p->base_us)));

	p->noise -= excess * min_t(u32, packets, NOISE_FULL_PACKETS) / NOISE_FULL_PACKETS;
}

/*
 * The link is at least as fast as it has delivered.  Bunched ACKs can suggest
 * more than we sent, which was @window per base delay at most.
 */
static inline void path_raise_capacity(struct flower_path *p, const struct ack *ack, u32 window)
{
	u32 packets = less_or_zero(ack->trip_packets, ack->acked);

	if (ack->rtt_us && packets > 2 && !ack->recovering)
		p->packet_ns = min_t(u64, p->packet_ns,
				     max(div_u64((u64)ack->rtt_us * MILLI, packets),
					 div_u64((u64)p->base_us * MILLI * WINDOW_UNIT, window)));
}

#endif /* FLOWER_PATH_H */
