// SPDX-License-Identifier: GPL-2.0-only
/* Find the process that has each socket.  Only root can see those of other users. */
#include <stdlib.h>

#include "observe/observe.h"

struct by_inode {
	struct flow	**flow;
	size_t		count;
};

static int compare_inodes(const void *left, const void *right)
{
	const struct flow *const *a = left, *const *b = right;

	return ((*a)->inode > (*b)->inode) - ((*a)->inode < (*b)->inode);
}

/* Of a server and its worker, which share the socket, name the later. */
static void claim(pid_t pid, int fd, __u32 inode, void *data)
{
	const struct flow *key = &(struct flow){ .inode = inode };
	const struct by_inode *index = data;
	struct flow **found = bsearch(&key, index->flow, index->count, sizeof(key), compare_inodes);

	if (!found)
		return;
	(*found)->pid = pid;
	(*found)->fd = fd;
	process_name(pid, (*found)->process);
}

static void claim_all(pid_t pid, void *index)
{
	process_visit_sockets(pid, claim, index);
}

/* Among those of @cgroup, or with NULL among all. */
void flows_find_processes(struct flows *flows, const char *cgroup)
{
	struct by_inode index = { calloc(flows->count, sizeof(*index.flow)), flows->count };

	if (index.flow && index.count) {
		for (size_t i = 0; i < index.count; i++)
			index.flow[i] = &flows->flow[i];
		qsort(index.flow, index.count, sizeof(*index.flow), compare_inodes);
		if (cgroup)
			cgroup_visit_processes(cgroup, claim_all, &index);
		else
			processes_visit(claim_all, &index);
	}
	free(index.flow);
}
