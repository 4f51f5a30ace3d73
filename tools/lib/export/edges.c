// SPDX-License-Identifier: GPL-2.0
/* The sampled branches of one binary, for BOLT and for llvm-profgen. */
#include <errno.h>
#include <inttypes.h>

#include "export/exporter.h"
#include "symbols/disasm.h"
#include "views/columns.h"

/* llvm-profgen counts offsets from the page in which the code starts. */
#define PROFGEN_PAGE_BYTES 4096UL
#define BLOCK_INSNS_MAX 65536

enum { EXECUTED, MISPREDICTED, NR_COSTS };

/* Keys under a branch's node, beside the addresses that it was taken to. */
#define NOT_TAKEN 1

struct edges {
	struct export_view export;
	const struct query *branches;
	/* by dso, the branch's address, and its target */
	struct cost_node *sources;
	/* by dso, and the address at which a branch went on */
	struct cost_node *entries;
	uint64_t nr_rejected;
};

static void edges__init(struct view *view)
{
	struct edges *edges = (struct edges *)view;

	edges->branches =
		query_set__get_event(view->queries, "ibs_op:BRANCH_RETIRED");
	edges->sources = cost_tree__new_root(&view->tree, NR_COSTS);
	edges->entries = cost_tree__new_root(&view->tree, 1);
}

static void add_entry(struct edges *edges, const struct dso *dso,
		      uint64_t address, uint64_t count)
{
	struct cost_tree *tree = &edges->export.view.tree;

	cost_tree__add(tree,
		       cost_tree__child(tree, edges->entries, (uintptr_t)dso),
		       address, 0, count, 0);
}

static void add_edge(struct edges *edges, struct sample_ctx *ctx,
		     uint64_t source, uint64_t target)
{
	struct cost_tree *tree = &edges->export.view.tree;
	struct cost_node *node = cost_tree__add(
		tree, edges->sources, (uintptr_t)sample_ctx__insn(ctx)->dso,
		EXECUTED, ctx->ops, 0);

	node = cost_tree__add(tree, cost_tree__child(tree, node, source),
			      target, EXECUTED, ctx->ops, 0);
	if (sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE) & IBS_TYPE_MISPREDICTED)
		cost__add(&node->costs[MISPREDICTED], ctx->ops, 0);
}

/* One edge that the code cannot have would void its function, so each is checked against it. */
static void edges__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct edges *edges = (struct edges *)consumer;
	u16 type = sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE);
	struct insn *source, *target;
	struct code_step branch;
	uint64_t address;

	if (!(type & IBS_TYPE_BRANCH) ||
	    !query__matches(edges->branches, ctx) ||
	    sample__is_of_guest(ctx->sample))
		return;
	source = sample_ctx__insn(ctx);
	address = type & IBS_TYPE_TAKEN ? ibs_image_target(&ctx->image) : 0;
	target = address ? tasks__insn(ctx->resolver->tasks,
				       ctx->thread->process, address) :
			   NULL;
	if (target && target->dso != source->dso) {
		add_entry(edges, target->dso, target->address, ctx->ops);
		return;
	}
	if (source->dso->kind != DSO_FILE || !source->dso->file)
		return;
	if (!insn__find_branch(source, type & IBS_TYPE_FUSED, &branch) ||
	    branch.flow == FLOW_SYSTEM ||
	    (type & IBS_TYPE_TAKEN ?
		     (target ? branch.target &&
				       branch.target != target->address :
			       !branch.target) :
		     branch.flow != FLOW_CONDITIONAL)) {
		edges->nr_rejected++;
		return;
	}
	if (type & IBS_TYPE_TAKEN)
		address = target ? target->address : branch.target;
	add_entry(edges, source->dso, address ?: branch.address + branch.length,
		  ctx->ops);
	if (branch.flow != FLOW_RETURN)
		add_edge(edges, ctx, branch.address, address ?: NOT_TAKEN);
}

static bool step_at(struct elf_file *file, uint64_t address,
		    struct code_step *step)
{
	struct decoded_insn decoded;

	if (!elf_file__decode(file, address, &decoded))
		return false;
	*step = decoded_insn__step(&decoded);
	return true;
}

/* The node of the binary with the most branches. NULL, with an error, if there is none. */
static struct cost_node *choose_binary(struct edges *edges,
				       struct document *doc)
{
	struct cost_node *binary = cost_node__costliest_child(edges->sources);

