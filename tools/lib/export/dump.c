// SPDX-License-Identifier: GPL-2.0
/* Each sample as a row. The columns are the same for every CPU and both units. */
#include <ibs/facts.h>

#include "export/exporter.h"
#include "util/text.h"
#include "views/columns.h"

#define BRANCH_FLAGS (IBS_TYPE_RETURN | IBS_TYPE_TAKEN | IBS_TYPE_MISPREDICTED)

/* The flags that get a column each. */
static const struct flag_group {
	enum ibs_unit unit;
	unsigned int idx;
	u16 bits;
	const char *prefix;
} flag_groups[] = {
	{ IBS_UNIT_OP, IBS_FACT_OP_TYPE,
	  (u16) ~(IBS_TYPE_MEMORY | IBS_TYPE_OTHER), "" },
	{ IBS_UNIT_OP, IBS_FACT_OP_ACCESS,
	  (u16) ~(IBS_ACCESS_LOAD | IBS_ACCESS_STORE | IBS_ACCESS_PREFETCH |
		  IBS_ACCESS_LOCKED),
	  "" },
	{ IBS_UNIT_OP, IBS_FACT_OP_SOURCE,
	  IBS_SOURCE_REMOTE | IBS_SOURCE_OTHER_SOCKET, "" },
	{ IBS_UNIT_OP, IBS_FACT_OP_SNOOP, UINT16_MAX, "snoop_" },
	{ IBS_UNIT_FETCH, IBS_FACT_FETCH_STATE, UINT16_MAX, "fetch_" },
};

static const char *const fixed_columns[] = {
	"event", "unit",	"time",	  "cpu",    "pid",	 "tid",
	"comm",	 "cgroup",	"period", "ops",    "ip",	 "symbol",
	"dso",	 "file",	"line",	  "addr",   "phys_addr", "target",
	"data",	 "data_offset", "op",	  "source", "tlb",	 "page_size",
};

struct flag_column {
	const struct flag_group *group;
	const struct ibs_flag *flag;
	bool possible; /* on the recording's CPU */
};

struct dump {
	struct export_view export;

	ARRAY_OF(struct flag_column) flags;
	struct table *table;
	struct document scratch;
};

static void add_flag_columns(struct dump *dump, const struct flag_group *group)
{
	const struct ibs_fact *fact = ibs_fact_at(group->unit, group->idx);
	struct view *view = &dump->export.view;
	u16 possible = ibs_fact_possible(fact, &view->engine->recording.cpu);

	for (const struct ibs_flag *flag = fact->flags; flag->name; flag++) {
		if (!(flag->bit & group->bits))
			continue;
		*array__push(&dump->flags) =
			(struct flag_column){ group, flag,
					      possible & flag->bit };
		table__column(dump->table,
			      pool__format(&view->pool, "%s%s", group->prefix,
					   flag->name),
			      "", 0);
	}
}

