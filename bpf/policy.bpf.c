// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keep every TCP socket of a cgroup in the background.
 *
 *   flower_sockops  applies the policy when a socket listens or connects, and again
 *                   before it sends, if the program has changed a setting
 *   flower_create   keeps out MPTCP, which would undo it
 *
 * A hook on setsockopt() could refuse such a change, but makes the kernel copy the value of
 * every option of every socket, and calls that pass none, as AF_ALG's do, then fail.
 *
 * They also set the window of a download, as receive.bpf.c has worked it out, and hold
 * a connection to its share of --max-rate, as meter.bpf.c has.
 * Only stable context fields are used, so the kernel needs no BTF.
 */
#include <linux/errno.h>
#include <linux/in6.h>

#include "core/path/member.h"
#include "core/receiver/receiver.h"
#include "bpf/shared.h"

#define DOWNLOAD_CONTROLLER struct path_member
#include "bpf/cap.h"

/* The smallest window that does not wait on the peer's delayed-ACK timer. */
#define CRAWL_PACKETS	2

/* Filled in by the loader. */
struct policy policy SEC(".data");

/* The peer's port, as a __u32, of each connection that was made to crawl. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);	/* a multiple of every page size */
} refusals SEC(".maps");

static __always_inline void set_mark(void *sk)
{
	if (!policy.mark)
		return;

	/* An IPv6 socket may carry either family; an IPv4 one refuses the second. */
	set_int(sk, IPPROTO_IP, IP_TOS, TOS_LE);
	set_int(sk, IPPROTO_IPV6, IPV6_TCLASS, TOS_LE);
}

static __always_inline bool has_mark(struct bpf_sock_ops *ops)
{
	return (get_int(ops, IPPROTO_IP, IP_TOS) & TOS_DSCP_MASK) == TOS_LE &&
	       (ops->family == FAMILY_INET ||
		(get_int(ops, IPPROTO_IPV6, IPV6_TCLASS) & TOS_DSCP_MASK) == TOS_LE);
}

static __always_inline void keep_mark(struct bpf_sock_ops *ops)
{
	if (policy.mark && !has_mark(ops)) {
		set_mark(ops);
	} else if (!policy.mark && policy.is_detached && has_mark(ops)) {
		set_int(ops, IPPROTO_IP, IP_TOS, 0);
		set_int(ops, IPPROTO_IPV6, IPV6_TCLASS, 0);
	}
}

static __always_inline bool has_name(void *sk, const char *wanted)
{
	char name[CC_NAME_SIZE] = {};

	bpf_getsockopt(sk, IPPROTO_TCP, TCP_CONGESTION, name, CC_NAME_SIZE);
	for (int i = 0; i < CC_NAME_SIZE; i++) {
		if (name[i] != wanted[i])
			return false;
	}
	return true;
}

/* Read the name back: a locked route fails the call even if it names ours. */
static __always_inline bool select_name(void *sk, char *wanted)
{
	bpf_setsockopt(sk, IPPROTO_TCP, TCP_CONGESTION, wanted, CC_NAME_SIZE);
	return has_name(sk, wanted);
}

/* The spare name exists from before "flower" goes until after it is back. */
static __always_inline bool set_controller(void *sk)
{
	char spare[CC_NAME_SIZE] = SPARE_NAME;

	return select_name(sk, policy.cc) || select_name(sk, spare) || select_name(sk, policy.cc);
}

static __always_inline void keep_controller(void *sk)
{
	char spare[CC_NAME_SIZE] = SPARE_NAME;

	if (!has_name(sk, policy.cc) && !has_name(sk, spare))
		set_controller(sk);
}

/*
 * A route has locked another controller, or ours was unloaded.  It is too late
 * to refuse the connection, but it must not run at full priority.
 */
static __always_inline void crawl(struct bpf_sock_ops *ops)
{
	__u32 port = bpf_ntohl(ops->remote_port);

	set_int(ops, IPPROTO_TCP, TCP_BPF_IW, CRAWL_PACKETS);
	set_int(ops, IPPROTO_TCP, TCP_BPF_SNDCWND_CLAMP, CRAWL_PACKETS);
	bpf_ringbuf_output(&refusals, &port, sizeof(port), 0);
}

SEC("sockops")
int flower_sockops(struct bpf_sock_ops *ops)
{
	window_sockops(ops, policy.receive, cap_sockops(ops));
	if (!*policy.cc)
		return ALLOW;

	switch (ops->op) {
	case BPF_SOCK_OPS_TCP_CONNECT_CB:
		/* In time for the SYN.  A controller would be initialised too early. */
		set_mark(ops);
		break;
	case BPF_SOCK_OPS_TCP_LISTEN_CB:
		set_mark(ops);
		set_controller(ops);
		break;
	case BPF_SOCK_OPS_ACTIVE_ESTABLISHED_CB:
	case BPF_SOCK_OPS_PASSIVE_ESTABLISHED_CB:
		/* After the route's congctl, so the last word is ours. */
		set_mark(ops);
		if (!set_controller(ops))
			crawl(ops);
		break;
	case BPF_SOCK_OPS_HDR_OPT_LEN_CB:
		if (!ops->is_fullsock)
			break;
		keep_mark(ops);
		/* TCP asks for the size of a packet before it decides whether data may leave. */
		if (ops->args[0] == BPF_WRITE_HDR_TCP_CURRENT_MSS)
			keep_controller(ops);
		break;
	}
	return ALLOW;
}

/*
 * MPTCP copies the parent socket's controller and TOS over those of its
 * subflows, and BPF cannot set the parent's.  Answer as a kernel without MPTCP
 * does: programs that try it first, as Go's listeners do, then use TCP.
 */
SEC("cgroup/sock_create")
int flower_create(struct bpf_sock *sk)
{
	if (sk->protocol != IPPROTO_MPTCP)
		return ALLOW;

	bpf_set_retval(-EPROTONOSUPPORT);
	return DENY;
}

char LICENSE[] SEC("license") = "GPL";
