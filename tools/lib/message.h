/* SPDX-License-Identifier: GPL-2.0 */
/* How every command talks on stderr, and how it ends. */
#ifndef TOOLS_MESSAGE_H
#define TOOLS_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

/* Each prints "PROGRAM: text", made safe for a terminal; '\n' is kept. */
void message(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void die(const char *fmt, ...) __attribute__((format(printf, 1, 2), noreturn));
/* Also points to --help. With a NULL @fmt, getopt has already spoken. */
void die_usage(const char *fmt, ...)
	__attribute__((format(printf, 1, 2), noreturn));

__attribute__((noreturn)) void exit_with_help(const char *usage);
__attribute__((noreturn)) void exit_with_version(void);

bool wants_colour(FILE *out);

/* Returns @status, or EXIT_FAILURE with a message if @out lost any output. */
int finish_output(FILE *out, int status);

/* What is wrong with a user's text, and where. Starts zeroed. */
struct diag {
	char *message;
	char *input; /* NULL if no one place is at fault */
	size_t offset;
	int err;
};

/*
 * Returns @err: -EINVAL for text that is wrong anywhere, -EOPNOTSUPP for what
 * this machine cannot do. @at points into @input.
 */
int diag__set(struct diag *diag, int err, const char *input, const char *at,
	      const char *fmt, ...) __attribute__((format(printf, 5, 6)));
/* The message, then the input with a caret under the place. */
void diag__print(const struct diag *diag);
/* Prints, and exits with EXIT_USAGE for -EINVAL, else EXIT_FAILURE. */
void diag__die(const struct diag *diag) __attribute__((noreturn));
void diag__exit(struct diag *diag);

#endif
