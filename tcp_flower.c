// SPDX-License-Identifier: GPL-2.0-only
/*
 * FLOWER: all of an idle link, and none of a busy one.
 *
 * After Trang, Lochin, Baudoin, Dubois and Gelard, "FLOWER - Fuzzy
 * Lower-than-Best-Effort Transport Protocol".  "flower_paper" is that algorithm
 * (flower_paper.h).  "flower" has the same rule base, peak-valley detector and
 * one-way delay, and this model:
 *
 *	delay = base + noise + queue
 *
 * Flowers hold the queue at a small target, and nobody else does.  So a queue of
 * twice the target is an alarm, and a cut of the window shows whose it is.
 *
 *	        train timed            alarm, or the base is stale
 *	MEASURE -----------> STEER ---------------------------------> CUT
 *	   ^                  | ^                                     | ^
 *	   |       second     | | drained,                  one round | | still
 *	   | calm  alarm      | | or no queue at all                  v | draining
 *	   |                  | +---------------------------------- CHECK
 *	   |                  v                   the queue stays     |
 *	   +--------------- AWAY <------------------------------------+
 *
 * Differences from the paper (docs/design.md measures what each one buys):
 *
 * - The target is 10 ms, not 100; less on a short path or in a shallow buffer,
 *   and more on a slow or noisy link, or with a small share (flower_state.h).
 * - The rule base's input and output are scaled to the target, and the output
 *   doubles while the queue stays empty.  There is no slow start: a packet train
 *   measures the link, and growth pauses where it will be full (flower_steer.h).
 * - The queue is the middle of a round's delays, not their minimum.
 * - It gives way on delay, before any loss, and stays away for as long as the
 *   rival's lulls have lasted.  This replaces the loss-detection zone
 *   (flower_yield.h).
 * - A loss counts only if the queue was long or at qmax, or if many packets are
 *   lost (flower_loss.h).
 * - The base delay rises only when a cut finds no queue, and the drift of the
 *   peer's clock is corrected (flower_path.h).
 * - It paces, except where the ACKs do that for it, and its least window is below
 *   one packet (flower_pace.h).
 */
#define ROUND_EVENT flower_round

#include "core/flower/flower.h"
#include "kernel/tcp_glue.h"
#include "published/flower_paper.h"

CC_ASSERT_FITS(struct flower);
CC_ASSERT_FITS(struct flower_paper);

static struct cc_param target_ms = CC_WHOLE(10, 1, 1000);
module_param_cb(target_ms, &cc_param_ops, &target_ms, 0644);
MODULE_PARM_DESC(target_ms, "flower: queuing delay to aim for, 1 to 1000 ms (default 10)");

static struct cc_param paper_target_ms = CC_WHOLE(100, 1, 1000);
module_param_cb(paper_target_ms, &cc_param_ops, &paper_target_ms, 0644);
MODULE_PARM_DESC(paper_target_ms, "flower_paper: queuing delay to aim for, 1 to 1000 ms (default 100)");

/* Everything but plain ACKs.  If @sampled, the controller has this one's delay already. */
static noinline __flatten void tcp_flower_decide(struct sock *sk, const struct rate_sample *rs,
						 bool sampled)
{
	u32 limit_us = cc_param_ms_to_us(&target_ms), packets, pause_us;
	struct flower *f = inet_csk_ca(sk);
	struct ack ack = {};
	bool timed;

	if (!cc_read_ack(sk, rs, &ack))
		return;
	timed = ack.rtt_us || f->path.high_us;
	if (sampled)
		ack.rtt_us = 0;
	flower_ack(f, &ack, limit_us);

	packets = flower_cwnd(f, &ack);
	cc_set_cwnd(sk, &ack, packets);
	/* Under the fq qdisc there is no timer of ours to save. */
	if (flower_is_clocked(f, &ack) && READ_ONCE(sk->sk_pacing_status) != SK_PACING_FQ)
		cc_disable_pacing(sk);
	else
		cc_enable_pacing(sk);
	if (tcp_snd_cwnd(tcp_sk(sk)) > packets) {
		/* Repairs go at the pace of the ACKs, however small our window. */
		cc_set_default_rate(sk);
	} else {
		cc_set_rate(sk, flower_paced_window(f), f->path.base_us);
		pause_us = ack.round_end ? flower_pause_us(f) : 0;
		if (pause_us)
			cc_pause(sk, pause_us);
	}
	/* A round of nothing but repairs has no estimate to report. */
	if (trace_flower_round_enabled() && timed)
		cc_trace(sk, &ack, flower_target_us(f, limit_us) + path_noise_us(&f->path));
}

static noinline __flatten void tcp_flower_sample(struct sock *sk, const struct rate_sample *rs)
{
	struct flower *f = inet_csk_ca(sk);
	struct ack ack = {};

	if (unlikely(!f->path.base_us || !cc_read_plain_ack(sk, rs, &ack))) {
		tcp_flower_decide(sk, rs, false);
		return;
	}

	flower_sample(f, &ack);
	if (!f->control.paced && !flower_is_clocked(f, &ack))
		cc_enable_pacing(sk);
	if (unlikely(flower_is_alarmed(f)))
		tcp_flower_decide(sk, rs, true);
	else
		cc_write_cwnd(sk, flower_cwnd(f, &ack));
}

/* A flow goes unpaced only while it is steady, and until an ACK makes room for a burst. */
static __always_inline bool tcp_flower_can_skim(const struct flower *f, const struct ack *ack)
{
	return f->control.paced ? flower_is_steady(f) : !flower_may_burst(f, ack);
}

/* This runs for every ACK, so all that it seldom needs is out of line. */
static void tcp_flower_control(CONG_CONTROL_PARAMS)
{
	struct ack ack = {};	/* or a hardened kernel would clear it in memory */
	struct flower *f = inet_csk_ca(sk);

	if (!cc_read_plain_ack(sk, rs, &ack))
		tcp_flower_decide(sk, rs, false);
	else if (!tcp_flower_can_skim(f, &ack) || !flower_skim(f, &ack))
		tcp_flower_sample(sk, rs);
}

static void tcp_flower_paper_control(CONG_CONTROL_PARAMS)
{
	u32 target_us = cc_param_ms_to_us(&paper_target_ms);
	struct ack ack;

	if (cc_read_ack(sk, rs, &ack)) {
		flower_paper_ack(inet_csk_ca(sk), &ack, target_us);
		cc_finish_ack(sk, &ack, target_us);
	}
}

static struct tcp_congestion_ops tcp_flower __read_mostly = {
	CC_COMMON_OPS,
	.name		= "flower",
	.cong_control	= tcp_flower_control,
};

static struct tcp_congestion_ops tcp_flower_paper __read_mostly = {
	CC_COMMON_OPS,
	.name		= "flower_paper",
	.cong_control	= tcp_flower_paper_control,
};

static int __init tcp_flower_register(void)
{
	int err = tcp_register_congestion_control(&tcp_flower);

	if (err)
		return err;
	err = tcp_register_congestion_control(&tcp_flower_paper);
	if (err)
		tcp_unregister_congestion_control(&tcp_flower);
	return err;
}

static void __exit tcp_flower_unregister(void)
{
	tcp_unregister_congestion_control(&tcp_flower_paper);
	tcp_unregister_congestion_control(&tcp_flower);
}

module_init(tcp_flower_register);
module_exit(tcp_flower_unregister);

MODULE_ALIAS("tcp_flower_paper");
MODULE_DESCRIPTION("TCP FLOWER: fuzzy lower-than-best-effort congestion control");
MODULE_LICENSE("GPL");
