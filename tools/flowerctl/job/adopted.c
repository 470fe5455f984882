// SPDX-License-Identifier: GPL-2.0-only
/*
 * A socket stays in the cgroup where it was opened, so the BPF programs never see one that a job
 * has adopted or inherited.  Its options are set from outside instead, at each look.
 */
#include <string.h>
#include <unistd.h>

#include "job/accounts.h"

/* What is left of a packet of 1500 bytes. */
#define PAYLOAD_SHARE		(1448.0 / 1500)
/* In a pause, in bytes a second: a third of Linux's largest send buffer in a minute. */
#define PAUSED_DOWNLOAD_RATE	27000
/* And unsent data arrives within this time. */
#define PAUSED_UPLOAD_S		50
#define NO_CLAMP		INT_MAX

/* Returns 1 for a TCP socket, 0 for anything else, or -1 with errno set. */
int adopt_socket(int fd, const struct policy *policy)
{
	if (!is_tcp(fd))
		return 0;
	if (*policy->cc &&
	    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, policy->cc, strlen(policy->cc)))
		return -1;
	if (policy->mark || policy->is_detached) {
		set_option(fd, IPPROTO_IP, IP_TOS, policy->mark ? TOS_LE : 0);
		set_option(fd, IPPROTO_IPV6, IPV6_TCLASS, policy->mark ? TOS_LE : 0);
	}
	return 1;
}

bool row_is_adopted(const struct rows *rows, const struct row *row)
{
	return row->job && !jobs_find(&rows->now->jobs, row->flow->cgroup_id);
}

/* Of a connection that has carried more than requests that way. */
bool row_is_busy(const struct row *row, enum direction way)
{
	return row->way[way].total_bytes > CHATTER_BYTES &&
	       row->way[way].total_bytes > row->way[!way].total_bytes / 8;
}

/* With @rate in bytes a second by direction, where 0 is no limit. */
static void hold_socket(const struct flow *flow, const double rate[WAYS], const struct policy *undo)
{
	int fd = process_borrow(flow->pid, flow->fd);
	double window = MAX(rate[RECEIVE] * flow_base_us(flow) / USEC_PER_SEC, flow->tcp.tcpi_advmss);

	if (fd < 0)
		return;
	set_option(fd, SOL_SOCKET, SO_MAX_PACING_RATE, rate[SEND] ? MIN(rate[SEND], INT_MAX) : -1);
	set_option(fd, IPPROTO_TCP, TCP_WINDOW_CLAMP, rate[RECEIVE] ? MIN(window, NO_CLAMP) : NO_CLAMP);
	if (undo)
		adopt_socket(fd, undo);
	close(fd);
}

/* Each busy connection has an equal part of the cap, and the rest of it is BPF's. */
void hold_adopted(struct accounts *accounts, const struct job *job, const struct rows *rows)
{
	const struct standing *standing = &accounts->ledger.standing;
	unsigned int adopted[WAYS] = {};
	struct found_policy now = {};
	double share[WAYS];

	if (standing->is_detached)
		policy_find(job->cgroup, false, &now);
	else if (!job->memory->meter.was_held)
		return;
	for (enum direction way = 0; way < WAYS; way++) {
		for (size_t i = 0; i < rows->count; i++)
			adopted[way] += row_is_adopted(rows, &rows->row[i]) &&
					row_is_busy(&rows->row[i], way);
		share[way] = standing->cap_bps[way] / MAX(adopted[way] + accounts->busy[way], 1);
		accounts->adopted_bps[way] = adopted[way] * share[way];
	}

	for (const struct row *row = rows->row; row < rows->row + rows->count; row++) {
		double rate[WAYS] = { share[SEND] / 8 * PAYLOAD_SHARE,
				      share[RECEIVE] / 8 * PAYLOAD_SHARE };

		if (standing->reason[SEND] >= FIRST_PAUSE) {
			rate[SEND] = LEAST_SHARE + row->flow->tcp.tcpi_notsent_bytes / PAUSED_UPLOAD_S;
			rate[RECEIVE] = PAUSED_DOWNLOAD_RATE;
		}
		if (row_is_adopted(rows, row))
			hold_socket(row->flow, rate, now.is_readable ? &now.policy : NULL);
	}
}
