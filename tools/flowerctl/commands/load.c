// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl load and unload. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/file.h>

#include "commands/commands.h"

#define LOCK_FILE	"/run/flowerctl.lock"

static bool is_default(void)
{
	char name[CC_NAME_SIZE];

	controller_default(name);
	return !strcmp(name, "flower");
}

/* Until this process ends.  One of two hand-overs at once would take the other's spare away. */
static int wait_for_turn(void)
{
	int lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || flock(lock, LOCK_EX))
		return fail("cannot lock " LOCK_FILE ": %s", strerror(errno));
	return 0;
}

static int load_run(const struct options *options)
{
	const struct policy none = {}, flower = { .cc = "flower" };
	bool is_replaced;
	unsigned int ms;

	if (controller_hold(&none) < 0 || wait_for_turn())
		return EXIT_FAILURE;
	is_replaced = controller_form() == FORM_BPF;
	ms = options->target_ms ?: is_replaced ? target_ms() : 0;
	if (is_replaced ? controller_replace_bpf() : controller_hold(&flower) < 0)
		return EXIT_FAILURE;
	/* A module that takes over has settings of its own, which a default must not undo. */
	if ((options->target_ms || (ms && ms != FLOWER_TARGET_MS)) && target_set(ms))
		return EXIT_FAILURE;
	printf("flower is loaded %s, with a target of %u ms.\n",
	       form_words[controller_form() ?: FORM_BPF], target_ms());
	if (controller_form() == FORM_BPF && !sight_is_attached())
		puts("But " WITHOUT_SIGHT ".");
	return EXIT_SUCCESS;
}

static size_t needy_jobs;

/* Any user can write a ledger, and a job's cgroup may outlast it. */
static int count_job(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	struct found_policy found;

	if (kind == FTW_D && cgroup_is_populated(path) && policy_find(path, false, &found))
		needy_jobs += !found.is_readable || !strcmp(found.policy.cc, "flower");
	return 0;
}

static int check_unused(void)
{
	if (is_default())
		return fail("flower is the default: first set net.ipv4.tcp_congestion_control");
	if (cgroup_top())
		nftw(cgroup_top(), count_job, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
	if (needy_jobs)
		return fail("%zu job(s) still need flower: see flowerctl status", needy_jobs);
	return 0;
}

static int check_unloadable(void)
{
	enum form form = controller_form();

	if (form == FORM_MODULE)
		return fail("flower is loaded as a module: use sudo rmmod tcp_flower");
	if (!can_see_bpf())
		return fail("unloading a BPF program needs root: use sudo");
	return form ? check_unused() : 0;
}

static int unload_run(const struct options *options)
{
	if (check_unloadable() || wait_for_turn())
		return EXIT_FAILURE;
	send_unregister(MAIN_NAME);
	send_unregister(SPARE);
	return EXIT_SUCCESS;
}

static void take_target(struct options *options, const struct option_spec *spec, const char *text)
{
	double ms = parse_time_us(text) / USEC_PER_MSEC;

	if (ms < 1 || ms > MAX_TARGET_MS)
		value_error(spec, text, "give a time from 1ms to 1000ms");
	options->target_ms = ms + 0.5;
}

const struct command load_command = {
	"load", NULL, "load flower for all programs: its module, or else the same in BPF", load_run,
	OPTIONS(OPTION("target", "TIME", "the queuing delay to aim for (default: 10ms)",
		       take_target)),
};

const struct command unload_command = { "unload", NULL, "take the BPF form out again", unload_run };
