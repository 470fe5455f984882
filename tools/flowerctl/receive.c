// SPDX-License-Identifier: GPL-2.0-only
/* Put the programs of receive.bpf.c on a cgroup. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>

#include "flowerctl.h"
#include "receive.skel.h"

/* The kernel's BPF_CGROUP_MAX_PROGS. */
#define MOST_PROGRAMS	64

/* A service that restarts in the same cgroup would gather them. */
static void detach_namesakes(const struct bpf_program *program, int cgroup)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(program);
	__u32 ids[MOST_PROGRAMS], count = MOST_PROGRAMS;

	if (bpf_prog_query(cgroup, type, 0, NULL, ids, &count))
		return;
	for (__u32 i = 0; i < count; i++) {
		int old = bpf_prog_get_fd_by_id(ids[i]);
		struct bpf_prog_info info = {};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(old, &info, &size) &&
		    !strcmp(info.name, bpf_program__name(program)))
			bpf_prog_detach2(old, cgroup, type);
		close(old);
	}
}

/*
 * @downloads is the policy's map.  systemd filters and counts a unit's packets at the
 * same hooks, so ours go beside its programs.  Returns -1 with errno set.
 */
int receive_attach(int downloads, int cgroup)
{
	struct receive_bpf *bpf = receive_bpf__open();
	int error;

	if (!bpf)
		return -1;
	bpf->bss->target_us = target_ms() * USEC_PER_MSEC;
	error = bpf_map__reuse_fd(bpf->maps.downloads, downloads) ?: receive_bpf__load(bpf);
	if (!error) {
		detach_namesakes(bpf->progs.flower_ingress, cgroup);
		detach_namesakes(bpf->progs.flower_egress, cgroup);
		error = programs_attach(bpf->obj, cgroup, BPF_F_ALLOW_MULTI) ? -errno : 0;
	}
	receive_bpf__destroy(bpf);
	errno = -error;
	return error ? -1 : 0;
}
