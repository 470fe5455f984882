// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl load and unload, and what a job needs of them.  The name "flower" belongs to the
 * module if the kernel takes that, and otherwise to the same controller in BPF.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/file.h>

#include "job.h"

#define DEFAULT_SYSCTL	"/proc/sys/net/ipv4/tcp_congestion_control"
#define LOCK_FILE	"/run/flowerctl.lock"
#define INSTEAD		"install flower-dkms, or try flowerctl doctor"

const char *const form_keys[] = { "null", "\"module\"", "\"bpf\"" };
const char *const form_words[] = { [FORM_MODULE] = "as a module", [FORM_BPF] = "in BPF" };

enum form controller_form(void)
{
	char names[1024];

	read_text("/proc/sys/net/ipv4/tcp_available_congestion_control", names, sizeof(names));
	if (!is_listed("flower", names))
		return FORM_NONE;
	return access("/sys/module/tcp_flower", F_OK) ? FORM_BPF : FORM_MODULE;
}

static int open_as_root(void)
{
	int sock;

	if (geteuid())
		return fail("attaching a BPF program needs root: use sudo");
	sock = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return sock < 0 ? fail("cannot open a TCP socket: %s", strerror(errno)) : sock;
}

/* Root's call loads a module if one is needed. */
static bool selects(int sock, const char *cc)
{
	return !setsockopt(sock, IPPROTO_TCP, TCP_CONGESTION, cc, strlen(cc));
}

static int register_bpf(void)
{
	char why[WHY_SIZE];
	struct send_bpf *bpf = send_load(why);
	int error;

	if (!bpf)
		return fail("flower has no module, and cannot run in BPF: %s: " INSTEAD, why);
	error = send_register(bpf, MAIN_NAME);
	send_free(bpf);
	return error;
}

static int select_loading(int sock, const char *cc)
{
	if (selects(sock, cc))
		return 0;
	if (errno == ENOENT && !strcmp(cc, "flower")) {
		if (register_bpf())
			return -1;
		if (selects(sock, cc) || selects(sock, SPARE_NAME))
			return 0;
	}
	if (errno == ENOENT)
		return fail("the kernel has no controller '%s': try flowerctl doctor", cc);
	return fail("cannot select the controller '%s': %s", cc, strerror(errno));
}

/* Load the policy's controller.  A module cannot be unloaded while the returned socket is open. */
int controller_hold(const struct policy *policy)
{
	int sock = open_as_root();

	if (sock < 0 || !*policy->cc || !select_loading(sock, policy->cc))
		return sock;
	close(sock);
	return -1;
}

static bool is_default(void)
{
	char name[CC_NAME_SIZE];

	read_text(DEFAULT_SYSCTL, name, sizeof(name));
	return !strcmp(name, "flower");
}

/* Until this process ends.  One of two hand-overs at once would take the other's spare away. */
static int wait_for_turn(void)
{
	int lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || flock(lock, LOCK_EX))
		return fail("cannot lock " LOCK_FILE ": %s", strerror(errno));
	return 0;
}

/*
 * Give the name to the module if there is one by now, or else to this version.  Nobody has
 * the name in between, so jobs get the spare one for that moment.
 */
static int replace_bpf(int sock)
{
	char why[WHY_SIZE];
	struct send_bpf *bpf = send_load(why);
	int error;

	if (!bpf)
		return fail("the loaded version stays, as this one cannot run in BPF: %s", why);
	error = send_register(bpf, SPARE);
	if (!error) {
		send_unregister(MAIN_NAME);
		error = selects(sock, "flower") ? 0 : send_register(bpf, MAIN_NAME);
	}
	if (!error)
		send_unregister(SPARE);
	send_free(bpf);

	/* The default is a reference to the old version, not a name. */
	return !error && is_default() ? write_setting(DEFAULT_SYSCTL, "flower") : error;
}

int load_command(const struct options *options)
{
	int sock = open_as_root();
	bool is_replaced;
	unsigned int ms;

	if (sock < 0 || wait_for_turn())
		return EXIT_FAILURE;
	is_replaced = controller_form() == FORM_BPF;
	ms = options->target_ms ?: is_replaced ? target_ms() : 0;
	if (is_replaced ? replace_bpf(sock) : select_loading(sock, "flower"))
		return EXIT_FAILURE;
	/* A module that takes over has settings of its own, which a default must not undo. */
	if ((options->target_ms || (ms && ms != FLOWER_TARGET_MS)) && target_set(ms))
		return EXIT_FAILURE;
	printf("flower is loaded %s, with a target of %u ms.\n",
	       form_words[controller_form() ?: FORM_BPF], target_ms());
	if (controller_form() == FORM_BPF && !sight_is_attached())
		puts("But " WITHOUT_SIGHT ".");
	return EXIT_SUCCESS;
}

static size_t needy_jobs;

/* Any user can write a ledger, and a job's cgroup may outlast it. */
static int count_job(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	struct found_policy found;

	if (kind == FTW_D && cgroup_is_populated(path) && policy_find(path, false, &found))
		needy_jobs += !found.is_readable || !strcmp(found.policy.cc, "flower");
	return 0;
}

static int check_unused(void)
{
	if (is_default())
		return fail("flower is the default: first set net.ipv4.tcp_congestion_control");
	if (cgroup_top())
		nftw(cgroup_top(), count_job, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
	if (needy_jobs)
		return fail("%zu job(s) still need flower: see flowerctl status", needy_jobs);
	return 0;
}

static int check_unloadable(void)
{
	enum form form = controller_form();

	if (form == FORM_MODULE)
		return fail("flower is loaded as a module: use sudo rmmod tcp_flower");
	if (!can_see_bpf())
		return fail("unloading a BPF program needs root: use sudo");
	return form ? check_unused() : 0;
}

int unload_command(const struct options *options)
{
	if (check_unloadable() || wait_for_turn())
		return EXIT_FAILURE;
	send_unregister(MAIN_NAME);
	send_unregister(SPARE);
	return EXIT_SUCCESS;
}
