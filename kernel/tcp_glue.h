/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Everything that the controllers need to know about a socket.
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

#include "core/control.h"
#include "kernel/compat.h"
#include "kernel/param.h"

#define CREATE_TRACE_POINTS
#include "kernel/round_trace.h"

#define CC_ASSERT_FITS(type)							\
	static_assert(sizeof(type) <= ICSK_CA_PRIV_SIZE && !offsetof(type, control))

static_assert(sizeof(struct flower_info) <= sizeof(union tcp_cc_info));

static inline struct control *cc_control(const struct sock *sk)
{
	return inet_csk_ca(sk);
}

/* From 1 to DELAY_MAX_US.  It nearly always is, and one test is cheaper than two. */
static inline u32 cc_delay_us(unsigned long delay_us)
{
	if (likely(delay_us - 1 < DELAY_MAX_US))
		return delay_us;
	return delay_us ? DELAY_MAX_US : 1;
}

static inline u32 cc_packets(u32 packets)
{
	return min(packets, PACKETS_MAX);
}

/*
 * After a retransmission the stack may time an ACK from its timestamp echo,
 * which is coarse and can be stale.  A SACK of fresh data is still exact.
 */
static inline u32 cc_rtt_sample_us(const struct sock *sk, const struct rate_sample *rs)
{
	if (rs->rtt_us < 0 || rs->is_retrans || rs->is_ack_delayed)
		return 0;
	if (inet_csk(sk)->icsk_ca_state >= TCP_CA_Recovery &&
	    !after(rs->last_end_seq, tcp_sk(sk)->snd_una))
		return 0;
	return cc_delay_us(rs->rtt_us);
}

static inline u32 cc_flight(const struct tcp_sock *tp)
{
	/* Batching can hold a few segments back from a window that is in use. */
	if (tp->is_cwnd_limited)
		return max(tcp_snd_cwnd(tp), tp->max_packets_out);
	return tp->max_packets_out;
}

static inline bool cc_ends_round(const struct sock *sk, const struct rate_sample *rs)
{
	return rs->prior_mstamp && !before(rs->prior_delivered, cc_control(sk)->round_delivered);
}

static inline u32 cc_min_rtt_us(const struct tcp_sock *tp)
{
	return cc_delay_us(tcp_min_rtt(tp));
}

static inline u32 cc_srtt_us(const struct tcp_sock *tp)
{
	return min(tp->srtt_us >> 3, DELAY_MAX_US);
}

static inline bool cc_has_tsval(const struct tcp_sock *tp)
{
	return tp->rx_opt.tstamp_ok && tp->rx_opt.saw_tstamp;
}

static inline bool cc_was_mid_flow(const struct tcp_sock *tp, const struct rate_sample *rs)
{
	return tp->delivered > 2 * TCP_INIT_CWND + rs->acked_sacked;
}

/* Packets that are lost and not yet sent again. */
static inline u32 cc_unrepaired(const struct tcp_sock *tp)
{
	return tp->lost_out > tp->retrans_out ? cc_packets(tp->lost_out - tp->retrans_out) : 0;
}

/* Set up at the first ACK of data.  Returns false for one that is part of the handshake. */
static inline bool cc_start(struct sock *sk, const struct rate_sample *rs)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct control *c = cc_control(sk);

	if (likely(c->started))
		return true;
	if ((1 << sk->sk_state) & (TCPF_SYN_SENT | TCPF_SYN_RECV) || !rs->acked_sacked)
		return false;
	control_start(c, tcp_snd_cwnd(tp));
	c->round_delivered = tp->delivered;
	return true;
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

static inline void cc_write_cwnd(struct sock *sk, u32 packets)
{
	struct tcp_sock *tp = tcp_sk(sk);

	tcp_snd_cwnd_set(tp, max(min(packets, tp->snd_cwnd_clamp), 1U));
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

/* Pace at @rate bytes per second, or at what the program allows. */
static inline void cc_set_rate(struct sock *sk, u64 rate)
{
	WRITE_ONCE(sk->sk_pacing_rate, min_t(u64, rate, READ_ONCE(sk->sk_max_pacing_rate)));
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

/* For an init callback: begin with fewer packets than the stack would. */
static inline void cc_limit_first_flight(struct sock *sk, u32 packets)
{
	struct tcp_sock *tp = tcp_sk(sk);

	if (!tp->data_segs_out)
		tcp_snd_cwnd_set(tp, clamp(tcp_snd_cwnd(tp), 1U, packets));
}

/* The init callback of the LEDBAT family, which begins with two packets. */
static inline void cc_start_with_pair(struct sock *sk)
{
	cc_limit_first_flight(sk, WINDOW_PAIR / WINDOW_UNIT);
}

/*
 * The stack calls this once per window with a loss or a mark.  It must be
 * latched here: a tail loss probe enters and leaves CWR within one ACK.
 */
static u32 cc_ssthresh(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);

	/* A lost SYN is no reason to do without slow start. */
	if (!tp->data_segs_out)
		return tp->snd_ssthresh;
	return control_on_loss(cc_control(sk), tcp_snd_cwnd(tp));
}

static void cc_set_state(struct sock *sk, u8 new_state)
{
	if (new_state == TCP_CA_Loss && tcp_sk(sk)->data_segs_out)
		control_on_timeout(cc_control(sk));
}

static u32 cc_undo_cwnd(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct control *c = cc_control(sk);

	control_on_undo(c);
	return c->started ? max(window_packets(c), 1U) : max(tcp_snd_cwnd(tp), tp->prior_cwnd);
}

static void cc_tx_start(TX_START_PARAMS)
{
	struct tcp_sock *tp = tcp_sk(sk);
	struct control *c = cc_control(sk);
	u32 idle = tcp_jiffies32 - tp->lsndtime;

	if (!IS_TX_START || tp->packets_out || !idle ||
	    !READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_slow_start_after_idle))
		return;
	if (control_on_idle(c, (idle - 1) / max(inet_csk(sk)->icsk_rto, 1U)))
		tcp_snd_cwnd_set(tp, min(tcp_snd_cwnd(tp), window_packets(c)));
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
 * The part of struct tcp_congestion_ops that all share.  Giving way harms
 * nobody, so any user and any namespace may choose these controllers.
 */
#define CC_OPS_WITH_INFO(info)				\
	.flags			= TCP_CONG_NON_RESTRICTED,	\
	.owner			= THIS_MODULE,		\
	.ssthresh		= cc_ssthresh,		\
	.set_state		= cc_set_state,		\
	.undo_cwnd		= cc_undo_cwnd,		\
	.TX_START_CALLBACK	= cc_tx_start,		\
	.get_info		= info
#define CC_COMMON_OPS	CC_OPS_WITH_INFO(cc_get_info)

#endif /* FLOWER_TCP_GLUE_H */
