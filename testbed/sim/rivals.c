// SPDX-License-Identifier: GPL-2.0-only
/* Reno, CUBIC with HyStart, and the outline of BBR. */
#include "tcp.h"

#define CUBIC_BETA	0.7
#define CUBIC_C		0.4
#define HYSTART_WINDOW	16
#define HYSTART_SAMPLES	8
#define BBR_HIGH_GAIN	2.89
#define BBR_ROUNDS	10
#define BBR_RTT_LIFE	(10 * NSEC_PER_SEC)
#define BBR_PROBE_TIME	(200 * NSEC_PER_MSEC)

enum bbr_mode { STARTUP, DRAIN, PROBE_BW };

struct rival {
	long round, round_end, round_start;
	double beta, prior_cwnd, prior_ssthresh;
	bool was_recovering, was_idle;
	/* CUBIC */
	double peak, origin, k_s, reno_cwnd;
	long epoch, last_ack, least_rtt, round_rtt, samples;
	/* BBR */
	double rates[BBR_ROUNDS], full_rate;
	long flat_rounds, rtt_time, probe_until, phase, phase_time;
	enum bbr_mode mode;
};

static void start(struct connection *c)
{
	struct rival *r = allocate(sizeof(*r));

	*r = (struct rival) {
		.beta = c->controller == &reno ? 0.5 : CUBIC_BETA,
		.least_rtt = NEVER,
	};
	c->private = r;
}

static bool starts_round(struct connection *c, const struct news *news)
{
	struct rival *r = c->private;

	if (news->newest->delivered < r->round_end)
		return false;
	r->round++;
	r->round_end = c->delivered;
	r->round_start = now;
	return true;
}

static void back_off(struct connection *c, enum tcp_state state)
{
	struct rival *r = c->private;

	if (state == TCP_OPEN) {
		c->cwnd = fmax(c->cwnd, r->prior_cwnd);
		c->ssthresh = fmax(c->ssthresh, r->prior_ssthresh);
	} else if (c->state == TCP_OPEN) {
		r->prior_cwnd = c->cwnd;
		r->prior_ssthresh = c->ssthresh;
		r->peak = c->cwnd < r->peak ? c->cwnd * (1 + r->beta) / 2 : c->cwnd;
		r->epoch = 0;
		c->ssthresh = fmax(c->cwnd * r->beta, 2);
	}
}

static void restart(struct connection *c)
{
	struct rival *r = c->private;

	if (r->epoch)
		r->epoch += now - c->last_send;
	for (long idle = now - c->last_send; idle > rto_of(c) && c->cwnd > INITIAL_WINDOW;
	     idle -= rto_of(c)) {
		c->ssthresh = fmax(c->ssthresh, c->cwnd * 3 / 4);
		c->cwnd = fmax(c->cwnd / 2, INITIAL_WINDOW);
		r->epoch = 0;
	}
}

/* Recovery and slow start.  Returns whether congestion avoidance is due instead. */
static bool avoids_congestion(struct connection *c, const struct news *news)
{
	struct rival *r = c->private;

	if (c->state == TCP_RECOVERY) {
		/* Proportional rate reduction. */
		c->cwnd = fmin(fmax(c->cwnd - news->acked * (1 - r->beta), c->ssthresh),
			       c->in_flight + news->acked + 1);
		r->was_recovering = true;
		return false;
	}
	if (r->was_recovering && c->state == TCP_OPEN)
		c->cwnd = fmin(c->ssthresh, r->prior_cwnd);
	r->was_recovering = false;
	if (c->cwnd >= c->ssthresh)
		return c->cwnd_limited || c->was_cwnd_limited;
	if (c->cwnd < 2 * c->most_in_flight)
		c->cwnd = fmin(c->cwnd + news->acked, c->ssthresh);
	return false;
}

static void reno_acked(struct connection *c, const struct news *news)
{
	if (avoids_congestion(c, news))
		c->cwnd += news->acked / c->cwnd;
}

static void hystart(struct connection *c, const struct news *news)
{
	struct rival *r = c->private;
	long rise = clamp_t(long, r->least_rtt / 8, 4 * NSEC_PER_MSEC, 16 * NSEC_PER_MSEC);

	if (starts_round(c, news)) {
		r->last_ack = now;
		r->round_rtt = NEVER;
		r->samples = 0;
	}
	if (c->cwnd < HYSTART_WINDOW)
		return;
	if (now - r->last_ack <= 2 * NSEC_PER_MSEC) {
		r->last_ack = now;
		if (now - r->round_start > r->least_rtt / 2)
			c->ssthresh = c->cwnd;
	}
	r->round_rtt = min(r->round_rtt, news->rtt);
	if (++r->samples > HYSTART_SAMPLES && r->round_rtt > r->least_rtt + rise)
		c->ssthresh = c->cwnd;
}

