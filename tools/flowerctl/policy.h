/* SPDX-License-Identifier: GPL-2.0-only */
/* What flowerctl and its BPF programs agree on. */
#ifndef POLICY_H
#define POLICY_H

#include "download.h"
#include "meter.h"

#define CC_NAME_SIZE	16	/* the kernel's TCP_CA_NAME_MAX */
#define INVOCATION_SIZE	40	/* systemd's have 32 digits */
#define TOS_DSCP_MASK	0xfc
#define TOS_LE		0x04	/* Lower Effort, RFC 8622: DSCP 1 */

/**
 * struct policy - what every TCP socket in a cgroup gets
 * @cc: name of the congestion controller; empty to leave sending as it is
 * @mark: whether to set DSCP LE
 * @receive: enum download_control
 * @max_rate_bps: the cap on all of them together, by direction; 0 if none
 * @invocation: systemd's ID for the run of the unit that it is for; or empty
 */
struct policy {
	char	cc[CC_NAME_SIZE];
	__u32	mark;
	__u32	receive;
	__u64	max_rate_bps[WAYS];
	char	invocation[INVOCATION_SIZE];
};

static inline int policy_has_cap(const struct policy *policy)
{
	return policy->max_rate_bps[SEND] || policy->max_rate_bps[RECEIVE];
}

#endif /* POLICY_H */
