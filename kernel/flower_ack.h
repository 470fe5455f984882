/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An ACK as flower wants it, for the module and for BPF.  The socket's private area begins
 * with a struct flower_sender.
 */
#ifndef FLOWER_ACK_H
#define FLOWER_ACK_H

#include "core/flower/sender.h"
#include "core/path/host.h"
#include "core/path/key.h"
#include "kernel/tcp_fields.h"

/*
 * Counts are seldom out of range, so one test serves them all.  The MSS never is: the
 * stack keeps it between tcp_min_snd_mss and the peer's, which has 16 bits.
 */
static inline void flower_socket_saturate(struct flower_sample *s)
{
	if (likely((s->acked | s->trip_packets | s->in_flight | s->peak_flight) <= PACKETS_MAX))
		return;
	s->acked = cc_packets(s->acked);
	s->trip_packets = cc_packets(max_t(s32, s->trip_packets, 0));	/* -1 is unknown */
	s->in_flight = cc_packets(s->in_flight);
	s->peak_flight = cc_packets(s->peak_flight);
}

/*
 * Describe an ACK.  Returns false if it is part of the handshake.  An initialiser
 * would clear the whole structure first, at a cost that shows on every ACK.
 */
static __always_inline bool flower_socket_read(struct sock *sk, const struct rate_sample *rs,
					       struct sender_ack *ack)
{
	const struct flower_sender *snd = inet_csk_ca(sk);
	struct flower_sample *s = &ack->sample;
	const struct tcp_sock *tp = tcp_sk(sk);

	if (!cc_start(sk, rs))
		return false;

	s->now_us	= tp->tcp_mstamp;
	s->rtt_us	= cc_rtt_sample_us(sk, rs);
	s->tsval	= tp->rx_opt.rcv_tsval;
	s->mss		= tp->mss_cache;
	s->acked	= rs->acked_sacked;
	s->delivered_bytes = tp->bytes_acked;
	s->delivered	= tp->delivered;
	s->trip_packets	= rs->delivered;
	s->in_flight	= tcp_packets_in_flight(tp);
	s->peak_flight	= cc_flight(tp);
	s->has_tsval	= cc_has_tsval(tp);
	s->app_limited	= rs->is_app_limited;
	s->sacks	= tp->sacked_out;
	s->recovering	= tcp_in_cwnd_reduction(sk);
	s->is_drained	= tp->snd_una == tp->write_seq;
	s->lost		= 0;
	s->holes	= 0;
	ack->unrepaired	= 0;
	flower_socket_saturate(s);
	if (likely(!rs->losses && !tp->lost_out && !snd->control.events && snd->is_timed))
		return true;

	s->prior_rtt_us	= cc_was_mid_flow(tp, rs) ? cc_min_rtt_us(tp) : 0;
	s->hidden_us	= 0;
	s->ecn_echo	= rs->delivered_ce > 0;
	s->lost		= cc_packets(rs->losses);
	s->holes	= cc_packets(tp->lost_out);
	ack->unrepaired	= cc_unrepaired(tp);
	ack->outstanding = cc_packets(tp->packets_out);
	ack->ssthresh	= cc_packets(tp->snd_ssthresh);
	ack->srtt_us	= cc_srtt_us(tp);
	return true;
}

/* @key is zeroed.  The includer supplies cc_copy_ipv6(). */
static inline void flower_socket_key(const struct sock *sk, struct path_key *key)
{
	const struct sock_common *common = &sk->__sk_common;

	key->netns = sock_net(sk)->net_cookie;
	key->device = READ_ONCE(common->skc_bound_dev_if);
	if (common->skc_family == AF_INET6) {
		cc_copy_ipv6(common, key->local, key->peer);
	} else {
		path_key_map(key->local, (__force u32)common->skc_rcv_saddr);
		path_key_map(key->peer, (__force u32)common->skc_daddr);
	}
}

static inline u32 flower_socket_id(const struct sock *sk)
{
	return path_member_id(sk->__sk_common.skc_num, (__force u16)sk->__sk_common.skc_dport);
}

/* Connections that begin together divide a first flight.  Without its @host, one has the least. */
static inline void flower_socket_begin(struct sock *sk, struct flower_host *host, u64 now_us)
{
	u32 packets = flower_first_flight(tcp_min_rtt(tcp_sk(sk)), tcp_snd_cwnd(tcp_sk(sk)));

	cc_limit_first_flight(sk, host ? host_first_flight(host, now_us, packets) :
					 HOST_LEAST_FLIGHT);
}

/* After the ACK that has ended a round: must the host hear of it? */
static inline bool flower_socket_yields(const struct sock *sk)
{
	return cc_control(sk)->state == FLOWER_YIELDING;
}

#endif /* FLOWER_ACK_H */
