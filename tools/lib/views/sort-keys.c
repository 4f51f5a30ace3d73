// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "util/text.h"
#include "views/columns.h"
#include "views/sort-keys.h"

#define NO_NUMBER UINT64_MAX

static const char unknown_text[] = "[unknown]";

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

static const struct env *env_of(const struct sample_ctx *ctx)
{
	return &ctx->recording->env;
}

/* For these keys, ENV_UNKNOWN becomes NO_NUMBER. */
static uint64_t cpu_of(struct sample_ctx *ctx)
{
	return sample_ctx__cpu(ctx);
}

static uint64_t node_of(struct sample_ctx *ctx)
{
	return env__node_of_cpu(env_of(ctx), sample_ctx__cpu(ctx));
}

static uint64_t socket_of(struct sample_ctx *ctx)
{
	return env__socket_of_cpu(env_of(ctx), sample_ctx__cpu(ctx));
}

static uint64_t ccx_of(struct sample_ctx *ctx)
{
	return env__ccx_of_cpu(env_of(ctx), sample_ctx__cpu(ctx));
}

/* Where the data lives, though a cache may have served it. */
static uint64_t memory_node_of(struct sample_ctx *ctx)
{
	if (sample_ctx__op_fact(ctx, IBS_FACT_OP_SOURCE) & SOURCES_IN_MEMORY)
		return sample_ctx__memory_node(ctx);
	if (!sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS))
		return NO_NUMBER;
	return env__node_of_memory(
		env_of(ctx), ibs_image_reg(&ctx->image, IBS_REG_OP_PHYSICAL));
}

static uint64_t addr_of(struct sample_ctx *ctx)
{
	return sample_ctx__op_fact(ctx, IBS_FACT_OP_ACCESS) ?
		       ibs_image_reg(&ctx->image, IBS_REG_OP_LINEAR) :
		       0;
}

static void address_cell(struct table *table, const struct cost_node *node)
{
	if (node->key.number)
		table__address(table, node->key.number);
	else
		table__blank(table);
}

static uint64_t type_of(struct sample_ctx *ctx)
{
	const struct data_field *field = sample_ctx__field_ref(ctx)->field;

	return field ? (uintptr_t)(field->type_name ?: unknown_text) : 0;
}

static uint64_t field_of(struct sample_ctx *ctx)
{
	const struct data_field *field = sample_ctx__field_ref(ctx)->field;

	return field ? (uintptr_t)(field->name ?: unknown_text) : 0;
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
	const struct call_stack *callers = sample_ctx__callers(ctx);

	return callers->nr ? (uintptr_t)callers->frames[0]->symbol : 0;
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

	return ref ? (uintptr_t)data_resolver__namesake(ctx->resolver,
							ref->object) :
		     0;
}

static void data_cell(struct table *table, const struct cost_node *node)
{
	table__text(table,
		    node->key.pointer ?
			    ((struct data_object *)node->key.pointer)->name :
			    NULL);
}

#define KEY(_name, _alias, _heading, _of, _cells, ...)               \
	{                                                            \
		.name = _name, .alias = _alias, .heading = _heading, \
		.of = _of, .add_cells = _cells, __VA_ARGS__          \
	}

#define NEEDS_CPU .field = PERF_SAMPLE_CPU, .option = "perf record --sample-cpu"

const struct sort_key sort_keys[] = {
	KEY("comm", "command", "Command", comm_of, text_cell),
	KEY("pid", "process", "Pid", pid_of, number_cell),
	KEY("tid", "thread", "Tid", tid_of, number_cell),
	KEY("cpu", NULL, "CPU", cpu_of, number_cell, NEEDS_CPU),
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
	    .field = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER,
	    .option = "ibsrec -g"),
	KEY("line", "srcline", NULL, line_of, line_cells,
	    .add_columns = add_srcline_columns, .depends_on_insn_only = true),
	KEY("op", "op_type", "Op", op_of, text_cell),
	KEY("source", "mem", "Source", source_of, text_cell),
	KEY("tlb", NULL, "TLB", tlb_of, text_cell),
	KEY("page_size", "data_page_size", "Page", page_size_of, text_cell),
	KEY("data", "symbol_daddr", "Data", data_of, data_cell),
	KEY("type", NULL, "Type", type_of, text_cell, .shows_fields = true),
	KEY("field", "typeoff", "Field", field_of, text_cell,
	    .shows_fields = true),
	KEY("addr", "daddr", "Data address", addr_of, address_cell),
	KEY("node", NULL, "Node", node_of, number_cell, NEEDS_CPU),
	KEY("socket", NULL, "Socket", socket_of, number_cell, NEEDS_CPU),
	KEY("ccx", "cache", "CCX", ccx_of, number_cell, NEEDS_CPU),
	KEY("memory_node", NULL, "Memory node", memory_node_of, number_cell),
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

int sort_order__parse(struct sort_order *order, const char *text,
		      struct error *error)
{
	*order = (struct sort_order){ .depends_on_insn_only = true };
	for (text = text__skip_space(text ?: "symbol,dso"); *text;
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
			return error->code;
		while (i < order->nr && order->keys[i] != key)
			i++;
		if (i == order->nr)
			order->keys[order->nr++] = key;
		order->depends_on_insn_only &= key->depends_on_insn_only;
		order->shows_fields |= key->shows_fields;
		text += len;
	}
	return order->nr ? 0 :
			   error__set(error, -EINVAL,
				      "--sort needs a key, such as symbol");
}

struct cost_node *sort_order__row(const struct sort_order *order,
				  struct cost_tree *tree,
				  struct cost_node *root,
				  struct sample_ctx *ctx)
{
	for (size_t i = 0; i < order->nr; i++)
		root = cost_tree__child(tree, root, order->keys[i]->of(ctx));
	return root;
}

void sort_order__add_columns(const struct sort_order *order,
			     struct table *table)
{
	for (size_t i = 0; i < order->nr; i++) {
		const struct sort_key *key = order->keys[i];

		if (key->add_columns)
			key->add_columns(table);
		else
			table__column(table, key->name, key->heading,
				      COLUMN_TRUNCATE);
	}
}

static const struct cost_node *node_of_key(const struct sort_order *order,
					   const struct cost_node *row,
					   size_t nth)
{
	while (++nth < order->nr)
		row = row->parent;
	return row;
}

void sort_order__add_cells(const struct sort_order *order, struct table *table,
			   const struct cost_node *row)
{
	for (size_t i = 0; i < order->nr; i++)
		order->keys[i]->add_cells(table, node_of_key(order, row, i));
}

struct symbol *sort_order__symbol(const struct sort_order *order,
				  const struct cost_node *row)
{
	for (size_t i = 0; i < order->nr; i++)
		if (order->keys[i]->of == symbol_of)
			return node_of_key(order, row, i)->key.pointer;
	return NULL;
}
