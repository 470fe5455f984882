/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pacing and pauses, as kernel/pacing.h has them for the module.  BPF cannot write the time
 * of the next packet, but the stack works that out from the rate as each packet leaves.  So a
 * pause is a low rate for the second packet of a pair.  It comes a pair later than the
 * module's, and cannot be cut short.
 */
#ifndef BPF_PACING_H
#define BPF_PACING_H

#include "bpf/tcp.h"
#include "kernel/flower_ack.h"

/*
 * A return waits for two pairs: one that sees the calm, and one whose time was set by then.
 * One that waits for its turn has longer, and even that is within fq's horizon of 10 s.
 */
#define SPACING_MAX_US	3000000

/**
 * struct pacer - the socket's private area
 * @sender: the back end
 * @spacing_us: from a pair to the next; 0 unless there are pauses
 * @data_segs_in: the stack's count when @spacing_us was last set, modulo 2^16
 * @data_segs_out: its count when it was last about to send, likewise
 * @is_slow: the rate is the one that makes a pause
 * @owes_pause: the last pair left without one
 * @paced: we have asked for pacing
 * @instead_of_fq: the stack's timer stands in for fq
 *
 * If this outgrew the area, the verifier would refuse the writes beyond it.
 */
struct pacer {
	struct flower_sender	sender;
	u32			spacing_us;
	u16			data_segs_in;
	u16			data_segs_out;
	bool			is_slow;
	bool			owes_pause;
	bool			paced;
	bool			instead_of_fq;
};

/* A round trip and a pause, shared among the pairs of a round. */
static __always_inline u32 pacer_spacing_us(const struct flower_sender *snd, u32 mss, u32 pause_us)
{
	u32 gap_us = div64_u64((u64)mss * USEC_PER_SEC, snd->pacing_rate);
	u32 period_us = (snd->rtt_us + gap_us + pause_us) / max(snd->cwnd / 2, 1U);

	return clamp_t(u32, less_or_zero(period_us, gap_us), gap_us,
		       snd->waits ? PAUSE_MAX_US : SPACING_MAX_US);
}

static __always_inline bool pacer_has_fq(const struct sock *sk, const struct pacer *p)
{
	return p->instead_of_fq || sk->sk_pacing_status == SK_PACING_FQ;
}

/*
 * fq would hold ACKs through a pause, so a peer that sends gets none.  It also splits pairs, whose
 * ACKs then wait for the receiver's timer and pass for a queue.  That would stop a flow that is
 * growing from one pair to two, so such a flow does without its short pauses.
 */
static __always_inline bool pacer_fq_bars_pause(const struct tcp_sock *tp, const struct pacer *p,
						u32 pause_us)
{
	const struct flower_sender *snd = &p->sender;

	return p->data_segs_in != (u16)tp->data_segs_in ||
	       (snd->control.state == FLOWER_FILLING && pause_us < snd->rtt_us);
}

/* At the end of a round. */
static __always_inline void pacer_plan(struct sock *sk, struct pacer *p, u32 pause_us)
{
	const struct tcp_sock *tp = tcp_sk(sk);

	if (pause_us && !(pacer_has_fq(sk, p) && pacer_fq_bars_pause(tp, p, pause_us)))
		p->spacing_us = pacer_spacing_us(&p->sender, tp->mss_cache, pause_us);
	else
		p->spacing_us = 0;
	p->data_segs_in = tp->data_segs_in;
}

/*
 * Under fq the stack would send a whole pair at one rate, so pauses need its timer.  The
 * timer stays while a packet's time is ahead, or that packet would leave before its stamp.
 */
static __always_inline void pacer_choose_timer(struct sock *sk, struct pacer *p, bool is_needed)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u32 status = sk->sk_pacing_status;

	if (status == SK_PACING_FQ || p->instead_of_fq) {
		p->instead_of_fq = p->spacing_us;
		status = p->instead_of_fq ? SK_PACING_NEEDED : SK_PACING_FQ;
	} else if (is_needed) {
		p->paced = true;
		status = SK_PACING_NEEDED;
	} else if (p->paced && tp->tcp_wstamp_ns <= tp->tcp_clock_cache) {
		p->paced = false;
		/* SO_MAX_PACING_RATE needs pacing for itself. */
		if (sk->sk_max_pacing_rate == ~0UL)
			status = SK_PACING_NONE;
	}
	sk->sk_pacing_status = status;
}

static __always_inline void pacer_obey(struct sock *sk, const struct sender_orders *orders,
				       bool is_repairing)
{
	struct pacer *p = inet_csk_ca(sk);

	if (orders->changed) {
		cc_write_cwnd(sk, orders->cwnd);
		cc_set_rate(sk, orders->pacing_rate);
		if (!p->sender.pairs || is_repairing)
			p->spacing_us = 0;
		else if (orders->pause_us || orders->trace)
			pacer_plan(sk, p, orders->pause_us);
	}
	pacer_choose_timer(sk, p, orders->needs_timer);
}

/*
 * The stack is about to send.  Returns the fewest packets that it should send at once.
 * Since 6.7, fq takes the pacing back at a pair's first packet, and the second then follows
 * at the same rate.  The next two make up for that with a pause each.
 */
static __always_inline u32 pacer_before_sending(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct pacer *p = inet_csk_ca(sk);
	u16 sent = tp->data_segs_out - p->data_segs_out;

	p->data_segs_out = tp->data_segs_out;
	if (likely(!p->spacing_us))
		return sock_net(sk)->ipv4.sysctl_tcp_min_tso_segs;
	if (sent)
		p->owes_pause = p->instead_of_fq && !p->is_slow && sent >= 2;
	p->is_slow = p->owes_pause || tcp_packets_in_flight(tp) % 2;
	if (p->is_slow)
		cc_set_rate(sk, window_rate(WINDOW_UNIT, tp->mss_cache, p->spacing_us));
	else
		cc_set_rate(sk, p->sender.pacing_rate);
	return 1;
}

/* After pacer_before_sending(): pace at @rate, unless a pause is being made. */
static __always_inline void pacer_slow_down(struct sock *sk, u64 rate)
{
	struct pacer *p = inet_csk_ca(sk);

	cc_set_rate(sk, p->spacing_us ? min_t(u64, rate, sk->sk_pacing_rate) : rate);
	pacer_choose_timer(sk, p, true);
}

/* The stack would keep our pacing for the socket's next controller. */
static __always_inline void pacer_release(struct sock *sk)
{
	struct pacer *p = inet_csk_ca(sk);

	if (p->spacing_us)
		cc_set_rate(sk, p->sender.pacing_rate);
	p->spacing_us = 0;
	pacer_choose_timer(sk, p, false);
}

#endif /* BPF_PACING_H */
