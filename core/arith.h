/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Integer types and helpers under their kernel names, so that the controllers'
 * arithmetic compiles unchanged in user space and for BPF.
 */
#ifndef FLOWER_ARITH_H
#define FLOWER_ARITH_H

#ifdef __KERNEL__

#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/units.h>

/* Keeps a function that few ACKs need from crowding the registers of the rest. */
#define SELDOM	noinline

#else

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __bpf__
#define abs	__builtin_abs
#define memmove	__builtin_memmove
#define memset	__builtin_memset
#else
#include <stdlib.h>
#include <string.h>
#endif

#define SELDOM	inline
#ifndef likely	/* recent versions of libbpf have these too */
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#endif
#ifndef __always_inline
#define __always_inline inline
#endif

#define u8	__u8
#define u16	__u16
#define u32	__u32
#define u64	__u64
#define s8	__s8
#define s16	__s16
#define s32	__s32
#define s64	__s64

#define U8_MAX	UINT8_MAX
#define U16_MAX	UINT16_MAX
#define U32_MAX	UINT32_MAX
#define S16_MIN	INT16_MIN
#define S16_MAX	INT16_MAX
#define S32_MIN	INT32_MIN
#define S32_MAX	INT32_MAX

#define USEC_PER_MSEC	1000L
#define USEC_PER_SEC	1000000L

/* Nothing here runs beside another thread, and BPF reads and writes a field once anyway. */
#define READ_ONCE(field)		(field)
#define WRITE_ONCE(field, value)	((field) = (value))

#define BIT(n)		(1UL << (n))
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))

#define min(a, b) ({ __auto_type x_ = (a); __auto_type y_ = (b); x_ < y_ ? x_ : y_; })
#define max(a, b) ({ __auto_type p_ = (a); __auto_type q_ = (b); p_ > q_ ? p_ : q_; })
#define min_t(type, a, b) ({ type m_ = (a), n_ = (b); m_ < n_ ? m_ : n_; })
#define max_t(type, a, b) ({ type r_ = (a), s_ = (b); r_ > s_ ? r_ : s_; })
#define clamp_t(type, v, lo, hi) ({				\
	type v_ = (v), lo_ = (lo), hi_ = (hi);			\
	v_ < lo_ ? lo_ : v_ > hi_ ? hi_ : v_;			\
})

static inline int fls(u32 x)
{
#ifdef __bpf__
	/* BPF has no such instruction.  Fill in the bits below the highest, and count them. */
	for (int shift = 1; shift < 32; shift *= 2)
		x |= x >> shift;
	return __builtin_popcount(x);
#else
	return x ? 32 - __builtin_clz(x) : 0;
#endif
}

static inline u64 div_u64(u64 dividend, u32 divisor)
{
	return dividend / divisor;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

/* BPF has only unsigned division. */
static inline s64 div64_s64(s64 dividend, s64 divisor)
{
	s64 quotient = div64_u64(dividend < 0 ? -dividend : dividend,
				 divisor < 0 ? -divisor : divisor);

	return (dividend < 0) == (divisor < 0) ? quotient : -quotient;
}

static inline s64 div_s64(s64 dividend, s32 divisor)
{
	return div64_s64(dividend, divisor);
}

#endif /* __KERNEL__ */

/* For a large local that is written before it is read: hardened kernels would clear it. */
#if !defined(__uninitialized) && __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#elif !defined(__uninitialized)
#define __uninitialized
#endif

/*
 * Delays saturate at 16.7 s: above the 10 s round trips that we support, and
 * small enough that the product of a delay and a window fits 64 bits.
 */
#define DELAY_MAX_US	((1U << 24) - 1)

/* Histories keep delays in 16 bits, to a quarter of a millisecond. */
#define DELAY_PACK_SHIFT 8

static inline u16 delay_pack(u32 delay_us)
{
	return min_t(u32, delay_us, DELAY_MAX_US) >> DELAY_PACK_SHIFT;
}

static inline u32 delay_unpack(u16 packed)
{
	return (u32)packed << DELAY_PACK_SHIFT;
}

/*
 * Fractional parameters, such as gains, count thousandths or millionths.  The
 * kernel's constants are unsigned, which would spoil signed products.
 */
#undef MILLI
#undef MICRO
#define MILLI 1000
#define MICRO 1000000

#endif /* FLOWER_ARITH_H */
