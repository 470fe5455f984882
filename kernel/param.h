/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Module parameters with a range.  A value outside it is refused, at load and on
 * write, and the old one stays.
 */
#ifndef FLOWER_PARAM_H
#define FLOWER_PARAM_H

#include <linux/ctype.h>
#include <linux/moduleparam.h>
#include <linux/sysfs.h>

#include "core/arith.h"

struct cc_param {
	u32	value;
	u32	least;
	u32	most;
	u32	unit;	/* 1, or a power of ten to take decimals */
};

/* Initialisers: the default, the least and the most. */
#define CC_WHOLE(v, lo, hi)	{ .value = (v), .least = (lo), .most = (hi), .unit = 1 }
#define CC_MILLI(v, lo, hi)	{ .value = (v), .least = (lo), .most = (hi), .unit = MILLI }
#define CC_MICRO(v, lo, hi)	{ .value = (v), .least = (lo), .most = (hi), .unit = MICRO }

static inline u32 cc_param(const struct cc_param *param)
{
	return READ_ONCE(param->value);
}

static inline u32 cc_param_ms_to_us(const struct cc_param *param)
{
	return cc_param(param) * USEC_PER_MSEC;
}

/* A decimal number in @unit parts, or -1. */
static s64 cc_param_parse(const char *text, u32 unit)
{
	s64 value = 0;

	if (!isdigit(*text))
		return -1;
	while (isdigit(*text) && value <= U32_MAX)
		value = value * 10 + (*text++ - '0') * unit;
	if (*text == '.' && isdigit(text[1]))
		for (text++; isdigit(*text) && (unit >= 10 || *text == '0'); text++) {
			unit /= 10;
			value += (*text - '0') * unit;
		}
	return sysfs_streq(text, "") ? value : -1;
}

static int cc_param_set(const char *text, const struct kernel_param *kp)
{
	struct cc_param *param = kp->arg;
	s64 value = cc_param_parse(text, param->unit);

	if (value < param->least || value > param->most)
		return -EINVAL;
	WRITE_ONCE(param->value, value);
	return 0;
}

static int cc_param_get(char *buffer, const struct kernel_param *kp)
{
	const struct cc_param *param = kp->arg;
	u32 value = cc_param(param), unit = param->unit;
	int length = sprintf(buffer, "%u", value / unit);

	if (value % unit)
		buffer[length++] = '.';
	while (value % unit) {
		unit /= 10;
		buffer[length++] = '0' + value / unit % 10;
	}
	buffer[length++] = '\n';
	return length;
}

static const struct kernel_param_ops cc_param_ops __maybe_unused = {
	.set = cc_param_set,
	.get = cc_param_get,
};

#endif /* FLOWER_PARAM_H */
