/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A download's state, and the hooks that put its window into effect.  They run under
 * the socket's lock, and decide nothing: packets.h does, as the data comes.
 *
 * TCP advertises the least of our clamp and what its buffer has room for, and never
 * moves the right edge back.  The clamp is set for each segment that leaves, since
 * the tuning of the buffer overwrites it, and so may the program.  Whatever they wrote
 * last stays an upper bound, as it would be without us.
 *
 * Include core/receiver/receiver.h first, and define DOWNLOAD_CONTROLLER as the type of
 * the controller's state.
 */
#ifndef BPF_WINDOW_H
#define BPF_WINDOW_H

#include "bpf/shared.h"
#include "bpf/apart.h"
#include "core/path/key.h"
#include "bpf/options.h"

#define TCPOPT_TIMESTAMP	8
#define TCPOLEN_TIMESTAMP	10

/* The kernel raises a clamp to half of SOCK_MIN_RCVBUF, which is less than this. */
#define LEAST_EXACT_CLAMP	2048

/**
 * struct download - the receiving side of a socket
 * @report: for flowerctl
 * @is_busy: a CPU is taking in a segment
 * @set_clamp_bytes: TCP_WINDOW_CLAMP as we left it
 * @found_clamp_bytes: as someone else last wrote it; 0 if nobody has
 * @scale: one more than our window scale; 0 if unknown
 * @is_scaled: the handshake agreed on that, and it is not 0
 * @is_open: the handshake is done, and the rest is valid
 * @id: among the members of its path
 * @key: of that
 * @receiver: the back end
 * @controller: what it serves
 * @sample: room for it while @is_busy, since BPF's stack has none
 * @decision: likewise
 */
struct download {
	struct download_report	report;
	unsigned long		is_busy;
	u32			set_clamp_bytes;
	u32			found_clamp_bytes;
	u8			scale;
	bool			is_scaled;
	bool			is_open;
	u32			id;
	struct path_key		key;
	struct receiver		receiver;
	DOWNLOAD_CONTROLLER	controller;
	struct flower_sample	sample;
	struct flower_decision	decision;
};

/* A connection inherits its listener's scale and clamp. */
struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
	__type(key, int);
	__type(value, struct download);
} downloads SEC(".maps");

static __always_inline struct download *download_of(void *sk, __u64 flags)
{
	return sk ? bpf_sk_storage_get(&downloads, sk, NULL, flags) : NULL;
}

static __always_inline void window_clamp(struct bpf_sock_ops *ops, struct download *d, u32 bytes)
{
	u32 found_bytes = get_int(ops, IPPROTO_TCP, TCP_WINDOW_CLAMP);

	if (found_bytes != d->set_clamp_bytes)
		d->found_clamp_bytes = found_bytes;
	bytes = min(bytes, d->found_clamp_bytes ?: U32_MAX);
	bytes = min(min(bytes, d->report.own_clamp_bytes ?: U32_MAX), RECEIVER_WINDOW_MAX);
	if (bytes != found_bytes)
		set_int(ops, IPPROTO_TCP, TCP_WINDOW_CLAMP, bytes);
	if (bytes < LEAST_EXACT_CLAMP)
		bytes = get_int(ops, IPPROTO_TCP, TCP_WINDOW_CLAMP);
	d->set_clamp_bytes = bytes;
}

/* Before the handshake only the program sets a clamp, and that bounds the window scale. */
static __always_inline void window_prepare(struct bpf_sock_ops *ops, enum download_control control)
{
	struct download *d = download_of(ops->sk, BPF_SK_STORAGE_GET_F_CREATE);
	u32 found_bytes = get_int(ops, IPPROTO_TCP, TCP_WINDOW_CLAMP);

	if (!d)
		return;
	if (found_bytes != d->set_clamp_bytes)
		d->report.own_clamp_bytes = found_bytes;
	if (control == DOWNLOAD_STEERED)
		window_clamp(ops, d, RECEIVER_WINDOW_MAX);
}

/* A socket can connect again, and then keeps only what was settled before the handshake. */
static __always_inline struct download *window_renew(struct bpf_sock *sk)
{
	struct download *d = download_of(sk, BPF_SK_STORAGE_GET_F_CREATE);
	u32 own_clamp_bytes;
	u8 scale;

	if (!d || !d->is_open)
		return d;
	own_clamp_bytes = d->report.own_clamp_bytes;
	scale = d->scale;
	bpf_sk_storage_delete(&downloads, sk);
	d = download_of(sk, BPF_SK_STORAGE_GET_F_CREATE);
	if (d) {
		d->report.own_clamp_bytes = own_clamp_bytes;
		d->scale = scale;
	}
	return d;
}

