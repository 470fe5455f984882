/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A link that follows a schedule: when a packet may leave the queue, and when it
 * then arrives.  The qdisc and the simulator share it, so it knows no packet but
 * by its size.  Times are nanoseconds since the start of the run, and never go back.
 *
 * testbed/run/schedule.py writes the schedule: the header, the steps, the lags.
 */
#ifndef REPLAY_H
#define REPLAY_H

#include <linux/types.h>

#define REPLAY_NEVER		(~0ULL)
#define REPLAY_MAX_LEAD_FRAMES	1000

/* Credit counts 10^-9 byte, so that a rate earns a whole number each nanosecond. */
#define REPLAY_BYTE		1000000000ULL

/* From @at_ns the link has @bytes_per_s, and at that moment may send @lump_bytes. */
struct replay_step {
	__u64	at_ns;
	__u32	bytes_per_s;
	__u32	lump_bytes;
};

/* What leaves the queue from @at_ns on is delayed by @delay_ns. */
struct replay_lag {
	__u64	at_ns;
	__u64	delay_ns;
};

/**
 * struct replay_schedule - one direction of the link
 * @steps: how many follow.  With none, and no frames, there is no bottleneck
 * @steps_loop_ns: when they start over; 0 if the last one stays
 * @lags: how many follow the steps
 * @lags_loop_ns: when they start over; 0 if the last one stays
 * @burst_bytes: the most credit that a rate gathers
 * @frame_ns: above 0, capacity is on demand, in frames of this length
 * @lead_frames: how long a request takes to be granted
 * @fixed_bytes: what each frame has unasked
 * @frame_bytes: the most that a frame has
 * @late_share: of the packets, in 2^-32, that fall behind later ones
 * @late_ns: by how much
 * @seed: picks them
 */
struct replay_schedule {
	__u64	steps;
	__u64	steps_loop_ns;
	__u64	lags;
	__u64	lags_loop_ns;
	__u64	burst_bytes;
	__u64	frame_ns;
	__u64	lead_frames;
	__u64	fixed_bytes;
	__u64	frame_bytes;
	__u64	late_share;
	__u64	late_ns;
	__u64	seed;
};

struct replay {
	const struct replay_schedule	*schedule;
	const struct replay_step	*steps;
	const struct replay_lag		*lags;

	__u64	step;		/* the next one, or frame, counted over all loops */
	__u64	bytes_per_s;
	__u64	credit;
	__u64	credit_ns;	/* until when it has been earned */

	__u64	asked_bytes;	/* the sum of @asked */
	__u32	asked[REPLAY_MAX_LEAD_FRAMES];

	__u64	lag;		/* the next one, counted over all loops */
	__u64	delay_ns;
	__u64	arrival_ns;	/* of the latest packet that is in order */
	__u64	dice;
};

/* @r is zeroed.  Returns whether the @size bytes at @schedule are a whole schedule. */
static inline bool replay_init(struct replay *r, const struct replay_schedule *schedule,
			       __u64 size)
{
	if (size < sizeof(*schedule) || schedule->steps > size || schedule->lags > size ||
	    size != sizeof(*schedule) + schedule->steps * sizeof(*r->steps) +
		    schedule->lags * sizeof(*r->lags))
		return 0;
	r->schedule = schedule;
	r->steps = (const void *)(schedule + 1);
	r->lags = (const void *)(r->steps + schedule->steps);
	r->dice = schedule->seed;
	return !schedule->frame_ns ||
	       (schedule->lead_frames && schedule->lead_frames <= REPLAY_MAX_LEAD_FRAMES);
}

