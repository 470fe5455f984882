// SPDX-License-Identifier: GPL-2.0-only
/* flower at a simulated receiver: the counterpart of flowerctl's BPF programs. */
#include "core/path/host.h"
#include "core/receiver/download.h"
#include "tcp.h"

/* Linux's usual window scale rounds to this. */
#define WINDOW_GRAIN	128
/* Half of SOCK_MIN_RCVBUF. */
#define LEAST_CLAMP	1152

struct download {
	struct receiver		receiver;
	struct path_member	member;
	struct flower_path	*path;
	long			clamp, threshold, edge;
};

void download_start(struct connection *c)
{
	struct download *d = allocate(sizeof(*d));

	d->clamp = INITIAL_WINDOW * MSS;
	d->threshold = d->clamp;
	receiver_start(&d->receiver, 0, d->clamp);
	c->download = d;
}

void download_take(struct connection *c, const struct packet *packet, const struct segment *piece)
{
	struct flower_sample sample = { .target_us = target_us };
	struct download *d = c->download;
	struct flower_decision decision;
	const struct receiver_segment seg = {
		.now_us		= now / NSEC_PER_USEC,
		.seq		= piece->start,
		.end		= piece->start + piece->bytes,
		.packet_bytes	= piece->bytes,
		.expected	= c->received_bytes,
		.tsval		= packet->stamp / NSEC_PER_MSEC,
		.tsecr		= c->log[packet->number % RING].echo / NSEC_PER_MSEC,
		.has_stamps	= c->flow->timestamps,
		.is_pushed	= piece->bytes < MSS,
	};

	/* As in tcp_grow_window(). */
	d->threshold = min(d->threshold + 2 * MSS, d->clamp);
	find_path(c, &d->path, &d->member);
	if (!download_update((struct download_path *)d->path, &d->member, &d->receiver, &seg,
			     &sample, &decision))
		return;
	if (decision.round_end && decision.state == FLOWER_YIELDING)
		host_count(host_of(c), d->path, seg.now_us);
	if (decision.round_timed && trace_log)
		trace_round(c, &decision.report, decision.target_us);
}

/* The right edge for an ACK that leaves now. */
long download_edge(struct connection *c)
{
	struct download *d = c->download;
	struct receiver_ack ack = {
		.now_us		= now / NSEC_PER_USEC,
		.tsval		= now / NSEC_PER_MSEC,
		.has_stamps	= c->flow->timestamps,
	};
	long window;

	d->clamp = max_t(u32, receiver_window(&d->receiver, c->received_bytes), LEAST_CLAMP);
	d->threshold = min(d->threshold, d->clamp);
	window = max(d->threshold, d->edge - c->received_bytes);
	d->edge = c->received_bytes + (window + WINDOW_GRAIN - 1) / WINDOW_GRAIN * WINDOW_GRAIN;
	ack.edge = d->edge;
	receiver_note_ack(&d->receiver, &ack);
	return d->edge;
}

void download_end(struct connection *c)
{
	if (c->download->path)
		path_leave(c->download->path, &c->download->member);
}
