// SPDX-License-Identifier: GPL-2.0-only
/* Print what flowerctl makes of a text, for test_command_line.py. */
#include <string.h>
#include <time.h>

#include "job/job.h"

static int print_tariff(const char *text, const char *day_and_time)
{
	struct timetable timetable;
	struct tariff tariff;
	struct tm when = {};

	if (timetable_parse(text, &timetable) || !strptime(day_and_time, "%w %H:%M", &when))
		return 1;
	tariff = timetable_at(&timetable, &when);
	if (tariff.is_paused)
		puts("pause");
	else
		printf("%.0f %.0f\n", tariff.cap_bps[SEND] / 1e3, tariff.cap_bps[RECEIVE] / 1e3);
	return 0;
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "timetable"))
		return print_tariff(argv[2], argv[3]);
	if (!strcmp(argv[1], "rate"))
		printf("%f\n", parse_rate(argv[2]).bps);
	if (!strcmp(argv[1], "size"))
		printf("%f\n", parse_size_bytes(argv[2]));
	if (!strcmp(argv[1], "json")) {
		json_begin();
		json_array("list");
		json_string(NULL, argv[2]);
		json_string(NULL, NULL);
		json_end();
		json_end();
	}
	return 0;
}
