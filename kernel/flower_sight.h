/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * core/path/debt.h on a socket, for the module and for BPF.  The includer supplies lookout_at()
 * and cc_route_ifindex(), and the socket's private area begins with a struct flower_sender.
 */
#ifndef FLOWER_SIGHT_H
#define FLOWER_SIGHT_H

#include "core/path/lookout.h"
#include "kernel/flower_ack.h"

static SELDOM u64 flower_pay(struct sock *sk, struct debt *debt, u32 ifindex, u32 seen_bytes)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct debt_look look = {
		.now_ns		= tp->tcp_clock_cache,
		.next_ns	= tp->tcp_wstamp_ns,
		.device		= ifindex,
		.seen_bytes	= seen_bytes,
		.sent		= tp->data_segs_out,
		.mss		= tp->mss_cache,
		.is_ahead	= READ_ONCE(sk->sk_pacing_status) == SK_PACING_FQ,
	};

	look.is_queued = sk_wmem_alloc_get(sk) > look.mss &&
			 !(look.is_ahead && look.next_ns > look.now_ns);
	return flower_sender_look(inet_csk_ca(sk), debt, &look);
}

/* The stack is about to send.  Returns what flower_sender_look() does. */
static __always_inline u64 flower_look_out(struct sock *sk, struct debt *debt)
{
	u32 ifindex = cc_route_ifindex(sk), seen_bytes = debt->account.seen_bytes;
	u64 device = lookout_device(sock_net(sk)->net_cookie, ifindex);
	struct lookout *l = lookout_at(lookout_index(device));

	if (likely(ifindex && l && lookout_take(l, device, tcp_jiffies32))) {
		seen_bytes = READ_ONCE(l->bytes);
	} else {
		ifindex = 0;
		debt->account.device = 0;
	}
	if (likely(!debt_has_news(debt, seen_bytes, tcp_sk(sk)->tcp_clock_cache)))
		return 0;
	return flower_pay(sk, debt, ifindex, seen_bytes);
}

/* Sending begins again.  TCP would take a pause for foreground traffic as the program's. */
static inline void flower_restart_after_idle(struct sock *sk)
{
	const struct flower_sender *snd = inet_csk_ca(sk);

	if (!snd->is_held_back)
		cc_restart_after_idle(sk);
}

/* How many packets the stack would send at once: a millisecond's, and more on a short path. */
static inline u32 cc_burst_segs(const struct sock *sk, u32 least_segs)
{
	u32 rtt_log = READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_tso_rtt_log);
	u32 doublings = rtt_log < 32 ? tcp_min_rtt(tcp_sk(sk)) >> rtt_log : 0;
	u64 bytes = READ_ONCE(sk->sk_pacing_rate) >> READ_ONCE(sk->sk_pacing_shift);

	if (doublings < 32)
		bytes += sk->sk_gso_max_size >> doublings;
	return max_t(u32, (u32)min_t(u64, bytes, sk->sk_gso_max_size) / tcp_sk(sk)->mss_cache,
		     least_segs);
}

#endif /* FLOWER_SIGHT_H */
