/* SPDX-License-Identifier: GPL-2.0-only */
/* What a janitor does at each look: keep the job's ledger, and put its terms into effect. */
#ifndef ACCOUNTS_H
#define ACCOUNTS_H

#include "job/job.h"

/**
 * struct accounts - zero at first
 * @ledger: as last written
 * @before: the connections at that time
 * @terms: as of the ledger's edition
 * @budget: as last read
 * @busy: by direction, how many connections that BPF sees have had data to move
 * @adopted_bps: and the part of the cap that has gone to those that it does not see
 * @moved_us: when a byte last moved
 * @progress_us: when a closed socket last got data through, or none had any
 * @saved_us: when the budget was last charged
 * @asked_us: when NetworkManager was last asked
 * @were_adopted_held: at the last look
 * @has_terms: they have been read
 * @is_metered: what NetworkManager said when it last answered
 * @is_unanswered: it has stopped answering, as has been said once
 * @is_unsaved: likewise, the budget cannot be written
 * @is_over: the cgroup has gone, or the service has started in it again
 * @is_blind: sockets cannot be listed, as has been said once
 */
struct accounts {
	struct ledger	ledger;
	struct reading	before;
	struct terms	terms;
	struct budget	budget;
	unsigned int	busy[WAYS];
	double		adopted_bps[WAYS];
	double		moved_us;
	double		progress_us;
	double		saved_us;
	double		asked_us;
	bool		were_adopted_held;
	bool		has_terms;
	bool		is_metered;
	bool		is_unanswered;
	bool		is_unsaved;
	bool		is_over;
	bool		is_blind;
};

/* accounts.c */
void accounts_open(struct accounts *accounts, const struct job *job);
void accounts_update(struct accounts *accounts, const struct job *job);

/* enforce.c */
double job_bytes(const struct job *job, enum direction way);
void enforce_terms(struct accounts *accounts, const struct job *job);
void charge_budget(struct accounts *accounts, const struct job *job);

/* adopted.c */
bool row_is_adopted(const struct rows *rows, const struct row *row);
bool row_is_busy(const struct row *row, enum direction way);
void hold_adopted(struct accounts *accounts, const struct job *job, const struct rows *rows);

#endif /* ACCOUNTS_H */
