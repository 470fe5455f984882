// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nice congestion control.  nice.h has the algorithm,
 * and lists its differences from the paper.
 */
#define ROUND_EVENT nice_round

#include "kernel/pacing.h"
#include "published/nice.h"

CC_ASSERT_FITS(struct nice);
CC_ASSERT_CAN_PACE(struct nice);

static struct cc_param threshold = CC_MILLI(200, 1, MILLI);
module_param_cb(threshold, &cc_param_ops, &threshold, 0644);
MODULE_PARM_DESC(threshold, "Part of the longest queue that counts as congestion, 0.001 to 1 (default 0.2)");

static struct cc_param fraction = CC_MILLI(500, 1, MILLI);
module_param_cb(fraction, &cc_param_ops, &fraction, 0644);
MODULE_PARM_DESC(fraction, "Part of a window that must meet congestion, 0.001 to 1 (default 0.5)");

/*
 * Below two packets: send a pair back to back, hear of both, pause.  Repairs do
 * not wait, since the retransmission timer would not wait for them.
 */
static void tcp_nice_send_pairs(struct sock *sk, const struct ack *ack)
{
	cc_enable_pacing(sk);
	WRITE_ONCE(sk->sk_pacing_rate, READ_ONCE(sk->sk_max_pacing_rate));

	if (tcp_sk(sk)->packets_out) {
		cc_set_cwnd(sk, ack, 1);
	} else {
		cc_set_cwnd(sk, ack, 2);
		if (ack->acked)
			cc_pause(sk, nice_pause_us(inet_csk_ca(sk), ack));
	}
}

static void tcp_nice_control(CONG_CONTROL_PARAMS)
{
	const struct nice_params params = {
		.threshold_milli	= cc_param(&threshold),
		.fraction_milli		= cc_param(&fraction),
	};
	struct nice *nice = inet_csk_ca(sk);
	struct ack ack;

	if (!cc_read_ack(sk, rs, &ack))
		return;

	nice_ack(nice, &ack, &params);
	if (nice->control.window < WINDOW_PAIR) {
		tcp_nice_send_pairs(sk, &ack);
		cc_trace(sk, &ack, nice->threshold_us);
	} else {
		cc_disable_pacing(sk);
		cc_finish_ack(sk, &ack, nice->threshold_us);
	}
}

static struct tcp_congestion_ops tcp_nice __read_mostly = {
	CC_COMMON_OPS,
	.name		= "nice",
	.init		= cc_start_with_pair,
	.release	= cc_disable_pacing,
	.in_ack_event	= cc_watch_pause,
	.cong_control	= tcp_nice_control,
};

module_driver(tcp_nice, tcp_register_congestion_control, tcp_unregister_congestion_control);

MODULE_DESCRIPTION("TCP Nice");
MODULE_LICENSE("GPL");
MODULE_VERSION(FLOWER_VERSION);
