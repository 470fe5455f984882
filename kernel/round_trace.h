/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trace event that every controller fires once per round trip.  Events are
 * named kernel-wide, so each module names its own with ROUND_EVENT; they share
 * one system and one set of fields, which is a stable interface.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM flower

#if !defined(FLOWER_ROUND_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define FLOWER_ROUND_TRACE_H

#include <linux/tracepoint.h>
#include <net/tcp.h>

#include "core/control.h"

TRACE_DEFINE_ENUM(FLOWER_STARTING);
TRACE_DEFINE_ENUM(FLOWER_FILLING);
TRACE_DEFINE_ENUM(FLOWER_HOLDING);
TRACE_DEFINE_ENUM(FLOWER_YIELDING);
TRACE_DEFINE_ENUM(FLOWER_MODE_RTT);
TRACE_DEFINE_ENUM(FLOWER_MODE_OWD);

TRACE_EVENT(ROUND_EVENT,
	    TP_PROTO(const struct sock *sk, const struct control *c, u32 target_us),
	    TP_ARGS(sk, c, target_us),

	    TP_STRUCT__entry(__array(char, cc, TCP_CA_NAME_MAX)
			     __field(u16, sport)
			     __field(u16, dport)
			     __field(u8, state)
			     __field(u8, mode)
			     __field(s16, error)
			     __field(u32, qdelay_us)
			     __field(u32, target_us)
			     __field(s32, trend_us)
			     __field(s32, output)
			     __field(u32, window)
			     __field(u32, cwnd)),

	    TP_fast_assign(memcpy(__entry->cc, inet_csk(sk)->icsk_ca_ops->name,
				  TCP_CA_NAME_MAX);
			   __entry->sport = ntohs(inet_sk(sk)->inet_sport);
			   __entry->dport = ntohs(inet_sk(sk)->inet_dport);
			   __entry->state = c->state;
			   __entry->mode = c->mode;
			   __entry->error = c->error;
			   __entry->qdelay_us = c->qdelay_us;
			   __entry->target_us = target_us;
			   __entry->trend_us = c->trend_us;
			   __entry->output = c->output;
			   __entry->window = c->window;
			   __entry->cwnd = tcp_snd_cwnd(tcp_sk(sk));),

	    TP_printk("cc=%s sport=%u dport=%u state=%s mode=%s qdelay_us=%u target_us=%u error=%d trend_us=%d output=%d window=%u cwnd=%u",
		      __entry->cc, __entry->sport, __entry->dport,
		      __print_symbolic(__entry->state,
				       { FLOWER_STARTING, "starting" },
				       { FLOWER_FILLING, "filling" },
				       { FLOWER_HOLDING, "holding" },
				       { FLOWER_YIELDING, "yielding" }),
		      __print_symbolic(__entry->mode,
				       { FLOWER_MODE_RTT, "rtt" },
				       { FLOWER_MODE_OWD, "owd" }),
		      __entry->qdelay_us, __entry->target_us, __entry->error,
		      __entry->trend_us, __entry->output, __entry->window, __entry->cwnd)
);

#endif /* FLOWER_ROUND_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH kernel
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE round_trace
#include <trace/define_trace.h>
