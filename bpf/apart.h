/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The verifier follows every path through inlined code, and flower has too many.  A
 * global function is verified once, by itself, so parts of the core are set apart in
 * such functions.  After the header that defines name(), write
 *
 *	APART(name, (struct a *a, u32 b), (a, b), a)
 *	#define name name_apart
 *
 * and the headers that follow call that instead.  The last argument tests the
 * pointers, which the verifier assumes may be NULL.
 */
#ifndef BPF_APART_H
#define BPF_APART_H

#define ATTRIBUTE(attribute)	__attribute__((attribute))
#define GLOBAL			ATTRIBUTE(noinline)

#define APART(name, parameters, arguments, pointers)	\
	GLOBAL __u32 name##_apart parameters		\
	{						\
		return (pointers) ? name arguments : 0;	\
	}

/* The verifier refuses a global function that returns nothing. */
#define APART_VOID(name, parameters, arguments, pointers)	\
	GLOBAL __u32 name##_apart parameters		\
	{						\
		if (pointers)				\
			name arguments;			\
		return 0;				\
	}

#endif /* BPF_APART_H */
