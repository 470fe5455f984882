// SPDX-License-Identifier: GPL-2.0-only
/* Output that is safe whatever it quotes: any user can name a process. */
#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "flowerctl.h"

static bool uses_syslog;

/* From now on fail() writes there, and nobody waits for us to close the standard error. */
void turn_to_syslog(void)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	dup2(null, STDERR_FILENO);
	close(null);
	uses_syslog = true;
}

/* Print one line to standard error, and return -1. */
int fail(const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	for (char *c = message; *c; c++) {
		if (iscntrl((unsigned char)*c))
			*c = '?';
	}
	if (uses_syslog)
		syslog(LOG_WARNING, "%s", message);
	else
		fprintf(stderr, "flowerctl: %s\n", message);
	return -1;
}

/* Leave only printable ASCII, which cannot steer a terminal or shift a column. */
void make_printable(char *text)
{
	for (; *text; text++) {
		if (!isprint((unsigned char)*text))
			*text = '?';
	}
}

/* Bytes need not be UTF-8, so each one outside ASCII becomes its own code point. */
void print_json_string(const char *text)
{
	putchar('"');
	for (; *text; text++) {
		unsigned char c = *text;

		if (c == '"' || c == '\\')
			printf("\\%c", c);
		else if (isprint(c))
			putchar(c);
		else
			printf("\\u%04x", c);
	}
	putchar('"');
}

bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* The words of @list are separated by spaces. */
bool is_listed(const char *word, const char *list)
{
	while (*list) {
		size_t length = strcspn(list, " ");

		if (length == strlen(word) && !strncmp(list, word, length))
			return true;
		list += length + !!list[length];
	}
	return false;
}

/* For a command that someone will paste.  @quoted needs QUOTED_SIZE() of @text's size. */
const char *quote_for_shell(char *quoted, const char *text)
{
	const char *c = text;
	char *end = quoted;

	while (isalnum((unsigned char)*c) || (*c && strchr("._-", *c)))
		c++;
	if (!*c)
		return text;

	*end++ = '\'';
	for (c = text; *c; c++) {
		if (*c == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *c;
	}
	stpcpy(end, "'");
	return quoted;
}
