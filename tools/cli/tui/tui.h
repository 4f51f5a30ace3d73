/* SPDX-License-Identifier: GPL-2.0 */
/* The screens of ibstop and of ibsreport --tui. */
#ifndef TOOLS_CLI_TUI_TUI_H
#define TOOLS_CLI_TUI_TUI_H

#include "views/browser.h"

#define TUI_ROWS_MAX 500

struct tui_source {
	struct browser *browser;
	struct browser_query query; /* of the first screen */

	/* For a live run only. Both are called on the thread of tui__run(). */
	u64 interval_ns;
	char *(*describe_cost)(
		struct tui_source *source); /* for the header; it is freed */
	bool (*has_ended)(struct tui_source *source);
};

/* Exits with a message unless there is a terminal that ncurses can drive. */
void tui__check_terminal(void);

/* Call it before any other thread starts, so that the screen's signals come to tui__run(). */
void tui__block_signals(void);

/*
 * Until the user quits, or the run ends. False if the browser is still at work on
 * another thread: then leave it and all it uses alone, and exit.
 */
bool tui__run(struct tui_source *source);

#endif
