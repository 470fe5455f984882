/* SPDX-License-Identifier: GPL-2.0-only */
/* In the controllers' system, so that the testbed records it with their events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM flower

#if !defined(WAITS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define WAITS_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(odd_clock_waits,
	    TP_PROTO(u32 age_us, u32 least_us, u32 most_us),
	    TP_ARGS(age_us, least_us, most_us),

	    TP_STRUCT__entry(__field(u32, age_us)
			     __field(u32, least_us)
			     __field(u32, most_us)),

	    TP_fast_assign(__entry->age_us = age_us;
			   __entry->least_us = least_us;
			   __entry->most_us = most_us;),

	    TP_printk("age_us=%u least_us=%u most_us=%u",
		      __entry->age_us, __entry->least_us, __entry->most_us)
);

#endif /* WAITS_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE waits_trace
#include <trace/define_trace.h>
