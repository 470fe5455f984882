// SPDX-License-Identifier: GPL-2.0-only
/* The plan: one task a line, as a verb and tab-separated key=value fields. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "traffic.h"

#define MAX_FIELDS 64

static char *fields[MAX_FIELDS + 1];

/* The text stays valid for the whole run. */
const char *plan_text(const char *key)
{
	size_t length = strlen(key);

	for (char **field = fields + 1; *field; field++)
		if (!strncmp(*field, key, length) && (*field)[length] == '=')
			return *field + length + 1;
	die("plan: %s has no %s", fields[0], key);
}

long plan_number(const char *key)
{
	return strtol(plan_text(key), NULL, 10);
}

static void set_endpoint(struct endpoint *end, enum node node, const char *address)
{
	end->node = node;
	end->address.sin_family = AF_INET;
	if (!inet_aton(address, &end->address.sin_addr))
		die("plan: bad address %s", address);
}

/* The ports are left for the caller to set. */
void plan_endpoints(struct endpoint *source, struct endpoint *sink)
{
	set_endpoint(source, plan_number("source_node"), plan_text("source"));
	set_endpoint(sink, plan_number("sink_node"), plan_text("sink"));
}

static void read_line(char *line, const struct verb *verbs)
{
	int count = 0;

	while (line && count < MAX_FIELDS)
		fields[count++] = strsep(&line, "\t");
	fields[count] = NULL;

	for (const struct verb *verb = verbs; verb->name; verb++) {
		if (!strcmp(verb->name, fields[0])) {
			verb->add();
			return;
		}
	}
	die("plan: unknown verb %s", fields[0]);
}

void read_plan(const char *path, const struct verb *verbs)
{
	FILE *file = fopen(path, "re");
	char *line;

	if (!file)
		check(-1, path);
	while (fscanf(file, " %m[^\n]", &line) == 1)
		read_line(line, verbs);
	fclose(file);
}
