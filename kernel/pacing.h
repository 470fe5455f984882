/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pacing by timer, and pauses, which are how a window goes below what TCP can keep
 * in flight.
 *
 * Both work through tp->tcp_wstamp_ns, the time before which no data leaves.  The
 * stack also stamps every other segment with that time, which has two consequences:
 *
 * - Once a segment carries a time, we must not go back behind it.  The peer would
 *   drop the segments that follow as old (PAWS, RFC 7323).
 * - The fq qdisc holds a segment until its time, and the whole flow with it.  So
 *   under fq the stack's timer holds the data during a pause, and the pause ends
 *   before we acknowledge anything.  While the peer sends, there are none.
 */
#ifndef FLOWER_PACING_H
#define FLOWER_PACING_H

#include "kernel/tcp_glue.h"

/* Well within fq's horizon: it drops what is due over 10 s from now. */
#define CC_PAUSE_MAX_US	(8 * USEC_PER_SEC)

/**
 * struct cc_pacer - zero at first
 * @stamped_ns: no segment carries a later time, apart from times that have passed
 * @unpaced_segs: cc_unpaced_segs() when @stamped_ns was last brought up to date
 * @data_segs_in: the stack's count when a pause was last asked for, modulo 2^16
 * @paced: we have asked for pacing
 * @instead_of_fq: the stack's timer stands in for fq, for a pause
 */
struct cc_pacer {
	u64	stamped_ns;
	u32	unpaced_segs;
	u16	data_segs_in;
	bool	paced;
	bool	instead_of_fq;
};

/* It takes the end of the socket's private area, and @type the start. */
#define CC_PACER_OFFSET		(ICSK_CA_PRIV_SIZE - sizeof(struct cc_pacer))
#define CC_ASSERT_CAN_PACE(type) static_assert(sizeof(type) <= CC_PACER_OFFSET)

static inline struct cc_pacer *cc_pacer(const struct sock *sk)
{
	return inet_csk_ca(sk) + CC_PACER_OFFSET;
}

static inline bool cc_is_under_fq(const struct sock *sk)
{
	return READ_ONCE(sk->sk_pacing_status) == SK_PACING_FQ;
}

/* The segments that may leave without waiting for the timer: pure ACKs and repairs. */
static inline u32 cc_unpaced_segs(const struct tcp_sock *tp)
{
	return tp->segs_out - tp->data_segs_out + tp->total_retrans;
}

static inline void cc_note_stamps(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct cc_pacer *pacer = cc_pacer(sk);

	if (pacer->unpaced_segs == cc_unpaced_segs(tp) && !cc_is_under_fq(sk))
		return;
	pacer->unpaced_segs = cc_unpaced_segs(tp);
	pacer->stamped_ns = tp->tcp_wstamp_ns;
}

static inline bool cc_is_waiting(const struct tcp_sock *tp)
{
	return tp->tcp_wstamp_ns > tp->tcp_clock_cache;
}

/* Let the next packet go as early as the stamps on earlier ones allow. */
static inline void cc_stop_waiting(struct sock *sk)
{
	struct tcp_sock *tp = tcp_sk(sk);

	cc_note_stamps(sk);
	tp->tcp_wstamp_ns = min(tp->tcp_wstamp_ns,
				max(cc_pacer(sk)->stamped_ns, tp->tcp_clock_cache));
}

static inline void cc_return_to_fq(struct sock *sk)
{
	cc_pacer(sk)->instead_of_fq = false;
	cmpxchg(&sk->sk_pacing_status, SK_PACING_NEEDED, SK_PACING_FQ);
	if (sk->sk_state == TCP_ESTABLISHED)
		tcp_fast_path_check(sk);
}

/* Have the stack pace by timer, unless the fq qdisc does it already. */
static inline void cc_enable_pacing(struct sock *sk)
{
	struct cc_pacer *pacer = cc_pacer(sk);

	cc_note_stamps(sk);
	if (!pacer->paced) {
		pacer->paced = true;
		cmpxchg(&sk->sk_pacing_status, SK_PACING_NONE, SK_PACING_NEEDED);
	}
}

/*
 * Take back cc_enable_pacing() and any pause.  The stack would keep both for the
 * socket's next controller.  Pacing stays on while a segment's time is still ahead,
 * or data would leave before its stamp, and its round trip would seem short.
 */
static inline void cc_disable_pacing(struct sock *sk)
{
	struct cc_pacer *pacer = cc_pacer(sk);
	/* SO_MAX_PACING_RATE needs pacing, and its gaps, for itself. */
	bool is_limited = READ_ONCE(sk->sk_max_pacing_rate) != ~0UL;

	if (!pacer->paced)
		return;
	if (!is_limited)
		cc_stop_waiting(sk);
	if (pacer->instead_of_fq)
		cc_return_to_fq(sk);
	if (cc_is_waiting(tcp_sk(sk)))
		return;
	pacer->paced = false;
	if (!is_limited)
		cmpxchg(&sk->sk_pacing_status, SK_PACING_NEEDED, SK_PACING_NONE);
}

/* The stack counts a segment before it processes it, so this includes the present one. */
static inline bool cc_peer_has_sent(const struct sock *sk)
{
	return cc_pacer(sk)->data_segs_in != (u16)tcp_sk(sk)->data_segs_in;
}

/* Is an ACK due, or a window update as soon as the program reads? */
static inline bool cc_peer_needs_acks(const struct sock *sk)
{
	return cc_peer_has_sent(sk) || inet_csk_ack_scheduled(sk) ||
	       tcp_receive_window(tcp_sk(sk)) < inet_csk(sk)->icsk_ack.rcv_mss;
}

/* Send no data for @pause_us.  It needs pacing, and cc_watch_pause() as in_ack_event. */
static inline void cc_pause(struct sock *sk, u32 pause_us)
{
	struct cc_pacer *pacer = cc_pacer(sk);
	struct tcp_sock *tp = tcp_sk(sk);

	cc_note_stamps(sk);
	if (cc_is_under_fq(sk) || pacer->instead_of_fq) {
		bool needs_acks = cc_peer_needs_acks(sk);

		pacer->data_segs_in = tp->data_segs_in;
		if (needs_acks)
			return;
		pacer->instead_of_fq = true;
		cmpxchg(&sk->sk_pacing_status, SK_PACING_FQ, SK_PACING_NEEDED);
		/* The fast path would acknowledge data without calling us. */
		tp->pred_flags = 0;
	}
	pause_us = min_t(u32, pause_us, CC_PAUSE_MAX_US);
	tp->tcp_wstamp_ns = max_t(u64, tp->tcp_wstamp_ns,
				  tp->tcp_clock_cache + (u64)pause_us * NSEC_PER_USEC);
}

/* Runs for an incoming segment before its data is taken in and acknowledged. */
static inline void cc_watch_pause(struct sock *sk, u32 flags)
{
	struct tcp_sock *tp = tcp_sk(sk);

	if (likely(!cc_pacer(sk)->instead_of_fq))
		return;
	if (cc_peer_has_sent(sk)) {
		cc_stop_waiting(sk);
		cc_return_to_fq(sk);
	} else if (cc_is_waiting(tp)) {
		tp->pred_flags = 0;	/* a window update has turned the fast path on */
	} else {
		cc_return_to_fq(sk);
	}
}

#endif /* FLOWER_PACING_H */
