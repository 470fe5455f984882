/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * core/alive/upload.h on a socket, for the module and for BPF.  The includer supplies
 * cc_write_lowat() and cc_limit_pieces(), and the socket's private area begins with a
 * struct flower_sender.
 */
#ifndef FLOWER_ALIVE_H
#define FLOWER_ALIVE_H

#include "core/alive/upload.h"
#include "kernel/flower_ack.h"

/*
 * Our values of TCP_NOTSENT_LOWAT are one more than a power of two.  That tells them from a
 * program's, even after a change of controller has cleared our state.
 */
static inline bool flower_lowat_is_ours(u32 lowat)
{
	return lowat > ALIVE_UNSENT_MIN && !((lowat - 1) & (lowat - 2));
}

/* For a flow of @rate bytes a second.  A lower bound of the program's or the host's holds. */
static inline void flower_bound_unsent(struct sock *sk, u64 rate)
{
	u32 host_lowat = READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_notsent_lowat);
	u32 bound = alive_unsent_bytes(rate), wanted = bound + 1;
	u32 lowat = READ_ONCE(tcp_sk(sk)->notsent_lowat);
	struct flower_sender *snd = inet_csk_ca(sk);

	if (!flower_lowat_is_ours(lowat))
		snd->own_lowat = lowat;
	if (snd->own_lowat == FLOWER_LOWAT_RELAY)
		wanted = max(wanted, snd->own_lowat);
	else if (wanted > (snd->own_lowat ?: host_lowat))
		wanted = snd->own_lowat;
	if (wanted != lowat)
		cc_write_lowat(sk, wanted);
	cc_limit_pieces(sk, bound == ALIVE_UNSENT_MIN);
}

static inline u32 flower_now_ms(const struct sock *sk)
{
	return div_u64(tcp_sk(sk)->tcp_mstamp, USEC_PER_MSEC);
}

/* At the end of a round: is it time for flower_keep_alive()? */
static inline bool flower_look_is_due(const struct sock *sk, const struct alive_upload *alive)
{
	return flower_now_ms(sk) - alive->look_ms >= ALIVE_LOOK_MS;
}

/* Others can take over its turn, so a socket needs less unsent data to keep the link busy. */
static inline void flower_keep_alive(struct sock *sk, struct alive_upload *alive,
				     struct path_member *m)
{
	unsigned long cap = READ_ONCE(sk->sk_max_pacing_rate);
	struct flower_sender *snd = inet_csk_ca(sk);
	const struct tcp_sock *tp = tcp_sk(sk);
	const struct alive_stream stream = {
		.now_ms		= flower_now_ms(sk),
		.written	= tp->write_seq,
		.acked		= tp->snd_una,
		.heard		= tp->data_segs_in,
		.rtt_us		= snd->rtt_us,
		.mss		= tp->mss_cache,
		.is_lossy	= cc_bitfield(inet_csk(sk), icsk_ca_state) >= TCP_CA_CWR,
	};
	u64 rate = window_rate(snd->control.window / (m->waiting + 1), stream.mss, stream.rtt_us);

	snd->least_flight_bytes = alive_upload_round(alive, &stream);
	flower_bound_unsent(sk, min_t(u64, rate, cap));
	m->is_slowed = cap < window_rate(WINDOW_UNIT, stream.mss, ACK_TIMER_US);
	m->turn_window = cap == ~0UL ? 0 : TURN_CAPPED;
}

#endif /* FLOWER_ALIVE_H */
