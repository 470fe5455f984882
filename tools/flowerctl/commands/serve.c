// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl serve: systemd starts it for each connection to flowerctl.socket. */
#include <stdlib.h>
#include <unistd.h>

#include "commands/commands.h"

static int serve_run(const struct options *options)
{
	struct ucred client;

	if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &client,
		       &(socklen_t){ sizeof(client) }))
		usage_error("serve is started by flowerctl.socket");
	return service_answer(&client) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command serve_command = { "serve", .run = serve_run };
