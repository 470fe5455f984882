// SPDX-License-Identifier: GPL-2.0-only
/* Which path and host a simulated connection has: the counterpart of kernel/paths.h. */
#include <search.h>

#include "core/path/host.h"
#include "core/receiver/download.h"
#include "tcp.h"

#define MAX_PLACES	65536

static void *find(const char *local, const char *peer, int number, size_t size)
{
	static bool is_ready;
	ENTRY wanted = { }, *found;

	if (!is_ready)
		is_ready = hcreate(MAX_PLACES);
	check(asprintf(&wanted.key, "%s %s %d", local, peer, number), "asprintf");
	found = hsearch(wanted, ENTER);
	if (!found->data)
		found->data = allocate(size);
	return found->data;
}

/* Uploads and downloads share nothing. */
static const char *local_of(const struct connection *c)
{
	return c->flow->is_download ? c->flow->sink : c->flow->source;
}

struct flower_host *host_of(const struct connection *c)
{
	return find(local_of(c), "", c->flow->is_download, sizeof(struct flower_host));
}

/* Bring @*path and @m up to date before a sample. */
void find_path(const struct connection *c, struct flower_path **path, struct path_member *m)
{
	int own = member_is_stranger(m) ? c->id + 1 : 0;

	if (*path && !own)
		return;
	if (*path)
		path_leave(*path, m);
	m->id = c->id + 1;
	m->turn_window = c->flow->is_download ? TURN_DOWNLOAD : 0;
	member_renew(m);
	*path = find(c->flow->source, c->flow->sink, 2 * own + c->flow->is_download,
		     sizeof(struct download_path));
	if (path_is_stale(*path, now / NSEC_PER_USEC))
		memset(*path, 0, sizeof(struct download_path));
}
