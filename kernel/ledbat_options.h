/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The parameters that give ledbat and fledbat the senders of their papers'
 * simulators, which pace and go down to one packet.
 */
#ifndef FLOWER_LEDBAT_OPTIONS_H
#define FLOWER_LEDBAT_OPTIONS_H

#include "kernel/pacing.h"

static struct cc_param min_cwnd = CC_WHOLE(2, 1, 2);
module_param_cb(min_cwnd, &cc_param_ops, &min_cwnd, 0644);
MODULE_PARM_DESC(min_cwnd, "Least window, 1 or 2 packets (default 2); 1 stalls on delayed ACKs");

static struct cc_param pacing = CC_WHOLE(0, 0, 1);
module_param_cb(pacing, &cc_param_ops, &pacing, 0644);
MODULE_PARM_DESC(pacing, "1: spread each window over the round trip (default 0)");

static inline u32 ledbat_min_window(void)
{
	return cc_param(&min_cwnd) * WINDOW_UNIT;
}

static inline void ledbat_choose_pacing(struct sock *sk)
{
	if (cc_param(&pacing))
		cc_enable_pacing(sk);
	else
		cc_disable_pacing(sk);
}

#endif /* FLOWER_LEDBAT_OPTIONS_H */
