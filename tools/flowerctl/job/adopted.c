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
/* SOCK_RCVBUF_LOCK of <linux/socket.h> */
#define RCVBUF_LOCK		2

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

/* With @rate in bytes a second, or 0 to lift the limit. */
static void hold_upload(int fd, double rate)
{
	set_option(fd, SOL_SOCKET, SO_MAX_PACING_RATE, rate ? MIN(rate, INT_MAX) : -1);
}

/* Likewise.  The tuning of the buffer would overwrite the clamp, so that stops meanwhile. */
static void hold_download(int fd, const struct flow *flow, double rate)
{
	double window = MAX(rate * flow_base_us(flow) / USEC_PER_SEC, flow->tcp.tcpi_advmss);
	int locks = 0;

	getsockopt(fd, SOL_SOCKET, SO_BUF_LOCK, &locks, &(socklen_t){ sizeof(locks) });
	set_option(fd, SOL_SOCKET, SO_BUF_LOCK, rate ? locks | RCVBUF_LOCK : locks & ~RCVBUF_LOCK);
	set_option(fd, IPPROTO_TCP, TCP_WINDOW_CLAMP, rate ? MIN(window, INT_MAX) : INT_MAX);
}

/* Each busy connection has an equal part of the cap, and the rest of it is BPF's. */
void hold_adopted(struct accounts *accounts, const struct job *job, const struct rows *rows)
{
	const struct standing *standing = &accounts->ledger.standing;
	bool is_held = standing->reason[SEND] || standing->reason[RECEIVE];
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
		const struct flow *flow = row->flow;
		int fd = row_is_adopted(rows, row) ? process_borrow(flow->pid, flow->fd) : -1;

		if (fd < 0)
			continue;
		if (standing->reason[SEND] >= FIRST_PAUSE) {
			hold_upload(fd,
				    LEAST_SHARE + flow->tcp.tcpi_notsent_bytes / PAUSED_UPLOAD_S);
			hold_download(fd, flow, PAUSED_DOWNLOAD_RATE);
		} else if (is_held || accounts->were_adopted_held) {
			hold_upload(fd, share[SEND] / 8 * PAYLOAD_SHARE);
			hold_download(fd, flow, share[RECEIVE] / 8 * PAYLOAD_SHARE);
		}
		if (now.is_readable)
			adopt_socket(fd, &now.policy);
		close(fd);
	}
	accounts->were_adopted_held = is_held;
}
