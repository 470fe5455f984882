/* SPDX-License-Identifier: GPL-2.0-only */
/* flower at the receiver: what the downloads from one server share, and the entry point. */
#ifndef RECEIVER_DOWNLOAD_H
#define RECEIVER_DOWNLOAD_H

#include "core/path/path.h"
#include "core/receiver/receiver.h"

/* Zero at first. */
struct download_path {
	struct flower_path	path;
	struct bursts		bursts;
};

/*
 * Take in a segment of data.  @s is zeroed, but for its target.  Returns whether there is a new
 * decision in @d, which @r has obeyed.
 */
static inline bool download_update(struct download_path *shared, struct path_member *m,
				   struct receiver *r, const struct receiver_segment *seg,
				   struct flower_sample *s, struct flower_decision *d)
{
	bool has_decided;

	if (!receiver_read(r, &shared->bursts, seg, s))
		return false;
	has_decided = path_update(&shared->path, m, s, d);
	if (has_decided)
		receiver_obey(r, &shared->bursts, d);
	receiver_advance(r, &shared->bursts);
	return has_decided;
}

#endif /* RECEIVER_DOWNLOAD_H */
