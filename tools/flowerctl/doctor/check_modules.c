// SPDX-License-Identifier: GPL-2.0-only
/*
 * Is the controller in the kernel, and if not, why?  The modules are built,
 * signed and installed together, so tcp_flower speaks for all.
 */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor/doctor.h"

#define MODULE		"tcp_flower"
#define FIELD_SIZE	256

#define REBUILD_FIX \
	"install this kernel's headers (linux-headers-$(uname -r) on Debian), then: " \
	"sudo dkms autoinstall; or, in the source tree: make && sudo make install"

/* Where DKMS keeps the key that it signs with. */
#define DKMS_KEY	"/var/lib/dkms/mok.pub"
#define UBUNTU_KEY	"/var/lib/shim-signed/mok/MOK.der"

/* Returns whether the module is installed for @release. */
static bool module_field(const char *release, const char *field, char value[FIELD_SIZE])
{
	const char *const argv[] = { "modinfo", "-k", release, "-F", field, MODULE, NULL };

	return read_output(argv, value, FIELD_SIZE);
}

static void report_loaded(struct report *report, enum form form, const char *release)
{
	char name[FIELD_SIZE];

	if (form == FORM_MODULE)
		report_ok(report, "modules", "flower is loaded as a module");
	else if (module_field(release, "name", name))
		report_ok(report, "modules", "flower is loaded in BPF, but its module is %s",
			  "installed: sudo flowerctl load hands over to that, if the kernel takes it");
	else if (can_see_bpf() && !sight_is_attached())
		report_ok(report, "modules", "flower is loaded in BPF, but " WITHOUT_SIGHT);
	else
		report_ok(report, "modules", "flower is loaded in BPF");
}

static void report_bpf(struct report *report)
{
	struct send_bpf *bpf;
	char why[WHY_SIZE];

	if (geteuid()) {
		report_unchecked(report, "modules", MODULE " is not installed, and %s",
				 "only root can try flower in BPF");
		return;
	}
	bpf = send_load(why);
	if (bpf)
		report_ok(report, "modules", MODULE " is not installed, so flower will run in BPF");
	else
		report_problem(report, "modules",
			       "install flower-dkms; or, in the source tree: make && sudo make install",
			       MODULE " is not installed, and flower cannot run in BPF: %s", why);
	send_free(bpf);
}

static void report_not_installed(struct report *report, const char *release)
{
	DIR *kernels = opendir("/lib/modules");
	const struct dirent *other = NULL;
	char name[FIELD_SIZE];

	while (kernels && (other = readdir(kernels))) {
		if (other->d_name[0] != '.' && module_field(other->d_name, "name", name))
			break;
	}

	if (other)
		report_problem(report, "modules", REBUILD_FIX,
			       MODULE " is installed for kernel %s, but this is %s",
			       other->d_name, release);
	else
		report_bpf(report);
	if (kernels)
		closedir(kernels);
}

/* Secure Boot turns on one or the other, depending on the distribution. */
static bool kernel_demands_signatures(void)
{
	char text[64];

	read_text("/sys/module/module/parameters/sig_enforce", text, sizeof(text));
	if (text[0] == 'Y')
		return true;
	return read_text("/sys/kernel/security/lockdown", text, sizeof(text)) &&
	       !strstr(text, "[none]");
}

/* Only root sees the kernel's keys, so to others every key seems unknown. */
static bool kernel_knows_key(const char *signer)
{
	static char keys[1 << 16];

	read_text("/proc/keys", keys, sizeof(keys));
	return strstr(keys, signer);
}

/* Returns whether there is a problem. */
static bool report_signature(struct report *report, const char *release)
{
	char signer[FIELD_SIZE], fix[512];

	module_field(release, "signer", signer);
	if (*signer && kernel_knows_key(signer))
		return false;

	snprintf(fix, sizeof(fix), "%ssudo mokutil --import %s; %s",
		 *signer ? "" : "install through DKMS, which signs the modules, then: ",
		 access(UBUNTU_KEY, F_OK) ? DKMS_KEY : UBUNTU_KEY,
		 "reboot, and at the console choose \"Enroll MOK\" and repeat the password");

	if (*signer)
		report_problem(report, "modules", fix,
			       "the kernel demands signed modules (Secure Boot), and '%s' %s",
			       signer, "is not among its keys");
	else
		report_problem(report, "modules", fix,
			       "the kernel demands signed modules (Secure Boot), and %s",
			       MODULE " is unsigned");
	return true;
}

void check_modules(struct report *report)
{
	enum form form = controller_form();
	char built_for[FIELD_SIZE];
	struct utsname kernel;

	uname(&kernel);
	if (form) {
		report_loaded(report, form, kernel.release);
		return;
	}
	if (!module_field(kernel.release, "vermagic", built_for)) {
		report_not_installed(report, kernel.release);
		return;
	}

	built_for[strcspn(built_for, " ")] = '\0';
	if (strcmp(built_for, kernel.release))
		report_problem(report, "modules", REBUILD_FIX,
			       MODULE " was built for kernel %s, but this is %s",
			       built_for, kernel.release);
	else if (!kernel_demands_signatures() || !report_signature(report, kernel.release))
		report_problem(report, "modules", "sudo modprobe " MODULE,
			       MODULE " is installed but not loaded");
}
