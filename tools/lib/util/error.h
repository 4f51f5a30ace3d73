/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The library's one way to fail. A function that can fail for a reason that the
 * user must hear takes a struct error last, fills it, and returns its negative
 * errno. A thin wrapper of a system call returns the negative errno alone.
 */
#ifndef TOOLS_UTIL_ERROR_H
#define TOOLS_UTIL_ERROR_H

#include <stddef.h>

/**
 * struct error - why a call failed
 * @code: a negative errno. -EINVAL says that the user's words are wrong on any
 *	machine, and so makes a command exit as for wrong usage.
 * @message: the cause and the fix; may hold '\n' and users' text, unescaped
 * @input: the user's text that is at fault, or NULL
 * @offset: of the faulty place in @input
 *
 * Starts zeroed. The caller owns it, and releases it with error__exit().
 */
struct error {
	int code;
	char *message;
	char *input;
	size_t offset;
};

/* Both replace what @error held, which the arguments may quote, and return @code. */
int error__set(struct error *error, int code, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));
/* @at points into @input. */
int error__set_at(struct error *error, int code, const char *input,
		  const char *at, const char *fmt, ...)
	__attribute__((format(printf, 5, 6)));

/* Leaves @error zeroed, ready for another call. */
void error__exit(struct error *error);

#endif
