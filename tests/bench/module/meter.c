// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts instructions in an x86-64 QEMU guest that has one CPU and runs with
 * "-icount shift=0", where each instruction is a nanosecond and a TSC cycle.
 *
 * /proc/meter gives the totals so far.  Write to it:
 *
 *	wrap NAME	count what the callbacks of that controller spend
 *	profile		sample the instruction pointer, for /proc/meter_profile
 *	stop		end either
 */
#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/sort.h>
#include <linux/tick.h>
#include <linux/vmalloc.h>
#include <net/tcp.h>

#define SAMPLES_MAX	BIT(20)
#define SAMPLE_GAP_NS	8192	/* and up to as much again, so as to follow no rhythm */

/* Every callback takes up to four words in registers, and returns one at most. */
typedef unsigned long (*callback_t)(long, long, long, long);

#define SLOT(name) (offsetof(struct tcp_congestion_ops, name) / sizeof(callback_t))

static struct socket *holder;	/* keeps the wrapped controller loaded */
static callback_t *wrapped, originals[sizeof(struct tcp_congestion_ops) / sizeof(callback_t)];
static u64 spent, calls;
/* Of each call: what timed() adds to its own reading, and what a thunk adds in all. */
static u64 overhead, thunk_cost;

static struct hrtimer sampler;
static unsigned long *samples, sample_count;

static noinline unsigned long timed(callback_t callback, long a, long b, long c, long d)
{
	unsigned long flags, result;
	u64 start;

	OPTIMIZER_HIDE_VAR(callback);
	local_irq_save(flags);
	start = rdtsc();
	result = callback(a, b, c, d);
	spent += rdtsc() - start - overhead;
	calls++;
	local_irq_restore(flags);
	return result;
}

#define THUNK(name)								\
	static unsigned long name##_thunk(long a, long b, long c, long d)	\
	{ return timed(originals[SLOT(name)], a, b, c, d); }

THUNK(ssthresh)
THUNK(cong_avoid)
THUNK(set_state)
THUNK(cwnd_event)
THUNK(in_ack_event)
THUNK(pkts_acked)
THUNK(min_tso_segs)
THUNK(cong_control)
THUNK(undo_cwnd)
THUNK(sndbuf_expand)

static const callback_t thunks[ARRAY_SIZE(originals)] = {
	[SLOT(ssthresh)]	= ssthresh_thunk,
	[SLOT(cong_avoid)]	= cong_avoid_thunk,
	[SLOT(set_state)]	= set_state_thunk,
	[SLOT(cwnd_event)]	= cwnd_event_thunk,
	[SLOT(in_ack_event)]	= in_ack_event_thunk,
	[SLOT(pkts_acked)]	= pkts_acked_thunk,
	[SLOT(min_tso_segs)]	= min_tso_segs_thunk,
	[SLOT(cong_control)]	= cong_control_thunk,
	[SLOT(undo_cwnd)]	= undo_cwnd_thunk,
	[SLOT(sndbuf_expand)]	= sndbuf_expand_thunk,
};

static int wrap(char *name)
{
	int err = sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP, &holder);
	unsigned int i;

	if (!err)
		err = holder->ops->setsockopt(holder, SOL_TCP, TCP_CONGESTION,
					      KERNEL_SOCKPTR(name), strlen(name));
	if (err)
		return err;

	wrapped = (callback_t *)inet_csk(holder->sk)->icsk_ca_ops;
	memcpy(originals, wrapped, sizeof(originals));
	for (i = 0; i < ARRAY_SIZE(thunks); i++)
		if (thunks[i] && originals[i])
			wrapped[i] = thunks[i];
	return 0;
}

static enum hrtimer_restart sample(struct hrtimer *timer)
{
	bool is_idle = is_idle_task(current) && !in_serving_softirq();

	if (!is_idle && get_irq_regs() && sample_count < SAMPLES_MAX)
		samples[sample_count++] = instruction_pointer(get_irq_regs());
	hrtimer_set_expires(timer, ktime_get() + SAMPLE_GAP_NS + get_random_u16() % SAMPLE_GAP_NS);
	return HRTIMER_RESTART;
}

