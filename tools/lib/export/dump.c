// SPDX-License-Identifier: GPL-2.0
/* Each sample as a row. The columns are the same for every CPU and both units. */
#include <ibs/facts.h>

#include "views/columns.h"
#include "views/views.h"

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
	ARRAY_OF(struct flag_column) flags;
	struct report *report;
	struct table *table;
	struct document scratch;
};

static void add_flag_columns(struct dump *dump, const struct flag_group *group)
{
	const struct ibs_fact *fact = ibs_fact_at(group->unit, group->idx);
	struct report *report = dump->report;
	u16 possible = ibs_fact_possible(fact, &report->recording.cpu);

	for (const struct ibs_flag *flag = fact->flags; flag->name; flag++) {
		if (!(flag->bit & group->bits))
			continue;
		*array__push(&dump->flags) =
			(struct flag_column){ group, flag,
					      possible & flag->bit };
		table__column(dump->table,
			      pool__format(&report->pool, "%s%s", group->prefix,
					   flag->name),
			      "", 0);
	}
}

static void *dump__start(struct report *report)
{
	struct dump *dump = pool__new(&report->pool, struct dump);
	struct table *table = document__add_table(&dump->scratch, "", NULL, 0);

	dump->report = report;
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

	if (report->options->format == FORMAT_CSV)
		table__print_csv_header(table, stdout);
	return dump;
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

static void add_context(struct table *table, struct hit *hit, uint64_t count)
{
	uint64_t fields = hit->source->stream->attr.sample_type;
	const struct sample *sample = hit->sample;
	const struct site *site = hit__site(hit);

	table__text(table, hit->image.unit == IBS_UNIT_OP ? "op" : "fetch");
	add_count_if(table, sample->time, fields & PERF_SAMPLE_TIME);
	add_count_if(table, sample->cpu, fields & PERF_SAMPLE_CPU);
	add_count_if(table, sample->pid, fields & PERF_SAMPLE_TID);
	add_count_if(table, sample->tid, fields & PERF_SAMPLE_TID);
	table__text(table, hit->thread->comm);
	table__text(table, tasks__cgroup(&hit->report->tasks, sample->cgroup));
	table__count(table, count);
	table__count(table, hit->ops);

	table__address(table, sample->ip);
	table__text(table, symbol__name(site->symbol));
	table__text(table, site->symbol->dso->name);
	table__text(table, site->line ? site->line->file : NULL);
	add_count_if(table, site->line ? site->line->number : 0, site->line);
}

static void add_addresses(struct table *table, struct hit *hit)
{
	const struct datum *datum = hit__datum(hit);
	struct ibs_image *image = &hit->image;
	bool op = image->unit == IBS_UNIT_OP;

	add_address(table, op ? ibs_image_reg(image, IBS_REG_OP_LINEAR) : 0);
	add_address(table, ibs_image_reg(image, op ? IBS_REG_OP_PHYSICAL :
						     IBS_REG_FETCH_PHYSICAL));
	add_address(table, ibs_image_target(image));
	table__text(table, datum ? datum->object->name : NULL);
	add_count_if(table, datum ? datum->offset : 0,
		     datum && datum->object->size);
}

/* Whether the hardware, on this CPU and for this kind of op, tells the flag. */
static bool is_told(struct hit *hit, const struct flag_column *column)
{
	const struct flag_group *group = column->group;
	const struct ibs_flag *flag = column->flag;
	u16 value;

	if (hit->image.unit != group->unit || !column->possible)
		return false;
	value = ibs_image_fact(&hit->image, group->idx);
	if (!hit->sample->raw || !value)
		return value & flag->bit;
	if (group->unit == IBS_UNIT_OP && group->idx == IBS_FACT_OP_TYPE)
		return value & IBS_TYPE_BRANCH || !(flag->bit & BRANCH_FLAGS);
	if (group->idx == IBS_FACT_OP_SOURCE)
		return value & (IBS_SOURCE_LOCAL | IBS_SOURCE_REMOTE);
	return true;
}

/* The decoder gives 0 for a number that is not valid; these are valid at 0. */
static bool is_zero_valid(struct hit *hit, const struct ibs_fact *fact)
{
	return hit->sample->raw && (fact->idx == IBS_FACT_OP_TAG_TO_RETIRE ||
				    fact->idx == IBS_FACT_OP_COMP_TO_RETIRE);
}

static void add_facts(const struct dump *dump, struct hit *hit)
{
	struct table *table = dump->table;
	struct ibs_image *image = &hit->image;

	table__text(table, op_type_name(hit__op_fact(hit, IBS_FACT_OP_TYPE)));
	table__text(table, source_name(hit__op_fact(hit, IBS_FACT_OP_SOURCE)));
	table__text(table, tlb_outcome_name(hit__tlb(hit)));
	table__text(table, page_size_name(hit__tlb(hit)));

	array__for_each(column, &dump->flags) {
		if (is_told(hit, column))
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
					       is_zero_valid(hit, fact)));
	}
}

static void add_registers(struct table *table, struct hit *hit)
{
	char text[IBS_REGS_MAX * sizeof("0x0123456789abcdef")], *end = text;
	struct ibs_image *image = &hit->image;

	for (unsigned int reg = 0; reg < image->cpu->nr_regs[image->unit];
	     reg++)
		end += sprintf(end, "%s0x%llx", reg ? ":" : "",
			       ibs_image_reg(image, reg));
	table__text(table, hit->sample->raw ? text : NULL);
}

static void print_row(struct dump *dump)
{
	enum format format = dump->report->options->format;

	if (format == FORMAT_JSON)
		table__print_json_lines(dump->table, stdout);
	else if (format == FORMAT_CSV)
		table__print_csv_rows(dump->table, stdout);
	else
		table__print_pairs(dump->table, stdout);
	table__clear_rows(dump->table);
	if (ferror(stdout))
		exit(finish_output(stdout, EXIT_FAILURE));
}

static void dump__add(void *state, struct hit *hit)
{
	struct dump *dump = state;

	array__for_each(event, &dump->report->selection.events) {
		uint64_t count = question__count(*event, hit);

		if (!count || !hit->source->stream->ibs)
			continue;
		table__text(dump->table, (*event)->name);
		add_context(dump->table, hit, count);
		add_addresses(dump->table, hit);
		add_facts(dump, hit);
		add_registers(dump->table, hit);
		print_row(dump);
	}
}

static void dump__finish(void *state, struct document *doc)
{
	struct dump *dump = state;

	document__exit(&dump->scratch);
	free(dump->flags.at);
	note_event_coverage(dump->report, doc);
}

const struct view dump_view = {
	.name = "dump",
	.title = "Samples",
	.help = "each sample, with every valid field by name",
	.start = dump__start,
	.add = dump__add,
	.finish = dump__finish,
};
