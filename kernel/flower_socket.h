/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower on a socket: its memory, the reading of an ACK, and the carrying out of
 * what core/flower/sender.h orders.
 *
 * struct flower does not fit the socket's private area, so each connection gets one
 * from a cache, at its first ACK of data.  If that fails the flow sends next to
 * nothing, and tries again at each ACK.  Only cong_control and release touch that
 * memory, under the socket's lock.  get_info, which has no lock, reads the socket.
 */
#ifndef FLOWER_SOCKET_H
#define FLOWER_SOCKET_H

#include <linux/slab.h>

#include "core/flower/sender.h"
#include "kernel/pacing.h"

/**
 * struct flower_socket - the socket's private area
 * @sender: the back end
 * @flower: valid only if @owner is this socket
 * @owner: a clone of a socket copies this area, but must not use or free @flower
 */
struct flower_socket {
	struct flower_sender	sender;
	struct flower		*flower;
	const struct sock	*owner;
};

CC_ASSERT_FITS(struct flower_sender);
CC_ASSERT_CAN_PACE(struct flower_socket);
static_assert(!offsetof(struct flower_socket, sender));

static struct kmem_cache *flower_cache __read_mostly;

/* The connection's struct flower, or NULL if there is no memory for it. */
static inline struct flower *flower_socket_state(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);

	if (likely(fs->owner == sk))
		return fs->flower;
	/* The stack calls release only once it has set this. */
	if (!inet_csk(sk)->icsk_ca_initialized)
		return NULL;

	fs->flower = kmem_cache_zalloc(flower_cache, GFP_NOWAIT | __GFP_NOWARN);
	fs->owner = fs->flower ? sk : NULL;
	return fs->flower;
}

/* On close, disconnect and a switch of controller.  Older kernels can call it twice. */
static void flower_socket_release(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);

	if (fs->owner == sk)
		kmem_cache_free(flower_cache, fs->flower);
	fs->flower = NULL;
	fs->owner = NULL;
	cc_disable_pacing(sk);
}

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
	s->lost		= 0;
	s->holes	= 0;
	ack->unrepaired	= 0;
	flower_socket_saturate(s);
	if (likely(!rs->losses && !tp->lost_out && !snd->control.events && snd->is_timed))
		return true;

	s->prior_rtt_us	= cc_was_mid_flow(tp, rs) ? cc_min_rtt_us(tp) : 0;
	s->ecn_echo	= rs->delivered_ce > 0;
	s->lost		= cc_packets(rs->losses);
	s->holes	= cc_packets(tp->lost_out);
	ack->unrepaired	= cc_unrepaired(tp);
	ack->outstanding = cc_packets(tp->packets_out);
	ack->ssthresh	= cc_packets(tp->snd_ssthresh);
	ack->srtt_us	= cc_srtt_us(tp);
	return true;
}

/* The stack's least round trip is no base: a repair during a pause is stamped too late. */
static size_t flower_socket_get_info(struct sock *sk, u32 ext, int *attr, union tcp_cc_info *info)
{
	const struct flower_sender *snd = inet_csk_ca(sk);
	size_t size = cc_get_info(sk, ext, attr, info);

	((struct flower_info *)info)->base_ms = snd->base_ms;
	return size;
}

static __always_inline void flower_socket_obey(struct sock *sk, const struct sender_orders *orders)
{
	cc_write_cwnd(sk, orders->cwnd);
	cc_set_rate(sk, orders->pacing_rate);
	/* Under the fq qdisc there is no timer of ours to save. */
	if (orders->needs_timer || cc_is_under_fq(sk))
		cc_enable_pacing(sk);
	else
		cc_disable_pacing(sk);
	if (orders->pause_us)
		cc_pause(sk, orders->pause_us);
	if (orders->trace)
		trace_flower_round(sk, cc_control(sk), orders->target_us);
}

#endif /* FLOWER_SOCKET_H */
