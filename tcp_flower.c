// SPDX-License-Identifier: GPL-2.0-only
/*
 * FLOWER: all of an idle link, and none of a busy one.
 *
 * After Trang, Lochin, Baudoin, Dubois and Gelard, "FLOWER - Fuzzy
 * Lower-than-Best-Effort Transport Protocol".  "flower_paper" is that algorithm
 * (published/flower_paper.h).  "flower" has the same rule base, peak-valley
 * detector and one-way delay, and this model:
 *
 *	delay = base + noise + queue
 *
 * Flowers hold the queue at a small target, so twice the target is an alarm.  Most
 * alarms on a real link are false.  So the cut is quick and cheap to undo, and the
 * flow leaves only if the queue outlasts it.
 *
 *	        train timed            alarm, or the base is stale
 *	MEASURE -----------> STEER ---------------------------------> CUT
 *	   ^                  | ^                                      |
 *	   |     alarm where  | | the queue has gone,        one round |
 *	   | calm  a rival is | | or never was one                     v
 *	   |        expected  | +----------------------------------- CHECK
 *	   |                  v                   the queue stays      |
 *	   +--------------- AWAY <-------------------------------------+
 *
 * Differences from the paper (docs/results/ablation.md measures what each one buys; the
 * headers are in core/flower/):
 *
 * - The target is 10 ms, not 100; less on a short path or in a shallow buffer,
 *   and more on a slow or rough link, or with a small share (state.h).
 * - The rule base's input and output are scaled to the target, and the output
 *   doubles while the queue stays empty.  There is no slow start: a packet train
 *   measures the link, and growth pauses where it will be full (steer.h).
 * - The queue is the mean of a round's delays less the noise, not their minimum
 *   (model.h, noise.h).
 * - It gives way on delay, before any loss, and leaves room while people are
 *   about.  This replaces the loss-detection zone (yield.h).
 * - A loss counts only if the queue was long or at qmax, or if many packets are
 *   lost (loss.h).
 * - The base delay rises only on proof (trial.h), and the drift of the peer's
 *   clock is corrected (one_way.h).
 * - It paces, except where the ACKs do that for it, and its least window is below
 *   one packet (sender.h).
 * - Connections to one address share the controller, and take turns (../path/).
 * - It counts the traffic that leaves by its device, and pauses for that
 *   (../path/sight.h).
 * - It sends enough to keep programs from timing out (../alive/upload.h).
 */
#define ROUND_EVENT flower_round

#include "kernel/flower_socket.h"
#include "published/flower_paper.h"

CC_ASSERT_FITS(struct flower_paper);

static struct cc_param target_ms = CC_WHOLE(10, 1, 1000);
module_param_cb(target_ms, &cc_param_ops, &target_ms, 0644);
MODULE_PARM_DESC(target_ms, "flower: queuing delay to aim for, 1 to 1000 ms (default 10)");

static struct cc_param paper_target_ms = CC_WHOLE(100, 1, 1000);
module_param_cb(paper_target_ms, &cc_param_ops, &paper_target_ms, 0644);
MODULE_PARM_DESC(paper_target_ms, "flower_paper: queuing delay to aim for, 1 to 1000 ms (default 100)");

/* noinline keeps the compiler from splitting it in two. */
static noinline void tcp_flower_control(CONG_CONTROL_PARAMS)
{
	struct flower_socket *fs = inet_csk_ca(sk);
	struct sender_orders orders __uninitialized;
	struct sender_ack ack __uninitialized;
	struct flower_upload *u;

	if (!flower_socket_read(sk, rs, &ack))
		return;
	ack.sample.target_us = cc_param_ms_to_us(&target_ms);
	u = flower_socket_state(sk);
	if (likely(u && path_try_lock(&u->path->lock))) {
		flower_sender_ack(&fs->sender, &u->path->path, &u->member, &ack, &orders);
		if (orders.round_end && flower_socket_yields(sk))
			flower_socket_tell_host(sk, u);
		path_unlock(&u->path->lock);
	} else {
		flower_sender_ack(&fs->sender, NULL, u ? &u->member : NULL, &ack, &orders);
	}
	if (!orders.changed)
		return;
	flower_socket_obey(sk, &orders);
	if (!orders.round_end || !u)
		return;
	if (flower_look_is_due(sk, &u->alive))
		flower_socket_keep_alive(sk, u);
	if (member_is_stranger(&u->member))
		flower_socket_move_out(sk, u);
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
	CC_OPS_WITH(flower_socket_get_info, flower_socket_tx_start),
	.name		= "flower",
	.init		= flower_socket_init,
	.release	= flower_socket_release,
	.BURST_CALLBACK	= flower_socket_before_sending,
	.in_ack_event	= cc_watch_pause,
	.cong_control	= tcp_flower_control,
};

static struct tcp_congestion_ops tcp_flower_paper __read_mostly = {
	CC_COMMON_OPS,
	.name		= "flower_paper",
	.cong_control	= tcp_flower_paper_control,
};

static int __init tcp_flower_register(void)
{
	int err;

	hook_init();
	flower_cache = kmem_cache_create("flower", sizeof(struct flower_upload), 0, 0, NULL);
	place_cache = kmem_cache_create("flower_path", sizeof(struct flower_place), 0, 0, NULL);
	err = flower_cache && place_cache ? tcp_register_congestion_control(&tcp_flower_paper) :
					    -ENOMEM;
	if (err)
		goto destroy_caches;
	/* Last, since a socket may choose it at once, and allocate from the caches. */
	err = tcp_register_congestion_control(&tcp_flower);
	if (err == -EEXIST) {
		pr_err("flower: BPF has the name: run \"flowerctl load\" to hand it over\n");
		/* modprobe would take EEXIST to mean that the module is loaded. */
		err = -EBUSY;
	}
	if (err)
		goto unregister_paper;
	return 0;

unregister_paper:
	tcp_unregister_congestion_control(&tcp_flower_paper);
destroy_caches:
	kmem_cache_destroy(place_cache);
	kmem_cache_destroy(flower_cache);
	return err;
}

static void __exit tcp_flower_unregister(void)
{
	tcp_unregister_congestion_control(&tcp_flower_paper);
	tcp_unregister_congestion_control(&tcp_flower);
	hook_exit();
	places_trim(0);
	kmem_cache_destroy(place_cache);
	kmem_cache_destroy(flower_cache);
}

module_init(tcp_flower_register);
module_exit(tcp_flower_unregister);

MODULE_ALIAS("tcp_flower_paper");
MODULE_DESCRIPTION("TCP FLOWER: fuzzy lower-than-best-effort congestion control");
MODULE_LICENSE("GPL");
MODULE_VERSION(FLOWER_VERSION);
