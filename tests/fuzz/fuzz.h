/* SPDX-License-Identifier: GPL-2.0-only */
/* What driver.c needs of a controller.  Each fuzz_NAME.c provides it. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "path.h"

/* What flower learns of an ACK beyond struct ack.  The driver sets it before each. */
struct ack_details {
	u32	delivered;
	u32	trip_packets;
	u32	in_flight;
	u32	lost;
	u32	holes;
	bool	sacks;
	bool	ecn_echo;
	bool	app_limited;
	bool	no_memory;
	bool	is_calm;	/* the input has ended, and nobody else sends */
};

extern struct ack_details details;

/* A value from the fuzzer's input, in which the limits and small numbers are common. */
u32 draw(u32 least, u32 most);

/* Stop, and keep the input, unless the promise @what holds. */
void require(bool holds, const char *what);

/* Draw each module parameter from its whole range. */
void controller_tune(void);

/* @state is the socket's private area, and starts zeroed. */
void controller_ack(void *state, const struct ack *ack);

/* The packets that it lets an idle sender send. */
u32 controller_cwnd(const void *state);

/* In WINDOW_UNITs. */
extern const u32 controller_least_window;

#endif /* TESTS_FUZZ_H */
