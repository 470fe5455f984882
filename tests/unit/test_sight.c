// SPDX-License-Identifier: GPL-2.0-only
/* What a connection pays for the traffic that it can count, and whose traffic that is. */
#include "check.h"
#include "core/flower/sender.h"
#include "core/path/lookout.h"

#define MSS		1448
#define PACKET_BYTES	(MSS + DEBT_HEADER_BYTES)
#define PACKET_NS	1000000
#define RATE		(MSS * 1000)
#define NS_A_SECOND	1000000000ULL

/* It sends pairs, on a link of a packet each millisecond. */
struct pacer {
	struct flower_sender	sender;
	struct debt		debt;
	struct debt_look	look;
};

static struct pacer pacer_of(u32 seen_bytes)
{
	struct pacer p = {
		.sender = { .pacing_rate = RATE, .rtt_us = 100 * MS },
		.debt = { .pays = true, .charge_pct = 100 },
		.look = { .next_ns = NS_A_SECOND, .device = 1, .mss = MSS },
	};

	p.look.seen_bytes = seen_bytes;
	debt_set_terms(&p.debt, PACKET_NS, 100 * MS, 5 * MS);
	return p;
}

/* Returns the pause that follows them. */
static u64 send_pair(struct pacer *p)
{
	p->look.now_ns = p->look.next_ns;
	p->look.next_ns += 2 * MSS * NS_A_SECOND /
			   (flower_sender_look(&p->sender, &p->debt, &p->look) ?: RATE);
	p->look.sent += 2;
	return p->look.next_ns - p->look.now_ns - 2 * PACKET_NS;
}

/* The part of the link that it takes, while the others take @part in bursts @apart_ns apart. */
static double use_beside(struct pacer *p, double part, u64 apart_ns)
{
	u64 start_ns = p->look.next_ns, burst_ns = start_ns;
	u32 sent = p->look.sent;

	while (p->look.next_ns < start_ns + 60 * NS_A_SECOND) {
		for (; burst_ns < p->look.next_ns; burst_ns += apart_ns)
			p->look.seen_bytes += (u32)(part * apart_ns / PACKET_NS * PACKET_BYTES);
		send_pair(p);
	}
	return (double)(p->look.sent - sent) * PACKET_NS / (p->look.next_ns - start_ns);
}

static void it_takes_what_the_count_leaves_however_that_comes(void **state)
{
	static const u64 aparts_ns[] = { PACKET_NS, 33 * PACKET_NS, NS_A_SECOND };

	for (size_t i = 0; i < ARRAY_SIZE(aparts_ns); i++) {
		for (int percent = 0; percent <= 90; percent += 30) {
			/* The count wraps on the way. */
			struct pacer p = pacer_of(U32_MAX - 100000);

			p.look.is_ahead = percent == 60;
			assert_between(use_beside(&p, percent / 100., aparts_ns[i]),
				       0.98 - percent / 100., 1.02 - percent / 100.);
		}
	}
}

static void a_count_that_is_doubted_costs_nothing(void **state)
{
	struct pacer p = pacer_of(0);

	p.debt.pays = false;
	assert_between(use_beside(&p, 0.9, PACKET_NS), 0.999, 1.001);
	assert_false(p.sender.is_held_back);
}

static void no_count_stops_it_or_outlasts_its_end_by_long(void **state)
{
	struct pacer p = pacer_of(0);

	assert_between(use_beside(&p, 100, PACKET_NS), 0.001, 0.002);
	assert_true(p.sender.is_held_back);
	assert_between(use_beside(&p, 0, NS_A_SECOND), 0.95, 1);
	assert_false(p.sender.is_held_back);
}

static void it_keeps_the_speed_that_its_program_needs(void **state)
{
	struct pacer p = pacer_of(0);

	p.sender.least_flight_bytes = 10 * MSS;
	assert_between(use_beside(&p, 2, PACKET_NS), 0.099, 0.101);
}

static void it_owes_nothing_for_another_device_or_for_long_ago(void **state)
{
	struct pacer p = pacer_of(1000000);

	assert_int_equal(send_pair(&p), 0);
	p.look.seen_bytes += 1000000;
	p.look.device = 2;
	assert_int_equal(send_pair(&p), 0);
	p.look.seen_bytes += 100000000;
	p.look.next_ns += 10 * NS_A_SECOND;
	assert_int_equal(send_pair(&p), 0);
	p.look.seen_bytes += 100 * PACKET_BYTES;
	assert_between(send_pair(&p), 99 * PACKET_NS, 101 * PACKET_NS);
}

