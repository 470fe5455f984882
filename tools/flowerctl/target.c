// SPDX-License-Identifier: GPL-2.0-only
/* The queuing delay that flower aims for on this host. */
#include <stdlib.h>

#include "flowerctl.h"

#define TARGET_PARAMETER	"/sys/module/tcp_flower/parameters/target_ms"

unsigned int target_ms(void)
{
	char text[16];

	read_text(TARGET_PARAMETER, text, sizeof(text));
	return atoi(text) ?: FLOWER_TARGET_MS;
}
