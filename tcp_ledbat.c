// SPDX-License-Identifier: GPL-2.0-only
/*
 * LEDBAT congestion control (RFC 6817).  ledbat.h has the algorithm, and lists
 * its differences from the RFC.
 */
#define ROUND_EVENT ledbat_round

#include "kernel/ledbat_options.h"
#include "published/ledbat.h"

CC_ASSERT_FITS(struct ledbat);
CC_ASSERT_CAN_PACE(struct ledbat);

static struct cc_param target_ms = CC_WHOLE(100, 1, 100);
module_param_cb(target_ms, &cc_param_ops, &target_ms, 0644);
MODULE_PARM_DESC(target_ms, "Queuing delay to aim for, 1 to 100 ms (default 100)");

static struct cc_param gain = CC_MILLI(MILLI, 1, 1000 * MILLI);
module_param_cb(gain, &cc_param_ops, &gain, 0644);
MODULE_PARM_DESC(gain, "Gain below the target, 0.001 to 1000 (default 1); above 1 breaks RFC 6817");

static struct cc_param decrease_gain = CC_MILLI(MILLI, 1, 1000 * MILLI);
module_param_cb(decrease_gain, &cc_param_ops, &decrease_gain, 0644);
MODULE_PARM_DESC(decrease_gain, "Gain above the target, 0.001 to 1000 (default 1)");

static struct cc_param slow_start =
	CC_WHOLE(LEDBAT_UNTIL_TARGET, LEDBAT_NO_SLOW_START, LEDBAT_UNTIL_LOSS);
module_param_cb(slow_start, &cc_param_ops, &slow_start, 0644);
MODULE_PARM_DESC(slow_start, "0: none, 1: until the target or a loss (default), 2: Tahoe's");

static void tcp_ledbat_control(CONG_CONTROL_PARAMS)
{
	const struct ledbat_params params = {
		.target_us		= cc_param_ms_to_us(&target_ms),
		.gain_milli		= cc_param(&gain),
		.decrease_gain_milli	= cc_param(&decrease_gain),
		.slow_start		= cc_param(&slow_start),
		.min_window		= ledbat_min_window(),
	};
	struct ack ack;

	if (cc_read_ack(sk, rs, &ack)) {
		ledbat_choose_pacing(sk);
		ledbat_ack(inet_csk_ca(sk), &ack, &params);
		cc_finish_ack(sk, &ack, params.target_us);
	}
}

static struct tcp_congestion_ops tcp_ledbat __read_mostly = {
	CC_COMMON_OPS,
	.name		= "ledbat",
	.init		= cc_start_with_pair,
	.release	= cc_disable_pacing,
	.cong_control	= tcp_ledbat_control,
};

module_driver(tcp_ledbat, tcp_register_congestion_control, tcp_unregister_congestion_control);

MODULE_DESCRIPTION("TCP LEDBAT (RFC 6817)");
MODULE_LICENSE("GPL");
MODULE_VERSION(FLOWER_VERSION);
