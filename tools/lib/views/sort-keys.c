// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "util/text.h"
#include "views/columns.h"
#include "views/sort-keys.h"

#define NO_NUMBER UINT64_MAX

static void text_cell(struct table *table, const struct cost_node *node)
{
	table__text(table, node->key.pointer);
}

static void number_cell(struct table *table, const struct cost_node *node)
{
	if (node->key.number == NO_NUMBER)
		table__blank(table);
	else
		table__count(table, node->key.number);
}

static uint64_t comm_of(struct sample_ctx *ctx)
{
	return (uintptr_t)ctx->thread->comm;
}

static uint64_t pid_of(struct sample_ctx *ctx)
{
	return ctx->sample->pid;
}

static uint64_t tid_of(struct sample_ctx *ctx)
{
	return ctx->sample->tid;
}

static uint64_t cpu_of(struct sample_ctx *ctx)
{
	return ctx->recorded_event->desc->attr.sample_type & PERF_SAMPLE_CPU ?
		       ctx->sample->cpu :
		       NO_NUMBER;
}

static uint64_t cgroup_of(struct sample_ctx *ctx)
{
	return (uintptr_t)tasks__cgroup(ctx->resolver->tasks,
					ctx->sample->cgroup);
}

static uint64_t dso_of(struct sample_ctx *ctx)
{
	return (uintptr_t)sample_ctx__insn(ctx)->dso;
}

static void dso_cell(struct table *table, const struct cost_node *node)
{
	table__text(table, ((const struct dso *)node->key.pointer)->name);
}

static uint64_t symbol_of(struct sample_ctx *ctx)
{
	return (uintptr_t)sample_ctx__insn(ctx)->symbol;
}

static uint64_t caller_of(struct sample_ctx *ctx)
{
	struct insn *caller;

	return sample_ctx__callers(ctx, &caller, 1) ?
		       (uintptr_t)caller->symbol :
		       0;
}

static void symbol_cell(struct table *table, const struct cost_node *node)
{
	table__text(table,
		    node->key.pointer ? symbol__name(node->key.pointer) : NULL);
}

static uint64_t inlined_of(struct sample_ctx *ctx)
{
	return (uintptr_t)sample_ctx__srcloc(ctx)->inlined;
}

static uint64_t ip_of(struct sample_ctx *ctx)
{
	return (uintptr_t)sample_ctx__insn(ctx);
}

static void ip_columns(struct table *table)
{
	table__column(table, "ip", "Address", 0);
	table__column(table, "place", "Place", COLUMN_TRUNCATE);
}

static void ip_cells(struct table *table, const struct cost_node *node)
{
	const struct insn *insn = node->key.pointer;

	add_insn_address_cell(table, insn);
	table__text(table, insn__text(insn));
}

static uint64_t line_of(struct sample_ctx *ctx)
{
	return (uintptr_t)sample_ctx__srcloc(ctx)->line;
}

static void line_cells(struct table *table, const struct cost_node *node)
{
	add_srcline_cells(table, node->key.pointer);
}

static uint64_t op_of(struct sample_ctx *ctx)
{
	return (uintptr_t)op_type_name(
		sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE));
}

static uint64_t source_of(struct sample_ctx *ctx)
{
	return (uintptr_t)data_src_name(
		sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE));
}

static uint64_t tlb_of(struct sample_ctx *ctx)
{
	return (uintptr_t)tlb_outcome_name(sample_ctx__tlb(ctx));
}

static uint64_t page_size_of(struct sample_ctx *ctx)
{
	return (uintptr_t)page_size_name(sample_ctx__tlb(ctx));
}

static uint64_t data_of(struct sample_ctx *ctx)
{
	const struct data_ref *ref = sample_ctx__data_ref(ctx);

	return ref ? (uintptr_t)ref->object->name : 0;
}

#define KEY(_name, _alias, _heading, _of, _cells, ...)               \
	{                                                            \
		.name = _name, .alias = _alias, .heading = _heading, \
		.of = _of, .add_cells = _cells, __VA_ARGS__          \
	}

const struct sort_key sort_keys[] = {
	KEY("comm", "command", "Command", comm_of, text_cell),
	KEY("pid", "process", "Pid", pid_of, number_cell),
	KEY("tid", "thread", "Tid", tid_of, number_cell),
	KEY("cpu", NULL, "CPU", cpu_of, number_cell, .field = PERF_SAMPLE_CPU,
	    .option = "perf record --sample-cpu"),
	KEY("cgroup", NULL, "Cgroup", cgroup_of, text_cell,
	    .field = PERF_SAMPLE_CGROUP, .option = "ibsrec -a"),
	KEY("dso", "binary", "Binary", dso_of, dso_cell,
	    .depends_on_insn_only = true),
	KEY("symbol", "sym", "Function", symbol_of, symbol_cell,
	    .depends_on_insn_only = true),
	KEY("inlined", "inline", "Inlined", inlined_of, text_cell,
	    .depends_on_insn_only = true),
	KEY("ip", NULL, NULL, ip_of, ip_cells, .add_columns = ip_columns,
	    .depends_on_insn_only = true),
	KEY("caller", "parent", "Caller", caller_of, symbol_cell,
	    .field = PERF_SAMPLE_CALLCHAIN, .option = "ibsrec -g"),
	KEY("line", "srcline", NULL, line_of, line_cells,
	    .add_columns = add_srcline_columns, .depends_on_insn_only = true),
	KEY("op", "type", "Op", op_of, text_cell),
	KEY("source", "mem", "Source", source_of, text_cell),
	KEY("tlb", NULL, "TLB", tlb_of, text_cell),
	KEY("page_size", "data_page_size", "Page", page_size_of, text_cell),
	KEY("data", "symbol_daddr", "Data", data_of, text_cell),
	{}
};

_Static_assert(ARRAY_SIZE(sort_keys) - 1 <= SORT_KEYS_MAX, "room for each key");

static const struct sort_key *find_key(const char *word, size_t len,
				       struct error *error)
{
	struct suggester suggester = { .word = word, .len = len };
	char *hint;

	for (const struct sort_key *key = sort_keys; key->name; key++) {
		if (text__is(word, len, key->name) ||
		    (key->alias && text__is(word, len, key->alias)))
			return key;
		suggester__offer(&suggester, key->name);
	}
	hint = suggester__text(&suggester, "try symbol or line");
	error__set(error, -EINVAL, "--sort: no key is called %.*s; %s",
		   (int)len, word, hint);
	free(hint);
	return NULL;
}

size_t sort_keys__parse(const char *text, const struct sort_key **keys,
			struct error *error)
{
	size_t nr = 0;

	for (text = text__skip_space(text); *text;
	     text = text__skip_space(text)) {
		const struct sort_key *key;
		size_t len, i = 0;

		if (*text == ',') {
			text++;
			continue;
		}
		len = text__word_len(text, "-") ?: strlen(text);
		key = find_key(text, len, error);
		if (!key)
			return 0;
		while (i < nr && keys[i] != key)
			i++;
		if (i == nr)
			keys[nr++] = key;
		text += len;
	}
	if (!nr)
		error__set(error, -EINVAL,
			   "--sort needs a key, such as symbol");
	return nr;
}
