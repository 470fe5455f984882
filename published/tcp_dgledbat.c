// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dynamic-gain LEDBAT congestion control.  dgledbat.h has the algorithm,
 * and lists its differences from the paper.
 */
#define ROUND_EVENT dgledbat_round
/* It can take more than TCP does, so only root may choose it. */
#define CC_FLAGS 0

#include "kernel/tcp_glue.h"
#include "published/dgledbat.h"

CC_ASSERT_FITS(struct ledbat);
static_assert(sizeof(struct dgledbat) <= ICSK_CA_PRIV_SIZE && !offsetof(struct dgledbat, ledbat));

static struct cc_param target_ms = CC_WHOLE(25, 1, 1000);
module_param_cb(target_ms, &cc_param_ops, &target_ms, 0644);
MODULE_PARM_DESC(target_ms, "Queuing delay to aim for, 1 to 1000 ms (default 25)");

static struct cc_param t_stdy_ms = CC_WHOLE(3000, 10, 1000000);
module_param_cb(t_stdy_ms, &cc_param_ops, &t_stdy_ms, 0644);
MODULE_PARM_DESC(t_stdy_ms, "Time to reach the steady state, 10 to 1000000 ms (default 3000)");

static struct cc_param dw_user = CC_MILLI(500, 1, 1000 * MILLI);
module_param_cb(dw_user, &cc_param_ops, &dw_user, 0644);
MODULE_PARM_DESC(dw_user, "Tolerable swing of the window, 0.001 to 1000 packets (default 0.5)");

static struct cc_param tau_user_ms = CC_WHOLE(170, 1, 16000);
module_param_cb(tau_user_ms, &cc_param_ops, &tau_user_ms, 0644);
MODULE_PARM_DESC(tau_user_ms, "Tolerable time to yield, 1 to 16000 ms (default 170)");

static struct cc_param delta = CC_MILLI(0, 0, 200);
module_param_cb(delta, &cc_param_ops, &delta, 0644);
MODULE_PARM_DESC(delta, "Start up again this far below the target, 0 to 0.2 of it (default 0)");

static void tcp_dgledbat_control(CONG_CONTROL_PARAMS)
{
	const struct dgledbat_params params = {
		.target_us	= cc_param_ms_to_us(&target_ms),
		.t_stdy_us	= cc_param_ms_to_us(&t_stdy_ms),
		.dw_user_milli	= cc_param(&dw_user),
		.tau_user_us	= cc_param_ms_to_us(&tau_user_ms),
		.delta_milli	= cc_param(&delta),
	};
	struct ack ack;

	if (cc_read_ack(sk, rs, &ack)) {
		dgledbat_ack(inet_csk_ca(sk), &ack, &params);
		cc_finish_ack(sk, &ack, params.target_us);
	}
}

static struct tcp_congestion_ops tcp_dgledbat __read_mostly = {
	CC_COMMON_OPS,
	.name		= "dgledbat",
	.init		= cc_start_with_pair,
	.cong_control	= tcp_dgledbat_control,
};

module_driver(tcp_dgledbat, tcp_register_congestion_control, tcp_unregister_congestion_control);

MODULE_DESCRIPTION("TCP Dynamic-gain LEDBAT");
MODULE_LICENSE("GPL");
MODULE_VERSION(FLOWER_VERSION);
