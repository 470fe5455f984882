// SPDX-License-Identifier: GPL-2.0-only
/* flower at the receiver.  policy.bpf.c shares the map, and puts the window into effect. */
#include "bpf/receiver.h"
#include "core/receiver/download.h"

#define DOWNLOAD_CONTROLLER struct path_member
#include "bpf/packets.h"

/* The kernel sets this memory aside for each job, so a larger swarm has to begin some anew. */
#define PATHS_MAX	1024
#define PATH_STATE	struct download_path
#include "bpf/paths.h"

/* Filled in by the loader. */
u32 target_us;

/* A segment that finds its path in use passes unseen. */
static void download_take(struct download *d, const struct receiver_segment *seg)
{
	struct path_member *m = &d->controller;
	struct locked_path *place;

	m->id = d->id;
	m->turn_window = TURN_DOWNLOAD;
	place = path_find(&d->key, m, seg->now_us);
	if (!place) {
		receiver_go_blind(&d->receiver);
		return;
	}
	if (!path_try_lock(&place->lock))
		return;
	d->sample.target_us = target_us;
	if (download_update(&place->state, m, &d->receiver, seg, &d->sample, &d->decision)) {
		download_report(d);
		if (d->decision.round_end && d->decision.state == FLOWER_YIELDING)
			path_count_in_host(&d->key, path_in(place), seg->now_us);
	}
	path_unlock(&place->lock);
}

char LICENSE[] SEC("license") = "GPL";
