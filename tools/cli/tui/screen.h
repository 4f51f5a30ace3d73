/* SPDX-License-Identifier: GPL-2.0 */
/* What is on the screen, and what the keys do to it. */
#ifndef TOOLS_CLI_TUI_SCREEN_H
#define TOOLS_CLI_TUI_SCREEN_H

#include "cli/tui/layout.h"
#include "cli/tui/worker.h"

#define SEARCH_BYTES_MAX 128

/* One step of the way down. */
struct place {
	struct browser_query query;
	size_t selected, top; /* lines */
	size_t first_column, sort_column;
	char search[SEARCH_BYTES_MAX];
};

struct screen {
	struct tui_source *source;
	struct worker worker;
	struct pool pool; /* for the strings of queries */

	struct place places[BROWSER_NARROWINGS_MAX];
	size_t depth; /* the index of the current one */

	struct browser_page page;
	struct layout layout;
	size_t height; /* of the part that scrolls */
	char *message; /* for the last line, until the next key; or NULL */
	bool is_waiting; /* for the page of the current query */
	bool is_paused, is_typing, shows_help, shows_all_rows, should_quit;
};

static inline struct place *screen__place(struct screen *screen)
{
	return &screen->places[screen->depth];
}

/* @key is as from getch(). */
void screen__take_key(struct screen *screen, int key);
void screen__lay_out_help(struct screen *screen, size_t width);

#endif
