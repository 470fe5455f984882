// SPDX-License-Identifier: GPL-2.0-only
/*
 * traffic PLAN LOG [COMMAND...]
 *
 * The event loop.  With a command, the run lasts as long as that does, and
 * the exit status is the command's.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traffic.h"

#define MAX_EVENTS	256
#define MAX_FILES	65536	/* three for each of 20000 connections, and some more */
#define LOG_BUFFER	(256 << 10)
#define EXIT_NOT_RUN	127	/* as in the shell */
#define EXIT_SIGNAL	128
/* User-Mode Linux's timers are coarse until its first tick, which set-up may not reach. */
#define SETTLE_NS	20000000

long now;

static struct task *tasks, **last_task = &tasks;
/* Those that have not begun, the soonest last.  There can be too many to look at every time. */
static struct task **waiting;
static size_t waiting_count;
static struct task sampler, command;
static bool is_replayed;
static long duration, sample_interval;
static long start_monotonic, start_realtime;
static int epoll_fd, exit_status;
static pid_t command_pid;

static const struct verb verbs[] = {
	{ "clock", add_clock },
	{ "buffers", add_buffers },
	{ "tcp", add_tcp },
	{ "swarm", add_swarm },
	{ "udp", add_udp },
	{ "probe", add_probe },
	{ "queue", add_queue },
	{ "change", add_change },
	{ }
};

static long to_ns(const struct timespec *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

static long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return to_ns(&time);
}

long run_to_monotonic(long time)
{
	return time + start_monotonic;
}

long realtime_to_run(const struct timespec *stamp)
{
	return to_ns(stamp) - start_realtime;
}

/* Tasks that are due together run in the order in which they were added. */
void add_task(struct task *task)
{
	*last_task = task;
	last_task = &task->next;
}

/* The same, for a task that does nothing at all until it is first due. */
void add_later(struct task *task)
{
	waiting = reallocarray(waiting, waiting_count + 1, sizeof(*waiting));
	if (!waiting)
		die("out of memory");
	task->order = waiting_count;
	waiting[waiting_count++] = task;
}

static int soonest_last(const void *left, const void *right)
{
	const struct task *a = *(struct task *const *)left, *b = *(struct task *const *)right;

	if (a->due != b->due)
		return a->due < b->due ? 1 : -1;
	return b->order - a->order;
}

void watch(struct task *task, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = task };

	check(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

static void sample_all(struct task *self)
{
	for (struct task *task = tasks; task; task = task->next)
		if (task->on_sample)
			task->on_sample(task);
	self->due += sample_interval;
}

void add_clock(void)
{
	duration = plan_number("duration");
	sample_interval = plan_number("sample");
	is_replayed = plan_number("replay");
	srand48(plan_number("seed"));
	sampler.on_time = sample_all;
	add_task(&sampler);
}

static void command_ended(struct task *task, uint32_t events)
{
	int status;

	check(waitpid(command_pid, &status, 0), "waitpid");
	exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
	duration = now;
}

static void start_command(char **argv)
{
	enter(SENDER);
	command_pid = check(fork(), "fork");
	if (!command_pid) {
		signal(SIGPIPE, SIG_DFL);
		execvp(argv[0], argv);
		perror(argv[0]);
		_exit(EXIT_NOT_RUN);
	}
	duration = NEVER;
	command.on_ready = command_ended;
	watch(&command, check(pidfd_open(command_pid, 0), "pidfd_open"), EPOLLIN);
}

/* On the way, drop the tasks that have ended. */
static long next_due(void)
{
	long due = duration;

	for (last_task = &tasks; *last_task;) {
		struct task *task = *last_task;

		due = smaller(due, task->due);
		if (task->ended)
			*last_task = task->next;
		else
			last_task = &task->next;
	}
	return waiting_count ? smaller(due, waiting[waiting_count - 1]->due) : due;
}

static void step(void)
{
	static struct epoll_event events[MAX_EVENTS];
	long due = next_due();
	long wait = due > now ? due - now : 0;
	struct timespec timeout = { wait / NSEC_PER_SEC, wait % NSEC_PER_SEC };
	int count = epoll_pwait2(epoll_fd, events, MAX_EVENTS, &timeout, NULL);

	if (count < 0 && errno != EINTR)
		check(count, "epoll_pwait2");
	now = read_clock(CLOCK_MONOTONIC) - start_monotonic;

	while (waiting_count && waiting[waiting_count - 1]->due <= now)
		add_task(waiting[--waiting_count]);
	for (struct task *task = tasks; task; task = task->next)
		if (task->due <= now)
			task->on_time(task);
	for (int i = 0; i < count; i++) {
		struct task *task = events[i].data.ptr;

		task->on_ready(task, events[i].events);
	}
}

/* However long the set-up took, the run then meets the kernel's ticks in the same phase. */
static void wait_for_whole_second(void)
{
	long settled = read_clock(CLOCK_MONOTONIC) + SETTLE_NS;
	struct timespec start = { .tv_sec = settled / NSEC_PER_SEC + 1 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
}

int main(int argc, char **argv)
{
	static char log_buffer[LOG_BUFFER];
	struct rlimit files = { MAX_FILES, MAX_FILES };
	FILE *log;

	if (argc < 3)
		die("usage: traffic PLAN LOG [COMMAND...]");
	log = fopen(argv[2], "we");
	if (!log)
		check(-1, argv[2]);
	setvbuf(log, log_buffer, _IOFBF, sizeof(log_buffer));
	/* Only the stream is redirected: the command keeps descriptor 1. */
	stdout = log;

	signal(SIGPIPE, SIG_IGN);
	check(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
	epoll_fd = check(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
	read_plan(argv[1], verbs);
	qsort(waiting, waiting_count, sizeof(*waiting), soonest_last);
	wait_for_whole_second();
	if (argc > 3)
		start_command(argv + 3);

	start_monotonic = read_clock(CLOCK_MONOTONIC);
	start_realtime = read_clock(CLOCK_REALTIME);
	if (is_replayed)
		start_replay(start_monotonic);
	printf("start %ld\n", start_monotonic);
	while (now < duration)
		step();
	for (struct task *task = tasks; task; task = task->next)
		if (task->on_end)
			task->on_end(task);
	printf("end %ld\n", now);
	check(fclose(log), argv[2]);
	return exit_status;
}
