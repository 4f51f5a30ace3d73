/* SPDX-License-Identifier: GPL-2.0 */
/* What the library has to tell the user when a call goes on, or succeeds. */
#ifndef TOOLS_UTIL_LOG_H
#define TOOLS_UTIL_LOG_H

/* @text may hold '\n' and users' text, unescaped. It lasts only for the call. */
typedef void (*log_fn)(const char *text);

/**
 * log__set_callback() - choose who receives the library's messages
 * @callback: NULL, the default, drops them
 *
 * Call it before any thread starts.
 */
void log__set_callback(log_fn callback);

void log__message(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

#endif
