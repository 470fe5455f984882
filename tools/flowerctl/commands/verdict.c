// SPDX-License-Identifier: GPL-2.0-only
/* Say what the figures of flowerctl test mean. */
#include <math.h>

#include "commands/verdict.h"

/* On the recorded links flower uses 55 to 91 %, and on a clean one all. */
#define GOOD_USE	0.7

/* Between the 95 % that flower aims for, and the 82 % that fq_codel leaves. */
#define GOOD_KEPT	0.9

/* A FIFO that CUBIC fills delays ping by more.  A per-flow queue lets it pass. */
#define BYPASS_US	(10 * USEC_PER_MSEC)

/* Several times flower's target, which rises on a slow or rough link. */
#define GOOD_DELAY_US	(100 * USEC_PER_MSEC)

static const char *why_it_does_not_yield(const struct trial_way *outcome)
{
	const struct figures *both = &outcome->phase[BOTH];

	if (!both->has_delay || both->delay_us > BYPASS_US)
		return "It does not yield.  If this host shapes the link, see flowerctl doctor.";
	if (outcome->download)
		return "It does not yield, and ping waits in no queue: a per-flow queue or a\n"
		       "  policer hides the rival.  A download has no mark, so use --max-rate.";
	return "It does not yield, and ping waits in no queue: a per-flow queue or a policer\n"
	       "  hides the rival.  Give the bottleneck CAKE with diffserv3, and keep the mark.";
}

/* Or NULL. */
static const char *fault(const struct trial_way *outcome, double use, double kept)
{
	const struct figures *alone = &outcome->phase[FLOWER_ALONE];
	const struct figures *both = &outcome->phase[BOTH];

	if (outcome->proxied)
		return "A proxy answers TCP in the server's place, and hides the link.\n"
		       "  Use a UDP tunnel such as WireGuard, or turn off the modem's proxy.";
	if (kept < GOOD_KEPT && both->flower_bps < (1 - GOOD_KEPT) * both->cubic_bps)
		return "CUBIC was slower beside flower, by more than flower took.  If the link\n"
		       "  varies, or CUBIC is slow to fill it, repeat with a longer --time.";
	if (kept < GOOD_KEPT)
		return why_it_does_not_yield(outcome);
	if (alone->delay_us > GOOD_DELAY_US)
		return "It yields to a transfer, but its own queue will slow calls and browsing.";
	if (use < GOOD_USE)
		return "It yields, but leaves much of the link unused.  Was someone else using it?";
	return NULL;
}

/* Returns whether it works.  The link's capacity is the best that any phase got. */
bool print_verdict(struct trial_way *outcome)
{
	const struct figures *both = &outcome->phase[BOTH];
	double flower_bps = outcome->phase[FLOWER_ALONE].flower_bps;
	double cubic_bps = outcome->phase[CUBIC_ALONE].cubic_bps;
	double together_bps = both->flower_bps + both->cubic_bps;
	double best_bps = MAX(flower_bps, cubic_bps);

	outcome->words = "No data got through.";
	if (cubic_bps && together_bps) {
		outcome->use = flower_bps / MAX(best_bps, together_bps);
		outcome->kept = both->cubic_bps / MAX(cubic_bps, both->cubic_bps);
		printf("  flower uses %.0f %% of the idle link, ", 100 * outcome->use);
		printf("and CUBIC keeps %.0f %% beside it.\n", 100 * outcome->kept);
		outcome->words = fault(outcome, outcome->use, outcome->kept);
	}
	outcome->works = !outcome->words;
	outcome->words = outcome->words ?: "It works.";
	printf("  %s: %s\n", outcome->works ? "ok" : "PROBLEM", outcome->words);
	return outcome->works;
}

/* Null for a direction that was not measured to its end. */
void json_verdict(const char *key, const struct trial_way *outcome)
{
	static const char *const keys[PHASES] = { "flower_alone", "cubic_alone", "both" };

	if (!outcome->words) {
		json_string(key, NULL);
		return;
	}
	json_object(key);
	json_bool("ok", outcome->works);
	json_string("verdict", outcome->words);
	json_decimal("use", outcome->use);
	json_decimal("kept", outcome->kept);
	for (enum phase phase = 0; phase < PHASES; phase++) {
		const struct figures *figures = &outcome->phase[phase];

		json_object(keys[phase]);
		json_number("flower_bps", figures->flower_bps);
		json_number("cubic_bps", figures->cubic_bps);
		json_number("delay_us", figures->has_delay ? figures->delay_us : NAN);
		json_end();
	}
	json_end();
}
