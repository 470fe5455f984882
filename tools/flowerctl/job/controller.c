// SPDX-License-Identifier: GPL-2.0-only
/*
 * Load a job's controller.  The name "flower" belongs to the module if the kernel takes that,
 * and otherwise to the same controller in BPF.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"

#define DEFAULT_SYSCTL	"/proc/sys/net/ipv4/tcp_congestion_control"
#define INSTEAD		"install flower-dkms, or try flowerctl doctor"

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

void controller_default(char name[CC_NAME_SIZE])
{
	read_text(DEFAULT_SYSCTL, name, CC_NAME_SIZE);
}

/*
 * Give the name to the module if there is one by now, or else to this version.  Nobody has
 * the name in between, so jobs get the spare one for that moment.
 */
int controller_replace_bpf(void)
{
	char why[WHY_SIZE], name[CC_NAME_SIZE];
	struct send_bpf *bpf = send_load(why);
	int sock, error;

	if (!bpf)
		return fail("the loaded version stays, as this one cannot run in BPF: %s", why);
	error = send_register(bpf, SPARE);
	if (!error) {
		sock = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
		send_unregister(MAIN_NAME);
		error = selects(sock, "flower") ? 0 : send_register(bpf, MAIN_NAME);
		close(sock);
	}
	if (!error)
		send_unregister(SPARE);
	send_free(bpf);

	/* The default is a reference to the old version, not a name. */
	controller_default(name);
	return !error && !strcmp(name, "flower") ? write_setting(DEFAULT_SYSCTL, "flower") : error;
}
