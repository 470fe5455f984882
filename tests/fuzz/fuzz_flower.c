// SPDX-License-Identifier: GPL-2.0-only
/* flower with its sender.  Nothing here knows a field of the model or the policy. */
#include "core/flower/sender.h"
#include "fuzz.h"

const u32 controller_least_window = 1;

#define SIBLINGS	3

static struct flower_path path;
static struct path_member member;
static struct {
	struct flower_sender	sender;
	struct path_member	member;
} siblings[SIBLINGS];
static struct sender_orders last;
static u32 target_us, mss, repaired_parts, sibling_acks, sibling_lie_us, seen_bytes, seen_step;

void controller_tune(void)
{
	target_us = draw(1, 1000) * MS;
	mss = draw(0, 1) ? draw(1, U16_MAX) : 1448;
	repaired_parts = draw(0, 4);
	/* From what has been drawn, so that stored inputs keep their meaning. */
	sibling_acks = mss % 2 ? mss / 64 : 0;
	sibling_lie_us = mss % 4 == 1 ? 0 : target_us;
	seen_step = mss % 3 || mss == 1448 ? 0 : mss << mss / 3 % 17;
	seen_bytes = 0;
}

u32 controller_cwnd(const void *state)
{
	const struct flower_sender *sender = state;

	/* Before the first ACK it is the stack's. */
	return min(sender->control.events & EVENT_START ? 10 : last.cwnd, PACKETS_MAX);
}

static struct sender_ack describe(const struct ack *ack)
{
	return (struct sender_ack) {
		.sample = {
			.now_us		= ack->now_us,
			.target_us	= target_us,
			.rtt_us		= ack->rtt_us,
			.prior_rtt_us	= ack->was_mid_flow ? ack->min_rtt_us : 0,
			.tsval		= ack->tsval,
			.mss		= mss,
			.acked		= ack->acked,
			.delivered_bytes = (u64)details.delivered * mss & U32_MAX,
			.delivered	= details.delivered,
			.trip_packets	= details.trip_packets,
			.in_flight	= details.in_flight,
			.peak_flight	= ack->flight,
			.lost		= details.lost,
			.holes		= details.holes,
			.has_tsval	= ack->has_tsval,
			.app_limited	= details.app_limited,
			.sacks		= details.sacks,
			.recovering	= ack->recovering,
			.ecn_echo	= details.ecn_echo,
			.is_drained	= details.app_limited && !details.in_flight,
		},
		.unrepaired	= details.holes - details.holes * repaired_parts / 4,
		.outstanding	= min(details.in_flight + details.holes, PACKETS_MAX),
		.ssthresh	= ack->ssthresh,
		.srtt_us	= ack->rtt_us,
	};
}

/* Other members have the same ACKs for a while, with delays of their own, and then vanish. */
static void ack_a_sibling(const struct ack *ack)
{
	struct sender_ack described = describe(ack);
	u32 index = sibling_acks-- % SIBLINGS;
	struct sender_orders orders;

	if (ack->rtt_us)
		described.sample.rtt_us = min(ack->rtt_us + index * sibling_lie_us, DELAY_MAX_US);
	siblings[index].member.id = 2 + index;
	siblings[index].sender.control.events = ack->events;
	flower_sender_ack(&siblings[index].sender, &path, &siblings[index].member, &described,
			  &orders);
	require(orders.cwnd && orders.pacing_rate && orders.pause_us <= PAUSE_MAX_US,
		"every member may send");
}

/* The count grows with the peer's clock, which the input chooses, and so comes in any pattern. */
static void look(struct flower_sender *sender, const struct ack *ack)
{
	struct debt_look look = {
		.now_ns		= ack->now_us * MILLI,
		.next_ns	= (ack->now_us + last.pause_us) * MILLI,
		.device		= 1,
		.sent		= details.delivered,
		.mss		= mss,
		.is_ahead	= details.sacks,
		.is_queued	= !details.app_limited,
	};
	u64 rate;

	if (!details.is_calm)
		seen_bytes = (seen_bytes + (u64)seen_step * (ack->tsval % 4)) & U32_MAX;
	look.seen_bytes = seen_bytes;
	if (!debt_has_news(&member.debt, seen_bytes, look.now_ns))
		return;
	rate = flower_sender_look(sender, &member.debt, &look);
	require(rate <= sender->pacing_rate, "a count never makes it faster");
	require(!rate || rate >= min_t(u64, sender->pacing_rate, mss / 3),
		"nor stops it for longer than a few seconds");
	last.needs_timer = !sender->clocked || sender->is_held_back;
}

void controller_ack(void *state, const struct ack *ack)
{
	struct sender_ack described = describe(ack);
	struct flower_sender *sender = state;
	struct sender_orders orders;
	bool blind = !sender->path && details.no_memory;

	if (!sender->path) {
		memset(&path, 0, sizeof(path));
		memset(siblings, 0, sizeof(siblings));
		member = (struct path_member) { .id = 1 };
	} else if (sibling_acks) {
		ack_a_sibling(ack);
	}
	/* The driver has taken them out, as the glue does for the other controllers. */
	sender->control.events = ack->events;
	flower_sender_ack(sender, blind ? NULL : &path, blind ? NULL : &member, &described,
			  &orders);

	require(orders.changed ||
		(!ack->events && !orders.pause_us && !orders.trace && orders.cwnd == last.cwnd &&
		 orders.pacing_rate == last.pacing_rate && orders.needs_timer == last.needs_timer),
		"orders that claim to be the last ones are");
	last = orders;
	require(orders.cwnd, "cwnd lets something be sent");
	require(orders.cwnd <= max(blind ? 2 : PACKETS_MAX + 1,
				   details.in_flight + described.unrepaired),
		"only repairs take cwnd beyond its bound");
	require(orders.pacing_rate, "the pacing rate is never zero, which would mean no pacing");
	require(orders.pause_us <= PAUSE_MAX_US, "the pause is within its bounds");
	require(orders.needs_timer || !orders.pause_us, "a pause has the timer");
	if (!blind)
		look(sender, ack);
}
