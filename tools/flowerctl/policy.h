/* SPDX-License-Identifier: GPL-2.0-only */
/* What flowerctl and its BPF programs agree on. */
#ifndef POLICY_H
#define POLICY_H

#include "download.h"

#define CC_NAME_SIZE	16	/* the kernel's TCP_CA_NAME_MAX */
#define TOS_LE		0x04	/* Lower Effort, RFC 8622: DSCP 1 */

/**
 * struct policy - what every TCP socket in a cgroup gets
 * @cc: name of the congestion controller; empty to leave sending as it is
 * @mark: whether to set DSCP LE
 * @receive: enum download_control
 * @max_rate_bps: the cap on all of them together, in each direction; 0 if none
 */
struct policy {
	char	cc[CC_NAME_SIZE];
	__u32	mark;
	__u32	receive;
	__u64	max_rate_bps;
};

#endif /* POLICY_H */
