/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower on a socket, as a module: its memory, and the carrying out of what
 * core/flower/sender.h orders.
 *
 * struct flower_upload does not fit the socket's private area, so each connection gets one
 * from a cache, and finds its path, at its first ACK of data.  If either fails the flow sends
 * next to nothing, and tries again at each ACK.  That memory is touched only
 * under the socket's lock.  get_info, which has no lock, reads the socket.
 */
#ifndef FLOWER_SOCKET_H
#define FLOWER_SOCKET_H

#include <linux/slab.h>

#include "kernel/pacing.h"
#include "kernel/lookouts.h"
#include "kernel/paths.h"

/* A writer that this lets in is woken by the next ACK. */
static inline void cc_write_lowat(struct sock *sk, u32 bytes)
{
	WRITE_ONCE(tcp_sk(sk)->notsent_lowat, bytes);
}

/* A kernel without IPv6 lacks these fields. */
static inline void cc_copy_ipv6(const struct sock_common *common, u32 *local, u32 *peer)
{
#if IS_ENABLED(CONFIG_IPV6)
	memcpy(local, &common->skc_v6_rcv_saddr, sizeof(struct in6_addr));
	memcpy(peer, &common->skc_v6_daddr, sizeof(struct in6_addr));
#endif
}

/* Half of the least bound on unsent data.  Odd, so that it is not a device's. */
#define SMALL_PIECE_BYTES	8191

/*
 * The stack looks at TCP_NOTSENT_LOWAT only between the pieces that it cuts a write into, which
 * are as large as the device's bundles.  A new route lookup brings that size back.
 */
static inline void cc_limit_pieces(struct sock *sk, bool is_small)
{
	if (is_small)
		sk->sk_gso_max_size = min_t(u32, sk->sk_gso_max_size, SMALL_PIECE_BYTES);
	else if (sk->sk_gso_max_size == SMALL_PIECE_BYTES)
		sk_dst_reset(sk);
}

/* 0 if it has no route at the moment. */
static inline u32 cc_route_ifindex(const struct sock *sk)
{
	const struct dst_entry *dst;
	u32 ifindex;

	rcu_read_lock();
	dst = rcu_dereference(sk->sk_dst_cache);
	ifindex = dst ? READ_ONCE(dst->dev)->ifindex : 0;
	rcu_read_unlock();
	return ifindex;
}

#include "kernel/flower_alive.h"
#include "kernel/flower_sight.h"

/**
 * struct flower_upload - what does not fit the socket's private area
 * @path: held
 * @member: of it
 * @host: held
 * @alive: the deadlines
 */
struct flower_upload {
	struct flower_place	*path;
	struct path_member	member;
	struct flower_place	*host;
	struct alive_upload	alive;
};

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

static struct flower_place *flower_socket_host(const struct sock *sk)
{
	struct path_key key = {};

	flower_socket_key(sk, &key);
	key = path_key_of_host(&key);
	return place_get(&key);
}

/* With a @member, that one's own path. */
static struct flower_place *flower_socket_path(const struct sock *sk, u32 member)
{
	struct path_key key = { .member = member };

	flower_socket_key(sk, &key);
	return place_get(&key);
}

/* If another CPU has the path, the member's share is freed when its census runs out. */
static void flower_upload_leave(struct flower_upload *u)
{
	if (u->path && path_try_lock(&u->path->lock)) {
		path_leave(&u->path->path, &u->member);
		path_unlock(&u->path->lock);
	}
	place_put(u->path);
}

static void flower_upload_free(struct flower_upload *u)
{
	flower_upload_leave(u);
	place_put(u->host);
	kmem_cache_free(flower_cache, u);
	hook_put();
}

