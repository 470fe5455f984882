/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a member owes to the foreground traffic that leaves by its device.  Each such byte stops
 * its pacing clock for the byte's time on the link, which is what a router with strict priority
 * would do to it.  The debt is also the queue that its next packet would meet.
 *
 * BPF can set only the pacing rate, and the stack applies that after a packet has left.  So the
 * packets that find a debt still go, and the pause follows them.  They meet the queue, and we
 * remember when they were sent, so that their delay is not taken for a rival that we cannot see.
 *
 * Only the member's own CPU comes here.  sight.h decides whether the debt is paid.
 */
#ifndef PATH_DEBT_H
#define PATH_DEBT_H

#include "core/flower/scale.h"

/* The longest pause that counted traffic can cause, so that a free link is soon noticed. */
#define DEBT_MAX_NS		(WATCH_PAUSE_US * (u64)MILLI)
/* A longer silence is no pause of ours, and what was counted in it has long left the link. */
#define DEBT_STALE_NS		((PAUSE_MAX_US + USEC_PER_SEC) * (u64)MILLI)
/* A timer that ends a pause is never this late, and TCP calls no shorter silence idle. */
#define DEBT_LINGER_NS		(100 * MICRO)
/* Of IP, TCP and timestamps: they take time on the link too. */
#define DEBT_HEADER_BYTES	52
/* The stack sends a pair at once, or what fits a millisecond.  fq takes another pair ahead. */
#define DEBT_BURST_PACKETS	2U
#define DEBT_BURST_NS		MICRO
/* The 64 slots of the record cover two to four round trips. */
#define DEBT_SLOTS		64
#define DEBT_SLOTS_A_ROUND	32

/**
 * struct debt_look - a connection that is about to send
 * @now_ns: the time
 * @next_ns: when pacing lets its next packet go
 * @rate: its pacing rate without a debt, in bytes per second; at least 1
 * @device: that it sends through; 0 if there is no count for it
 * @seen_bytes: that count, modulo 2^32
 * @sent: its own packets, likewise
 * @mss: the bytes in a full one, 1 to 65535
 * @is_ahead: a qdisc holds packets until their time
 * @is_queued: packets whose time has come still wait in this host
 */
struct debt_look {
	u64	now_ns;
	u64	next_ns;
	u64	rate;
	u32	device;
	u32	seen_bytes;
	u32	sent;
	u32	mss;
	bool	is_ahead;
	bool	is_queued;
};

/**
 * struct debt_account - zero at first
 * @looked_ns: when the count was last read
 * @due_ns: when the next packet may go; 0 if nothing is owed
 * @device: as at that look
 * @seen_bytes: likewise
 */
struct debt_account {
	u64	looked_ns;
	u64	due_ns;
	u32	device;
	u32	seen_bytes;
};

/**
 * struct debt - zero at first
 * @account: what it owes
 * @behind: a bit for each slot of time in which it sent behind a queue, the newest lowest
 * @slot: the number of the newest
 * @sent: as at the last look
 * @seen_us: the link's time that was counted in its round
 * @peak_us: the greatest debt in its round
 * @last_peak_us: and in the one before
 * @was_free: in its round, a look has found none of its packets waiting in this host
 * @packet_ns: from here on the path sets them: the link's time per packet; 0 if unknown
 * @least_us: a smaller debt is no queue to speak of
 * @slot_shift: a slot has 2^this microseconds
 * @charge_pct: of their time that it owes for the bytes
 * @pays: if not, it only keeps the account
 */
struct debt {
	struct debt_account account;
	u64	behind;
	u32	slot;
	u32	sent;
	u32	seen_us;
	u32	peak_us;
	u32	last_peak_us;
	bool	was_free;
	u32	packet_ns;
	u32	least_us;
	u8	slot_shift;
	u8	charge_pct;
	bool	pays;
};

static inline void debt_set_terms(struct debt *d, u32 packet_ns, u32 base_us, u32 least_us)
{
	u8 slot_shift = fls(base_us / DEBT_SLOTS_A_ROUND);

	if (slot_shift != d->slot_shift)
		d->behind = 0;
	d->slot_shift = slot_shift;
	d->packet_ns = packet_ns;
	d->least_us = least_us;
}

