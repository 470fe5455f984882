// SPDX-License-Identifier: GPL-2.0-only
/*
 * LEDBAT++ at the receiver, as RFC 9840 proposes, to compare flower with.  It has
 * flower's back end, and so sees the delay of the data's way alone.
 */
#include "core/delay.h"
#include "bpf/apart.h"

/* The verifier does not know that the counts stay within the array. */
static __always_inline bool is_in_bounds(const struct delay_filter *f)
{
	return f && f->valid <= ARRAY_SIZE(f->older) && f->this_round <= ARRAY_SIZE(f->older);
}

APART(delay_filter_us, (struct delay_filter *f, u32 us, u32 end), (f, us, end), is_in_bounds(f))
#define delay_filter_us delay_filter_us_apart

#include "published/ledbatpp.h"
#include "bpf/receiver.h"

struct lone_download {
	struct ledbatpp	pp;
	struct bursts	bursts;
};

#define DOWNLOAD_CONTROLLER struct lone_download
#include "bpf/packets.h"

/* The draft's. */
#define TARGET_US	60000

static const struct ledbatpp_params params = { .target_us = TARGET_US };

APART_VOID(ledbatpp_ack, (struct ledbatpp *pp, const struct ack *ack), (pp, ack, &params),
	   pp && ack)

static void download_decide(struct download *d, const struct flower_sample *s,
			    struct flower_decision *decision)
{
	struct control *c = &d->controller.pp.ledbat.control;
	const struct ack ack = {
		.now_us		= s->now_us,
		.rtt_us		= s->rtt_us,
		.min_rtt_us	= d->receiver.forward.least_us ?: DELAY_MAX_US,
		.acked		= s->acked,
		.flight		= receiver_used_bytes(&d->receiver) / s->mss + 1,
		.ssthresh	= PACKETS_MAX,
		.events		= s->events & ~EVENT_UNDO,
		.round_end	= s->trip_packets,
		.recovering	= s->recovering,
	};

	if (s->events & EVENT_START)
		window_set(c, WINDOW_PAIR, WINDOW_PAIR);
	ledbatpp_ack_apart(&d->controller.pp, &ack);
	/* The RFC has no least rate. */
	d->receiver.alive.owed_bytes = 0;
	/* It spreads its own changes, so they take effect at once, as a train's do. */
	decision->train = true;
	decision->flight_bytes = (u64)window_packets(c) * s->mss;
}

static void download_take(struct download *d, const struct receiver_segment *seg)
{
	struct bursts *bursts = &d->controller.bursts;

	if (!receiver_read(&d->receiver, bursts, seg, &d->sample))
		return;
	download_decide(d, &d->sample, &d->decision);
	receiver_obey(&d->receiver, bursts, &d->decision);
	download_report(d);
	receiver_advance(&d->receiver, bursts);
}

SEC("sockops")
int ledbatpp_sockops(struct bpf_sock_ops *ops)
{
	window_sockops(ops, DOWNLOAD_STEERED, U32_MAX);
	return ALLOW;
}

char LICENSE[] SEC("license") = "GPL";
