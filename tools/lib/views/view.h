/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A view adds up an engine's samples, and renders the result as tables. It may
 * be rendered at any time and any number of times, which changes no figure.
 */
#ifndef TOOLS_VIEWS_VIEW_H
#define TOOLS_VIEWS_VIEW_H

#include "analysis/cost-buffer.h"
#include "analysis/engine.h"
#include "output/table.h"

#define DEFAULT_RECORDING "ibs.data"

/* The caller owns it, and it must outlive the views. */
struct view_options {
	size_t limit; /* rows of a ranking */
	/* what -i gave, for commands to paste; NULL for the engine's path */
	const char *input;
	const char *sort; /* top: the keys, or NULL */
	const char *metric; /* top_metric_view: its name */
	bool children,
		callers; /* top: add callees' samples to a row; show a tree of callers */
	const char *function; /* annotate: a pattern, or NULL for the hottest */
	uint64_t window_ns; /* how close in time conflicting accesses must be; 0 leaves it to the samples */
	const char *baseline; /* diff: the earlier recording, or NULL */
	bool notes_warnings; /* diff: repeat the baseline's warnings as notes */
};

/* One of the largest costs, for the summary. */
struct finding {
	const char *view;
	struct cost cost;
	const struct srcloc *srcloc;
	const struct data_object *object; /* or NULL */
	const char *text;
	const char *function; /* for the next command, or NULL */
	const char *advice; /* what to try, or NULL */
	uint64_t most_gain; /* with @advice, in cycles; 0 if it has no such bound */
};

/* Advice rests on at least this many samples. */
#define ADVICE_SAMPLES_MIN 20

struct findings {
	struct finding *at;
	size_t nr, max;
};

/* The first member of each view's own struct. */
struct view {
	struct sample_consumer consumer;
	const struct view_type *type;
	struct engine *engine;
	struct query_set *queries; /* the engine's */
	const struct view_options *options;
	unsigned int users;
	bool findings_only; /* it will not be rendered, and may skip work */

	struct pool pool; /* lasts as long as the view */
	struct pool scratch; /* lasts until the end of a rendering */
	struct cost_tree tree;
	/* flushed to view_type.apply() before use of @tree */
	struct cost_buffer buffer;
};

struct view_type {
	const char *name, *title, *help;
	size_t size; /* of the struct that starts with struct view */
	bool only_on_request; /* a page of all views leaves it out */
	bool shows_fields; /* so it gets notes on those that are not known */
	bool adds_own_notes; /* on what biases the recording */

	/* May be NULL. Makes the queries. The struct is zeroed but for its struct view. */
	void (*init)(struct view *view);
	/* May be NULL. For what can fail; runs after init(). */
	int (*open)(struct view *view, struct error *error);
	/* Either may be NULL; see struct sample_consumer. */
	bool (*wants)(struct sample_consumer *view, struct sample_ctx *ctx);
	void (*add)(struct sample_consumer *view, struct sample_ctx *ctx);
	/* May be NULL. Takes what add() put in view.buffer; @view is the view. */
	void (*apply)(void *view, const struct cost_key *key,
		      const struct cost *cost);
	void (*render)(struct view *view, struct document *doc);
	/* May be NULL. Their texts are in view.scratch. */
	void (*add_findings)(struct view *view, struct findings *findings);
	/* May be NULL. Frees what is not in a pool. */
	void (*exit)(struct view *view);
};

extern const struct view_type annotate_view, branches_view, counts_view,
	data_view, diff_view, locks_view, memory_view, numa_view, sharing_view,
	stacks_view, summary_view, timeline_view, tlb_view, top_view,
	top_metric_view, types_view, waits_view;

/* In the order of a page. Ends in NULL. */
extern const struct view_type *const view_types[];

/**
 * view__new() - make a view, and attach it to an engine
 * @type: which view
 * @engine: open or started; it must outlive the view
 * @options: must outlive the view
 * @error: set if the result is NULL
 *
 * Free the view with view__delete().
 */
struct view *view__new(const struct view_type *type, struct engine *engine,
		       const struct view_options *options, struct error *error);
void view__delete(struct view *view);

/*
 * For a view that needs the findings of @type, which must have no open(). Shares
 * one that is attached to the engine already. Release it with view__delete().
 */
struct view *view__get_for_findings(const struct view_type *type,
				    const struct view *user);

/* Call it from init() or open(). */
static inline void view__sum_by_insn(struct view *view, struct insn_sum sum)
{
	*array__push(&view->consumer.insn_sums) = sum;
}

/* The same for each of @queries that is not NULL, with its index there. */
void view__sum_each_by_insn(struct view *view,
			    const struct query *const *queries, size_t nr,
			    struct insn_sum sum);

/* Appends its largest costs, whose texts last until its next rendering or use. */
void view__add_findings(struct view *view, struct findings *findings);

/* Fills the zeroed @doc, which then borrows nothing from the view. */
void view__render(struct view *view, struct document *doc);

/* Adds notes on whatever biases the figures of @engine's recording. */
void add_recording_notes(const struct engine *engine, struct document *doc);

/* Adds notes on the accesses that have no type, and why. */
void add_type_notes(const struct field_counts *counts, struct document *doc);

/* Adds notes on the data that has no name, and how it gets one. */
void add_data_notes(const struct engine *engine, struct document *doc);

#endif
