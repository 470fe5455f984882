// SPDX-License-Identifier: GPL-2.0-only
/* The link: samples of the true queue, and timed changes. */
#include <fcntl.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

#include "traffic.h"

#define REPLAY_START	"/sys/module/sch_replay/parameters/start_ns"
#define REPLY_BYTES	8192
/* Time for tc to start, so that the first change is not late. */
#define TC_START_USEC	200000

struct queue {
	struct task task;
	int fd;
	const char *direction;
	struct {
		struct nlmsghdr header;
		struct tcmsg tc;
	} request;
};

struct change {
	struct task task;
	enum node node;
	const char *command;
};

/* One tc for each router, which lives as long as the run. */
static FILE *tc_pipes[NODES];

static const void *find_stats(struct nlmsghdr *reply)
{
	int length = TCA_PAYLOAD(reply);
	struct rtattr *attr = TCA_RTA(NLMSG_DATA(reply));

	if (reply->nlmsg_type == RTM_NEWQDISC)
		for (; RTA_OK(attr, length); attr = RTA_NEXT(attr, length))
			if (attr->rta_type == TCA_STATS)
				return RTA_DATA(attr);
	die("the bottleneck's queue is gone");
}

static void sample_queue(struct task *task)
{
	static struct nlmsghdr reply[REPLY_BYTES / sizeof(struct nlmsghdr)];
	struct queue *queue = task_owner(task, struct queue, task);
	struct tc_stats stats;

	check(send(queue->fd, &queue->request, sizeof(queue->request), 0), "netlink");
	check(recv(queue->fd, reply, sizeof(reply), 0), "netlink");
	memcpy(&stats, find_stats(reply), sizeof(stats));
	printf("queue %s %ld %u %u %u %u\n", queue->direction, now,
	       stats.qlen, stats.backlog, stats.packets, stats.drops);
}

void add_queue(void)
{
	struct queue *queue = allocate(sizeof(*queue));

	enter(plan_number("node"));
	queue->fd = check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "netlink");
	queue->direction = plan_text("direction");
	queue->request.header.nlmsg_len = sizeof(queue->request);
	queue->request.header.nlmsg_type = RTM_GETQDISC;
	queue->request.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ECHO;
	queue->request.tc.tcm_ifindex = if_nametoindex(plan_text("device"));
	queue->request.tc.tcm_handle = plan_number("handle");
	queue->task.due = NEVER;
	queue->task.on_sample = sample_queue;
	add_task(&queue->task);
}

static void apply_change(struct task *task)
{
	struct change *change = task_owner(task, struct change, task);

	fprintf(tc_pipes[change->node], "%s\n", change->command);
	check(fflush(tc_pipes[change->node]), "tc refused a timed change");
	task->due = NEVER;
	task->ended = !task->on_end;
}

static void end_changes(struct task *task)
{
	struct change *change = task_owner(task, struct change, task);

	if (pclose(tc_pipes[change->node]))
		die("tc refused a timed change");
}

/* Tell sch_replay when its schedules begin. */
void start_replay(long monotonic)
{
	int fd = check(open(REPLAY_START, O_WRONLY | O_CLOEXEC), REPLAY_START);

	check(dprintf(fd, "%ld", monotonic), REPLAY_START);
	close(fd);
}

void add_change(void)
{
	struct change *change = allocate(sizeof(*change));

	change->node = plan_number("node");
	change->command = plan_text("command");
	change->task.due = plan_number("at");
	change->task.on_time = apply_change;
	if (tc_pipes[change->node]) {
		add_later(&change->task);
		return;
	}

	/* A node's first change stays, to close the pipe. */
	add_task(&change->task);
	enter(change->node);
	tc_pipes[change->node] = popen("exec tc -batch -", "we");
	if (!tc_pipes[change->node])
		check(-1, "tc");
	change->task.on_end = end_changes;
	usleep(TC_START_USEC);
}
