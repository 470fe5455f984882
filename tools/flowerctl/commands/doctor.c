// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl doctor */
#include <stdlib.h>

#include "commands/commands.h"

static int doctor_run(const struct options *options)
{
	if (options->link.rate_bps[SEND] && !options->link.rtt_us)
		usage_error("--rate needs --rtt");
	return doctor_examine(&options->link, options->json) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void take_peer(struct options *options, const struct option_spec *spec, const char *text)
{
	if (!parse_host(&options->link, text, NULL))
		value_error(spec, text, "write HOST:PORT or [ADDRESS]:PORT");
}

const struct command doctor_command = {
	"doctor", NULL, "find what would defeat a background transfer, and print the fix",
	doctor_run,
	OPTIONS(&option_rate, &option_rtt,
		OPTION("peer", "HOST:PORT", "connect there to look for a split-TCP proxy",
		       take_peer, "@hosts"),
		&option_json),
};
