// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl doctor: run each check and print its findings.  It changes nothing. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flowerctl.h"

#define FINDING_SIZE	1024

struct report {
	bool		json;
	unsigned int	findings;
	unsigned int	problems;
};

static void print_json_finding(const char *check, bool checked, const char *finding,
			       const char *fix)
{
	printf("{\"check\":\"%s\",\"ok\":%s,\"checked\":%s,\"finding\":", check,
	       fix ? "false" : "true", checked ? "true" : "false");
	print_json_string(finding);
	printf(",\"fix\":");
	if (fix)
		print_json_string(fix);
	else
		printf("null");
	putchar('}');
}

static void print_line(const char *verdict, const char *label, const char *text)
{
	char line[FINDING_SIZE];

	snprintf(line, sizeof(line), "%s", text);
	make_printable(line);
	printf("%-8s %s: %s\n", verdict, label, line);
}

__printf(5, 0) static void add_finding(struct report *report, const char *check, bool checked,
				       const char *fix, const char *format, va_list args)
{
	char finding[FINDING_SIZE];
	char *end = stpcpy(finding, checked ? "" : "not checked: ");

	vsnprintf(end, finding + sizeof(finding) - end, format, args);
	if (report->json) {
		if (report->findings)
			putchar(',');
		print_json_finding(check, checked, finding, fix);
	} else if (fix) {
		print_line("PROBLEM", check, finding);
		print_line("", "fix", fix);
	} else {
		print_line(checked ? "ok" : "?", check, finding);
	}
	report->findings++;
}

void report_ok(struct report *report, const char *check, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_finding(report, check, true, NULL, format, args);
	va_end(args);
}

void report_unchecked(struct report *report, const char *check, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_finding(report, check, false, NULL, format, args);
	va_end(args);
}

void report_problem(struct report *report, const char *check, const char *fix,
		    const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_finding(report, check, true, fix, format, args);
	va_end(args);
	report->problems++;
}

int doctor_command(const struct options *options)
{
	struct report report = { .json = options->given & OPT_JSON };
	struct flows flows;
	int error;

	if (options->given & OPT_RATE && !options->rtt_us)
		usage_error("--rate needs --rtt");

	prepare_for_helpers();
	error = flows_read(&flows);

	if (report.json)
		printf("{\"version\":%d,\"findings\":[", JSON_VERSION);
	check_modules(&report);
	check_programs(&report);
	check_timestamps(&report, &flows);
	check_buffers(&report, options);
	check_queues(&report, options, &flows);
	check_proxy(&report, options, &flows);
	if (report.json)
		puts("]}");

	free(flows.flow);
	return error || report.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}
