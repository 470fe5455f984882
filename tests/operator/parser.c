// SPDX-License-Identifier: GPL-2.0-only
/* Print what flowerctl makes of a text, for test_command_line.py. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "job/job.h"

bool can_see_bpf(void)
{
	return true;
}

/* For an upload that has data, and has not stalled between two readings a second apart. */
static void print_limit(int stalled_percent_of_life, int window_change_bytes)
{
	struct flow now, before = { .tcp = {
		.tcpi_busy_time = 100e6, .tcpi_rwnd_limited = stalled_percent_of_life * 1e6,
		.tcpi_snd_wnd = 60000, .tcpi_notsent_bytes = 16384, .tcpi_snd_mss = 1448,
	} };

	now = before;
	now.tcp.tcpi_snd_wnd += window_change_bytes;
	puts(flow_limit(&before, &now, 1e6)->key);
}

/* For an upload that fills the link, of whose eight waiting fellows some last saw a long queue. */
static void print_verdict(int witnesses)
{
	static const struct limit wanting = { .wants_more = true };
	static const struct flower_info alarmed = { .state = FLOWER_YIELDING, .error = -10000 };
	static const struct flower_info calm;
	static const struct flower_path_info busy, waiting = { .waits = true };
	struct row rows[9], *to_one_peer[ARRAY_SIZE(rows)];

	for (int i = 0; i < (int)ARRAY_SIZE(rows); i++) {
		const struct flower_info *info = i && i <= witnesses ? &alarmed : &calm;
		struct way way = {
			.info = info, .old_info = info, .limit = &wanting,
			.path_info = i ? &waiting : &busy,
		};

		rows[i] = (struct row) { .way = { way, way } };
		to_one_peer[i] = &rows[i];
	}
	rows_settle_limits(to_one_peer, ARRAY_SIZE(rows));
	puts(rows[0].way[SEND].limit->key);
}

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
	if (!strcmp(argv[1], "limit"))
		print_limit(atoi(argv[2]), atoi(argv[3]));
	if (!strcmp(argv[1], "verdict"))
		print_verdict(atoi(argv[2]));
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