/* The SYN-ACK left before the socket was there, and the ACK in hand answers it. */
static __always_inline void window_note_synack(struct bpf_sock_ops *ops, struct receiver *r)
{
	__u8 option[TCPOLEN_TIMESTAMP] = { TCPOPT_TIMESTAMP };
	struct receiver_ack ack = {
		.now_us	= bpf_ktime_get_ns() / 1000 - (ops->srtt_us >> 3),
		.edge	= r->highest + r->window_bytes,
	};

	ack.has_stamps = bpf_load_hdr_opt(ops, option, sizeof(option), 0) == sizeof(option);
	ack.tsval = option[6] << 24 | option[7] << 16 | option[8] << 8 | option[9];
	if (ops->srtt_us)
		receiver_note_ack(r, &ack);
}

static __always_inline void window_read_key(struct bpf_sock_ops *ops, const struct bpf_sock *sk,
					    struct path_key *key)
{
	key->netns = bpf_get_netns_cookie(ops);
	key->device = sk->bound_dev_if;
	if (sk->family == FAMILY_INET) {
		path_key_map(key->local, sk->src_ip4);
		path_key_map(key->peer, sk->dst_ip4);
		return;
	}
#pragma unroll
	for (int i = 0; i < 4; i++) {
		key->local[i] = sk->src_ip6[i];
		key->peer[i] = sk->dst_ip6[i];
	}
}

static __always_inline void window_open(struct bpf_sock_ops *ops, enum download_control control)
{
	struct bpf_sock *sk = ops->sk;
	struct download *d = sk ? window_renew(sk) : NULL;

	if (!sk || !d)
		return;
	d->report.magic = DOWNLOAD_MAGIC;
	d->report.control = control;
	if (control != DOWNLOAD_STEERED)
		return;
	/* The handshake leaves the clamp within what a header can carry. */
	d->is_scaled = get_int(ops, IPPROTO_TCP, TCP_WINDOW_CLAMP) > RECEIVER_UNSCALED_MAX;
	window_read_key(ops, sk, &d->key);
	d->id = path_member_id(sk->src_port, sk->dst_port);
	receiver_start(&d->receiver, ops->rcv_nxt, TRAIN_PACKETS * ops->mss_cache);
	if (ops->op == BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB)
		window_note_synack(ops, &d->receiver);
	d->is_open = true;
}

/*
 * The clamp of an open download, within @most_bytes.  Only a wait is under a packet, and only
 * with a scale.  Without one TCP rounds such a window down to nothing, and a higher clamp opens
 * it again only when data comes, which it then never does.
 */
static __always_inline u32 window_wanted(const struct bpf_sock_ops *ops, const struct download *d,
					 u32 most_bytes)
{
	const struct receiver *r = &d->receiver;
	u32 packet_bytes = max_t(u32, ops->mss_cache, r->mss);

	return min(max(most_bytes, max(packet_bytes, r->alive.owed_bytes)),
		   max(receiver_window(r, ops->rcv_nxt),
		       r->waits && d->is_scaled ? 0 : packet_bytes));
}

/* @most_bytes is the window that --max-rate allows, or U32_MAX. */
static __always_inline void window_sockops(struct bpf_sock_ops *ops, enum download_control control,
					   u32 most_bytes)
{
	struct download *d;

	switch (ops->op) {
	case BPF_SOCK_OPS_HDR_OPT_LEN_CB:
		/* The last hook before TCP chooses the window. */
		d = download_of(ops->sk, 0);
		most_bytes = max_t(u32, most_bytes, ops->mss_cache);
		if (d && control == DOWNLOAD_DETACHED)
			d->report.control = control;
		else if (d && d->is_open)
			most_bytes = window_wanted(ops, d, most_bytes);
		/* A clamp that is no longer wanted must be lifted. */
		if (d && (most_bytes != U32_MAX || d->set_clamp_bytes))
			window_clamp(ops, d, most_bytes);
		break;
	case BPF_SOCK_OPS_RWND_INIT:
		if (control == DOWNLOAD_STEERED)
			ops->reply = TRAIN_PACKETS;
		break;
	case BPF_SOCK_OPS_TCP_CONNECT_CB:
	case BPF_SOCK_OPS_TCP_LISTEN_CB:
		window_prepare(ops, control);
		break;
	case BPF_SOCK_OPS_ACTIVE_ESTABLISHED_CB:
	case BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB:
		bpf_sock_ops_cb_flags_set(ops, ops->bpf_sock_ops_cb_flags |
					  BPF_SOCK_OPS_WRITE_HDR_OPT_CB_FLAG);
		window_open(ops, control);
		break;
	}
}

#endif /* BPF_WINDOW_H */
