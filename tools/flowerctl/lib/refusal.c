// SPDX-License-Identifier: GPL-2.0-only
/*
 * Why BPF programs did not load.  The errno says little: the verifier's is "Permission denied"
 * even for root.  The cause is in what libbpf prints, which is too long to show unasked.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <bpf/libbpf.h>

#include "lib/lib.h"

#define LOG_BEGINS	"-- BEGIN PROG LOAD LOG --"
#define DEBUG_ADVICE	" (--debug prints the verifier's log)"

static bool is_debugging;
static char cause[WHY_SIZE / 2];

/* The verifier's verdict is its last line before the statistics. */
static void keep_verdict(char *log)
{
	static const char *const statistics[] = {
		"-- ", "processed ", "verification time", "stack depth",
	};
	const char *verdict = "";

	for (char *line = strtok(log, "\n"); line; line = strtok(NULL, "\n")) {
		bool is_verdict = true;

		for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
			is_verdict &= !starts_with(line, statistics[i]);
		if (is_verdict)
			verdict = line;
	}
	if (*verdict)
		snprintf(cause, sizeof(cause), "\"%.150s\"" DEBUG_ADVICE, verdict);
}

__printf(2, 0) static int listen_to_libbpf(enum libbpf_print_level level, const char *format,
					   va_list args)
{
	int error = errno;
	char *text;

	if (level != LIBBPF_WARN || vasprintf(&text, format, args) < 0)
		return 0;
	if (is_debugging)
		fputs(text, stderr);
	if (strstr(text, LOG_BEGINS))
		keep_verdict(strstr(text, LOG_BEGINS));
	else if (!*cause)
		snprintf(cause, sizeof(cause), "%.*s", (int)strcspn(text, "\n"), text);
	free(text);
	errno = error;
	return 0;
}

void refusal_listen(bool debug)
{
	is_debugging = debug;
	libbpf_set_print(listen_to_libbpf);
}

/* For a failure of which libbpf says nothing. */
void refusal_note(const char *text)
{
	snprintf(cause, sizeof(cause), "%s", text);
}

/* Of the call that has just failed and set errno.  The text lasts until the next call. */
const char *refusal_cause(void)
{
	static char text[sizeof(cause)];

	/* Where the caller lacks the right, libbpf guesses at other causes. */
	if (errno == EPERM && !strstr(cause, DEBUG_ADVICE))
		snprintf(text, sizeof(text), "%s: it takes CAP_BPF and CAP_NET_ADMIN",
			 strerror(errno));
	else
		snprintf(text, sizeof(text), "%s", *cause ? cause : strerror(errno));
	*cause = '\0';
	return text;
}
