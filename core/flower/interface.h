/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The contract between flower and a back end.  A sample goes into
 * path_update(), and a decision comes out.  Neither says how the packets were
 * seen or how a rate is enforced, so the back end can be a sender or a receiver.
 */
#ifndef FLOWER_INTERFACE_H
#define FLOWER_INTERFACE_H

#include "core/control.h"

/* Somewhat less than the shortest delayed-ACK timer. */
#define ACK_TIMER_US	30000
/* Linux's longest. */
#define ACK_TIMER_MAX_US 200000

/* The longest silence, however low the rate: a free link must not go unnoticed. */
#define PAUSE_MAX_US	8000000

/**
 * struct flower_sample - news of a delivery.  Counts of packets are at most PACKETS_MAX.
 * @now_us: when it came
 * @target_us: the queuing delay that the user allows, 1 to 1000 ms
 * @rtt_us: round trip of the newest packet delivered, from 1 to DELAY_MAX_US,
 *	    or 0 if it could not be timed
 * @prior_rtt_us: if the connection had sent data before flower took over, its least
 *		  round trip, and else 0.  Read only until a sample has had @rtt_us.
 * @tsval: the peer's clock, if @has_tsval
 * @mss: the bytes in a full packet, 1 to 65535
 * @acked: packets newly delivered
 * @delivered_bytes: the payload delivered up to the first hole, modulo 2^32
 * @delivered: packets delivered since the connection began, modulo 2^32
 * @trip_packets: packets delivered since the newest of them was sent, these
 *		  included; 0 if unknown
 * @in_flight: packets still in the network.  Only the sender's back end reads it.
 * @peak_flight: the most packets in use in the last round trip.  Read only when a
 *		 round ends, like @app_limited.
 * @lost: packets newly found lost
 * @holes: packets lost and not yet delivered
 * @restart_window: with EVENT_START or EVENT_IDLE, the window that
 *		    the transport would go on from, in WINDOW_UNITs
 * @events: EVENT_* bits since the previous sample.  The first has EVENT_START.
 * @has_tsval: it carries a timestamp
 * @app_limited: the program had run out of data when the newest packet was sent
 * @sacks: the receiver has a hole, and so answers every packet at once
 * @recovering: the transport is still answering a loss or an ECN echo
 * @ecn_echo: it echoes an ECN mark.  Read only with @events or @lost.
 * @half_pair: packets go one pair at a time, and one of the two is still out
 * @is_drained: all that the program has written has arrived
 * @hidden_us: the queue that the back end has taken off @rtt_us.  Read only with a loss.
 * @own_round_end: from here on the path fills them in: it ends the connection's round
 * @round_end: and the path's
 * @delay_us: if there is an @rtt_us, that less the reverse queue
 * @path_delivered: like @delivered, for all members
 * @others: how many other members are sending.  The light count as one, as do the waiting.
 * @stretch: the reverse queue as a share of the delay, in STRETCH_UNITs
 * @tick_us: how finely that queue is known
 */
struct flower_sample {
	u64	now_us;
	u32	target_us;
	u32	rtt_us;
	u32	prior_rtt_us;
	u32	tsval;
	u32	mss;
	u32	acked;
	u32	delivered_bytes;
	u32	delivered;
	u32	trip_packets;
	u32	in_flight;
	u32	peak_flight;
	u32	lost;
	u32	holes;
	u32	restart_window;
	u8	events;
	bool	has_tsval;
	bool	app_limited;
	bool	sacks;
	bool	recovering;
	bool	ecn_echo;
	bool	half_pair;
	bool	is_drained;
	u32	hidden_us;
	bool	own_round_end;
	bool	round_end;
	u32	delay_us;
	u32	path_delivered;
	u32	others;
	u32	stretch;
	u32	tick_us;
};

/**
 * struct flower_decision - how much to send from now on
 * @rate: in bytes per second; at least 1
 * @flight_bytes: the limit on the flight, from 1 byte to PACKETS_MAX packets.  A
 *		  part of a packet is to be met on average.
 * @report: for get_info and the trace event
 * @packet_us: the bottleneck's time per packet; 0 if unknown
 * @target_us: for the trace event: the queuing delay now aimed for
 * @path: as in struct flower_path_info
 * @seen_pct: likewise
 * @state: the policy's enum flower_state, which back ends go by; @report's is for users
 * @round_end: this sample ended a round trip of the connection's
 * @round_timed: and that round had a delay, so @report is worth tracing
 * @train: send the flight back to back, whatever @rate is, to time the link
 * @waits: it is another member's turn: send as little as can be, for no delay counts
 * @shallow: the buffer has no room for a packet beyond the limit
 * @queue_stands: our queue stands on a quiet path, so deliveries are evenly spaced
 */
struct flower_decision {
	u64	rate;
	u64	flight_bytes;
	struct flower_info report;
	u32	packet_us;
	u32	target_us;
	u16	path;
	u8	seen_pct;
	u8	state;
	bool	round_end;
	bool	round_timed;
	bool	train;
	bool	waits;
	bool	shallow;
	bool	queue_stands;
};

#endif /* FLOWER_INTERFACE_H */
