// SPDX-License-Identifier: GPL-2.0-only
/* Put the programs of receive.bpf.c on a cgroup. */
#include <errno.h>

#include "flowerctl.h"
#include "receive.skel.h"

/* @downloads is the policy's map.  Returns -1 with errno set. */
int receive_attach(int downloads, int cgroup)
{
	struct receive_bpf *bpf = receive_bpf__open();
	int error;

	if (!bpf)
		return -1;
	bpf->bss->target_us = target_ms() * USEC_PER_MSEC;
	error = bpf_map__reuse_fd(bpf->maps.downloads, downloads) ?: receive_bpf__load(bpf) ?:
		programs_attach_beside(bpf->obj, cgroup);
	receive_bpf__destroy(bpf);
	errno = -error;
	return error ? -1 : 0;
}

const char *receive_try(void)
{
	struct receive_bpf *bpf = receive_bpf__open_and_load();
	const char *cause = bpf ? NULL : refusal_cause();

	receive_bpf__destroy(bpf);
	return cause;
}
