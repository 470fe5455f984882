/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading and setting a socket's options from BPF. */
#ifndef BPF_OPTIONS_H
#define BPF_OPTIONS_H

#include <linux/bpf.h>
#include <linux/in.h>
#include <linux/tcp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

/* What a cgroup's program returns. */
#define ALLOW	1
#define DENY	0

#define FAMILY_INET	2	/* <sys/socket.h> does not compile for BPF */

/* 0 if the socket has no such option. */
static __always_inline int get_int(void *sk, int level, int name)
{
	int value = 0;

	bpf_getsockopt(sk, level, name, &value, sizeof(value));
	return value;
}

static __always_inline long set_int(void *sk, int level, int name, int value)
{
	return bpf_setsockopt(sk, level, name, &value, sizeof(value));
}

#endif /* BPF_OPTIONS_H */
