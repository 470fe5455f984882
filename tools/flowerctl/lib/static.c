// SPDX-License-Identifier: GPL-2.0-only
/* What only the static program needs. */
#include <nss.h>
#include <search.h>
#include <stdlib.h>

#include "lib/lib.h"

/* Otherwise it would load the host's plug-ins, which are for another C library. */
static ATTRIBUTE(constructor) void keep_to_built_in_lookups(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	__nss_configure_lookup("hosts", "files dns");
}

/*
 * The libelf.a of elfutils 0.192, which Debian 13 has, calls these and lacks them.  They are
 * tsearch(3) under a lock, on a structure that begins with the root, and we have one thread.
 */
typedef int comparison(const void *left, const void *right);

ATTRIBUTE(weak) void eu_search_tree_init(void **root)
{
	*root = NULL;
}

ATTRIBUTE(weak) void eu_search_tree_fini(void **root, void (*free_node)(void *node))
{
	tdestroy(*root, free_node);
}

ATTRIBUTE(weak) void *eu_tsearch(const void *key, void **root, comparison compare)
{
	return tsearch(key, root, compare);
}

ATTRIBUTE(weak) void *eu_tdelete(const void *key, void **root, comparison compare)
{
	return tdelete(key, root, compare);
}
