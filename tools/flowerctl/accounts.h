/* SPDX-License-Identifier: GPL-2.0-only */
/* How the janitor keeps a job's ledger. */
#ifndef ACCOUNTS_H
#define ACCOUNTS_H

#include "reading.h"

/**
 * struct accounts - zero at first
 * @ledger: as last written
 * @before: the connections at that time
 * @adopted_bytes: the payload of sockets that BPF does not see
 * @progress_us: when a closed socket last got data through, or none had any
 * @is_over: the cgroup has gone, or the service has started in it again
 * @is_blind: sockets cannot be listed, as has been said once
 */
struct accounts {
	struct ledger	ledger;
	struct reading	before;
	double		adopted_bytes[WAYS];
	double		progress_us;
	bool		is_over;
	bool		is_blind;
};

void accounts_open(struct accounts *accounts, const struct job *job);
void accounts_update(struct accounts *accounts, const struct job *job);

#endif /* ACCOUNTS_H */