static SELDOM struct flower_upload *flower_socket_join(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);
	struct flower_upload *u;

	/* The stack calls release only once it has set this. */
	if (!inet_csk(sk)->icsk_ca_initialized)
		return NULL;
	u = kmem_cache_zalloc(flower_cache, GFP_NOWAIT | __GFP_NOWARN);
	if (!u)
		return NULL;

	hook_get();
	u->member.id = flower_socket_id(sk);
	u->host = flower_socket_host(sk);
	u->path = flower_socket_path(sk, 0);
	if (!u->host || !u->path) {
		flower_upload_free(u);
		return NULL;
	}
	fs->upload = u;
	fs->owner = sk;
	return u;
}

/* The connection's state, or NULL if there is no memory for it. */
static inline struct flower_upload *flower_socket_state(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);

	return likely(fs->owner == sk) ? fs->upload : flower_socket_join(sk);
}

/* At the end of a round, with the path locked. */
static SELDOM void flower_socket_tell_host(const struct sock *sk, struct flower_upload *u)
{
	if (!path_try_lock(&u->host->lock))
		return;
	host_count(&u->host->host, &u->path->path, tcp_sk(sk)->tcp_mstamp);
	path_unlock(&u->host->lock);
}

/* Without memory it stays on this path, which ignores its delays, and tries again a round later. */
static SELDOM void flower_socket_move_out(struct sock *sk, struct flower_upload *u)
{
	struct flower_sender *snd = inet_csk_ca(sk);
	struct flower_place *own = flower_socket_path(sk, u->member.id);

	if (!own)
		return;
	flower_upload_leave(u);
	u->path = own;
	member_renew(&u->member);
	snd->is_timed = false;
}

static void flower_socket_init(struct sock *sk)
{
	struct flower_place *place = flower_socket_host(sk);
	bool is_ours = place && path_try_lock(&place->lock);

	flower_socket_begin(sk, is_ours ? &place->host : NULL, tcp_clock_us());
	if (is_ours)
		path_unlock(&place->lock);
	place_put(place);
	flower_bound_unsent(sk, 0);
}

/* On close, disconnect and a switch of controller.  Older kernels can call it twice. */
static void flower_socket_release(struct sock *sk)
{
	struct flower_socket *fs = inet_csk_ca(sk);

	if (fs->owner == sk)
		flower_upload_free(fs->upload);
	fs->upload = NULL;
	fs->owner = NULL;
	cc_disable_pacing(sk);
	cc_limit_pieces(sk, false);
	if (flower_lowat_is_ours(tcp_sk(sk)->notsent_lowat))
		cc_write_lowat(sk, fs->sender.own_lowat);
}

/* The stack's least round trip is no base: a repair during a pause is stamped too late. */
static size_t flower_socket_get_info(struct sock *sk, u32 ext, int *attr, union tcp_cc_info *info)
{
	const struct flower_sender *snd = inet_csk_ca(sk);
	size_t size = cc_get_info(sk, ext, attr, info);

	if (ext == BIT(INET_DIAG_CONG - 1)) {
		*(struct flower_path_info *)info = sender_path_info(snd);
		*attr = FLOWER_DIAG_PATH;
		return sizeof(struct flower_path_info);
	}
	((struct flower_info *)info)->base_ms = snd->base_ms;
	return size;
}

static u32 flower_socket_before_sending(BURST_PARAMS)
{
	u32 least_segs = READ_ONCE(sock_net(sk)->ipv4.sysctl_tcp_min_tso_segs);
	struct flower_socket *fs = inet_csk_ca(sk);
	u64 rate = fs->owner == sk ? flower_look_out(sk, &fs->upload->member.debt) : 0;

	if (unlikely(rate)) {
		cc_set_rate(sk, rate);
		cc_enable_pacing(sk);
	}
	return IS_WHOLE_BURST ? cc_burst_segs(sk, least_segs) : least_segs;
}

static void flower_socket_tx_start(TX_START_PARAMS)
{
	if (IS_TX_START)
		flower_restart_after_idle(sk);
}

static SELDOM void flower_socket_keep_alive(struct sock *sk, struct flower_upload *u)
{
	flower_keep_alive(sk, &u->alive, &u->member);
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
