/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The count of foreground traffic that leaves by a device.  Lookouts are kept in a table of
 * fixed size, which the hook that sees each packet reads without a lock.  A connection takes
 * its device's place in it as it sends, and keeps nothing, so nothing has to be given back.
 *
 * If two devices need one place, the first has it, and the other goes without sight.
 */
#ifndef PATH_LOOKOUT_H
#define PATH_LOOKOUT_H

#include "core/arith.h"

/* In 64 kB.  The devices of one namespace collide only if their indices are this far apart. */
#define LOOKOUTS		1024
/* Ten seconds at the fastest tick.  A connection trusts no reading of that age (debt.h). */
#define LOOKOUT_STALE_TICKS	10000
/* Smaller packets of ours may be the ACKs of a download, from anywhere. */
#define LOOKOUT_DATA_BYTES	256

/**
 * struct lookout - zero at first
 * @device: whose it is, from lookout_device()
 * @hop: the link-layer address that our data last went to; 0 if the device has none
 * @ticks: when a connection last read it
 * @bytes: of foreground traffic to that address, modulo 2^32
 * @own_hash: not the device's: of a connection of ours, if that modulo LOOKOUTS is this index
 * @padding: to a cache line, since each is written by other CPUs
 */
struct lookout {
	u64	device;
	u64	hop;
	u32	ticks;
	u32	bytes;
	u32	own_hash;
	u32	padding[9];
};

/* A namespace's cookie is never used again, and counts up from 1. */
static inline u64 lookout_device(u64 netns, u32 ifindex)
{
	return netns << 32 | ifindex;
}

/* The odd factor spreads namespaces evenly: it is LOOKOUTS over the golden ratio. */
static inline u32 lookout_index(u64 device)
{
	return ((u32)(device >> 32) * 633 + (u32)device) % LOOKOUTS;
}

/* Another CPU may have read the clock after us. */
static inline bool lookout_is_stale(const struct lookout *l, u32 ticks)
{
	return ticks - READ_ONCE(l->ticks) + LOOKOUT_STALE_TICKS > 2 * LOOKOUT_STALE_TICKS;
}

/* For a connection that sends through @device.  Returns false if another device has the place. */
static __always_inline bool lookout_take(struct lookout *l, u64 device, u32 ticks)
{
	u64 owner = READ_ONCE(l->device);

	if (unlikely(owner != device)) {
		if (owner && !lookout_is_stale(l, ticks))
			return false;
		WRITE_ONCE(l->device, device);
	}
	if (READ_ONCE(l->ticks) != ticks)
		WRITE_ONCE(l->ticks, ticks);
	return true;
}

/* For the hook: is a packet through @device worth a look? */
static __always_inline bool lookout_is_kept(const struct lookout *l, u64 device, u32 ticks)
{
	return READ_ONCE(l->device) == device && !lookout_is_stale(l, ticks);
}

/*
 * A packet that is forwarded, as a container's is, has lost its socket, but it keeps the hash
 * that the socket gave it.  @l is the place for @hash.  Returns whether the packet is ours.
 */
static __always_inline bool lookout_knows(struct lookout *l, u32 hash, bool has_our_socket)
{
	bool is_known = hash && READ_ONCE(l->own_hash) == hash;

	if (has_our_socket && !is_known)
		WRITE_ONCE(l->own_hash, hash);
	return has_our_socket || is_known;
}

/* What goes to another neighbour than our data, as to the local network, takes another way. */
static __always_inline bool lookout_counts(struct lookout *l, u64 hop, u32 bytes, bool is_ours)
{
	bool is_our_way = READ_ONCE(l->hop) == hop;

	if (is_ours && !is_our_way && bytes > LOOKOUT_DATA_BYTES)
		WRITE_ONCE(l->hop, hop);
	return is_our_way && !is_ours;
}

#endif /* PATH_LOOKOUT_H */
