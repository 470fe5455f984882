/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Paths and hosts in BPF: the counterpart of kernel/paths.h.  A program cannot keep a pointer,
 * so it looks its path up for each packet, and a full map drops the one least recently used.
 * That one's members then begin a new path, from the base that they last knew.
 *
 * Define PATH_STATE, which begins with a struct flower_path, and PATHS_MAX.
 */
#ifndef BPF_PATHS_H
#define BPF_PATHS_H

#include "core/path/host.h"
#include "core/path/key.h"

/* Each CPU sets up to 128 entries aside, so a smaller map would drop hosts that are in use. */
#define HOSTS_MAX	1024

struct locked_path {
	unsigned long	lock;
	PATH_STATE	state;
};

struct locked_host {
	unsigned long		lock;
	struct flower_host	host;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, PATHS_MAX);
	__type(key, struct path_key);
	__type(value, struct locked_path);
} paths SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, HOSTS_MAX);
	__type(key, struct path_key);
	__type(value, struct locked_host);
} hosts SEC(".maps");

/* Zeroes to begin an entry of either with: the stack has no room for them. */
static const struct locked_path nothing;

static __always_inline void *place_find(void *map, const struct path_key *key)
{
	void *place = bpf_map_lookup_elem(map, key);

	if (place)
		return place;
	bpf_map_update_elem(map, key, &nothing, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

static __always_inline struct flower_path *path_in(struct locked_path *place)
{
	return (struct flower_path *)&place->state;
}

/* The path of @m, which moves to one of its own if it is a stranger.  NULL if there is no room. */
static __always_inline struct locked_path *path_find(struct path_key *key, struct path_member *m,
						     u64 now_us)
{
	struct locked_path *place;

	if (member_is_stranger(m)) {
		key->member = m->id;
		member_renew(m);
	}
	place = place_find(&paths, key);
	if (!place || member_has_share(m) || !path_is_stale(path_in(place), now_us))
		return place;
	bpf_map_delete_elem(&paths, key);
	return place_find(&paths, key);
}

/* Locked, or NULL. */
static __always_inline struct locked_host *host_take(const struct path_key *key)
{
	const struct path_key host_key = path_key_of_host(key);
	struct locked_host *place = place_find(&hosts, &host_key);

	return place && path_try_lock(&place->lock) ? place : NULL;
}

/* Apart, so that the host's key is not on the stack beneath all other calls. */
GLOBAL u32 path_count_in_host(const struct path_key *key, struct flower_path *p, u64 now_us)
{
	struct locked_host *place = key && p ? host_take(key) : NULL;

	if (place && p) {
		host_count(&place->host, p, now_us);
		path_unlock(&place->lock);
	}
	return 0;
}

#endif /* BPF_PATHS_H */
