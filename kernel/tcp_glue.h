/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What makes a controller a module.
 *
 * They all use cong_control, since only that can drop a window at once.  In
 * exchange the stack leaves recovery, idle restart and the pacing rate to us.  A
 * module defines ROUND_EVENT, includes this file, and writes
 *
 *	if (cc_read_ack(sk, rs, &ack)) {
 *		its_controller(inet_csk_ca(sk), &ack);
 *		cc_finish_ack(sk, &ack, target_us);
 *	}
 *
 * Callbacks can come before init, and after a disconnect has zeroed the state,
 * so nothing is set up until the first ACK of data.
 */
#ifndef FLOWER_TCP_GLUE_H
#define FLOWER_TCP_GLUE_H

#include <linux/inet_diag.h>
#include <linux/module.h>
#include <net/tcp.h>

#include "kernel/compat.h"
#include "kernel/param.h"
#include "kernel/tcp_fields.h"

#define CREATE_TRACE_POINTS
#include "kernel/round_trace.h"

#define CC_ASSERT_FITS(type)							\
	static_assert(sizeof(type) <= ICSK_CA_PRIV_SIZE && !offsetof(type, control))

static_assert(sizeof(struct flower_info) <= sizeof(union tcp_cc_info));

static inline bool cc_ends_round(const struct sock *sk, const struct rate_sample *rs)
{
	return rs->prior_mstamp && !before(rs->prior_delivered, cc_control(sk)->round_delivered);
}

/* Describe an ACK.  Returns false if it is part of the handshake. */
static __always_inline bool cc_read_ack(struct sock *sk, const struct rate_sample *rs,
					struct ack *ack)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct control *c = cc_control(sk);

	if (!cc_start(sk, rs))
		return false;

	*ack = (struct ack) {
		.now_us		= tp->tcp_mstamp,
		.rtt_us		= cc_rtt_sample_us(sk, rs),
		.min_rtt_us	= cc_min_rtt_us(tp),
		.tsval		= tp->rx_opt.rcv_tsval,
		.acked		= cc_packets(rs->acked_sacked),
		.flight		= cc_packets(cc_flight(tp)),
		.ssthresh	= cc_packets(tp->snd_ssthresh),
		.events		= c->events,
		.has_tsval	= cc_has_tsval(tp),
		.round_end	= cc_ends_round(sk, rs),
		.recovering	= tcp_in_cwnd_reduction(sk),
		.was_mid_flow	= cc_was_mid_flow(tp, rs),
	};
	c->events = 0;
	if (ack->round_end)
		c->round_delivered = tp->delivered;
	return true;
}

/* Let @packets be in flight, and more if that is what repairs need. */
static inline void cc_set_cwnd(struct sock *sk, const struct ack *ack, u32 packets)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u32 unrepaired = cc_unrepaired(tp);

	if (unlikely(unrepaired))
		packets = max(packets, repair_cwnd(tcp_packets_in_flight(tp), ack->acked,
						   unrepaired, tp->snd_ssthresh));
	cc_write_cwnd(sk, packets);
}

static inline void cc_set_default_rate(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u32 packets = max(tcp_snd_cwnd(tp), tp->packets_out);

	cc_set_rate(sk, control_default_rate(cc_control(sk), packets, tp->mss_cache,
					     cc_srtt_us(tp)));
}

#define CC_TRACE_NAME(event)	__PASTE(trace_, event)

static inline void cc_trace(const struct sock *sk, const struct ack *ack, u32 target_us)
{
	if (ack->round_end)
		CC_TRACE_NAME(ROUND_EVENT)(sk, cc_control(sk), target_us);
}

/*
 * Carry out a controller's decision in the usual way.
 *
 * The two packets of the least window can drift apart.  Each then waits for the
 * delayed-ACK timer, the wait reads as queue, and the window stays down on an
 * idle link.  Holding one back until the other is acknowledged rejoins them.
 */
static inline void cc_finish_ack(struct sock *sk, const struct ack *ack, u32 target_us)
{
	const struct control *c = cc_control(sk);

	cc_set_cwnd(sk, ack, window_packets(c));
	cc_set_default_rate(sk);
	cc_trace(sk, ack, target_us);
	if (c->window == WINDOW_PAIR && c->qdelay_us > target_us && tcp_sk(sk)->packets_out == 1)
		cc_set_cwnd(sk, ack, 1);
}

/* The init callback of the LEDBAT family, which begins with two packets. */
static inline void cc_start_with_pair(struct sock *sk)
{
	cc_limit_first_flight(sk, WINDOW_PAIR / WINDOW_UNIT);
}

static inline void cc_tx_start(TX_START_PARAMS)
{
	if (IS_TX_START)
		cc_restart_after_idle(sk);
}

/* Runs without the socket lock, so the fields may be of different ACKs. */
static size_t cc_get_info(struct sock *sk, u32 ext, int *attr, union tcp_cc_info *info)
{
	const struct flower_info ours = control_report(cc_control(sk));

	if (!(ext & BIT(INET_DIAG_VEGASINFO - 1)))
		return 0;
	memcpy(info, &ours, sizeof(ours));
	*attr = FLOWER_DIAG_INFO;
	return sizeof(ours);
}

/*
 * Giving way harms nobody, so any user and any namespace may choose these controllers.  One that
 * can be more aggressive than TCP defines this as 0.
 */
#ifndef CC_FLAGS
#define CC_FLAGS	TCP_CONG_NON_RESTRICTED
#endif

/* The part of struct tcp_congestion_ops that all share. */
#define CC_OPS_WITH(info, tx_start)			\
	.flags			= CC_FLAGS,		\
	.owner			= THIS_MODULE,		\
	.ssthresh		= cc_ssthresh,		\
	.set_state		= cc_set_state,		\
	.undo_cwnd		= cc_undo_cwnd,		\
	.TX_START_CALLBACK	= tx_start,		\
	.get_info		= info
#define CC_COMMON_OPS	CC_OPS_WITH(cc_get_info, cc_tx_start)

#endif /* FLOWER_TCP_GLUE_H */
