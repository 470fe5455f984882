// SPDX-License-Identifier: GPL-2.0-only
/* The queuing delay that flower aims for on this host, in either form. */
#include <stdio.h>
#include <stdlib.h>
#include <bpf/bpf.h>

#include "job/job.h"

#define TARGET_PARAMETER	"/sys/module/tcp_flower/parameters/target_ms"
#define TARGET_MAP		"flower_target"

static void read_map(int map, void *ms)
{
	__u32 key = 0, value;

	/* One that is just being loaded has none yet. */
	if (!bpf_map_lookup_elem(map, &key, &value) && value)
		*(unsigned int *)ms = value;
}

/* In BPF only root can read it. */
unsigned int target_ms(void)
{
	unsigned int ms = FLOWER_TARGET_MS;
	char text[16];

	if (controller_form() == FORM_BPF)
		maps_visit(TARGET_MAP, read_map, &ms);
	read_text(TARGET_PARAMETER, text, sizeof(text));
	return strtoul(text, NULL, 10) ?: ms;
}

void target_write_map(int map, void *ms)
{
	bpf_map_update_elem(map, &(__u32){ 0 }, ms, BPF_ANY);
}

/* For running connections too, whichever form and version each has. */
int target_set(unsigned int ms)
{
	char text[16];

	maps_visit(TARGET_MAP, target_write_map, &ms);
	snprintf(text, sizeof(text), "%u", ms);
	return controller_form() == FORM_MODULE ? write_setting(TARGET_PARAMETER, text) : 0;
}
