/* SPDX-License-Identifier: GPL-2.0-only */
/* What flowerctl test has measured in one direction. */
#ifndef VERDICT_H
#define VERDICT_H

#include "flowerctl.h"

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

struct outcome {
	struct figures	phase[PHASES];
	bool		download;
	bool		proxied;
};

bool print_verdict(const struct outcome *outcome);

#endif /* VERDICT_H */
