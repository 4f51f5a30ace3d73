/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that analyses, so that reading a large debug file never stops the screen. */
#ifndef TOOLS_CLI_TUI_WORKER_H
#define TOOLS_CLI_TUI_WORKER_H

#include "cli/tui/tui.h"

struct worker {
	struct tui_source *source;
	pthread_t thread;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t wakeup;
	struct browser_query query;
	bool is_paused, has_new_query, should_save, should_stop, is_busy;
	struct browser_page page; /* of the latest query, if @has_page */
	bool has_page;
	char *message; /* on a saving, or NULL */
};

void worker__start(struct worker *worker, struct tui_source *source);
void worker__ask(struct worker *worker, const struct browser_query *query,
		 bool is_paused);
void worker__save(struct worker *worker);
/* Each replaces what the caller has, if there is something new, and returns whether it did. */
bool worker__take_page(struct worker *worker, struct browser_page *page);
bool worker__take_message(struct worker *worker, char **message);
/* False if it is busy, and so was left running. */
bool worker__stop(struct worker *worker);

#endif
