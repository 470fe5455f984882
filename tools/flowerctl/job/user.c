// SPDX-License-Identifier: GPL-2.0-only
/* Whom the command runs as.  Root is needed to attach the programs, and seldom for more. */
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"

/* To setresuid(), the highest number means "stay as you are". */
static bool parse_id(const char *text, id_t *id)
{
	unsigned long number;
	bool is_id = parse_whole(text, (id_t)-2, &number);

	*id = number;
	return is_id;
}

static int read_id(const char *variable, id_t *id)
{
	const char *text = getenv(variable) ?: "";

	return parse_id(text, id) ? 0 : fail("%s is '%s', which is not an ID", variable, text);
}

/*
 * All that runs under sudo inherits its variables, and a script that it started needs its root.
 * sudo joins the command's words with spaces, of which the first word may have its own.
 */
static bool was_started_by_sudo(void)
{
	const char *command = getenv("SUDO_COMMAND") ?: "";
	char path[PATH_MAX];

	for (size_t end = 1; end <= strlen(command) && end < sizeof(path); end++) {
		if (command[end] && command[end] != ' ')
			continue;
		snprintf(path, sizeof(path), "%.*s", (int)end, command);
		if (is_same_file(path, "/proc/self/exe"))
			return true;
	}
	return false;
}

/* ssh, restic and rclone find their keys and settings through these. */
static int set_environment(const struct passwd *user)
{
	if (setenv("HOME", user->pw_dir, true) || setenv("SHELL", user->pw_shell, true) ||
	    setenv("USER", user->pw_name, true) || setenv("LOGNAME", user->pw_name, true))
		return fail("cannot set the environment: %s", strerror(errno));

	unsetenv("MAIL");
	unsetenv("SUDO_COMMAND");
	unsetenv("SUDO_GID");
	unsetenv("SUDO_UID");
	unsetenv("SUDO_USER");
	return 0;
}

static int take_identity(const struct passwd *user, gid_t gid)
{
	uid_t uid = user->pw_uid;

	if (set_environment(user))
		return -1;
	if (initgroups(getenv("USER"), gid) || setresgid(gid, gid, gid) || setresuid(uid, uid, uid))
		return fail("cannot become user %u: %s", uid, strerror(errno));
	return 0;
}

static int become_sudo_caller(void)
{
	const struct passwd *user;
	id_t uid, gid;

	if (read_id("SUDO_UID", &uid) || read_id("SUDO_GID", &gid))
		return -1;
	user = getpwuid(uid);
	if (!user)
		return fail("SUDO_UID is %u, and there is no such user", uid);
	return take_identity(user, gid);
}

/* By name or number; or NULL. */
const struct passwd *find_user(const char *name)
{
	id_t uid;

	return getpwnam(name) ?: parse_id(name, &uid) ? getpwuid(uid) : NULL;
}

/* That of --user, unless @name is NULL or nobody's; or else whoever typed "sudo flowerctl". */
int become_commands_user(const char *name)
{
	const struct passwd *user = name ? find_user(name) : NULL;

	if (geteuid())
		return 0;
	if (user)
		return take_identity(user, user->pw_gid);
	return was_started_by_sudo() ? become_sudo_caller() : 0;
}
