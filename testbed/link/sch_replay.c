// SPDX-License-Identifier: GPL-2.0-only
/*
 * The testbed's shaper for links that tc cannot describe: see replay.h.
 *
 *	child qdisc, the queue under test --> schedule --> delay lines
 *
 * tc passes no options to a qdisc that it does not know, and a recording would
 * not fit them.  So the qdisc with the handle N: reads the file N.schedule in
 * tc's working directory.  That is fit for a throw-away guest only.
 */
#include <linux/kernel_read_file.h>
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <net/pkt_sched.h>

#include "replay.h"

static unsigned long long start_ns;
module_param(start_ns, ullong, 0644);
MODULE_PARM_DESC(start_ns, "the monotonic time at which schedules begin; until set, all passes");

enum { LINE_IN_ORDER, LINE_LATE, LINES };

struct replay_qdisc {
	struct replay		replay;
	void			*file;
	struct Qdisc		*child;
	struct sk_buff_head	lines[LINES];
	struct qdisc_watchdog	watchdog;
};

static u64 *arrival_ns(struct sk_buff *skb)
{
	qdisc_cb_private_validate(skb, sizeof(u64));
	return (u64 *)qdisc_skb_cb(skb)->data;
}

static int replay_enqueue(struct sk_buff *skb, struct Qdisc *sch, struct sk_buff **to_free)
{
	struct replay_qdisc *q = qdisc_priv(sch);
	unsigned int bytes = qdisc_pkt_len(skb);
	int verdict;

	if (start_ns)
		replay_advance(&q->replay, ktime_get_ns() - start_ns, q->child->qstats.backlog);
	verdict = qdisc_enqueue(skb, q->child, to_free);
	if (verdict == NET_XMIT_SUCCESS) {
		sch->qstats.backlog += bytes;
		sch->q.qlen++;
	} else if (net_xmit_drop_count(verdict)) {
		qdisc_qstats_drop(sch);
	}
	return verdict;
}

/* Move all that may leave the queue to the delay lines.  Returns when to try again. */
static u64 replay_serve(struct replay_qdisc *q, u64 now_ns)
{
	struct replay *r = &q->replay;
	struct sk_buff *skb;

	replay_advance(r, now_ns, q->child->qstats.backlog);
	while ((skb = q->child->ops->peek(q->child))) {
		u64 ready_ns = replay_ready_ns(r, qdisc_pkt_len(skb));
		int line;

		if (ready_ns > now_ns)
			return ready_ns;
		skb = qdisc_dequeue_peeked(q->child);
		line = replay_is_late(r) ? LINE_LATE : LINE_IN_ORDER;
		*arrival_ns(skb) = replay_send(r, qdisc_pkt_len(skb), q->child->qstats.backlog) +
				   (line == LINE_LATE ? r->schedule->late_ns : 0);
		__skb_queue_tail(&q->lines[line], skb);
	}
	return REPLAY_NEVER;
}

static struct sk_buff *replay_next_arrival(struct replay_qdisc *q)
{
	u64 now_ns = ktime_get_ns() - start_ns, wake_ns = replay_serve(q, now_ns);
	int line;

	for (line = 0; line < LINES; line++) {
		struct sk_buff *skb = skb_peek(&q->lines[line]);

		if (skb && *arrival_ns(skb) <= now_ns)
			return __skb_dequeue(&q->lines[line]);
		if (skb)
			wake_ns = min(wake_ns, *arrival_ns(skb));
	}
	if (wake_ns != REPLAY_NEVER)
		qdisc_watchdog_schedule_ns(&q->watchdog, start_ns + wake_ns);
	return NULL;
}

static struct sk_buff *replay_dequeue(struct Qdisc *sch)
{
	struct replay_qdisc *q = qdisc_priv(sch);
	struct sk_buff *skb = start_ns ? replay_next_arrival(q) : qdisc_dequeue_peeked(q->child);

	if (skb) {
		qdisc_qstats_backlog_dec(sch, skb);
		qdisc_bstats_update(sch, skb);
		sch->q.qlen--;
	}
	return skb;
}

static int replay_qdisc_init(struct Qdisc *sch, struct nlattr *opt, struct netlink_ext_ack *extack)
{
	struct replay_qdisc *q = qdisc_priv(sch);
	char name[sizeof("ffff.schedule")];
	ssize_t size;
	int line;

	q->child = &noop_qdisc;
	qdisc_watchdog_init(&q->watchdog, sch);
	for (line = 0; line < LINES; line++)
		__skb_queue_head_init(&q->lines[line]);

	snprintf(name, sizeof(name), "%x.schedule", TC_H_MAJ(sch->handle) >> 16);
	size = kernel_read_file_from_path(name, 0, &q->file, INT_MAX, NULL, READING_POLICY);
	if (size < 0)
		return size;
	return replay_init(&q->replay, q->file, size) ? 0 : -EINVAL;
}

static void replay_reset(struct Qdisc *sch)
{
	struct replay_qdisc *q = qdisc_priv(sch);
	int line;

	qdisc_reset(q->child);
	for (line = 0; line < LINES; line++)
		__skb_queue_purge(&q->lines[line]);
	qdisc_watchdog_cancel(&q->watchdog);
}

static void replay_destroy(struct Qdisc *sch)
{
	struct replay_qdisc *q = qdisc_priv(sch);

	qdisc_watchdog_cancel(&q->watchdog);
	qdisc_put(q->child);
	vfree(q->file);
}

static int replay_graft(struct Qdisc *sch, unsigned long class, struct Qdisc *new,
			struct Qdisc **old, struct netlink_ext_ack *extack)
{
	struct replay_qdisc *q = qdisc_priv(sch);

	*old = qdisc_replace(sch, new ?: &noop_qdisc, &q->child);
	return 0;
}

static struct Qdisc *replay_leaf(struct Qdisc *sch, unsigned long class)
{
	struct replay_qdisc *q = qdisc_priv(sch);

	return q->child;
}

static unsigned long replay_find(struct Qdisc *sch, u32 classid)
{
	return 1;
}

static void replay_walk(struct Qdisc *sch, struct qdisc_walker *walker)
{
	if (!walker->stop)
		tc_qdisc_stats_dump(sch, 1, walker);
}

static const struct Qdisc_class_ops replay_class_ops = {
	.graft	= replay_graft,
	.leaf	= replay_leaf,
	.find	= replay_find,
	.walk	= replay_walk,
};

static struct Qdisc_ops replay_qdisc_ops __read_mostly = {
	.id		= "replay",
	.cl_ops		= &replay_class_ops,
	.priv_size	= sizeof(struct replay_qdisc),
	.enqueue	= replay_enqueue,
	.dequeue	= replay_dequeue,
	.peek		= qdisc_peek_dequeued,
	.init		= replay_qdisc_init,
	.reset		= replay_reset,
	.destroy	= replay_destroy,
	.owner		= THIS_MODULE,
};

module_driver(replay_qdisc_ops, register_qdisc, unregister_qdisc);

MODULE_DESCRIPTION("A link that follows a schedule, for the flower testbed");
MODULE_LICENSE("GPL");