static inline __u64 replay_min(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static inline __u64 replay_next_step_ns(const struct replay *r)
{
	const struct replay_schedule *s = r->schedule;

	if (s->frame_ns)
		return r->step * s->frame_ns;
	if (r->step >= s->steps && !s->steps_loop_ns)
		return REPLAY_NEVER;
	return r->step / s->steps * s->steps_loop_ns + r->steps[r->step % s->steps].at_ns;
}

static inline void replay_earn(struct replay *r, __u64 now_ns)
{
	__u64 most = r->schedule->burst_bytes * REPLAY_BYTE;

	if (r->bytes_per_s) {
		__u64 elapsed_ns = replay_min(now_ns - r->credit_ns, most / r->bytes_per_s + 1);

		r->credit = replay_min(r->credit + elapsed_ns * r->bytes_per_s, most);
	}
	r->credit_ns = now_ns;
}

/*
 * A frame has its fixed share and what was asked @lead_frames ago.  It asks for
 * the backlog less half of what is asked for already.
 */
static inline __u64 replay_frame_bytes(struct replay *r, __u64 backlog_bytes)
{
	const struct replay_schedule *s = r->schedule;
	__u32 *slot = &r->asked[r->step % s->lead_frames];
	__u64 granted_bytes = *slot;

	r->asked_bytes -= granted_bytes;
	*slot = replay_min(backlog_bytes - replay_min(backlog_bytes, r->asked_bytes / 2),
			   s->frame_bytes - s->fixed_bytes);
	r->asked_bytes += *slot;
	return s->fixed_bytes + granted_bytes;
}

/* Catch up with the time.  The queue has held @backlog_bytes since the last call. */
static inline void replay_advance(struct replay *r, __u64 now_ns, __u64 backlog_bytes)
{
	const struct replay_schedule *s = r->schedule;
	__u64 at_ns;

	for (; (at_ns = replay_next_step_ns(r)) <= now_ns; r->step++) {
		replay_earn(r, at_ns);
		if (s->frame_ns) {
			r->credit += replay_frame_bytes(r, backlog_bytes) * REPLAY_BYTE;
		} else {
			const struct replay_step *step = &r->steps[r->step % s->steps];

			r->bytes_per_s = step->bytes_per_s;
			r->credit += step->lump_bytes * REPLAY_BYTE;
			/* A hold. */
			if (!step->bytes_per_s && !step->lump_bytes)
				r->credit = 0;
		}
		/* A lump that finds nothing to send is lost. */
		if (!backlog_bytes && !r->bytes_per_s)
			r->credit = 0;
	}
	replay_earn(r, now_ns);
}

/* When to ask again about a packet of @bytes: the time of the last advance if it may go. */
static inline __u64 replay_ready_ns(const struct replay *r, __u64 bytes)
{
	__u64 lack = bytes * REPLAY_BYTE - replay_min(bytes * REPLAY_BYTE, r->credit);

	if (!lack || (!r->schedule->steps && !r->schedule->frame_ns))
		return r->credit_ns;
	if (!r->bytes_per_s)
		return replay_next_step_ns(r);
	return replay_min(r->credit_ns + (lack - 1) / r->bytes_per_s + 1, replay_next_step_ns(r));
}

/* A packet of @bytes leaves, and @backlog_bytes stay.  Returns when it arrives, in order. */
static inline __u64 replay_send(struct replay *r, __u64 bytes, __u64 backlog_bytes)
{
	const struct replay_schedule *s = r->schedule;

	r->credit -= replay_min(bytes * REPLAY_BYTE, r->credit);
	if (!backlog_bytes && !r->bytes_per_s)
		r->credit = 0;

	for (; r->lag < s->lags || s->lags_loop_ns; r->lag++) {
		const struct replay_lag *lag = &r->lags[r->lag % s->lags];

		if (r->lag / s->lags * s->lags_loop_ns + lag->at_ns > r->credit_ns)
			break;
		r->delay_ns = lag->delay_ns;
	}
	if (r->arrival_ns < r->credit_ns + r->delay_ns)
		r->arrival_ns = r->credit_ns + r->delay_ns;
	return r->arrival_ns;
}

/* Is the packet just sent one of those that come @late_ns late?  Knuth's MMIX generator. */
static inline bool replay_is_late(struct replay *r)
{
	r->dice = r->dice * 6364136223846793005ULL + 1442695040888963407ULL;
	return r->dice >> 32 < r->schedule->late_share;
}

#endif /* REPLAY_H */
