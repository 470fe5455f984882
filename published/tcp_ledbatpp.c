// SPDX-License-Identifier: GPL-2.0-only
/*
 * LEDBAT++ congestion control.  ledbatpp.h has the algorithm,
 * and lists its differences from the draft.
 */
#define ROUND_EVENT ledbatpp_round

#include "kernel/tcp_glue.h"
#include "published/ledbatpp.h"

CC_ASSERT_FITS(struct ledbat);
static_assert(sizeof(struct ledbatpp) <= ICSK_CA_PRIV_SIZE && !offsetof(struct ledbatpp, ledbat));

static struct cc_param target_ms = CC_WHOLE(60, 1, 1000);
module_param_cb(target_ms, &cc_param_ops, &target_ms, 0644);
MODULE_PARM_DESC(target_ms, "Queuing delay to aim for, 1 to 1000 ms (default 60)");

static void tcp_ledbatpp_control(CONG_CONTROL_PARAMS)
{
	const struct ledbatpp_params params = {
		.target_us	= cc_param_ms_to_us(&target_ms),
	};
	struct ack ack;

	if (cc_read_ack(sk, rs, &ack)) {
		ledbatpp_ack(inet_csk_ca(sk), &ack, &params);
		cc_finish_ack(sk, &ack, params.target_us);
	}
}

static struct tcp_congestion_ops tcp_ledbatpp __read_mostly = {
	CC_COMMON_OPS,
	.name		= "ledbatpp",
	.init		= cc_start_with_pair,
	.cong_control	= tcp_ledbatpp_control,
};

module_driver(tcp_ledbatpp, tcp_register_congestion_control, tcp_unregister_congestion_control);

MODULE_DESCRIPTION("TCP LEDBAT++");
MODULE_LICENSE("GPL");
MODULE_VERSION(FLOWER_VERSION);