static void it_remembers_which_packets_went_behind_a_queue(void **state)
{
	struct pacer p = pacer_of(0);
	u64 before_us, behind_us;

	send_pair(&p);
	before_us = p.look.now_ns / 1000;
	for (int i = 0; i < 10; i++)
		send_pair(&p);
	p.look.seen_bytes += 30 * PACKET_BYTES;
	send_pair(&p);
	behind_us = p.look.now_ns / 1000;
	for (int i = 0; i < 20; i++)
		send_pair(&p);
	assert_false(debt_was_behind(&p.debt, before_us));
	assert_true(debt_was_behind(&p.debt, behind_us));
	assert_false(debt_was_behind(&p.debt, p.look.now_ns / 1000));
}

static void a_place_passes_to_another_device_only_when_it_is_stale(void **state)
{
	const u64 first = lookout_device(1, 2), second = lookout_device(2, 2);
	const u32 start = U32_MAX - 5;
	struct lookout l = {};

	assert_false(lookout_is_kept(&l, first, start));
	assert_true(lookout_take(&l, first, start));
	assert_true(lookout_is_kept(&l, first, start + LOOKOUT_STALE_TICKS));
	assert_false(lookout_is_kept(&l, second, start));
	assert_false(lookout_take(&l, second, start + LOOKOUT_STALE_TICKS));
	assert_false(lookout_is_kept(&l, first, start + LOOKOUT_STALE_TICKS + 1));
	assert_true(lookout_take(&l, second, start + LOOKOUT_STALE_TICKS + 1));
	/* Or a place that was last used weeks ago would be closed for weeks. */
	assert_true(lookout_take(&l, first, start + S32_MAX + 2U * LOOKOUT_STALE_TICKS));
}

static void only_what_others_send_our_way_counts(void **state)
{
	struct lookout l = {};

	assert_false(lookout_counts(&l, 7, 1500, true));
	assert_true(lookout_counts(&l, 7, 60, false));
	assert_false(lookout_counts(&l, 8, 1500, false));
	assert_false(lookout_counts(&l, 8, 60, true));
	assert_true(lookout_counts(&l, 7, 60, false));

	assert_false(lookout_knows(&l, 0, false));
	assert_true(lookout_knows(&l, 5, true));
	assert_true(lookout_knows(&l, 5, false));
	assert_false(lookout_knows(&l, 5 + LOOKOUTS, false));
}

/* A lone packet's ACK can only be late, but the queue must not stay at the least that it was. */
static void the_queue_that_users_see_follows_lone_packets_up(void **state)
{
	static const u32 queues_ms[] = { 40, 40, 90, 90, 290, 290, 60 };
	static const u32 seen_ms[] = { 0, 40, 40, 90, 90, 90, 60 };
	struct flower_path path = { .policy.model.base_us = 100 * MS, .sight.trust_ms = 1000 };
	const struct debt debt = { .behind = 3, .peak_us = 100 * MS };

	for (size_t i = 0; i < ARRAY_SIZE(queues_ms); i++) {
		struct flower_sample s = { .acked = 1, .rtt_us = (100 + queues_ms[i]) * MS };

		s.now_us = s.rtt_us;
		s.delay_us = s.rtt_us;
		sight_explain(&path.sight, &debt, &path.policy, &s);
		assert_int_equal(sight_queue_us(&path.sight, 0), seen_ms[i] * MS);
	}
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(it_takes_what_the_count_leaves_however_that_comes),
		CASE(a_count_that_is_doubted_costs_nothing),
		CASE(no_count_stops_it_or_outlasts_its_end_by_long),
		CASE(it_keeps_the_speed_that_its_program_needs),
		CASE(it_owes_nothing_for_another_device_or_for_long_ago),
		CASE(it_remembers_which_packets_went_behind_a_queue),
		CASE(a_place_passes_to_another_device_only_when_it_is_stale),
		CASE(only_what_others_send_our_way_counts),
		CASE(the_queue_that_users_see_follows_lone_packets_up),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
