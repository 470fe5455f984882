// SPDX-License-Identifier: GPL-2.0-only
/* Put a job's BPF programs on a cgroup, and prove that they work. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "job/job.h"
#include "meter.skel.h"
#include "policy.skel.h"
#include "receive.skel.h"

/*
 * Not through a link, so the programs stay for as long as the cgroup does,
 * whatever becomes of us.  Returns -1 with errno set.
 */
static int programs_attach(const struct bpf_object *bpf, int cgroup, unsigned int flags)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf) {
		if (bpf_prog_attach(bpf_program__fd(program), cgroup,
				    bpf_program__expected_attach_type(program), flags))
			return -1;
	}
	return 0;
}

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
 * systemd filters and counts a unit's packets at the same hooks, so ours go beside its
 * programs.  Returns 0 or a negative errno, as libbpf does.
 */
static int programs_attach_beside(const struct bpf_object *bpf, int cgroup)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf)
		detach_namesakes(program, cgroup);
	if (!programs_attach(bpf, cgroup, BPF_F_ALLOW_MULTI))
		return 0;
	refusal_note(errno == EPERM ? "another program has their hook to itself" : strerror(errno));
	return -EBUSY;
}

/* Returns 0 or a negative errno. */
static int follow_outer(struct meter_bpf *bpf, __u32 outer_id)
{
	int outer = bpf_map_get_fd_by_id(outer_id), error;

	bpf->bss->is_nested = true;
	error = outer < 0 ? outer : bpf_map__reuse_fd(bpf->maps.outer_meter, outer);
	close(outer);
	return error;
}

/* @outer_id is the meter of the job around, or 0.  Returns -1 with errno set. */
static int attach_meter(const struct policy_bpf *policy, __u32 outer_id, int dir)
{
	struct meter_bpf *bpf = meter_bpf__open();
	int error;

	if (!bpf)
		return -1;
	error = (outer_id ? follow_outer(bpf, outer_id) : 0) ?:
		bpf_map__reuse_fd(bpf->maps.meter, bpf_map__fd(policy->maps.meter)) ?:
		bpf_map__reuse_fd(bpf->maps.holds, bpf_map__fd(policy->maps.holds)) ?:
		meter_bpf__load(bpf) ?: programs_attach_beside(bpf->obj, dir);
	meter_bpf__destroy(bpf);
	errno = -error;
	return error ? -1 : 0;
}

/* A job can do without, unless it is to be held back, or one around it may be. */
static int meter_job(struct job *job, const struct policy_bpf *bpf, int dir)
{
	struct found_policy outer;
	char parent[PATH_MAX];

	policy_find(cgroup_parent(job->cgroup, parent), true, &outer);
	job->has_meter = !attach_meter(bpf, outer.meter_id, dir);
	if (job->has_meter)
		return 0;
	fail("bytes can be neither counted nor capped: the kernel refused the BPF programs: %s",
	     refusal_cause());
	return outer.meter_id ? -1 : 0;
}

/* Returns -1 with errno set. */
static int attach_receiver(const struct policy_bpf *policy, int dir)
{
	struct receive_bpf *bpf = receive_bpf__open();
	int error;

	if (!bpf)
		return -1;
	bpf->bss->target_us = target_ms() * USEC_PER_MSEC;
	error = bpf_map__reuse_fd(bpf->maps.downloads, bpf_map__fd(policy->maps.downloads)) ?:
		receive_bpf__load(bpf) ?: programs_attach_beside(bpf->obj, dir);
	receive_bpf__destroy(bpf);
	errno = -error;
	return error ? -1 : 0;
}

static int steer_downloads(const struct policy_bpf *bpf, int dir)
{
	if (bpf->data->policy.receive != DOWNLOAD_STEERED || !attach_receiver(bpf, dir))
		return 0;
	return fail("the kernel refused the BPF programs for downloads (try --only send): %s",
		    refusal_cause());
}

/*
 * With BPF_F_ALLOW_OVERRIDE, a restarted service replaces its old programs, and of
 * nested policies the innermost runs: see nesting.c.
 */
static int attach_all(struct job *job, const struct policy_bpf *bpf)
{
	int dir = open(job->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC), error;

	if (dir < 0)
		return fail("cannot open the cgroup %s: %s", job->cgroup, strerror(errno));

	error = steer_downloads(bpf, dir) ?: meter_job(job, bpf, dir);
	if (!error && programs_attach(bpf->obj, dir, BPF_F_ALLOW_OVERRIDE))
		error = fail("cannot attach a BPF program to %s: %s", job->cgroup, strerror(errno));
	close(dir);
	return error;
}

/* To @job->cgroup.  It also gives the job its memory. */
int policy_attach(struct job *job)
{
	struct policy_bpf *bpf = policy_bpf__open();
	int memory, error;

	if (!bpf)
		return fail("libbpf cannot read the BPF programs: %s", refusal_cause());
	bpf->data->policy = job->policy;
	memory = memory_create(&job->memory);
	if (memory < 0 || bpf_map__reuse_fd(bpf->maps.meter, memory) || policy_bpf__load(bpf))
		error = fail("the kernel refused the BPF programs: %s", refusal_cause());
	else
		error = attach_all(job, bpf);
	job->refusals = error ? -1 : fcntl(bpf_map__fd(bpf->maps.refusals), F_DUPFD_CLOEXEC, 3);
	close(memory);
	policy_bpf__destroy(bpf);
	return error;
}

static int verify_socket(int sock, const struct policy *policy)
{
	char cc[CC_NAME_SIZE] = "";
	socklen_t cc_size = sizeof(cc) - 1, tos_size = sizeof(int);
	int tos = 0;

	getsockopt(sock, IPPROTO_TCP, TCP_CONGESTION, cc, &cc_size);
	if (*policy->cc && strcmp(cc, policy->cc) && strcmp(cc, SPARE_NAME))
		return fail("a trial socket kept '%s': BPF may not select '%s'", cc, policy->cc);

	getsockopt(sock, IPPROTO_IP, IP_TOS, &tos, &tos_size);
	if (policy->mark && tos != TOS_LE)
		return fail("a trial socket was not marked DSCP LE: try --no-mark");
	return 0;
}

/*
 * Try it from inside the cgroup.  A listener needs no peer and no interface that is up, and
 * without bind() it passes a unit's SocketBindDeny=.
 */
int policy_verify(const struct policy *policy)
{
	int sock = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), error;

	if (sock < 0 || setsockopt(sock, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof("lo")) ||
	    listen(sock, 0))
		error = fail("cannot open a trial socket: %s", strerror(errno));
	else
		error = verify_socket(sock, policy);
	close(sock);
	return error;
}

const char *policy_try(void)
{
	struct policy_bpf *bpf = policy_bpf__open_and_load();
	const char *cause = bpf ? NULL : refusal_cause();

	policy_bpf__destroy(bpf);
	return cause;
}

const char *receive_try(void)
{
	struct receive_bpf *bpf = receive_bpf__open_and_load();
	const char *cause = bpf ? NULL : refusal_cause();

	receive_bpf__destroy(bpf);
	return cause;
}

const char *meter_try(void)
{
	struct meter_bpf *bpf = meter_bpf__open_and_load();
	const char *cause = bpf ? NULL : refusal_cause();

	meter_bpf__destroy(bpf);
	return cause;
}
