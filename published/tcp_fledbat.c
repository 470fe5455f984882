// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fair LEDBAT congestion control.  fledbat.h has the algorithm,
 * and lists its differences from the paper.
 */
#define ROUND_EVENT fledbat_round

#include "kernel/ledbat_options.h"
#include "published/fledbat.h"

CC_ASSERT_FITS(struct ledbat);
CC_ASSERT_CAN_PACE(struct ledbat);

static struct cc_param target_ms = CC_WHOLE(25, 1, 1000);
module_param_cb(target_ms, &cc_param_ops, &target_ms, 0644);
MODULE_PARM_DESC(target_ms, "Queuing delay to aim for, 1 to 1000 ms (default 25)");

static struct cc_param alpha = CC_MILLI(MILLI, 1, MILLI);
module_param_cb(alpha, &cc_param_ops, &alpha, 0644);
MODULE_PARM_DESC(alpha, "Packets added per round trip, 0.001 to 1 (default 1)");

static struct cc_param zeta = CC_MICRO(MICRO / 10, 1, 100 * MICRO);
module_param_cb(zeta, &cc_param_ops, &zeta, 0644);
MODULE_PARM_DESC(zeta, "Decrease factor, 0.000001 to 100 (default 0.1)");

static void tcp_fledbat_control(CONG_CONTROL_PARAMS)
{
	const struct fledbat_params params = {
		.target_us	= cc_param_ms_to_us(&target_ms),
		.alpha_milli	= cc_param(&alpha),
		.zeta_micro	= cc_param(&zeta),
		.min_window	= ledbat_min_window(),
	};
	struct ack ack;

	if (cc_read_ack(sk, rs, &ack)) {
		ledbat_choose_pacing(sk);
		fledbat_ack(inet_csk_ca(sk), &ack, &params);
		cc_finish_ack(sk, &ack, params.target_us);
	}
}

static struct tcp_congestion_ops tcp_fledbat __read_mostly = {
	CC_COMMON_OPS,
	.name		= "fledbat",
	.init		= cc_start_with_pair,
	.release	= cc_disable_pacing,
	.cong_control	= tcp_fledbat_control,
};

module_driver(tcp_fledbat, tcp_register_congestion_control, tcp_unregister_congestion_control);

MODULE_DESCRIPTION("TCP Fair LEDBAT");
MODULE_LICENSE("GPL");
MODULE_VERSION(FLOWER_VERSION);
