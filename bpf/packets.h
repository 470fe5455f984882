/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The programs that see a download's packets.  Data goes to the controller, and each ACK
 * tells the back end what TCP has advertised, and when.  Neither changes a packet.
 *
 * The includer defines download_take(), which gets each segment of data and a zeroed sample.
 */
#ifndef BPF_PACKETS_H
#define BPF_PACKETS_H

#include "bpf/headers.h"

static void download_take(struct download *d, const struct receiver_segment *seg);

static __always_inline void download_report(struct download *d)
{
	const struct receiver *r = &d->receiver;

	d->report.info = r->report;
	d->report.path_info = (struct flower_path_info) { r->path, r->waits };
	d->report.keeps_alive = receiver_keeps_alive(r);
	d->report.base_us = r->forward.least_us;
	d->report.wanted_bytes = r->window_bytes;
	d->report.offered_bytes = receiver_offered_bytes(r);
	d->report.used_bytes = receiver_used_bytes(r);
}

/*
 * It runs before the socket is locked, so on two CPUs at once if the packets of a
 * connection are spread.  One of them then passes unseen, which gaps.h allows for.
 */
SEC("cgroup_skb/ingress")
int flower_ingress(struct __sk_buff *skb)
{
	struct bpf_sock *sk = skb->sk;
	struct receiver_segment seg;
	struct bpf_tcp_sock *tcp;
	struct headers h = {};
	struct download *d;

	tcp = sk ? bpf_tcp_sock(sk) : NULL;
	d = tcp ? download_of(sk, 0) : NULL;
	if (!tcp || !d || !d->is_open || !headers_read(skb, &h) || !h.payload_bytes || h.tcp.syn ||
	    h.tcp.rst)
		return ALLOW;

	headers_read_stamps(skb, &h);
	seg = (struct receiver_segment) {
		.now_us		= bpf_ktime_get_ns() / 1000,
		.seq		= bpf_ntohl(h.tcp.seq),
		.end		= bpf_ntohl(h.tcp.seq) + h.payload_bytes,
		.packet_bytes	= min_t(u32, min_t(u32, skb->gso_size ?: U16_MAX, h.payload_bytes),
					U16_MAX),
		.expected	= tcp->rcv_nxt,
		.tsval		= h.tsval,
		.tsecr		= h.tsecr,
		.has_stamps	= h.has_stamps,
		.is_pushed	= h.tcp.psh,
		.is_marked	= h.is_marked,
	};
	if (!path_try_lock(&d->is_busy))
		return ALLOW;
	d->sample = (struct flower_sample) {};
	download_take(d, &seg);
	path_unlock(&d->is_busy);
	return ALLOW;
}

/* Nothing else tells BPF the window scale.  A SYN-ACK's socket is the listener. */
static __always_inline void download_read_scale(struct __sk_buff *skb, const struct headers *h,
						struct download *d)
{
	u8 scale;

	if (headers_option(skb, h, TCPOPT_WINDOW, TCPOLEN_WINDOW, &scale))
		d->scale = min_t(u8, scale, TCP_SCALE_MAX) + 1;
}

/* If the scale is unknown, or the server declined it, the edge is where we want it. */
static __always_inline u32 download_edge(const struct download *d, const struct headers *h)
{
	u32 ack_seq = bpf_ntohl(h->tcp.ack_seq), bytes = bpf_ntohs(h->tcp.window);
	u32 most_bytes = max(receiver_window(&d->receiver, ack_seq),
			     seq_beyond(d->receiver.edge, ack_seq));

	if (!d->scale)
		return ack_seq + most_bytes;
	return ack_seq + min(bytes << (d->scale - 1), most_bytes + (1U << (d->scale - 1)) - 1);
}

SEC("cgroup_skb/egress")
int flower_egress(struct __sk_buff *skb)
{
	struct download *d = download_of(skb->sk, 0);
	struct receiver_ack ack;
	struct headers h = {};

	if (!d || !headers_read(skb, &h))
		return ALLOW;
	if (h.tcp.syn) {
		download_read_scale(skb, &h, d);
	} else if (d->is_open && !h.tcp.rst) {
		headers_read_stamps(skb, &h);
		ack = (struct receiver_ack) {
			.now_us		= bpf_ktime_get_ns() / 1000,
			.edge		= download_edge(d, &h),
			.tsval		= h.tsval,
			.has_stamps	= h.has_stamps,
		};
		receiver_note_ack(&d->receiver, &ack);
	}
	return ALLOW;
}

#endif /* BPF_PACKETS_H */