static void dump__init(struct view *view)
{
	struct dump *dump = (struct dump *)view;
	struct table *table = document__add_table(&dump->scratch, "", NULL, 0);

	view->consumer.needs_time_order = true;
	dump->table = table;
	for (size_t i = 0; i < ARRAY_SIZE(fixed_columns); i++)
		table__column(table, fixed_columns[i], "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(flag_groups); i++)
		add_flag_columns(dump, &flag_groups[i]);
	for (const struct ibs_fact *fact = ibs_facts; fact->name; fact++)
		if (!fact->flags)
			table__column(table,
				      fact->idx == IBS_FACT_FETCH_TLB_LATENCY ?
					      "itlb_latency" :
					      fact->name,
				      "", 0);
	table__column(table, "registers", "", 0);
	table__column(table, "exact", "", 0);
	table__column(table, "type", "", 0);
	table__column(table, "field", "", 0);
	table__column(table, "element", "", 0);
	table__column(table, "callers", "", 0);
}

static void dump__begin(struct export_view *export)
{
	if (export->syntax == EXPORT_CSV)
		table__print_csv_header(((struct dump *)export)->table,
					export->out);
}

static void add_count_if(struct table *table, uint64_t count, bool valid)
{
	if (valid)
		table__count(table, count);
	else
		table__blank(table);
}

static void add_address(struct table *table, uint64_t address)
{
	if (address)
		table__address(table, address);
	else
		table__blank(table);
}

static void add_context(struct table *table, struct sample_ctx *ctx,
			uint64_t count)
{
	uint64_t fields = ctx->recorded_event->desc->attr.sample_type;
	const struct sample *sample = ctx->sample;
	const struct srcloc *srcloc = sample_ctx__srcloc(ctx);

	table__text(table, ctx->image.unit == IBS_UNIT_OP ? "op" : "fetch");
	add_count_if(table, sample->time, fields & PERF_SAMPLE_TIME);
	add_count_if(table, sample->cpu, fields & PERF_SAMPLE_CPU);
	add_count_if(table, sample->pid, fields & PERF_SAMPLE_TID);
	add_count_if(table, sample->tid, fields & PERF_SAMPLE_TID);
	table__text(table, ctx->thread->comm);
	table__text(table, tasks__cgroup(ctx->resolver->tasks, sample->cgroup));
	table__count(table, count);
	table__count(table, ctx->ops);

	table__address(table, sample->ip);
	table__text(table, symbol__name(srcloc->symbol));
	table__text(table, srcloc->symbol->dso->name);
	table__text(table, srcloc->line ? srcloc->line->file : NULL);
	add_count_if(table, srcloc->line ? srcloc->line->number : 0,
		     srcloc->line);
}

static void add_addresses(struct table *table, struct sample_ctx *ctx)
{
	const struct data_ref *ref = sample_ctx__data_ref(ctx);
	struct ibs_image *image = &ctx->image;
	bool op = image->unit == IBS_UNIT_OP;

	add_address(table, op ? ibs_image_reg(image, IBS_REG_OP_LINEAR) : 0);
	add_address(table, ibs_image_reg(image, op ? IBS_REG_OP_PHYSICAL :
						     IBS_REG_FETCH_PHYSICAL));
	add_address(table, ibs_image_target(image));
	table__text(table, ref ? ref->object->name : NULL);
	add_count_if(table, ref ? ref->offset : 0, ref && ref->object->size);
}

/* Whether the hardware, on this CPU and for this kind of op, tells the flag. */
static bool is_reported(struct sample_ctx *ctx,
			const struct flag_column *column)
{
	const struct flag_group *group = column->group;
	const struct ibs_flag *flag = column->flag;
	u16 value;

	if (ctx->image.unit != group->unit || !column->possible)
		return false;
	value = ibs_image_fact(&ctx->image, group->idx);
	if (!ctx->sample->raw || !value)
		return value & flag->bit;
	if (group->unit == IBS_UNIT_OP && group->idx == IBS_FACT_OP_TYPE)
		return value & IBS_TYPE_BRANCH || !(flag->bit & BRANCH_FLAGS);
	if (group->idx == IBS_FACT_OP_SOURCE)
		return value & (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE);
	return true;
}

/* The decoder gives 0 for a number that is not valid; these are valid at 0. */
static bool is_zero_valid(struct sample_ctx *ctx, const struct ibs_fact *fact)
{
	return ctx->sample->raw && (fact->idx == IBS_FACT_OP_TAG_TO_RETIRE ||
				    fact->idx == IBS_FACT_OP_COMP_TO_RETIRE);
}

static void add_facts(struct dump *dump, struct sample_ctx *ctx)
{
	struct table *table = dump->table;
	struct ibs_image *image = &ctx->image;

	table__text(table,
		    op_type_name(sample_ctx__op_fact(ctx, IBS_FACT_OP_TYPE)));
	table__text(table, data_src_name(sample_ctx__op_fact(
				   ctx, IBS_FACT_OP_SOURCE)));
	table__text(table, tlb_outcome_name(sample_ctx__tlb(ctx)));
	table__text(table, page_size_name(sample_ctx__tlb(ctx)));

	array__for_each(column, &dump->flags) {
		if (is_reported(ctx, column))
			table__flag(table,
				    ibs_image_fact(image, column->group->idx) &
					    column->flag->bit);
		else
			table__blank(table);
	}
	for (const struct ibs_fact *fact = ibs_facts; fact->name; fact++) {
		bool ours = fact->unit == image->unit;
		u16 value = ours ? ibs_image_fact(image, fact->idx) : 0;

		if (!fact->flags)
			add_count_if(table, value,
				     value || (ours &&
					       is_zero_valid(ctx, fact)));
	}
}

static void add_registers(struct table *table, struct sample_ctx *ctx)
{
	char text[IBS_REGS_MAX * sizeof("0x0123456789abcdef")], *end = text;
	struct ibs_image *image = &ctx->image;

	for (unsigned int reg = 0; reg < image->cpu->nr_regs[image->unit];
	     reg++)
		end += sprintf(end, "%s0x%llx", reg ? ":" : "",
			       ibs_image_reg(image, reg));
	table__text(table, ctx->sample->raw ? text : NULL);
}

static void add_field(struct table *table, struct sample_ctx *ctx)
{
	const struct data_field *field = sample_ctx__field(ctx);
	uint64_t element = sample_ctx__field_ref(ctx)->element;

	table__text(table, field ? field->type_name : NULL);
	table__text(table, field ? field->name : NULL);
	add_count_if(table, element, field && element != NO_ELEMENT);
}

/* Innermost first, with ';' between them. Inlined functions are left out. */
static void add_callers(struct table *table, struct sample_ctx *ctx)
{
	const struct call_stack *callers = sample_ctx__callers(ctx);
	char *text = NULL;

	for (size_t i = 0; i < callers->nr; i++)
		text__append(&text, ";", "%s",
			     function_text(callers->frames[i]->symbol));
	table__text(table, text);
	free(text);
}

static void print_row(struct dump *dump)
{
	struct export_view *export = &dump->export;

	if (export->syntax == EXPORT_JSON)
		table__print_json_lines(dump->table, export->out);
	else if (export->syntax == EXPORT_CSV)
		table__print_csv_rows(dump->table, export->out);
	else
		table__print_pairs(dump->table, export->out);
	table__clear_rows(dump->table);
	export->view.engine->should_stop |= ferror(export->out);
}

static void dump__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	struct dump *dump = (struct dump *)consumer;

	array__for_each(event, &dump->export.view.queries->events) {
		uint64_t count = query__count(*event, ctx);

		if (!count || !ctx->recorded_event->desc->ibs)
			continue;
		table__text(dump->table, (*event)->name);
		add_context(dump->table, ctx, count);
		add_addresses(dump->table, ctx);
		add_facts(dump, ctx);
		add_registers(dump->table, ctx);
		table__flag(dump->table, ctx->is_exact);
		add_field(dump->table, ctx);
		add_callers(dump->table, ctx);
		print_row(dump);
	}
}

static void dump__exit(struct view *view)
{
	struct dump *dump = (struct dump *)view;

	document__exit(&dump->scratch);
	free(dump->flags.at);
}

const struct exporter dump_exporter = {
	.type = {
	.name = "dump",
	.title = "Samples",
	.help = "each sample, with every valid field by name",
	.size = sizeof(struct dump),
	.shows_fields = true,
	.init = dump__init,
	.add = dump__add,
	.render = note_event_coverage,
	.exit = dump__exit,
	},
	.begin = dump__begin,
};
