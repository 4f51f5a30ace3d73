/* SPDX-License-Identifier: GPL-2.0 */
/* How every command talks on stderr, and how it ends. */
#ifndef TOOLS_CLI_MESSAGE_H
#define TOOLS_CLI_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/error.h"

#define EXIT_USAGE 2

/* Sends log__message() to stderr, in the form of message(). */
void print_library_messages(void);

/* Each prints "PROGRAM: text", made safe for a terminal; '\n' is kept. */
void message(const char *fmt, ...) __attribute__((format(printf, 1, 2)));
void die(const char *fmt, ...) __attribute__((format(printf, 1, 2), noreturn));
/* Also points to --help. With a NULL @fmt, getopt has already spoken. */
void die_usage(const char *fmt, ...)
	__attribute__((format(printf, 1, 2), noreturn));

/* Returns @status, or EXIT_FAILURE with a message if @out lost any output. */
int finish_output(FILE *out, int status);

/* The message, then the input with a caret under the place. */
void error__print(const struct error *error);
/* Prints, and exits with EXIT_USAGE for -EINVAL, else EXIT_FAILURE. */
void error__die(const struct error *error) __attribute__((noreturn));

#endif
