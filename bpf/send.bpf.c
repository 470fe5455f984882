// SPDX-License-Identifier: GPL-2.0-only
/* flower at the sender, for a kernel without the module: the counterpart of tcp_flower.c. */

#include "bpf/core.h"
#include "bpf/pacing.h"
#include "core/alive/upload.h"

APART(alive_upload_round, (struct alive_upload *a, const struct alive_stream *s), (a, s), a && s)
#define alive_upload_round alive_upload_round_apart
APART(alive_unsent_bytes, (u64 rate), (rate), true)
#define alive_unsent_bytes alive_unsent_bytes_apart

#include "bpf/lookouts.h"
#include "kernel/flower_alive.h"
#include "kernel/flower_sight.h"
#include "bpf/shared.h"

/* For the whole host, in two megabytes. */
#define PATHS_MAX	4096
#define PATH_STATE	struct flower_path
#include "bpf/paths.h"

/*
 * Filled in by the loader.  cong_control gained two parameters in 6.10, the start of sending
 * has had a callback of its own since 7.1, and 7.4 asks for a burst's size and not its least.
 */
const u32 control_parameters = 4;
const bool has_tx_start;
const bool has_tso_segs;

/* Only so that the type is in our BTF. */
static struct later_callbacks later_callbacks ATTRIBUTE(used);

struct upload {
	struct upload_report	report;
	struct path_key		key;
	struct path_member	member;
	struct alive_upload	alive;
};

/* The barrier keeps the compiler from taking the value that is written above. */
#define loaded(constant) ({ __auto_type at_ = &(constant); barrier_var(at_); *at_; })

struct {
	__uint(type, BPF_MAP_TYPE_SK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct upload);
} uploads SEC(".maps");

