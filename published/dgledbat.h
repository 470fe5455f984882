/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Dynamic-gain LEDBAT, by Abu and Gordon: LEDBAT without slow start, whose gain
 * is high until the queue reaches the target T, and low from then on.  With R the
 * base round trip, mu the available rate and w0 the first window:
 *
 *	start-up (4)	GAIN = (mu * (R + T)^2 - w0 * R) / t_stdy
 *	steady (12)	GAIN = the mean of these two, and never more than before:
 *		 (6)	dw_user * T / (Dmax - T)
 *		 (8)	2 * (wmax - mu * (R + T)) * T / (2 * tau_user - R - T)
 *
 * Dmax is the longest queue of this steady state, and wmax the window as it
 * began.  Start-up resumes when the queue is below T - delta.  GAIN is the RFC's,
 * in packets per round trip; the paper's G is GAIN / T, so 40 for a GAIN of 1.
 * Both gains can be far above 1, which RFC 6817 forbids.
 *
 * Differences from the paper:
 *
 * - The equations are rebuilt from the paper's derivation, and (4) is checked
 *   against its worked example.  The text allows other readings of (8).
 * - The paper takes mu from ImTCP, which shapes the data into probe streams.  We
 *   time the train of ACKs that each window brings back.  Once the link is full
 *   that is the delivery rate.  Before, it lies between mu and the capacity.
 * - GAIN is 1 until the first train has been timed, and is worked out once per
 *   round trip and at each change of phase.  It is at least 1 in start-up below
 *   four packets: those bring back no train, and (4) is zero at a stale low rate.
 * - Where (6) or (8) has no solution it takes its limit: no bound at Dmax = T,
 *   zero when wmax is not above mu * (R + T).  tau_user is raised to R + T, the
 *   least that the paper allows.
 * - The steady GAIN is at most mu * T / 2.  The loop oscillates near pi times that.
 * - The delay estimator, the least window of two packets, the cap at the flight
 *   size, timeouts and idle senders are those of ledbat.h.
 *
 * Ranges: those of ledbat.h.  mu saturates at 2^24 packets/s (200 Gbit/s), and
 * GAIN stays within 0.001 and 16000.
 */
#ifndef FLOWER_DGLEDBAT_H
#define FLOWER_DGLEDBAT_H

#include "published/ledbat.h"

/* Rates count 1/16 packet per second: 8 kbit/s is two thirds of a packet. */
#define DGLEDBAT_RATE_UNIT	16
#define DGLEDBAT_RATE_MAX	(DGLEDBAT_RATE_UNIT << 24)

/* The least window that brings back two delayed ACKs. */
#define DGLEDBAT_TRAIN_WINDOW	(2 * WINDOW_PAIR)

struct dgledbat_params {
	u32	target_us;	/* 1 ms to 1 s */
	u32	t_stdy_us;	/* 10 ms to 1000 s */
	u32	dw_user_milli;	/* at most 1000 * MILLI */
	u32	tau_user_us;	/* at most DELAY_MAX_US */
	u32	delta_milli;	/* as a part of the target, at most 200 */
};

struct dgledbat {
	struct ledbat	ledbat;
	u32		train_first_us;	/* the ACK that began this round */
	u32		train_last_us;
	u16		train_packets;	/* acknowledged after the first */
	u16		dmax;		/* packed */
	u32		rate;		/* mu; 0 until a train has been timed */
	u32		wmax;		/* 0 during start-up */
	u32		gain_milli;
};

static inline void dgledbat_take_rate(struct dgledbat *d)
{
	u32 span_us = d->train_last_us - d->train_first_us;
	u64 rate;

	if (!span_us)
		return;
	rate = div_u64((u64)d->train_packets * DGLEDBAT_RATE_UNIT * USEC_PER_SEC, span_us);

	/* A short train that ends on the delayed-ACK timer reads far too slow. */
	if (!d->wmax)
		rate = max_t(u64, rate, d->rate - d->rate / 8);
	d->rate = clamp_t(u64, rate, 1, DGLEDBAT_RATE_MAX);
}

/*
 * A window that does not fill the link comes back as one train, followed by
 * silence, and the head of the next train is the ACK that ends the round.
 */
static inline void dgledbat_time_train(struct dgledbat *d, const struct ack *ack)
{
	if (ack->round_end || (ack->events & EVENT_START)) {
		dgledbat_take_rate(d);
		d->train_first_us = ack->now_us;
		d->train_last_us = ack->now_us;
		d->train_packets = 0;
	} else if (ack->acked && d->train_packets + ack->acked <= U16_MAX) {
		d->train_last_us = ack->now_us;
		d->train_packets += ack->acked;
	}
}

