// SPDX-License-Identifier: GPL-2.0-only
/* Output that is safe whatever it quotes: any user can name a process. */
#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "lib/lib.h"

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

/* The bytes of the character at @text, or 0 if it is not valid UTF-8 (RFC 3629). */
size_t utf8_length(const char *text)
{
	const unsigned char *c = (const unsigned char *)text;
	size_t length = *c < 0x80 ? 1 : *c < 0xc2 ? 0 : *c < 0xe0 ? 2 : *c < 0xf0 ? 3 :
			*c < 0xf5 ? 4 : 0;

	for (size_t i = 1; i < length; i++) {
		if ((c[i] & 0xc0) != 0x80)
			return 0;
	}
	/* Too long a form, a surrogate, or beyond Unicode */
	if ((*c == 0xe0 && c[1] < 0xa0) || (*c == 0xed && c[1] >= 0xa0) ||
	    (*c == 0xf0 && c[1] < 0x90) || (*c == 0xf4 && c[1] >= 0x90))
		return 0;
	return length;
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

/* The same in any case.  @list is in lower case. */
bool is_one_of(const char *word, const char *list)
{
	char lower[16] = "";

	for (size_t i = 0; word[i] && i < sizeof(lower) - 1; i++)
		lower[i] = tolower((unsigned char)word[i]);
	return is_listed(lower, list);
}

/* Without the white space at its ends. */
char *trimmed(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t");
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
