/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of the sharing view. */
#ifndef TOOLS_VIEWS_SHARING_H
#define TOOLS_VIEWS_SHARING_H

#include "views/accesses.h"
#include "views/contention.h"

/* Handing data over once makes a conflict or two, and is no contention. */
#define SAMPLES_MIN 4

#define THREADS_NAMED 8

/* In the key of a node of code, which is otherwise a site. */
#define IS_INSN 1

enum {
	CONFLICTING, /* all accesses in conflict; no cycles, as stores tell none */
	WAITING, /* the same, with the loads' latency */
	NR_LINE_COSTS
};

/* Where in which object a line starts; that may be before the object does. */
struct object_place {
	const struct data_object *object;
	uint64_t offset;
};

struct cache_line {
	uint64_t position;
	struct cost_node *node; /* in sharing.lines */
	const struct object_place *last_place;
	uint32_t last_tid;
	uint64_t handovers;
	uint64_t found_modified; /* samples with that flag of line_access */
	bool was_transferred, has_close_conflict;
	bool is_shown; /* so its accesses are wanted in the tree */
	struct cost_node *ccxs; /* of its accesses */
};

struct sharing {
	struct view view;
	struct accesses accesses;
	struct contention contention;
	/* cache_line, accessor, object_place, then code */
	struct cost_node *lines;
	struct cost_buffer pending; /* all below a line, until that is shown */
	struct field_counts fields; /* of the code that is a site already */
	/* the CCX of a store, then that of the next access */
	struct cost_node *transfers;
	uint64_t last_transfer; /* contention.nr_accesses when one was counted */
	struct pairmap known_lines, known_places;
};

struct line_access_kind {
	const char *name;
	uint64_t threads, readers, writers;
	uint64_t offsets; /* a bit for each at which an access starts */
	struct cost_node *place; /* the costliest accessor's costliest */
	struct cost_node *sites; /* a root for shown_sites__add() */
	const struct srcloc *srcloc;
	const char *tids; /* the first few */
};

/* The sites of the places that one rendering shows. Release @tree. */
struct shown_sites {
	struct cost_tree tree;
	struct field_counts fields;
};

static inline struct cache_line *line_of(const struct cost_node *node)
{
	return node->key.pointer;
}

static inline const struct data_object *object_of(const struct cost_node *place)
{
	return ((const struct object_place *)place->key.pointer)->object;
}

static inline union accessor accessor_of(const struct cost_node *node)
{
	return (union accessor){ .number = node->key.number };
}

/* collect.c */
void sharing__init(struct view *view);
bool sharing__wants(struct sample_consumer *consumer, struct sample_ctx *ctx);
void sharing__add(struct sample_consumer *consumer, struct sample_ctx *ctx);
void sharing__exit(struct view *view);
/* The @limit most contended lines, with all below them. @nr_doubtful counts those not contended. */
struct ranking sharing__rank_lines(struct sharing *sharing, size_t limit,
				   size_t *nr_doubtful);

/* classify.c */
void shown_sites__init(struct shown_sites *sites, struct sharing *sharing);
/* Returns the child of @root whose key is @place, with the sites below it. */
struct cost_node *shown_sites__add(struct shown_sites *sites,
				   struct cost_node *root,
				   struct cost_node *place);
struct line_access_kind classify_line(struct shown_sites *sites,
				      const struct cost_node *line);

#endif
