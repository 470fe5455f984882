// SPDX-License-Identifier: GPL-2.0-only
/* flower at the receiver.  policy.bpf.c shares the map, and puts the window into effect. */
#include "bpf/receiver.h"

#define DOWNLOAD_CONTROLLER struct flower
#include "bpf/packets.h"

/* Filled in by the loader. */
u32 target_us;

static u32 download_decide(struct download *d, struct flower_sample *s,
			   struct flower_decision *decision)
{
	s->target_us = target_us;
	return flower_update(&d->controller, s, decision);
}

char LICENSE[] SEC("license") = "GPL";
