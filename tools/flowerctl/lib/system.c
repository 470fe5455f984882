// SPDX-License-Identifier: GPL-2.0-only
/* Read the clock, a small file, another program's output, or our own descriptors. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/lib.h"

/* Its room doubles whenever its count is a power of two. */
void *array_add(void *array, size_t *count, size_t size)
{
	void *elements;

	memcpy(&elements, array, sizeof(elements));
	if (powerof2(*count)) {
		elements = reallocarray(elements, 2 * *count ?: 1, size);
		if (!elements)
			return NULL;
		memcpy(array, &elements, sizeof(elements));
	}
	return memset(elements + (*count)++ * size, 0, size);
}

double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1e3;
}

double unix_time_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* In the host's zone as it is now, so that all of a job's processes agree whatever their TZ. */
struct tm local_time(void)
{
	char **inherited = environ;
	time_t now = unix_time_s();
	struct tm local;

	environ = (char *[]){ NULL };
	tzset();
	localtime_r(&now, &local);
	environ = inherited;
	return local;
}

/* Read as much as fits, drop the last newline, and close @fd. */
static void slurp(int fd, char *text, size_t size)
{
	size_t length = 0;
	ssize_t got;

	while ((got = read(fd, text + length, size - 1 - length)) > 0)
		length += got;
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	close(fd);
}

bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	*text = '\0';
	if (fd < 0)
		return false;

	slurp(fd, text, size);
	return true;
}

/* To a sysctl or a module's parameter. */
int write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), error = 0;

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		error = fail("cannot write %s: %s", path, strerror(errno));
	close(fd);
	return error;
}

/* For modinfo and nft, which are outside a user's PATH on Debian, and ping, whose words we read. */
void prepare_for_helpers(void)
{
	char *path;

	if (asprintf(&path, "%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin") > 0) {
		setenv("PATH", path, true);
		free(path);
	}
	setenv("LC_ALL", "C", true);
}

/* Returns whether the program ran and succeeded. */
bool read_output(const char *const argv[], char *text, size_t size)
{
	posix_spawn_file_actions_t actions;
	int ends[2], error, status;
	pid_t pid;

	*text = '\0';
	if (pipe2(ends, O_CLOEXEC))
		return false;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);

	close(ends[1]);
	slurp(ends[0], text, size);
	return !error && waitpid(pid, &status, 0) == pid && status == 0;
}

/* The same, with our own streams. */
bool succeeds_aloud(const char *const argv[])
{
	int status;
	pid_t pid;

	return !posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ) &&
	       waitpid(pid, &status, 0) == pid && status == 0;
}

/* All that flowerctl and libbpf open is close-on-exec, so the rest was inherited. */
void visit_inherited_fds(void (*visit)(int fd, const void *data), const void *data)
{
	DIR *dir = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!dir)
		return;

	while ((entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		if (entry->d_name[0] != '.' && fcntl(fd, F_GETFD) == 0)
			visit(fd, data);
	}
	closedir(dir);
}

static void close_unless_stderr(int fd, const void *unused)
{
	if (fd != STDERR_FILENO)
		close(fd);
}

/* So that we keep no pipe from reaching its end. */
void close_inherited_fds(void)
{
	visit_inherited_fds(close_unless_stderr, NULL);
}

static int socket_option(int fd, int name)
{
	socklen_t size = sizeof(int);
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &size);
	return value;
}

/* Like setsockopt(). */
int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

bool is_tcp(int fd)
{
	int protocol = socket_option(fd, SO_PROTOCOL);

	return socket_option(fd, SO_TYPE) == SOCK_STREAM &&
	       (protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP);
}

bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
