/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower on a socket, as a module: its memory, and the carrying out of what
 * core/flower/sender.h orders.
 *
 * struct flower_upload does not fit the socket's private area, so each connection gets one
 * from a cache, at its first ACK of data.  If that fails the flow sends next to
 * nothing, and tries again at each ACK.  Only cong_control and release touch that
 * memory, under the socket's lock.  get_info, which has no lock, reads the socket.
 */
#ifndef FLOWER_SOCKET_H
#define FLOWER_SOCKET_H

#include <linux/slab.h>

#include "kernel/pacing.h"

/* A writer that this lets in is woken by the next ACK. */
static inline void cc_write_lowat(struct sock *sk, u32 bytes)
{
	WRITE_ONCE(tcp_sk(sk)->notsent_lowat, bytes);
}

#include "kernel/flower_alive.h"

/**
 * struct flower_socket - the socket's private area
 * @sender: the back end
 * @upload: valid only if @owner is this socket
 * @owner: a clone of a socket copies this area, but must not use or free @upload
 */
struct flower_socket {
	struct flower_sender	sender;
	struct flower_upload	*upload;
	const struct sock	*owner;
};

CC_ASSERT_FITS(struct flower_sender);
CC_ASSERT_CAN_PACE(struct flower_socket);
static_assert(!offsetof(struct flower_socket, sender));

static struct kmem_cache *flower_cache __read_mostly;

/* The connection's state, or NULL if there is no memory for it. */
static inline struct flower_upload *flower_socket_state(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);

	if (likely(fs->owner == sk))
		return fs->upload;
	/* The stack calls release only once it has set this. */
	if (!inet_csk(sk)->icsk_ca_initialized)
		return NULL;

	fs->upload = kmem_cache_zalloc(flower_cache, GFP_NOWAIT | __GFP_NOWARN);
	fs->owner = fs->upload ? sk : NULL;
	return fs->upload;
}

/* On close, disconnect and a switch of controller.  Older kernels can call it twice. */
static void flower_socket_release(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);

	if (fs->owner == sk)
		kmem_cache_free(flower_cache, fs->upload);
	fs->upload = NULL;
	fs->owner = NULL;
	cc_disable_pacing(sk);
	if (flower_lowat_is_ours(tcp_sk(sk)->notsent_lowat))
		cc_write_lowat(sk, fs->sender.own_lowat);
}

/* The stack's least round trip is no base: a repair during a pause is stamped too late. */
static size_t flower_socket_get_info(struct sock *sk, u32 ext, int *attr, union tcp_cc_info *info)
{
	const struct flower_sender *snd = inet_csk_ca(sk);
	size_t size = cc_get_info(sk, ext, attr, info);

	((struct flower_info *)info)->base_ms = snd->base_ms;
	return size;
}

static SELDOM void flower_socket_keep_alive(struct sock *sk, struct alive_upload *alive)
{
	flower_keep_alive(sk, alive, cc_is_under_fq(sk) || cc_pacer(sk)->instead_of_fq);
}

static __always_inline void flower_socket_obey(struct sock *sk, const struct sender_orders *orders)
{
	cc_write_cwnd(sk, orders->cwnd);
	flower_set_rate(sk, orders->pacing_rate);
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
