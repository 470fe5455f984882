/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Differences between kernels.  Distributions backport, so Kbuild looks for each
 * feature in <net/tcp.h> and defines a HAVE_* for it; versions are never tested.
 */
#ifndef FLOWER_COMPAT_H
#define FLOWER_COMPAT_H

#include <net/tcp.h>

#if !defined(HAVE_RATE_SAMPLE_END_SEQ) || !defined(HAVE_RATE_SAMPLE_DELIVERED_CE)
#error "This kernel is too old for flower: use Linux 6.1 or later."
#endif

/* BPF needs more than this to read one. */
#define cc_bitfield(pointer, field)	((*(pointer)).field)

#ifndef HAVE_TCP_SND_CWND
static inline u32 tcp_snd_cwnd(const struct tcp_sock *tp)
{
	return tp->snd_cwnd;
}

static inline void tcp_snd_cwnd_set(struct tcp_sock *tp, u32 cwnd)
{
	tp->snd_cwnd = cwnd;
}
#endif

/* The parameters of cong_control: it gained two in 6.10. */
#ifdef HAVE_CONG_CONTROL_ACK
#define CONG_CONTROL_PARAMS struct sock *sk, u32 ack_seq, int flag, const struct rate_sample *rs
#else
#define CONG_CONTROL_PARAMS struct sock *sk, const struct rate_sample *rs
#endif

/*
 * CA_EVENT_TX_START has a callback of its own in newer kernels, where cwnd_event
 * still compiles but never hears of it.
 */
#ifdef HAVE_CWND_EVENT_TX_START
#define TX_START_CALLBACK	cwnd_event_tx_start
#define TX_START_PARAMS		struct sock *sk
#define IS_TX_START		true
#else
#define TX_START_CALLBACK	cwnd_event
#define TX_START_PARAMS		struct sock *sk, enum tcp_ca_event event
#define IS_TX_START		(event == CA_EVENT_TX_START)
#endif

/* Since 7.4, and with BBRv3, the stack asks for the size of a burst, and not for its least. */
#ifdef HAVE_TSO_SEGS
#define BURST_CALLBACK		tso_segs
#define BURST_PARAMS		struct sock *sk, unsigned int mss_now
#define IS_WHOLE_BURST		true
#else
#define BURST_CALLBACK		min_tso_segs
#define BURST_PARAMS		struct sock *sk
#define IS_WHOLE_BURST		false
#endif

#endif /* FLOWER_COMPAT_H */
