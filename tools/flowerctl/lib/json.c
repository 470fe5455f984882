// SPDX-License-Identifier: GPL-2.0-only
/* The one writer of JSON. */
#include <math.h>

#include "lib/lib.h"

#define JSON_VERSION	1
#define MOST_DEPTH	8

static char closers[MOST_DEPTH];
static unsigned int depth;
static bool needs_comma;

/* A byte that is not part of UTF-8 becomes the code point of its value. */
static void put_string(const char *text)
{
	putchar('"');
	while (*text) {
		size_t length = utf8_length(text);
		unsigned char c = *text;

		if (c == '"' || c == '\\')
			printf("\\%c", c);
		else if (!length || c < ' ' || c == 0x7f)
			printf("\\u%04x", c);
		else
			fwrite(text, 1, length, stdout);
		text += length ?: 1;
	}
	putchar('"');
}

static void put_key(const char *key)
{
	if (needs_comma)
		putchar(',');
	if (key)
		printf("\"%s\":", key);
	needs_comma = true;
}

static void open_with(const char *key, const char brackets[2])
{
	put_key(key);
	putchar(brackets[0]);
	closers[depth++] = brackets[1];
	needs_comma = false;
}

void json_object(const char *key)
{
	open_with(key, "{}");
}

void json_array(const char *key)
{
	open_with(key, "[]");
}

/* The outermost object, with its version. */
void json_begin(void)
{
	json_object(NULL);
	json_number("version", JSON_VERSION);
}

void json_end(void)
{
	putchar(closers[--depth]);
	needs_comma = depth;
	if (!depth)
		putchar('\n');
}

void json_string(const char *key, const char *text)
{
	put_key(key);
	if (text)
		put_string(text);
	else
		fputs("null", stdout);
}

static void put_number(const char *key, double value, int decimals)
{
	put_key(key);
	if (isfinite(value))
		printf("%.*f", decimals, value);
	else
		fputs("null", stdout);
}

void json_number(const char *key, double value)
{
	put_number(key, value, 0);
}

void json_decimal(const char *key, double value)
{
	put_number(key, value, 3);
}

void json_bool(const char *key, bool value)
{
	put_key(key);
	fputs(value ? "true" : "false", stdout);
}
