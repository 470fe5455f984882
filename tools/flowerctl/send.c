// SPDX-License-Identifier: GPL-2.0-only
/* Put the controller of send.bpf.c into the kernel, and take it out. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "flowerctl.h"
#include "send.skel.h"

/* The maps of send.bpf.c.  Every version must keep these names, to replace the others. */
static const char *const map_names[] = { [MAIN_NAME] = "flower_ops", [SPARE] = "flower_spare" };

/* Returns 0 if the kernel has no controllers in BPF. */
static unsigned int count_control_parameters(const struct btf *btf)
{
	int id = btf__find_by_name_kind(btf, "tcp_congestion_ops", BTF_KIND_STRUCT);
	const struct btf_type *ops, *pointer;

	if (id < 0 || btf__find_by_name(btf, "bpf_struct_ops_tcp_congestion_ops") < 0)
		return 0;
	ops = btf__type_by_id(btf, id);
	for (int i = 0; i < btf_vlen(ops); i++) {
		const struct btf_member *member = btf_members(ops) + i;

		if (strcmp(btf__name_by_offset(btf, member->name_off), "cong_control"))
			continue;
		pointer = btf__type_by_id(btf, member->type);
		return btf_vlen(btf__type_by_id(btf, pointer->type));
	}
	return 0;
}

/* Have the kernel verify it, and change nothing else.  Returns NULL after filling in @why. */
struct send_bpf *send_load(char why[WHY_SIZE])
{
	struct btf *btf = btf__load_vmlinux_btf();
	unsigned int parameters = btf ? count_control_parameters(btf) : 0, ms = target_ms();
	struct send_bpf *bpf = NULL;

	if (!btf) {
		snprintf(why, WHY_SIZE, "this kernel has no BTF");
	} else if (!parameters) {
		snprintf(why, WHY_SIZE, "this kernel has no struct_ops for TCP");
	} else if (!can_see_bpf()) {
		snprintf(why, WHY_SIZE, "it needs root with CAP_SYS_ADMIN, outside a container");
	} else {
		bpf = send_bpf__open();
		if (bpf)
			bpf->rodata->control_parameters = parameters;
		if (bpf && !send_bpf__load(bpf)) {
			target_write_map(bpf_map__fd(bpf->maps.flower_target), &ms);
		} else {
			snprintf(why, WHY_SIZE, "the kernel refused it (%s)", strerror(errno));
			send_bpf__destroy(bpf);
			bpf = NULL;
		}
	}
	btf__free(btf);
	return bpf;
}

/* What is registered stays. */
void send_free(struct send_bpf *bpf)
{
	send_bpf__destroy(bpf);
}

/* If the name is taken, another command has just done this, and that is no failure. */
int send_register(struct send_bpf *bpf, enum send_name name)
{
	struct bpf_link *link;

	link = bpf_map__attach_struct_ops(bpf_object__find_map_by_name(bpf->obj, map_names[name]));
	if (!link)
		return errno == EEXIST ? 0 :
		       fail("cannot register the BPF controller: %s", strerror(errno));
	bpf_link__disconnect(link);
	return bpf_link__destroy(link);
}

static void unregister_map(int map, void *unused)
{
	bpf_map_delete_elem(map, &(__u32){ 0 });
}

/* Whoever registered it.  Connections that have it keep it. */
void send_unregister(enum send_name name)
{
	maps_visit(map_names[name], unregister_map, NULL);
}
