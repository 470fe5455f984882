// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hook of sight.bpf.c.  Unlike a controller, it would go with the process that attached it,
 * so it is pinned.  There is one pin, for the version that has the name "flower".
 */
#include <unistd.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <bpf/libbpf.h>

#include "job/job.h"
#include "sight.skel.h"

#define PINS	"/sys/fs/bpf"
#define PIN	PINS "/flower_sight"

/* Only root can tell. */
bool sight_is_attached(void)
{
	return !access(PIN, F_OK);
}

void sight_detach(void)
{
	unlink(PIN);
}

/* Not every init system mounts it. */
static bool has_pins(void)
{
	struct statfs fs;

	return (!statfs(PINS, &fs) && (__u32)fs.f_type == BPF_FS_MAGIC) ||
	       !mount("bpf", PINS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700");
}

/* Count into the map @lookouts.  If the kernel refuses, flower works without. */
void sight_attach(int lookouts)
{
	struct sight_bpf *bpf = sight_bpf__open();

	sight_detach();
	if (bpf && !bpf_map__reuse_fd(bpf->maps.lookouts, lookouts) && !sight_bpf__load(bpf) &&
	    !sight_bpf__attach(bpf) && has_pins())
		bpf_link__pin(bpf->links.flower_sight, PIN);
	sight_bpf__destroy(bpf);
}
