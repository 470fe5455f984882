/* SPDX-License-Identifier: GPL-2.0-only */
/* This host's ways out.  The functions print nothing, and return -1 with errno set. */
#ifndef RTNETLINK_H
#define RTNETLINK_H

#include <net/if.h>

#include "lib/lib.h"

#define MAX_DEVICES	32	/* far more uplinks than a host has */

struct device {
	int	index;
	char	name[IF_NAMESIZE];
	char	kind[IF_NAMESIZE];	/* empty for hardware */
};

struct devices {
	struct device	device[MAX_DEVICES];
	size_t		count;
};

struct qdisc {
	int	device;
	__u32	handle;
	__u32	parent;
	char	kind[IF_NAMESIZE];
	bool	shapes;		/* it limits the rate */
	bool	obeys_mark;	/* it puts DSCP LE behind other traffic */
};

struct qdiscs {
	struct qdisc	*qdisc;
	size_t		count;
};

int devices_add_defaults(struct devices *devices);
void devices_add_route_to(struct devices *devices, const char *address);
int qdiscs_read(struct qdiscs *qdiscs);

#endif /* RTNETLINK_H */
