// SPDX-License-Identifier: GPL-2.0-only
/* Run each check and print its findings. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/doctor.h"

#define FINDING_SIZE	1024

struct report {
	bool		json;
	unsigned int	problems;
};

static void print_json_finding(const char *check, bool checked, const char *finding,
			       const char *fix)
{
	json_object(NULL);
	json_string("check", check);
	json_bool("ok", !fix);
	json_bool("checked", checked);
	json_string("finding", finding);
	json_string("fix", fix);
	json_end();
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
		print_json_finding(check, checked, finding, fix);
	} else if (fix) {
		print_line("PROBLEM", check, finding);
		print_line("", "fix", fix);
	} else {
		print_line(checked ? "ok" : "?", check, finding);
	}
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

int doctor_examine(const struct link_facts *link, bool json)
{
	struct report report = { .json = json };
	struct flows flows;
	int error;

	prepare_for_helpers();
	error = flows_read(&flows, &(struct jobs){}, false);
	if (json) {
		json_begin();
		json_array("findings");
	}
	check_modules(&report);
	check_programs(&report);
	check_timestamps(&report, &flows);
	check_buffers(&report, link);
	check_queues(&report, link, &flows);
	check_proxy(&report, link, &flows);
	check_gateway(&report);
	if (json) {
		json_end();
		json_end();
	}
	free(flows.flow);
	return error ?: !!report.problems;
}
