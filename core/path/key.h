/* SPDX-License-Identifier: GPL-2.0-only */
/* What back ends find a path by, and how they keep two CPUs from using it at once. */
#ifndef PATH_KEY_H
#define PATH_KEY_H

#include "core/arith.h"

/**
 * struct path_key - it has no padding, and is compared as bytes
 * @netns: the namespace's cookie, which is never used again
 * @local: our address.  One of IPv4 is mapped, as in a socket of IPv6.
 * @peer: likewise; zero in the key of a host
 * @device: that the socket is bound to, as in a VRF; or 0
 * @member: the id of one that has a path to itself; or 0
 */
struct path_key {
	u64 netns;
	u32 local[4];
	u32 peer[4];
	u32 device;
	u32 member;
};

/* @address is zeroed, and @ipv4 in network order. */
static inline void path_key_map(u32 *address, u32 ipv4)
{
	((u16 *)address)[5] = U16_MAX;
	address[3] = ipv4;
}

static inline struct path_key path_key_of_host(const struct path_key *key)
{
	struct path_key host = *key;

	memset(host.peer, 0, sizeof(host.peer));
	host.member = 0;
	return host;
}

/* A member's id.  No two connections between the same addresses have the same ports. */
static inline u32 path_member_id(u16 local_port, u16 peer_port)
{
	return (u32)local_port << 16 | peer_port;
}

/*
 * Nobody waits for a path: BPF cannot hold a lock across a call, and one sample fewer does no
 * harm.  So this is safe in any context, also where the holder can be preempted.
 */
#ifdef __KERNEL__

static __always_inline bool path_try_lock(unsigned long *lock)
{
	return !xchg_acquire(lock, 1);
}

static __always_inline void path_unlock(unsigned long *lock)
{
	/* Pairs with path_try_lock(), so that the next holder sees all that we wrote. */
	smp_store_release(lock, 0);
}

#else

static __always_inline bool path_try_lock(unsigned long *lock)
{
	return !__sync_lock_test_and_set(lock, 1);
}

static __always_inline void path_unlock(unsigned long *lock)
{
	__sync_lock_test_and_set(lock, 0);
}

#endif

#endif /* PATH_KEY_H */
