/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What kernel/tcp_fields.h needs of <net/tcp.h>.  The types have only the fields that we use,
 * and libbpf finds each in the running kernel.
 */
#ifndef BPF_TCP_H
#define BPF_TCP_H

#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "core/arith.h"

#define TCP_INIT_CWND		10
#define TCP_CONG_NON_RESTRICTED	1
#define TCPF_SYN_SENT		BIT(2)
#define TCPF_SYN_RECV		BIT(3)
#define ICSK_CA_PRIV_SIZE	104
#define AF_INET6		10
#define SOL_TCP			6
#define TCP_NOTSENT_LOWAT	25

enum { TCP_CA_CWR = 2, TCP_CA_Recovery, TCP_CA_Loss };
enum { CA_EVENT_TX_START };
enum { SK_PACING_NONE, SK_PACING_NEEDED, SK_PACING_FQ };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct net {
	struct netns_ipv4 {
		u8	sysctl_tcp_slow_start_after_idle;
		u8	sysctl_tcp_min_tso_segs;
		u8	sysctl_tcp_tso_rtt_log;
		u32	sysctl_tcp_notsent_lowat;
	} ipv4;
	u64 net_cookie;
};

struct net_device {
	int	ifindex;
	struct {
		struct net *net;
	} nd_net;
};

struct dst_entry {
	struct net_device *dev;
};

struct sock {
	struct sock_common {
		u32	skc_daddr, skc_rcv_saddr;
		u16	skc_dport, skc_num, skc_family;
		int	skc_bound_dev_if;
		struct in6_addr {
			union {
				u32 u6_addr32[4];
			} in6_u;
		} skc_v6_daddr, skc_v6_rcv_saddr;
		u8	skc_state;
		struct {
			struct net *net;
		} skc_net;
	} __sk_common;
	struct dst_entry *sk_dst_cache;
	struct {
		struct {
			int counter;
		} refs;
	} sk_wmem_alloc;
	unsigned long	sk_pacing_rate;
	unsigned long	sk_max_pacing_rate;
	u32		sk_pacing_status;
	u32		sk_gso_max_size;
	u16		sk_type, sk_protocol;
	u8		sk_pacing_shift;
};

struct inet_connection_sock {
	const struct tcp_congestion_ops___kernel {
		char name[16];
	} *icsk_ca_ops;
	u32	icsk_rto;
	u8	icsk_ca_state:5;
	u64	icsk_ca_priv[ICSK_CA_PRIV_SIZE / sizeof(u64)];
};

struct tcp_sock {
	u64	tcp_mstamp, tcp_wstamp_ns, tcp_clock_cache, bytes_acked;
	u32	snd_cwnd, snd_cwnd_clamp, snd_ssthresh, prior_cwnd, snd_una, mss_cache;
	u32	packets_out, max_packets_out, sacked_out, lost_out, retrans_out, delivered;
	u32	data_segs_in, data_segs_out, lsndtime, srtt_us, write_seq, notsent_lowat;
	u8	is_cwnd_limited:1;
	struct minmax {
		struct minmax_sample {
			u32 v;
		} s[3];
	} rtt_min;
	struct tcp_options_received {
		u32	rcv_tsval;
		u16	saw_tstamp:1, tstamp_ok:1;
	} rx_opt;
};

struct rate_sample {
	long	rtt_us;
	s32	delivered, delivered_ce, losses;
	u32	acked_sacked, last_end_seq;
	bool	is_app_limited, is_retrans, is_ack_delayed;
};

#pragma clang attribute pop

struct tcp_congestion_ops {
	char	name[16];
	u32	flags;
	void	(*init)(u64 *parameters);
	void	(*release)(u64 *parameters);
	void	(*cong_control)(u64 *parameters);
	u32	(*min_tso_segs)(u64 *parameters);
	u32	(*ssthresh)(u64 *parameters);
	void	(*set_state)(u64 *parameters);
	u32	(*undo_cwnd)(u64 *parameters);
	void	(*cwnd_event)(u64 *parameters);
};

/* Later kernels' names for two of those callbacks.  send.c finds the words here. */
struct later_callbacks {
	u8	tso_segs;
	u8	cwnd_event_tx_start;
};

#define clamp(value, least, most)	clamp_t(u32, value, least, most)
#define after(seq, other)		((s32)((seq) - (other)) > 0)
#define __force
#define cc_bitfield			BPF_CORE_READ_BITFIELD

#define sk_state			__sk_common.skc_state
#define sock_net(sk)			((sk)->__sk_common.skc_net.net)
#define sk_wmem_alloc_get(sk)		((sk)->sk_wmem_alloc.refs.counter - 1)
#define inet_csk(sk)			((struct inet_connection_sock *)(sk))
#define inet_csk_ca(sk)			((void *)inet_csk(sk)->icsk_ca_priv)
#define tcp_sk(sk)			((struct tcp_sock *)(sk))
#define tcp_jiffies32			((u32)bpf_jiffies64())
#define tcp_min_rtt(tp)			((tp)->rtt_min.s[0].v)
#define tcp_snd_cwnd(tp)		((tp)->snd_cwnd)
#define tcp_snd_cwnd_set(tp, cwnd)	((tp)->snd_cwnd = (cwnd))

static inline u32 tcp_packets_in_flight(const struct tcp_sock *tp)
{
	return tp->packets_out - tp->sacked_out - tp->lost_out + tp->retrans_out;
}

static inline bool tcp_in_cwnd_reduction(const struct sock *sk)
{
	u8 state = cc_bitfield(inet_csk(sk), icsk_ca_state);

	return state == TCP_CA_CWR || state == TCP_CA_Recovery;
}

static inline void cc_copy_ipv6(const struct sock_common *common, u32 *local, u32 *peer)
{
	if (!bpf_core_field_exists(common->skc_v6_daddr))
		return;
#pragma unroll
	for (int i = 0; i < 4; i++) {
		local[i] = common->skc_v6_rcv_saddr.in6_u.u6_addr32[i];
		peer[i] = common->skc_v6_daddr.in6_u.u6_addr32[i];
	}
}

static inline void cc_write_lowat(struct sock *sk, u32 bytes)
{
	bpf_setsockopt(sk, SOL_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof(bytes));
}

/* BPF may not write the size of a bundle. */
static inline void cc_limit_pieces(struct sock *sk, bool is_small)
{
}

/* 0 if it has no route at the moment. */
static inline u32 cc_route_ifindex(const struct sock *sk)
{
	const struct dst_entry *dst = sk->sk_dst_cache;

	return dst ? dst->dev->ifindex : 0;
}

#endif /* BPF_TCP_H */
