// SPDX-License-Identifier: GPL-2.0-only
/*
 * What flowerctl stores: a line "flowerctl KIND VERSION", and then a key and a number on each.
 * Every later release must read version 1.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/lib.h"

#define HEADING		"flowerctl %s 1"
#define RECORD_SIZE	1024

static bool take_line(const char *line, const struct field *field, void *record)
{
	double *value = record + field->offset;
	size_t length = strlen(field->key);
	char *end;

	if (!line || !starts_with(line, field->key) || line[length] != ' ')
		return false;
	*value = strtod(line + length, &end);
	return end != line + length && !*end && isfinite(*value);
}

/* Returns 1, or 0 if there is no such file, or -1 with errno set.  It prints nothing. */
int record_read(const char *path, const char *kind, const struct field *fields, void *record)
{
	char text[RECORD_SIZE], heading[64], *rest = text;

	if (!read_text(path, text, sizeof(text)))
		return errno == ENOENT ? 0 : -1;
	snprintf(heading, sizeof(heading), HEADING, kind);
	if (!strcmp(strsep(&rest, "\n"), heading)) {
		while (fields->key && take_line(strsep(&rest, "\n"), fields, record))
			fields++;
	}
	errno = EBADMSG;
	return fields->key ? -1 : 1;
}

static void sync_folder_of(char *path)
{
	int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);

	fsync(folder);
	close(folder);
}

/*
 * After a crash the file is the old one or the new.  Only one process may write at a time.
 * Returns -1 with errno set, and prints nothing.
 */
int record_write(const char *path, const char *kind, const struct field *fields,
		 const void *record)
{
	char draft[PATH_MAX];
	bool is_written;
	int file;

	snprintf(draft, sizeof(draft), "%s.new", path);
	file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (file < 0)
		return -1;
	is_written = !fchmod(file, 0644) && dprintf(file, HEADING "\n", kind) > 0;
	for (; is_written && fields->key; fields++)
		is_written = dprintf(file, "%s %.0f\n", fields->key,
				     *(const double *)(record + fields->offset)) > 0;
	is_written = is_written && !fsync(file) && !rename(draft, path);
	close(file);
	if (!is_written)
		return -1;
	sync_folder_of(draft);
	return 0;
}
