// SPDX-License-Identifier: GPL-2.0-only
/*
 * The value of --max-rate: RATE, UP:DOWN, or a timetable as rclone's --bwlimit has it, such as
 * "08:00,512k 19:00,2M:off Sat-00:00,off".  Each entry holds until the next.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "job/job.h"

/* Below a few packets a second, TCP's timers set the rate.  BPF's pacing ends at 17 Gbit/s. */
#define MIN_CAP_BPS	50e3
#define MAX_CAP_BPS	10e9
#define DAY_MINUTES	(24 * 60)
#define ENTRY_SIZE	128
#define BETWEEN		" \t\r\n;"

static const char *const weekdays[] = {
	"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
};

__printf(1, 2) static const char *fault(const char *format, ...)
{
	static char text[2 * ENTRY_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

static bool is_a_cap(double bps)
{
	return bps >= MIN_CAP_BPS && bps <= MAX_CAP_BPS;
}

/* In a timetable a bare number is KiB/s, as rclone has it. */
static const char *parse_cap(char *text, bool in_timetable, double *bps)
{
	struct rate rate;

	text = trimmed(text);
	*bps = 0;
	if (is_one_of(text, "off none"))
		return NULL;
	rate = parse_rate(text);
	if (in_timetable && rate.meaning && !text[strspn(text, "0123456789.")])
		rate = (struct rate){ RATE_BYTES, rate.bps * 1024 };
	if (!rate.meaning)
		return fault("give a rate such as 50Mbit or 500kB/s, or off, and not '%s'", text);
	if (rate.meaning == RATE_EITHER)
		return fault("that could be bits or bytes: write %.15g%sbit or %.15g%sB/s",
			     rate.number, rate.prefix, rate.number, rate.prefix);
	*bps = rate.bps;
	return is_a_cap(*bps) ? NULL : "give a rate from 50kbit to 10Gbit, or off";
}

static const char *parse_caps(char *text, bool in_timetable, struct tariff *tariff)
{
	char *down = text, *up = strsep(&down, ":");

	tariff->is_paused = in_timetable && !down && is_one_of(trimmed(up), "pause");
	if (tariff->is_paused)
		return NULL;
	return parse_cap(up, in_timetable, &tariff->cap_bps[SEND]) ?:
	       parse_cap(down ?: up, in_timetable, &tariff->cap_bps[RECEIVE]);
}

/* [DAY-]HH:MM */
static const char *parse_start(char *text, struct tariff *tariff)
{
	char *minutes = text, *day = strchr(text, '-') ? strsep(&minutes, "-") : NULL;
	char *hours = strsep(&minutes, ":");
	unsigned long hour, minute;

	tariff->weekday = EVERY_DAY;
	for (size_t i = 0; day && i < ARRAY_SIZE(weekdays); i++) {
		if (strlen(day) >= 3 && !strncasecmp(day, weekdays[i], strlen(day)))
			tariff->weekday = i;
	}
	if (day && tariff->weekday == EVERY_DAY)
		return fault("'%s' is no day: write Mon to Sun", day);
	if (!minutes || strlen(minutes) != 2 || !parse_whole(hours, 23, &hour) ||
	    !parse_whole(minutes, 59, &minute))
		return "begin each entry with a time from 00:00 to 23:59, as in 08:00,512k";
	tariff->minute = hour * 60 + minute;
	return NULL;
}

static const char *add_entry(char *entry, struct timetable *timetable)
{
	struct tariff *tariff = &timetable->tariff[timetable->count++];
	const char *why = parse_start(trimmed(strsep(&entry, ",")), tariff);

	why = why ?: parse_caps(entry ?: (char[]){ "" }, true, tariff);
	for (const struct tariff *other = timetable->tariff; !why && other < tariff; other++) {
		if (other->weekday == tariff->weekday && other->minute == tariff->minute)
			why = fault("two entries begin at %02u:%02u", tariff->minute / 60,
				    tariff->minute % 60);
	}
	return why;
}

static bool begins_entry(const char *word)
{
	return word[strcspn(word, "," BETWEEN)] == ',';
}

/* People put spaces after the comma and within a rate, so an entry runs up to the next time. */
static size_t entry_length(const char *text)
{
	size_t length = strcspn(text, BETWEEN);

	for (;;) {
		size_t next = length + strspn(text + length, BETWEEN);

		if (!text[next] || begins_entry(text + next))
			return length;
		length = next + strcspn(text + next, BETWEEN);
	}
}

/* Returns NULL, or what is wrong. */
const char *timetable_parse(const char *text, struct timetable *timetable)
{
	bool has_times = strchr(text, ',');
	const char *why = NULL;
	char entry[ENTRY_SIZE];

	memset(timetable, 0, sizeof(*timetable));
	text += strspn(text, BETWEEN);
	do {
		size_t length = entry_length(text);

		if (length >= sizeof(entry) || timetable->count == TIMETABLE_ENTRIES)
			return fault("a timetable has up to %d entries such as 08:00,512k",
				     TIMETABLE_ENTRIES);
		snprintf(entry, length + 1, "%s", text);
		why = has_times ? add_entry(entry, timetable) :
		      parse_caps(entry, false, &timetable->tariff[timetable->count++]);
		text += length + strspn(text + length, BETWEEN);
	} while (*text && !why);
	return why;
}

bool timetable_is_valid(const struct timetable *timetable)
{
	bool is_valid = timetable->count <= TIMETABLE_ENTRIES;

	for (__u32 i = 0; is_valid && i < timetable->count; i++) {
		const struct tariff *tariff = &timetable->tariff[i];

		is_valid = tariff->weekday <= EVERY_DAY && tariff->minute < DAY_MINUTES;
		for (enum direction way = 0; way < WAYS; way++)
			is_valid &= !tariff->cap_bps[way] || is_a_cap(tariff->cap_bps[way]);
	}
	return is_valid;
}

/* Twice the minutes since it last began.  At a tie, one for this weekday is the more recent. */
static int age_of(const struct tariff *tariff, const struct tm *when)
{
	bool is_daily = tariff->weekday == EVERY_DAY;
	int period = is_daily ? DAY_MINUTES : 7 * DAY_MINUTES;
	int days = is_daily ? 0 : when->tm_wday - tariff->weekday;
	int minutes = days * DAY_MINUTES + when->tm_hour * 60 + when->tm_min - tariff->minute;

	return 2 * ((minutes + period) % period) + is_daily;
}

/* It goes by the clock alone, so it is right however that has jumped. */
struct tariff timetable_at(const struct timetable *timetable, const struct tm *when)
{
	const struct tariff *latest = timetable->tariff;

	for (__u32 i = 1; i < timetable->count; i++) {
		if (age_of(&timetable->tariff[i], when) < age_of(latest, when))
			latest = &timetable->tariff[i];
	}
	return timetable->count ? *latest : (struct tariff){};
}
