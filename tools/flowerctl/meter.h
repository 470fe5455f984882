/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF programs count of a job's traffic, and keep to hold it to --max-rate. */
#ifndef METER_H
#define METER_H

#include <linux/types.h>

enum direction {
	SEND,
	RECEIVE,
	WAYS
};

/**
 * struct meter_way - one direction of all of a job's sockets.  Rates are in bytes a second.
 * @bytes: of IP packets, with their headers and repeats
 * @inner_bytes: the part of @bytes that belongs to jobs within this one
 * @charged_bytes: the part that counts towards @cap
 * @cap: the limit; 0 if none
 * @share: the limit for each connection that keeps all of them at @cap
 * @outer_share: the least @share of the jobs around this one; 0 if none
 * @paid_ns: when all of @charged_bytes will have been within @cap
 * @epoch_ns: when @share was last set
 * @epoch_bytes: @charged_bytes at that time
 * @rtt_us: the longest round trip since then
 * @capped_ns: when the job was last found at @cap
 */
struct meter_way {
	__u64	bytes;
	__u64	inner_bytes;
	__u64	charged_bytes;
	__u64	cap;
	__u64	share;
	__u64	outer_share;
	__u64	paid_ns;
	__u64	epoch_ns;
	__u64	epoch_bytes;
	__u64	rtt_us;
	__u64	capped_ns;
};

struct meter {
	struct meter_way	way[WAYS];
};

#endif /* METER_H */
