// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl: run TCP transfers in the background, and see that it works. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"

#define OPT_POLICY	(OPT_CC | OPT_NO_MARK | OPT_ONLY | OPT_MAX_RATE)

static const struct command {
	const char	*name;
	int		(*run)(const struct options *options);
	unsigned int	options;
	bool		has_operands;
} commands[] = {
	{ "run",    run_command,    OPT_POLICY | OPT_SUMMARY | OPT_USER, true },
	{ "attach", attach_command, OPT_POLICY, true },
	{ "adopt",  adopt_command,  OPT_CC | OPT_NO_MARK, true },
	{ "serve",  serve_command },
	{ "status", status_command, OPT_JSON | OPT_PROMETHEUS | OPT_WATCH | OPT_INTERVAL },
	{ "doctor", doctor_command, OPT_JSON | OPT_RATE | OPT_RTT | OPT_PEER },
	{ "test",   test_command,   OPT_NO_MARK | OPT_ONLY | OPT_RATE | OPT_RTT | OPT_TIME, true },
	{ "load",   load_command,   OPT_TARGET },
	{ "unload", unload_command },
};

static const struct command *find_command(const char *name)
{
	if (!name)
		usage_error("name a command, such as run, status or doctor");

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	}
	usage_error("unknown command '%s'", name);
}

int main(int argc, char **argv)
{
	struct options options = {
		.policy = { .cc = "flower", .mark = true, .receive = DOWNLOAD_STEERED },
		.interval_us = 2 * USEC_PER_SEC,	/* a few GEO round trips */
		.phase_us = 40 * USEC_PER_SEC,		/* CUBIC needs 20 s to fill GEO */
	};
	static struct options preview;
	const struct command *command;
	int status;

	options_preview(&preview, argv);
	if (preview.operands[0] && !strcmp(preview.operands[0], "run")) {
		options_preview(&preview, preview.operands);
		if (!(preview.given & OPT_HELP))
			run_expect_refusal(&preview);
	}

	/* Options may stand before the command's name, and after it. */
	options_parse(&options, argv);
	command = find_command(options.operands[0]);
	options_parse(&options, options.operands);

	if (options.given & ~(command->options | OPT_DEBUG))
		usage_error("%s does not take --%s", command->name,
			    option_name(options.given & ~(command->options | OPT_DEBUG)));
	if (options.operands[0] && !command->has_operands)
		usage_error("%s does not take '%s'", command->name, options.operands[0]);
	options_settle(&options);

	refusal_listen(options.given & OPT_DEBUG);
	cgroups_sweep();
	status = command->run(&options);
	if (fflush(stdout) || ferror(stdout)) {
		fail("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