	if (!binary) {
		error__set(
			edges->export.error, -ENODATA,
			"no branch was sampled in a binary that is at hand; record with `ibsrec -e ibs_op:BRANCH_RETIRED:u`");
		return NULL;
	}
	document__note(doc,
		       "This is the profile of %s, from %" PRIu64
		       " branches.%s",
		       ((struct dso *)binary->key.pointer)->path,
		       binary->costs->samples,
		       edges->sources->child->sibling ?
			       " Choose another binary with --dsos." :
			       "");
	if (edges->nr_rejected)
		document__note(
			doc,
			"%" PRIu64
			" samples are left out: they have no exact address, or the instruction there is no such branch.",
			edges->nr_rejected);
	note_coverage(doc, edges->branches, "branches",
		      "-e ibs_op:BRANCH_RETIRED:u");
	return binary;
}

static void bolt__render(struct view *view, struct document *doc)
{
	struct edges *edges = (struct edges *)view;
	struct cost_node *binary = choose_binary(edges, doc);
	struct ranking sources = binary ? cost_tree__list(&view->tree, binary) :
					  (struct ranking){};

	array__for_each(source, &sources) {
		struct code_step branch = {};

		step_at(((struct dso *)binary->key.pointer)->file,
			(*source)->key.number, &branch);
		cost_node__for_each_child(target, *source)
			fprintf(edges->export.out,
				"B %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64
				"\n",
				branch.address,
				target->key.number == NOT_TAKEN ?
					branch.address + branch.length :
					target->key.number,
				target->costs[EXECUTED].count,
				target->costs[MISPREDICTED].count);
	}
}

/*
 * What runs for certain after a branch to @address ends with the next branch. 0
 * if there is no code.
 */
static uint64_t end_of_range(struct elf_file *file, uint64_t address)
{
	struct code_step step;

	for (size_t i = 0; i < BLOCK_INSNS_MAX && step_at(file, address, &step);
	     i++, address += step.length)
		if (step.flow != FLOW_NEXT)
			return address;
	return 0;
}

/* These return the number of lines, and write them unless @out is NULL. */
static size_t write_ranges(const struct cost_node *entries, uint64_t base,
			   FILE *out)
{
	size_t nr = 0;

	cost_node__for_each_child(entry, entries) {
		uint64_t end =
			end_of_range(((struct dso *)entries->key.pointer)->file,
				     entry->key.number);

		nr += !!end;
		if (end && out)
			fprintf(out, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n",
				entry->key.number - base, end - base,
				entry->costs->count);
	}
	return nr;
}

static size_t write_taken_branches(const struct cost_node *binary,
				   uint64_t base, FILE *out)
{
	size_t nr = 0;

	cost_node__for_each_child(source, binary) {
		cost_node__for_each_child(target, source) {
			nr += target->key.number != NOT_TAKEN;
			if (target->key.number != NOT_TAKEN && out)
				fprintf(out,
					"%" PRIx64 "->%" PRIx64 ":%" PRIu64
					"\n",
					source->key.number - base,
					target->key.number - base,
					target->costs[EXECUTED].count);
		}
	}
	return nr;
}

static uint64_t start_of_code(const struct elf_file *file)
{
	array__for_each(segment, &file->segments)
		if (segment->p_flags & PF_X)
			return segment->p_vaddr & ~(PROFGEN_PAGE_BYTES - 1);
	return 0;
}

static void profgen__render(struct view *view, struct document *doc)
{
	struct edges *edges = (struct edges *)view;
	const struct cost_node *binary = choose_binary(edges, doc), *entries;
	FILE *out = edges->export.out;
	uint64_t base;

	if (!binary)
		return;
	base = start_of_code(((struct dso *)binary->key.pointer)->file);
	entries = cost_tree__child(&view->tree, edges->entries,
				   binary->key.number);
	fprintf(out, "%zu\n", write_ranges(entries, base, NULL));
	write_ranges(entries, base, out);
	fprintf(out, "%zu\n", write_taken_branches(binary, base, NULL));
	write_taken_branches(binary, base, out);
}

const struct exporter bolt_exporter = {
	.type = {
		.name = "bolt",
		.size = sizeof(struct edges),
		.init = edges__init,
		.add = edges__add,
		.render = bolt__render,
	},
};

const struct exporter profgen_exporter = {
	.type = {
		.name = "profgen",
		.size = sizeof(struct edges),
		.init = edges__init,
		.add = edges__add,
		.render = profgen__render,
	},
};
