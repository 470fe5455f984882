// SPDX-License-Identifier: GPL-2.0-only
/* Put the controller of send.bpf.c into the kernel, and take it out. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "job/job.h"
#include "send.skel.h"

#define OPS	"tcp_congestion_ops"

/* The maps of send.bpf.c.  Every version must keep these names, to replace the others. */
static const char *const map_names[] = { [MAIN_NAME] = "flower_ops", [SPARE] = "flower_spare" };

/* Of the struct @name in @btf; or NULL. */
static const struct btf_member *find_member(const struct btf *btf, const char *name,
					    const char *member)
{
	int id = btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT);
	const struct btf_type *type = id < 0 ? NULL : btf__type_by_id(btf, id);

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return &btf_members(type)[i];
	}
	return NULL;
}

static unsigned int count_control_parameters(const struct btf *kernel)
{
	const struct btf_member *control = find_member(kernel, OPS, "cong_control");

	return btf_vlen(btf__type_by_id(kernel, btf__type_by_id(kernel, control->type)->type));
}

/*
 * If the kernel has the callback @later, give it what we wrote for @earlier.  libbpf matches
 * callbacks by name, and before 1.4 refuses any that the kernel lacks, even an unused one.
 */
static bool follow_renaming(struct send_bpf *bpf, const struct btf *kernel, const char *earlier,
			    const char *later)
{
	const struct btf *own = bpf_object__btf(bpf->obj);

	if (!find_member(kernel, OPS, later))
		return false;
	((struct btf_member *)find_member(own, OPS, earlier))->name_off =
		find_member(own, "later_callbacks", later)->name_off;
	return true;
}

static struct send_bpf *load_for(const struct btf *kernel, char why[WHY_SIZE])
{
	struct send_bpf *bpf = send_bpf__open();
	unsigned int ms = target_ms();

	if (bpf) {
		bpf->rodata->control_parameters = count_control_parameters(kernel);
		bpf->rodata->has_tx_start = follow_renaming(bpf, kernel, "cwnd_event",
							    "cwnd_event_tx_start");
		bpf->rodata->has_tso_segs = follow_renaming(bpf, kernel, "min_tso_segs",
							    "tso_segs");
	}
	if (!bpf || send_bpf__load(bpf)) {
		snprintf(why, WHY_SIZE, "the kernel refused it: %s", refusal_cause());
		send_bpf__destroy(bpf);
		return NULL;
	}
	target_write_map(bpf_map__fd(bpf->maps.flower_target), &ms);
	return bpf;
}

/* Have the kernel verify it, and change nothing else.  Returns NULL after filling in @why. */
struct send_bpf *send_load(char why[WHY_SIZE])
{
	struct btf *btf = btf__load_vmlinux_btf();
	struct send_bpf *bpf = NULL;

	if (!btf)
		snprintf(why, WHY_SIZE, "this kernel has no BTF");
	else if (btf__find_by_name(btf, "bpf_struct_ops_" OPS) < 0)
		snprintf(why, WHY_SIZE, "this kernel has no struct_ops for TCP");
	else if (!can_see_bpf())
		snprintf(why, WHY_SIZE, "it needs root with CAP_SYS_ADMIN, outside a container");
	else
		bpf = load_for(btf, why);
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
	if (name == MAIN_NAME)
		sight_attach(bpf_map__fd(bpf->maps.lookouts));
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
	if (name == MAIN_NAME)
		sight_detach();
	maps_visit(map_names[name], unregister_map, NULL);
}