/* Bring the record up to @now_us.  The slots that it gains are all behind, or none is. */
static inline void debt_record(struct debt *d, u64 now_us, bool is_behind)
{
	u32 slot = now_us >> d->slot_shift, passed = slot - d->slot;

	d->behind = passed < DEBT_SLOTS ? d->behind << passed : 0;
	if (is_behind)
		d->behind |= passed < DEBT_SLOTS - 1 ? (2ULL << passed) - 1 : ~0ULL;
	d->slot = slot;
}

/* Did a packet that left at @sent_us queue behind counted traffic?  If unknown, assume so. */
static inline bool debt_was_behind(const struct debt *d, u64 sent_us)
{
	u32 age = max_t(s32, d->slot - (u32)(sent_us >> d->slot_shift), 0);

	/* The packet may have been in the qdisc, or in the slot before, when that traffic came. */
	return age < DEBT_SLOTS ? d->behind >> less_or_zero(age, 1) & 3 : d->behind;
}

static inline void debt_start_round(struct debt *d)
{
	d->last_peak_us = d->peak_us;
	d->peak_us = 0;
	d->seen_us = 0;
	d->was_free = false;
	if (!d->last_peak_us)
		d->behind = 0;
}

/* Is there anything for debt_rate() to do?  If not, this look is over. */
static __always_inline bool debt_has_news(struct debt *d, u32 seen_bytes, u64 now_ns)
{
	if (unlikely(d->account.due_ns || seen_bytes != d->account.seen_bytes))
		return true;
	d->account.looked_ns = now_ns;
	return false;
}

/* How long the link takes for the bytes that have been counted since the last look. */
static inline u32 debt_count_ns(struct debt *d, const struct debt_look *l)
{
	const struct debt_account *a = &d->account;
	u64 ns = div_u64((u64)(l->seen_bytes - a->seen_bytes) * d->packet_ns,
			 l->mss + DEBT_HEADER_BYTES);

	if (l->device != a->device || l->now_ns > a->looked_ns + DEBT_STALE_NS)
		return 0;
	d->seen_us = min_t(u64, d->seen_us + div_u64(ns, MILLI), DELAY_MAX_US);
	return min(div_u64(min(ns, DEBT_STALE_NS) * d->charge_pct, 100), 2 * DEBT_MAX_NS);
}

/* Bring the account up to date.  Returns the debt. */
static inline u32 debt_reckon(struct debt *d, const struct debt_look *l, u32 gap_ns)
{
	struct debt_account *a = &d->account;
	u64 free_ns = max(l->next_ns, l->now_ns), due_ns = a->due_ns;
	u32 counted_ns = debt_count_ns(d, l), owed_ns;

	/* Any pause pays off the debt.  So does time, since the queue that it stands for drains. */
	if (due_ns > a->looked_ns)
		due_ns += (u64)(l->sent - d->sent) * (d->pays ? gap_ns : min(gap_ns, d->packet_ns));
	else if (counted_ns)
		due_ns = min(max(l->next_ns, a->looked_ns),
			     a->looked_ns + 2ULL * DEBT_BURST_PACKETS * gap_ns);
	due_ns = min(due_ns + counted_ns, l->now_ns + DEBT_MAX_NS);
	owed_ns = due_ns - min(due_ns, free_ns);
	if (!owed_ns && min(due_ns, l->next_ns) + DEBT_LINGER_NS <= l->now_ns)
		due_ns = 0;

	*a = (struct debt_account) { l->now_ns, due_ns, l->device, l->seen_bytes };
	d->sent = l->sent;
	return owed_ns;
}

/* The pacing rate for the packets that go next. */
static inline u64 debt_rate(struct debt *d, const struct debt_look *l)
{
	u32 gap_ns = clamp_t(u64, div64_u64((u64)l->mss * MILLI * MICRO, l->rate), 1, DEBT_MAX_NS);
	u32 owed_ns = debt_reckon(d, l, gap_ns), owed_us = owed_ns / MILLI;
	u32 packets = max_t(u32, DEBT_BURST_NS / gap_ns, DEBT_BURST_PACKETS) << l->is_ahead;

	debt_record(d, div_u64(l->now_ns, MILLI), owed_us > d->least_us);
	d->peak_us = max(d->peak_us, owed_us);
	d->was_free |= !l->is_queued;
	if (!d->pays || !owed_ns)
		return l->rate;
	return div_u64((u64)l->mss * MILLI * MICRO, gap_ns + owed_ns / packets) ?: 1;
}

#endif /* PATH_DEBT_H */
