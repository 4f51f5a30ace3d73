/* SPDX-License-Identifier: GPL-2.0 */
/* Renders one view after another, of a file or of a live run. For one thread. */
#ifndef TOOLS_VIEWS_BROWSER_H
#define TOOLS_VIEWS_BROWSER_H

#include "analysis/history.h"
#include "views/view.h"

#define BROWSER_NARROWINGS_MAX 8

/* Its strings must outlive the browser. Any may be NULL. */
struct browser_query {
	const struct view_type *view;
	const char *event, *sort, *function;
	struct narrowing_argument narrowings[BROWSER_NARROWINGS_MAX];
	size_t nr_narrowings;
};

struct browser_page {
	/* for a query that failed, only a note that says why */
	struct document doc;
	uint64_t samples, lost;
	double seconds; /* from the first sample to the last */

	ARRAY_OF(char *) events; /* the recorded ones */
};

/* Set the fields up to @has_ended, and zero the rest. */
struct browser {
	const char *path; /* or a live run's name */
	const struct engine_options *given_options; /* which each query adds to */
	struct view_options view_options;
	struct history *history; /* NULL for a file */
	bool has_ended; /* may be set once the history is complete */

	struct engine *engine;
	struct engine_options options;
	bool is_started; /* the engine follows the history, for the latest query */
	struct blob paused; /* the stream as it was then; empty unless paused */
	size_t settled_size; /* of the engine's pool */
	uint64_t made_ns; /* when the engine was */
	size_t nr_failed_audits;
};

/*
 * These fill the zeroed @page: the first from all the samples that there are, the
 * second, for the same query of a live run, from those that have come since.
 */
int browser__render(struct browser *browser, const struct browser_query *query,
		    struct browser_page *page);
int browser__render_next(struct browser *browser,
			 const struct browser_query *query,
			 struct browser_page *page);
/*
 * Before a live run's first page, which must read symbols: fills @page without
 * them. False, with @page untouched, if @query needs them or that time is past.
 */
bool browser__preview(const struct browser *browser,
		      const struct browser_query *query,
		      struct browser_page *page);
void browser_page__exit(struct browser_page *page);

/* While a live run is paused, every query sees the same samples. */
void browser__pause(struct browser *browser, bool is_paused);
/* Writes a live run's samples to a new file. Returns 0 or a negative errno. */
int browser__save(struct browser *browser, const char *path);
void browser__exit(struct browser *browser);

#endif
