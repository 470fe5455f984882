// SPDX-License-Identifier: GPL-2.0-only
/* How a command line changes a job's terms. */
#include <string.h>

#include "job/job.h"

/* For one that an ordinary user has sent. */
bool change_is_valid(const struct change *change)
{
	const struct budget *budget = &change->budget;

	return timetable_is_valid(&change->rates) && change->lan.count <= LAN_PREFIXES &&
	       budget->limit_bytes >= 0 && budget->limit_bytes <= MAX_BUDGET_BYTES &&
	       (budget->period == DAY || budget->period == MONTH);
}

static void set_rates(struct terms *terms, const struct change *change)
{
	memset(terms->rates, 0, sizeof(terms->rates));
	terms->rates[0] = change->rates;
	for (enum direction way = 0; way < WAYS; way++) {
		if (!terms->is_left_alone[way] || change->names_directions)
			continue;
		for (__u32 i = 0; i < change->rates.count; i++)
			terms->rates[0].tariff[i].cap_bps[way] = 0;
	}
}

void terms_change(struct terms *terms, const struct change *change)
{
	if (change->parts & CHANGE_DETACH)
		*terms = (struct terms){ .lan = terms->lan, .is_detached = true };
	if (change->parts & CHANGE_RATES)
		set_rates(terms, change);
	if (change->parts & CHANGE_METER)
		terms->heeds_meter = change->heeds_meter;
	if (change->parts & CHANGE_LAN)
		terms->lan = change->lan;
	if (change->parts & CHANGE_PAUSE)
		terms->is_paused = change->is_paused;
}

/* Make @timetable hold @plain too, which is one tariff. */
static void lower_to(struct timetable *timetable, const struct tariff *plain)
{
	for (__u32 i = 0; i < timetable->count; i++) {
		struct tariff *tariff = &timetable->tariff[i];

		tariff->is_paused |= plain->is_paused;
		for (enum direction way = 0; way < WAYS; way++)
			tariff->cap_bps[way] = tighter_cap(tariff->cap_bps[way],
							   plain->cap_bps[way]);
	}
}

static bool add_rates(struct terms *terms, const struct timetable *more)
{
	for (size_t i = 0; more->count && i < ARRAY_SIZE(terms->rates); i++) {
		struct timetable *rates = &terms->rates[i];

		if (rates->count && more->count == 1)
			lower_to(rates, more->tariff);
		else if (!rates->count)
			*rates = *more;
		else if (memcmp(rates, more, sizeof(*more)))
			continue;
		return true;
	}
	return !more->count;
}

/* Make @terms, which are a unit's second, hold what the @first ask.  Returns whether it could. */
bool terms_tighten(struct terms *terms, const struct terms *first)
{
	struct terms second = *terms;

	*terms = *first;
	terms->heeds_meter |= second.heeds_meter;
	if (!terms_hold_back(first) && !first->lan.count)
		terms->lan = second.lan;
	for (enum direction way = 0; way < WAYS; way++)
		terms->is_left_alone[way] &= second.is_left_alone[way];
	return add_rates(terms, second.rates);
}

/* Now, or at some time. */
bool terms_hold_back(const struct terms *terms)
{
	const struct tariff *first = terms->rates->tariff;

	return terms->is_paused || terms->heeds_meter || terms->rates[0].count > 1 ||
	       terms->rates[1].count || first->is_paused || first->cap_bps[SEND] ||
	       first->cap_bps[RECEIVE];
}
