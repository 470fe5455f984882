/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the paths from one address of ours share.  They probably leave by one link, where what
 * each sends before it knows anything, or while it gives way, adds up.  Only counts are
 * shared, and no measurement, so one peer cannot steer another's connections.
 */
#ifndef PATH_HOST_H
#define PATH_HOST_H

#include "core/path/path.h"

/* First flights that are this close can meet in a queue. */
#define HOST_START_US	500000
/* The least first flight: a pair of packets. */
#define HOST_LEAST_FLIGHT	2U

/* Fewer paths than this do no harm if all come back at once. */
#define HOST_CROWD_PATHS 4
/* Of the paths that have given way, one may try to come back in this time... */
#define HOST_TURN_US	1000000
/* ...or more, so that all can within this. */
#define HOST_TURNS_US	60000000

/**
 * struct flower_host - zero at first
 * @starting: connections
 * @yielding: paths
 * @turn_us: when the next of them has its turn
 */
struct flower_host {
	struct census	starting;
	struct census	yielding;
	u64		turn_us;
};

/* A connection begins.  Returns its part of a first flight of @packets. */
static inline u32 host_first_flight(struct flower_host *h, u64 now_us, u32 packets)
{
	struct census_entry entry;

	census_advance(&h->starting, now_us, HOST_START_US);
	census_add(&h->starting, &entry, 0);
	return max(packets / max(h->starting.count, 1U), HOST_LEAST_FLIGHT);
}

/*
 * For the end of each round in which @p gives way: tell it how many others do, and whether it
 * has the turn.  A turn overlaps the next, so that a round that has paused can end in it.
 */
static inline void host_count(struct flower_host *h, struct flower_path *p, u64 now_us)
{
	u32 crowd;

	census_advance(&h->yielding, now_us, WAITING_PERIOD_US);
	census_remove(&h->yielding, &p->listed);
	crowd = h->yielding.count;
	census_add(&h->yielding, &p->listed, 0);
	if (now_us >= h->turn_us && now_us >= p->turn_end_us) {
		h->turn_us = now_us + min_t(u32, HOST_TURN_US, HOST_TURNS_US / (crowd + 1));
		p->turn_end_us = now_us + 2 * HOST_TURN_US;
	}
	flower_set_crowd(&p->policy, crowd, crowd >= HOST_CROWD_PATHS && now_us >= p->turn_end_us);
}

#endif /* PATH_HOST_H */
