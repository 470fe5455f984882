/* SPDX-License-Identifier: GPL-2.0-only */
/* What flowerctl test has measured in one direction. */
#ifndef VERDICT_H
#define VERDICT_H

#include "commands/commands.h"

enum phase {
	FLOWER_ALONE,
	CUBIC_ALONE,
	BOTH,
	PHASES
};

struct figures {
	double	flower_bps;
	double	cubic_bps;
	double	delay_us;	/* ping's mean, above that of the idle link */
	bool	has_delay;
};

struct trial_way {
	struct figures	phase[PHASES];
	bool		download;
	bool		proxied;
	/* The verdict, once there is one */
	const char	*words;
	bool		works;
	double		use;
	double		kept;
};

bool print_verdict(struct trial_way *outcome);
void json_verdict(const char *key, const struct trial_way *outcome);

#endif /* VERDICT_H */