/* mu * @time_us, in thousandths of a packet: below 2^39 for up to 2^25 us. */
static inline u64 dgledbat_millipackets(const struct dgledbat *d, u32 time_us)
{
	return div_u64((u64)d->rate * time_us, DGLEDBAT_RATE_UNIT * (USEC_PER_SEC / MILLI));
}

/* Equation 4. */
static inline u64 dgledbat_startup_gain(const struct dgledbat *d, u32 base_us,
					const struct dgledbat_params *p)
{
	u32 rtt_us = base_us + p->target_us;
	u64 needed = dgledbat_millipackets(d, rtt_us) * rtt_us;
	u64 given = (u64)(WINDOW_PAIR / WINDOW_UNIT) * MILLI * base_us;

	if (!d->rate)
		return MILLI;
	return div_u64(needed - min(given, needed), p->t_stdy_us);
}

/* Equation 6: the most that keeps the window's swing within dw_user. */
static inline u64 dgledbat_smooth_gain(const struct dgledbat *d, const struct dgledbat_params *p)
{
	s32 over_us = delay_unpack(d->dmax) - p->target_us;

	if (over_us <= 0)
		return 2 * LEDBAT_GAIN_MAX;
	return div_u64((u64)p->dw_user_milli * p->target_us, over_us);
}

/* Equation 8: the least that yields within tau_user. */
static inline u64 dgledbat_prompt_gain(const struct dgledbat *d, u32 base_us,
				       const struct dgledbat_params *p)
{
	u32 rtt_us = base_us + p->target_us;
	u64 wmax_milli = (u64)d->wmax * MILLI / WINDOW_UNIT;
	u64 excess_milli = wmax_milli - min(dgledbat_millipackets(d, rtt_us), wmax_milli);

	return div_u64(2 * excess_milli * p->target_us, 2 * max(p->tau_user_us, rtt_us) - rtt_us);
}

/* Equation 12. */
static inline u64 dgledbat_steady_gain(const struct dgledbat *d, u32 base_us,
				       const struct dgledbat_params *p)
{
	u64 mean = (dgledbat_smooth_gain(d, p) + dgledbat_prompt_gain(d, base_us, p)) / 2;
	u64 stable = dgledbat_millipackets(d, p->target_us) / 2;

	return min_t(u64, min(mean, stable), d->gain_milli);
}

/* Follow the queue into and out of the steady state.  Returns whether it moved. */
static inline bool dgledbat_change_phase(struct dgledbat *d, const struct dgledbat_params *p)
{
	const struct control *c = &d->ledbat.control;
	u32 delta_us = p->target_us * p->delta_milli / MILLI;

	if (!d->wmax && d->rate && c->qdelay_us >= p->target_us) {
		d->wmax = c->window;
		d->dmax = 0;
		return true;
	}
	if (d->wmax && c->qdelay_us < p->target_us - delta_us) {
		d->wmax = 0;
		return true;
	}
	return false;
}

static inline void dgledbat_choose_gain(struct dgledbat *d, const struct ack *ack,
					const struct dgledbat_params *p)
{
	bool changed = dgledbat_change_phase(d, p);
	u64 gain_milli;

	d->dmax = max(d->dmax, delay_pack(d->ledbat.control.qdelay_us));
	if (!changed && !ack->round_end && d->gain_milli)
		return;

	if (d->wmax)
		gain_milli = dgledbat_steady_gain(d, ack->min_rtt_us, p);
	else
		gain_milli = dgledbat_startup_gain(d, ack->min_rtt_us, p);
	if (!d->wmax && d->ledbat.control.window < DGLEDBAT_TRAIN_WINDOW)
		gain_milli = max_t(u64, gain_milli, MILLI);
	d->gain_milli = clamp_t(u64, gain_milli, 1, LEDBAT_GAIN_MAX);
}

static inline void dgledbat_ack(struct dgledbat *d, const struct ack *ack,
				const struct dgledbat_params *p)
{
	struct ledbat_params now = { .target_us = p->target_us };
	struct control *c = &d->ledbat.control;

	ledbat_measure(&d->ledbat, ack, p->target_us);
	dgledbat_time_train(d, ack);
	dgledbat_choose_gain(d, ack, p);
	if (ledbat_events(c, ack, WINDOW_PAIR))
		return;

	now.gain_milli = d->gain_milli;
	now.decrease_gain_milli = d->gain_milli;
	ledbat_advance(c, ack, ledbat_step(c->qdelay_us, &now), WINDOW_PAIR);
}

#endif /* FLOWER_DGLEDBAT_H */
