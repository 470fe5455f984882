/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module's paths and hosts.  A socket finds its own once, under one lock, and then holds
 * them.  Those that nobody holds are kept for a while, up to a fixed number, so memory is
 * bounded by the sockets.  Nothing runs by itself: the next lookup frees what has expired.
 */
#ifndef FLOWER_PATHS_H
#define FLOWER_PATHS_H

#include <linux/rbtree.h>
#include <linux/slab.h>

#include "core/path/host.h"
#include "core/path/key.h"

/* More destinations than a job returns to within PATH_MEMORY_US, in under a megabyte. */
#define IDLE_PLACES_MAX	1024

/**
 * struct flower_place - a path or a host
 * @lock: for path_try_lock(); it guards the union, and places_lock the rest
 * @path: if the key has a peer
 * @host: if not
 * @key: what it is found by
 * @node: in places
 * @idle: in idle_places, if it has no @holders
 * @expires: then, in jiffies
 * @holders: sockets
 */
struct flower_place {
	unsigned long		lock;
	union {
		struct flower_path	path;
		struct flower_host	host;
	};
	struct path_key		key;
	struct rb_node		node;
	struct list_head	idle;
	unsigned long		expires;
	unsigned int		holders;
};

static struct kmem_cache *place_cache __read_mostly;
static DEFINE_SPINLOCK(places_lock);
static struct rb_root places;
static LIST_HEAD(idle_places);		/* the oldest first */
static unsigned int idle_count;

static int place_compare(const void *key, const struct rb_node *node)
{
	return memcmp(key, &rb_entry(node, struct flower_place, node)->key,
		      sizeof(struct path_key));
}

static bool place_is_before(struct rb_node *node, const struct rb_node *other)
{
	return place_compare(&rb_entry(node, struct flower_place, node)->key, other) < 0;
}

/* Free the idle places that have expired, and any beyond the newest @most. */
static void places_trim(unsigned int most)
{
	struct flower_place *place, *next;

	list_for_each_entry_safe(place, next, &idle_places, idle) {
		if (idle_count <= most && time_before(jiffies, place->expires))
			return;
		list_del(&place->idle);
		idle_count--;
		rb_erase(&place->node, &places);
		kmem_cache_free(place_cache, place);
	}
}

static struct flower_place *place_create(const struct path_key *key)
{
	struct flower_place *place = kmem_cache_zalloc(place_cache, GFP_NOWAIT | __GFP_NOWARN);

	if (place) {
		place->key = *key;
		place->holders = 1;
		rb_add(&place->node, &places, place_is_before);
	}
	return place;
}

/* NULL if it is new, and there is no memory for it. */
static struct flower_place *place_get(const struct path_key *key)
{
	struct flower_place *place;

	spin_lock_bh(&places_lock);
	places_trim(IDLE_PLACES_MAX);
	place = rb_entry_safe(rb_find(key, &places, place_compare), struct flower_place, node);
	if (!place) {
		place = place_create(key);
	} else if (!place->holders++) {
		list_del(&place->idle);
		idle_count--;
	}
	spin_unlock_bh(&places_lock);
	return place;
}

/* @place may be NULL. */
static void place_put(struct flower_place *place)
{
	if (!place)
		return;
	spin_lock_bh(&places_lock);
	if (!--place->holders) {
		place->expires = jiffies + PATH_MEMORY_US / USEC_PER_SEC * HZ;
		list_add_tail(&place->idle, &idle_places);
		idle_count++;
		places_trim(IDLE_PLACES_MAX);
	}
	spin_unlock_bh(&places_lock);
}

#endif /* FLOWER_PATHS_H */