/* target_ms.  Any flowerctl finds it by its name. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u32);
} flower_target SEC(".maps");

/* NULL if there is no memory for it.  A disconnect can leave the last connection's behind. */
static __always_inline struct upload *upload_of(struct sock *sk)
{
	const struct flower_sender *snd = inet_csk_ca(sk);
	struct upload *u;

	if (!snd->cwnd)
		bpf_sk_storage_delete(&uploads, sk);
	u = bpf_sk_storage_get(&uploads, sk, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (u && !u->member.id) {
		u->member.id = flower_socket_id(sk);
		flower_socket_key(sk, &u->key);
	}
	return u;
}

static __always_inline void upload_report(struct upload *u, const struct flower_sender *snd)
{
	u->report.magic = UPLOAD_MAGIC;
	u->report.info = control_report(&snd->control);
	u->report.info.base_ms = snd->base_ms;
	u->report.path_info = sender_path_info(snd);
}

/* The barriers keep the compiler from merging the two reads. */
static __always_inline const struct rate_sample *rate_sample_of(u64 *parameters)
{
	void *rs;

	if (loaded(control_parameters) == 2)
		return (void *)parameters[1];
	barrier_var(parameters);
	rs = (void *)parameters[3];
	barrier_var(rs);
	return rs;
}

/* Not inlined, so that its variables are not on the stack beneath all other calls. */
static ATTRIBUTE(noinline) void upload_keep_alive(struct sock *sk, struct upload *u)
{
	flower_keep_alive(sk, &u->alive, &u->member);
}

SEC("struct_ops/flower_control")
void flower_control(u64 *parameters)
{
	struct sock *sk = (void *)parameters[0];
	struct flower_sender *snd = inet_csk_ca(sk);
	const struct rate_sample *rs = rate_sample_of(parameters);
	struct sender_orders orders;
	struct sender_ack ack = {};
	u32 key = 0, *target_ms;
	struct locked_path *place;
	struct upload *u;

	target_ms = bpf_map_lookup_elem(&flower_target, &key);
	if (!target_ms || !flower_socket_read(sk, rs, &ack))
		return;

	ack.sample.target_us = *target_ms * USEC_PER_MSEC;
	u = upload_of(sk);
	place = u ? path_find(&u->key, &u->member, ack.sample.now_us) : NULL;
	if (place && path_try_lock(&place->lock)) {
		flower_sender_ack(snd, &place->state, &u->member, &ack, &orders);
		if (orders.round_end && flower_socket_yields(sk))
			path_count_in_host(&u->key, &place->state, ack.sample.now_us);
		path_unlock(&place->lock);
	} else {
		flower_sender_ack(snd, NULL, place ? &u->member : NULL, &ack, &orders);
	}
	pacer_obey(sk, &orders, ack.unrepaired);
	if (u && orders.changed)
		upload_report(u, snd);
	if (u && orders.round_end && flower_look_is_due(sk, &u->alive))
		upload_keep_alive(sk, u);
}

SEC("struct_ops/flower_init")
void flower_init(u64 *parameters)
{
	struct sock *sk = (void *)parameters[0];
	struct path_key key = {};
	struct locked_host *place;

	flower_socket_key(sk, &key);
	place = host_take(&key);
	flower_socket_begin(sk, place ? &place->host : NULL, tcp_sk(sk)->tcp_mstamp);
	if (place)
		path_unlock(&place->lock);
	flower_bound_unsent(sk, 0);
}

SEC("struct_ops/flower_release")
void flower_release(u64 *parameters)
{
	struct sock *sk = (void *)parameters[0];
	struct upload *u = bpf_sk_storage_get(&uploads, sk, NULL, 0);
	struct locked_path *place = u ? bpf_map_lookup_elem(&paths, &u->key) : NULL;

	if (place && path_try_lock(&place->lock)) {
		path_leave(&place->state, &u->member);
		path_unlock(&place->lock);
	}
	bpf_sk_storage_delete(&uploads, sk);
	pacer_release(sk);
}

SEC("struct_ops/flower_min_tso")
u32 flower_min_tso(u64 *parameters)
{
	struct sock *sk = (void *)parameters[0];
	struct upload *u = bpf_sk_storage_get(&uploads, sk, NULL, 0);
	u32 least_segs = pacer_before_sending(sk);
	u64 rate = u ? flower_look_out(sk, &u->member.debt) : 0;

	if (rate)
		pacer_slow_down(sk, rate);
	return loaded(has_tso_segs) ? cc_burst_segs(sk, least_segs) : least_segs;
}

SEC("struct_ops/flower_ssthresh")
u32 flower_ssthresh(u64 *parameters)
{
	return cc_ssthresh((void *)parameters[0]);
}

SEC("struct_ops/flower_state")
void flower_state(u64 *parameters)
{
	cc_set_state((void *)parameters[0], parameters[1]);
}

SEC("struct_ops/flower_undo")
u32 flower_undo(u64 *parameters)
{
	return cc_undo_cwnd((void *)parameters[0]);
}

SEC("struct_ops/flower_event")
void flower_event(u64 *parameters)
{
	if (loaded(has_tx_start) || (u32)parameters[1] == CA_EVENT_TX_START)
		flower_restart_after_idle((void *)parameters[0]);
}

#define FLOWER_OPS(its_name) {				\
	.name		= its_name,			\
	.flags		= TCP_CONG_NON_RESTRICTED,	\
	.init		= flower_init,			\
	.release	= flower_release,		\
	.cong_control	= flower_control,		\
	.min_tso_segs	= flower_min_tso,		\
	.ssthresh	= flower_ssthresh,		\
	.set_state	= flower_state,			\
	.undo_cwnd	= flower_undo,			\
	.cwnd_event	= flower_event,			\
}

struct tcp_congestion_ops flower_ops SEC(".struct_ops") = FLOWER_OPS("flower");
struct tcp_congestion_ops flower_spare SEC(".struct_ops") = FLOWER_OPS(SPARE_NAME);

char LICENSE[] SEC("license") = "GPL";
