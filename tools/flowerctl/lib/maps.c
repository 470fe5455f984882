// SPDX-License-Identifier: GPL-2.0-only
/* Find BPF maps that another flowerctl has made.  Only root may. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "lib/lib.h"

/* Root in a container is not enough.  The kernel lists its programs to those who may. */
bool can_see_bpf(void)
{
	__u32 id;

	return !bpf_prog_get_next_id(0, &id) || errno == ENOENT;
}

/* The oldest first.  Those of an earlier version stay for as long as a connection uses them. */
void maps_visit(const char *name, void (*visit)(int map, void *data), void *data)
{
	for (__u32 id = 0; !bpf_map_get_next_id(id, &id);) {
		int map = bpf_map_get_fd_by_id(id);
		struct bpf_map_info info = {};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(map, &info, &size) && !strcmp(info.name, name))
			visit(map, data);
		close(map);
	}
}
