/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower on a socket, as a module: its memory, and the carrying out of what
 * core/flower/sender.h orders.
 *
 * struct flower does not fit the socket's private area, so each connection gets one
 * from a cache, at its first ACK of data.  If that fails the flow sends next to
 * nothing, and tries again at each ACK.  Only cong_control and release touch that
 * memory, under the socket's lock.  get_info, which has no lock, reads the socket.
 */
#ifndef FLOWER_SOCKET_H
#define FLOWER_SOCKET_H

#include <linux/slab.h>

#include "kernel/pacing.h"
#include "kernel/flower_ack.h"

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
