/* SPDX-License-Identifier: GPL-2.0-only */
/* core/receiver/receiver.h, in pieces that the verifier can take: see apart.h. */
#ifndef BPF_RECEIVER_H
#define BPF_RECEIVER_H

#include "bpf/core.h"
#include "core/receiver/forward.h"
#include "core/receiver/gaps.h"
#include "core/receiver/marks.h"

APART(marks_time, (struct marks *m, const struct receiver_segment *seg), (m, seg), m && seg)
#define marks_time marks_time_apart
APART_VOID(forward_learn, (struct forward *w, const struct receiver_segment *seg, u32 rtt_us),
	   (w, seg, rtt_us), w && seg)
#define forward_learn forward_learn_apart

#include "core/receiver/receiver.h"

APART(receiver_read, (struct receiver *r, struct bursts *b, const struct receiver_segment *seg,
		      struct flower_sample *s), (r, b, seg, s), r && b && seg && s)
#define receiver_read receiver_read_apart
APART_VOID(receiver_obey, (struct receiver *r, struct bursts *b, const struct flower_decision *d),
	   (r, b, d), r && b && d)
#define receiver_obey receiver_obey_apart

#endif /* BPF_RECEIVER_H */
