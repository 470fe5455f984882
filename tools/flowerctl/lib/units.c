// SPDX-License-Identifier: GPL-2.0-only
/* Quantities as people type them: 10Mbit, 10 Mb/s, 500kB/s, 1.5M, 0.6s, 600 MS. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/lib.h"

static const char prefixes[] = "kmgt";
static const char *const usual_prefixes[] = { "k", "M", "G", "T" };

/* Returns the unit that follows the number, or NULL. */
static const char *split(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	/* strtod() also takes signs, hexadecimal, "inf" and "nan". */
	if (end == text || end != text + strspn(text, "0123456789."))
		return NULL;
	return end + strspn(end, " ");
}

/*
 * Only the case of the letter tells a bit from a byte, and tc and rsync ignore case: their
 * "kbps" and "kb" are bytes.  So a small b is a bit only where its writer has used capitals too.
 */
static enum rate_meaning meaning_of(const char *prefix, const char *unit)
{
	if (is_one_of(unit, "bit bits bit/s bits/s bit/sec bits/sec"))
		return RATE_BITS;
	if (is_one_of(unit, "byte bytes byte/s bytes/s byte/sec bytes/sec") ||
	    is_listed(unit, "B B/s B/S B/sec Bps"))
		return RATE_BYTES;
	if (is_listed(unit, "bps b/s b/sec") && prefix != unit && isupper((unsigned char)*prefix))
		return RATE_BITS;
	if (!*unit)
		return prefix == unit ? RATE_EITHER : RATE_BARE;
	return is_one_of(unit, "b b/s b/sec bps") ? RATE_EITHER : RATE_UNKNOWN;
}

struct rate parse_rate(const char *text)
{
	struct rate rate = {};
	const char *prefix = split(text, &rate.number), *unit = prefix, *power;
	bool is_binary;

	if (!prefix)
		return rate;
	power = *prefix ? strchr(prefixes, tolower((unsigned char)*prefix)) : NULL;
	unit += !!power;
	is_binary = power && tolower((unsigned char)*unit) == 'i';
	unit += is_binary;

	rate.meaning = meaning_of(prefix, unit);
	rate.prefix = !power ? "" : usual_prefixes[power - prefixes];
	rate.bps = rate.number * (rate.meaning == RATE_BITS ? 1 : 8);
	for (int i = 0; power && i <= power - prefixes; i++)
		rate.bps *= is_binary || rate.meaning == RATE_BARE ? 1024 : 1000;
	return rate;
}

/* Nobody counts a volume in bits, so a small b is a byte too. */
double parse_size_bytes(const char *text)
{
	struct rate size = parse_rate(text);

	if (size.meaning == RATE_BYTES || size.meaning == RATE_BARE ||
	    (size.meaning == RATE_EITHER && *size.prefix))
		return size.bps / 8;
	return 0;
}

double parse_time_us(const char *text)
{
	double number;
	const char *unit = split(text, &number) ?: "";

	if (is_one_of(unit, "h hour hours"))
		return number * 3600 * USEC_PER_SEC;
	if (is_one_of(unit, "m min mins minute minutes"))
		return number * 60 * USEC_PER_SEC;
	if (is_one_of(unit, "s sec secs second seconds"))
		return number * USEC_PER_SEC;
	if (is_one_of(unit, "ms msec"))
		return number * USEC_PER_MSEC;
	return is_one_of(unit, "us usec") ? number : 0;
}

/* Only digits. */
bool parse_whole(const char *text, unsigned long most, unsigned long *number)
{
	unsigned long long value = strtoull(text, NULL, 10);

	*number = value;
	return *text && !text[strspn(text, "0123456789")] && value <= most;
}
