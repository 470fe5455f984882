/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the controllers read from a socket and write to it.  Modules and BPF share this, so
 * the includer supplies the stack's types and helpers, and cc_bitfield().
 */
#ifndef FLOWER_TCP_FIELDS_H
#define FLOWER_TCP_FIELDS_H

#include "core/control.h"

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
	if (cc_bitfield(inet_csk(sk), icsk_ca_state) >= TCP_CA_Recovery &&
	    !after(rs->last_end_seq, tcp_sk(sk)->snd_una))
		return 0;
	return cc_delay_us(rs->rtt_us);
}

static inline u32 cc_flight(const struct tcp_sock *tp)
{
	/* Batching can hold a few segments back from a window that is in use. */
	if (cc_bitfield(tp, is_cwnd_limited))
		return max(tcp_snd_cwnd(tp), tp->max_packets_out);
	return tp->max_packets_out;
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
	return cc_bitfield(tp, rx_opt.tstamp_ok) && cc_bitfield(tp, rx_opt.saw_tstamp);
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

static inline void cc_write_cwnd(struct sock *sk, u32 packets)
{
	struct tcp_sock *tp = tcp_sk(sk);

	tcp_snd_cwnd_set(tp, max(min(packets, tp->snd_cwnd_clamp), 1U));
}

/* Pace at @rate bytes per second, or at what the program allows. */
static inline void cc_set_rate(struct sock *sk, u64 rate)
{
	WRITE_ONCE(sk->sk_pacing_rate, min_t(u64, rate, READ_ONCE(sk->sk_max_pacing_rate)));
}

/* For an init callback: begin with fewer packets than the stack would. */
static inline void cc_limit_first_flight(struct sock *sk, u32 packets)
{
	struct tcp_sock *tp = tcp_sk(sk);

	if (!tp->data_segs_out)
		tcp_snd_cwnd_set(tp, clamp(tcp_snd_cwnd(tp), 1U, packets));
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

static inline void cc_restart_after_idle(struct sock *sk)
{
	struct tcp_sock *tp = tcp_sk(sk);
	struct control *c = cc_control(sk);
	u32 idle = tcp_jiffies32 - tp->lsndtime;

	/* So small a cwnd has nothing to shrink, and the silence may be a pause of our own. */
	if (tp->packets_out || !idle || tcp_snd_cwnd(tp) <= TCP_INIT_CWND ||
	    !READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_slow_start_after_idle))
		return;
	if (control_on_idle(c, (idle - 1) / max(inet_csk(sk)->icsk_rto, 1U)))
		tcp_snd_cwnd_set(tp, min(tcp_snd_cwnd(tp), window_packets(c)));
}

#endif /* FLOWER_TCP_FIELDS_H */
