// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl: run TCP transfers in the background, and see that it works. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"

const struct command *const commands[] = {
	&run_command, &attach_command, &adopt_command, &gateway_command,
	&list_command, &set_command, &pause_command, &resume_command, &detach_command,
	&status_command, &doctor_command, &test_command, &load_command, &unload_command,
	&help_command, &serve_command, &complete_command, NULL
};

/* Or NULL. */
const struct command *command_called(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp(name, (*command)->name))
		command++;
	return *command;
}

int main(int argc, char **argv)
{
	static struct options options = {
		.policy = { .cc = "flower", .mark = true, .receive = DOWNLOAD_STEERED },
		.choice.most_connections = DEFAULT_CONNECTIONS,
		.interval_us = 2 * USEC_PER_SEC,	/* a few GEO round trips */
		.phase_us = 40 * USEC_PER_SEC,		/* CUBIC needs 20 s to fill GEO */
	};
	const struct command *command = parse_command_line(&options, argv);
	int status;

	options_settle(&options);
	refusal_listen(options.debug);
	if (command != &help_command && command != &complete_command) {
		cgroups_sweep();
		jobs_revive();
	}
	status = command->run(&options);
	if (fflush(stdout) || ferror(stdout)) {
		fail("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
