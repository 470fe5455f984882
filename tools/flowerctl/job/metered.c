// SPDX-License-Identifier: GPL-2.0-only
/* Ask NetworkManager over D-Bus whether the primary connection is metered. */
#include "job/job.h"

#define SERVICE	"org.freedesktop.NetworkManager"

/* Of its enum NMMetered.  It guesses so for a modem, and for a phone's hotspot. */
#define METERED_YES		1
#define METERED_GUESS_YES	3

int link_is_metered(void)
{
	static const char *const ask[] = {
		"busctl", "--system", "--auto-start=no", "--timeout=2", "get-property", SERVICE,
		"/org/freedesktop/NetworkManager", SERVICE, "Metered", NULL
	};
	unsigned int metered;
	char answer[32];

	read_output(ask, answer, sizeof(answer));
	if (sscanf(answer, "u %u", &metered) != 1)
		return -1;
	return metered == METERED_YES || metered == METERED_GUESS_YES;
}