static void cubic_acked(struct connection *c, const struct news *news)
{
	struct rival *r = c->private;
	double goal, t_s;

	if (news->rtt) {
		r->least_rtt = min(r->least_rtt, news->rtt);
		if (c->cwnd < c->ssthresh)
			hystart(c, news);
	}
	if (!avoids_congestion(c, news))
		return;
	if (!r->epoch) {
		r->epoch = now;
		r->reno_cwnd = c->cwnd;
		r->k_s = cbrt(fmax(r->peak - c->cwnd, 0) / CUBIC_C);
		r->origin = fmax(r->peak, c->cwnd);
	}
	t_s = (now - r->epoch + c->min_rtt) / 1e9 - r->k_s;
	r->reno_cwnd += news->acked * 3 * (1 - r->beta) / (1 + r->beta) / c->cwnd;
	goal = fmax(r->origin + CUBIC_C * t_s * t_s * t_s, r->reno_cwnd);
	/* Before its first loss it grows by at least 5 % a round. */
	c->cwnd += news->acked * fmin(fmax((goal - c->cwnd) / c->cwnd, r->peak ? 0 : 0.05), 0.5);
}

/* The highest delivery rate of the last rounds, in packets a nanosecond. */
static double bbr_rate(struct connection *c, const struct news *news, bool new_round)
{
	const struct sending *s = news->newest;
	struct rival *r = c->private;
	double *slot = &r->rates[r->round % BBR_ROUNDS], most = 0;
	long interval = max(s->time - s->first_time, now - s->delivered_time);

	for (int i = 0; i < BBR_ROUNDS; i++)
		most = fmax(most, r->rates[i]);
	if (new_round)
		*slot = s->app_limited || r->probe_until ? most : 0;
	*slot = fmax(*slot, (double)(c->delivered - s->delivered) / max(interval, c->min_rtt));
	return fmax(most, *slot);
}

static void bbr_acked(struct connection *c, const struct news *news)
{
	static const double cycle[8] = { 1.25, 0.75, 1, 1, 1, 1, 1, 1 };
	bool new_round = starts_round(c, news);
	double rate = bbr_rate(c, news, new_round), bdp, gain;
	struct rival *r = c->private;

	if (news->rtt && (news->rtt < r->least_rtt || now - r->rtt_time > BBR_RTT_LIFE)) {
		if (news->rtt >= r->least_rtt && !r->probe_until && !r->was_idle)
			r->probe_until = NEVER;
		r->least_rtt = news->rtt;
		r->rtt_time = now;
	}
	r->was_idle = false;
	bdp = rate * min(r->least_rtt, c->srtt * 2);

	if (r->mode == STARTUP && new_round && !news->newest->app_limited) {
		r->flat_rounds = rate >= r->full_rate * 1.25 ? 0 : r->flat_rounds + 1;
		r->full_rate = r->flat_rounds ? r->full_rate : rate;
		r->mode = r->flat_rounds >= 3 ? DRAIN : STARTUP;
	}
	if (r->mode == DRAIN && c->in_flight <= bdp) {
		r->mode = PROBE_BW;
		r->phase = 2 + dice() * 6;
	}
	if (now - r->phase_time > r->least_rtt || (r->phase == 1 && c->in_flight <= bdp)) {
		r->phase = (r->phase + 1) % ARRAY_SIZE(cycle);
		r->phase_time = now;
	}
	gain = r->mode == STARTUP ? BBR_HIGH_GAIN : r->mode == DRAIN ? 1 / BBR_HIGH_GAIN :
								       cycle[r->phase];
	c->bytes_per_s = fmax(gain * rate * MSS * 1e9, r->mode == STARTUP ? c->bytes_per_s : 0);
	c->cwnd = fmax(c->cwnd, r->prior_cwnd) + news->acked;
	if (r->mode != STARTUP)
		c->cwnd = fmin(c->cwnd, 2 * bdp + 8);
	r->prior_cwnd = c->cwnd;

	if (r->probe_until == NEVER && c->in_flight <= 4)
		r->probe_until = now + max(BBR_PROBE_TIME, r->least_rtt);
	if (r->probe_until && now >= r->probe_until) {
		r->probe_until = 0;
		r->rtt_time = now;
	}
	if (r->probe_until)
		c->cwnd = 4;
}

static void bbr_lost(struct connection *c, enum tcp_state state)
{
}

static void bbr_sending(struct connection *c)
{
	struct rival *r = c->private;

	r->was_idle = true;
}

const struct controller reno = { "reno", start, reno_acked, back_off, restart };
const struct controller cubic = { "cubic", start, cubic_acked, back_off, restart };
const struct controller bbr = { "bbr", start, bbr_acked, bbr_lost, bbr_sending };
