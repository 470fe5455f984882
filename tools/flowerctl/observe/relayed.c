// SPDX-License-Identifier: GPL-2.0-only
/* A gateway leaves its figures in /run, for status, the metrics and the doctor. */
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

#include "observe/observe.h"

static const struct field relayed_fields[] = {
	{ "look_us", offsetof(struct relayed, look_us) },
	{ "open", offsetof(struct relayed, open) },
	{ "connections", offsetof(struct relayed, connections) },
	{ "passed", offsetof(struct relayed, passed) },
	{ "quic_passed", offsetof(struct relayed, quic_passed) },
	{ "quic_refused", offsetof(struct relayed, quic_refused) },
	{}
};

/* Each network namespace can have one. */
static const char *path_here(void)
{
	static char path[64];
	struct stat namespace = {};

	stat("/proc/self/ns/net", &namespace);
	snprintf(path, sizeof(path), "/run/flowerctl-gateway.%llu",
		 (unsigned long long)namespace.st_ino);
	return path;
}

/* At each look. */
void relayed_write(struct relayed *relayed)
{
	relayed->look_us = now_us();
	record_write(path_here(), "gateway", relayed_fields, relayed);
}

void relayed_remove(void)
{
	unlink(path_here());
}

/* Returns whether a gateway is running.  One that was killed has left its last figures. */
bool relayed_read(struct relayed *relayed)
{
	return record_read(path_here(), "gateway", relayed_fields, relayed) > 0 &&
	       !ledger_is_stale(&(struct ledger){ .look_us = relayed->look_us });
}
