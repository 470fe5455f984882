// SPDX-License-Identifier: GPL-2.0-only
/* Does the kernel take the BPF programs of a job?  They are loaded, and attached to nothing. */
#include <unistd.h>

#include "doctor/doctor.h"

#define FIX	"use Linux 6.1 or later with cgroup BPF, and the latest flowerctl"

void check_programs(struct report *report)
{
	static const struct {
		const char	*(*try_loading)(void);
		const char	*loss;
	} parts[] = {
		{ policy_try,	"no job can run" },
		{ receive_try,	"downloads cannot be controlled" },
		{ meter_try,	"bytes can be neither counted nor capped" },
	};
	bool all_load = true;

	if (geteuid()) {
		report_unchecked(report, "programs", "only root can load a job's BPF programs");
		return;
	}
	if (!cgroup_top()) {
		report_problem(report, "programs", "sudo mount -t cgroup2 none /sys/fs/cgroup",
			       "no job can run, since cgroup v2 is not mounted");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const char *cause = parts[i].try_loading();

		if (cause)
			report_problem(report, "programs", FIX, "%s: the kernel refused: %s",
				       parts[i].loss, cause);
		all_load &= !cause;
	}
	if (all_load)
		report_ok(report, "programs", "the kernel takes those for uploads and downloads");
}
