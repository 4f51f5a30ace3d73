// SPDX-License-Identifier: GPL-2.0
/* What a contended line is: true or false sharing, and by which sites. */
#include "analysis/lock-names.h"
#include "views/sharing/sharing.h"

/* A line is "true" or "false" if under a tenth of its accesses disagree. */
#define MINORITY 10

void shown_sites__init(struct shown_sites *sites, struct sharing *sharing)
{
	struct pool *scratch = &sharing->view.scratch;

	*sites = (struct shown_sites){ .tree = { .pool = scratch,
						 .scratch = scratch },
				       .fields = sharing->fields };
}

static const struct srcloc *site_of(struct shown_sites *sites,
				    const struct cost_node *code)
{
	union accessor accessor = accessor_of(code->parent->parent);

	if (!(code->key.number & IS_INSN))
		return code->key.pointer;
	return insn__late_site(code->key.pointer - IS_INSN, accessor.loads,
			       object_of(code->parent), accessor.offset,
			       &sites->fields, code->costs->samples);
}

struct cost_node *shown_sites__add(struct shown_sites *sites,
				   struct cost_node *root,
				   struct cost_node *place)
{
	struct cost_node *node =
		cost_tree__child(&sites->tree, root, (uintptr_t)place);
	struct ranking codes;

	if (node->child)
		return node;
	codes = cost_tree__rank(&sites->tree, place, 1, CONFLICTING, SIZE_MAX);
	array__for_each(code, &codes) {
		uintptr_t site = (uintptr_t)site_of(sites, *code);

		for (size_t i = 0; i < NR_LINE_COSTS; i++)
			cost_tree__merge(&sites->tree, node, site, i,
					 &(*code)->costs[i]);
	}
	return node;
}

struct footprint {
	uint64_t read, written; /* a bit for each byte of the line */
};

/* Returns the bytes that one thread writes and another touches. */
static uint64_t find_shared_bytes(struct pool *scratch,
				  const struct cost_node *line,
				  struct line_access_kind *kind)
{
	uint64_t touched = 0, touched_twice = 0, written = 0;
	struct pairmap by_tid = {};
	struct pool pool = {};

	cost_node__for_each_child(node, line) {
		union accessor accessor = accessor_of(node);
		struct footprint *own =
			pairmap__get(&by_tid, accessor.tid, 0) ?:
				pairmap__set(&by_tid, accessor.tid, 0,
					     pool__new(&pool,
						       struct footprint));
		uint64_t bytes = accessor__bytes(accessor);

		if (!own->read && !own->written && by_tid.nr <= THREADS_NAMED)
			kind->tids = pool__format(scratch, "%s%s%u",
						  kind->tids ?: "",
						  kind->tids ? " " : "",
						  accessor.tid);
		touched_twice |= bytes & touched & ~(own->read | own->written);
		touched |= bytes;
		kind->readers += accessor.loads && !own->read;
		kind->writers += accessor.stores && !own->written;
		own->read |= accessor.loads ? bytes : 0;
		own->written |= accessor.stores ? bytes : 0;
		written |= own->written;
	}
	kind->threads = by_tid.nr;
	pairmap__exit(&by_tid);
	pool__exit(&pool);
	return touched_twice & written;
}

/* A mutex's other words, such as its owner, belong to it even if only one thread was seen there. */
static bool is_by_lock_function(const struct cost_node *accessor)
{
	const struct cost_node *place = cost_node__costliest_child(accessor);
	uint64_t count = 0;

	cost_node__for_each_child(code, place) {
		const struct insn *insn = code->key.pointer - IS_INSN;
		const struct srcloc *site = code->key.pointer;

		if (symbol__is_lock_function(code->key.number & IS_INSN ?
						     insn->symbol :
						     site->symbol))
			count += code->costs->count;
	}
	return count >= place->costs->count - count;
}

struct line_access_kind classify_line(struct shown_sites *sites,
				      const struct cost_node *line)
{
	uint64_t all = line->costs->samples, on_shared_bytes = 0;
	struct line_access_kind kind = {
		.place = cost_node__costliest_child(
			cost_node__costliest_child(line)),
		.sites = cost_tree__new_root(&sites->tree, NR_LINE_COSTS),
	};
	uint64_t shared_bytes =
		find_shared_bytes(sites->tree.scratch, line, &kind);

	kind.srcloc = cost_node__costliest_child(
			      shown_sites__add(sites, kind.sites, kind.place))
			      ->key.pointer;
	cost_node__for_each_child(node, line) {
		kind.offsets |= 1ULL << accessor_of(node).offset;
		if (accessor__bytes(accessor_of(node)) & shared_bytes ||
		    (shared_bytes && is_by_lock_function(node)))
			on_shared_bytes += node->costs->samples;
	}
	if (on_shared_bytes * MINORITY < all)
		kind.name = "false";
	else
		kind.name = (all - on_shared_bytes) * MINORITY < all ? "true" :
								       "mixed";
	return kind;
}
