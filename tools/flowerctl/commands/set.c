// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl set, pause, resume and detach: change the terms of a running job. */
#include <stdlib.h>
#include <unistd.h>

#include "commands/commands.h"

static int steer(const struct options *options, const struct change *change)
{
	const char *wanted = options->operands[0];

	if (!wanted || options->operands[1])
		usage_error("give the name or the ID of one job, as flowerctl list shows them");
	if (!is_a_name(wanted))
		usage_error("'%.300s' is no job's name", wanted);
	if (geteuid() ? service_steer(wanted, change) : jobs_steer(wanted, change, 0))
		return EXIT_FAILURE;
	print_jobs_called(wanted);
	return EXIT_SUCCESS;
}

static int set_run(const struct options *options)
{
	if (!options->change.parts)
		usage_error("set needs something to change, such as --max-rate");
	return steer(options, &options->change);
}

const struct command set_command = {
	"set", "JOB", "add, change or lift a running job's cap or budget", set_run,
	OPTIONS(&option_max_rate, &option_budget, &option_metered, &option_lan), "@jobs",
};

static int pause_run(const struct options *options)
{
	return steer(options, &(struct change){ CHANGE_PAUSE, .is_paused = true });
}

const struct command pause_command = {
	"pause", "JOB", "hold a job to the least that keeps its connections alive", pause_run,
	.offers = "@jobs",
};

static int resume_run(const struct options *options)
{
	return steer(options, &(struct change){ CHANGE_PAUSE });
}

const struct command resume_command = {
	"resume", "JOB", "end a pause that was made by hand", resume_run, .offers = "@jobs",
};

static int detach_run(const struct options *options)
{
	return steer(options, &(struct change){ CHANGE_DETACH });
}

const struct command detach_command = {
	"detach", "JOB", "let a job go on at full priority, with no cap", detach_run,
	.offers = "@jobs",
};