static void stop(void)
{
	unsigned int i;

	hrtimer_cancel(&sampler);
	for (i = 0; wrapped && i < ARRAY_SIZE(thunks); i++)
		if (thunks[i])
			wrapped[i] = originals[i];
	if (holder)
		sock_release(holder);
	holder = NULL;
	wrapped = NULL;
}

static ssize_t meter_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char command[96] = "";

	if (size >= sizeof(command) || copy_from_user(command, from, size))
		return -EINVAL;
	stop();
	if (str_has_prefix(command, "wrap "))
		return wrap(strim(command + strlen("wrap "))) ?: size;
	if (sysfs_streq(command, "profile")) {
		sample_count = 0;
		hrtimer_start(&sampler, SAMPLE_GAP_NS, HRTIMER_MODE_REL_HARD);
		return size;
	}
	return sysfs_streq(command, "stop") ? size : -EINVAL;
}

static int meter_show(struct seq_file *out, void *unused)
{
	u64 now_us, idle_us = get_cpu_idle_time_us(0, &now_us);

	seq_printf(out, "busy %llu\n", (now_us - idle_us) * NSEC_PER_USEC - calls * thunk_cost);
	seq_printf(out, "controller %llu\n", spent);
	return 0;
}

static int meter_open(struct inode *inode, struct file *file)
{
	return single_open(file, meter_show, NULL);
}

static const struct proc_ops meter_ops = {
	.proc_open	= meter_open,
	.proc_read	= seq_read,
	.proc_write	= meter_write,
	.proc_release	= single_release,
};

static int by_address(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(*samples));
}

static int profile_show(struct seq_file *out, void *unused)
{
	unsigned long i, first = 0;

	for (i = 1; i <= sample_count; i++) {
		if (i < sample_count && samples[i] == samples[first])
			continue;
		seq_printf(out, "%lu %pS\n", i - first, (void *)samples[first]);
		first = i;
	}
	return 0;
}

static int profile_open(struct inode *inode, struct file *file)
{
	stop();
	sort(samples, sample_count, sizeof(*samples), by_address, NULL);
	return single_open_size(file, profile_show, NULL, SZ_4M);
}

static const struct proc_ops profile_ops = {
	.proc_open	= profile_open,
	.proc_read	= seq_read,
	.proc_release	= single_release,
};

static unsigned long nothing(long a, long b, long c, long d)
{
	return 0;
}

static unsigned long a_hundred_more(long a, long b, long c, long d)
{
	asm volatile(".rept 100; nop; .endr");
	return 0;
}

static u64 cost_of(callback_t callback)
{
	spent = 0;
	timed(callback, 0, 0, 0, 0);
	return spent;
}

static bool calibrate(void)
{
	callback_t bare = nothing, thunk = ssthresh_thunk;
	u64 start, direct;

	overhead = cost_of(nothing);
	originals[SLOT(ssthresh)] = nothing;
	OPTIMIZER_HIDE_VAR(bare);
	OPTIMIZER_HIDE_VAR(thunk);
	local_irq_disable();
	start = rdtsc();
	bare(0, 0, 0, 0);
	direct = rdtsc() - start;
	start = rdtsc();
	thunk(0, 0, 0, 0);
	/* Where interrupts were on, timed() has one more instruction to put them back. */
	thunk_cost = rdtsc() - start - direct + 1;
	local_irq_enable();
	return cost_of(a_hundred_more) == 100;
}

static int __init meter_init(void)
{
	if (!calibrate()) {
		pr_err("meter: an instruction is not a cycle: use -icount shift=0\n");
		return -ENODEV;
	}

	samples = vmalloc(array_size(SAMPLES_MAX, sizeof(*samples)));
	if (!samples)
		return -ENOMEM;
	hrtimer_init(&sampler, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	sampler.function = sample;
	proc_create("meter", 0600, NULL, &meter_ops);
	proc_create("meter_profile", 0400, NULL, &profile_ops);
	return 0;
}

/* There is no exit: the module goes with its guest. */
module_init(meter_init);

MODULE_DESCRIPTION("Counts the instructions of TCP congestion control, for benchmarks");
MODULE_LICENSE("GPL");
