/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module's lookouts.  The hook is in place only while a connection needs it, and otherwise
 * its tracepoint is a no-op.  A kernel without tracepoints has no sight.
 */
#ifndef FLOWER_LOOKOUTS_H
#define FLOWER_LOOKOUTS_H

#include <linux/tracepoint.h>
#include <linux/workqueue.h>
#include <net/sch_generic.h>

#include "core/path/lookout.h"

/* Each change patches code on every CPU, so short connections must not cause one each. */
#define HOOK_LINGER_JIFFIES	HZ

static struct lookout lookouts[LOOKOUTS] ____cacheline_aligned;
static struct tcp_congestion_ops tcp_flower, tcp_flower_paper;

static inline struct lookout *lookout_at(u32 index)
{
	return &lookouts[index];
}

static inline void lookout_add(struct lookout *l, u32 bytes)
{
	atomic_add(bytes, (atomic_t *)&l->bytes);
}

/* A packet keeps its socket in a tunnel.  That one's controller may be gone, so only compare. */
static inline bool skb_is_ours(const struct sk_buff *skb)
{
	const struct tcp_congestion_ops *ops;
	const struct sock *sk = skb->sk;

	if (!sk || !sk_fullsock(sk) || !sk_is_tcp(sk))
		return false;
	ops = READ_ONCE(inet_csk(sk)->icsk_ca_ops);
	return ops == &tcp_flower || ops == &tcp_flower_paper;
}

static __always_inline bool skb_peek_at(const struct sk_buff *skb, u32 offset, void *to, u32 bytes)
{
	if ((u64)offset + bytes > skb_headlen(skb))
		return false;
	memcpy(to, skb->data + offset, bytes);
	return true;
}

#include "kernel/foreground.h"

static struct tracepoint *hook_point;
static atomic_t hook_users;
static bool hook_is_set;

static void foreground_hook(void *unused, struct sk_buff *skb)
{
	foreground_count(skb);
}

/* If there is no memory to set it, these connections go without. */
static void hook_update(struct work_struct *unused)
{
	bool is_needed = atomic_read(&hook_users);

	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || !hook_point || is_needed == hook_is_set)
		return;
	if (is_needed) {
		hook_is_set = !tracepoint_probe_register(hook_point, foreground_hook, NULL);
	} else {
		tracepoint_probe_unregister(hook_point, foreground_hook, NULL);
		hook_is_set = false;
	}
}

static DECLARE_DELAYED_WORK(hook_work, hook_update);

static void hook_get(void)
{
	if (atomic_inc_return(&hook_users) == 1)
		schedule_delayed_work(&hook_work, 0);
}

static void hook_put(void)
{
	if (atomic_dec_and_test(&hook_users))
		schedule_delayed_work(&hook_work, HOOK_LINGER_JIFFIES);
}

/* The kernel does not export this tracepoint by name. */
static void hook_find(struct tracepoint *point, void *unused)
{
	if (!strcmp(point->name, "net_dev_queue"))
		hook_point = point;
}

static void hook_init(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(hook_find, NULL);
}

/* No connection is left. */
static void hook_exit(void)
{
	cancel_delayed_work_sync(&hook_work);
	hook_update(NULL);
	tracepoint_synchronize_unregister();
}

#endif /* FLOWER_LOOKOUTS_H */
