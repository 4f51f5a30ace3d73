// SPDX-License-Identifier: GPL-2.0
/* Shows where each part of an event's filter runs. */
#include <ibs/facts.h>

#include "events/events.h"
#include "filter/clause.h"
#include "util/escape.h"

static char *describe_flags(const struct ibs_fact *fact, u16 mask, u16 set,
			    const char *joint)
{
	char *text = NULL;

	for (const struct ibs_flag *flag = fact->flags; flag->name; flag++)
		if (flag->bit & mask)
			text__append(&text, joint, "%s %s %s", fact->name,
				     flag->bit & set ? "==" : "!=", flag->name);
	return text;
}

static char *name_place(unsigned int idx, unsigned int size, enum ibs_unit unit)
{
	static const char *const registers[IBS_NR_UNITS][IBS_REGS_MAX] = {
		[IBS_UNIT_FETCH] = { "FetchCtl", "FetchLinAd", "FetchPhysAd",
				     "FetchExtdCtl" },
		[IBS_UNIT_OP] = { "OpCtl", "OpRip", "OpData", "OpData2",
				  "OpData3", "DcLinAd", "DcPhysAd", "BrTarget",
				  "OpData4" },
	};
	const struct ibs_fact *fact = ibs_fact_at(unit, idx);
	unsigned int low = (fact ? idx % 2 : idx % 8) * 8;

	if (fact && !low && size == 2)
		return strfmt("%s", fact->name);
	return strfmt("%s[%u:%u]", fact ? fact->name : registers[unit][idx / 8],
		      low + size * 8 - 1, low);
}

static char *describe_numerically(u32 term, enum ibs_unit unit)
{
	unsigned int type = IBS_TERM_TYPE(term), idx = IBS_TERM_IDX(term);
	unsigned int operand = IBS_TERM_OPERAND(term);
	char *text = name_place(idx, type == IBS_TERM_TYPE_MATCH ? 1 : 2, unit);

	if (type == IBS_TERM_TYPE_MATCH)
		text__append(&text, " ", "& %#x == %#x", operand & 0xff,
			     operand >> 8);
	else if (type == IBS_TERM_TYPE_ANY)
		text__append(&text, " ", "& %#x", operand);
	else
		text__append(&text, " ",
			     idx < IBS_FACTS_START ? "%s %#x" : "%s %u",
			     type == IBS_TERM_TYPE_BELOW ? "<" : ">=", operand);
	return text;
}

static char *describe_branch(u8 mask, u8 match)
{
	static const struct ibs_flag flags[] = {
		{ "branch", IBS_DATA_BRANCH >> 32, IBS_HAS_BASE },
		{ "return", IBS_DATA_RETURN >> 32, IBS_HAS_BASE },
		{ "taken", IBS_DATA_TAKEN >> 32, IBS_HAS_BASE },
		{ "mispredicted", IBS_DATA_MISPREDICTED >> 32, IBS_HAS_BASE },
		{}
	};
	const struct ibs_fact fact = { .name = "type", .flags = flags };

	if (!(match & flags[0].bit) || (u64)mask << 32 & ~BRANCH_BITS)
		return NULL;
	return describe_flags(&fact, mask, match, ", ");
}

char *term__describe(u32 term, enum ibs_unit unit)
{
	unsigned int type = IBS_TERM_TYPE(term), idx = IBS_TERM_IDX(term);
	unsigned int operand = IBS_TERM_OPERAND(term), shift = idx % 2 * 8;
	const struct ibs_fact *fact = ibs_fact_at(unit, idx);
	bool has_flags = fact && fact->flags;
	char *text = NULL;

	if (type == IBS_TERM_TYPE_EVENT)
		return strfmt("event == %s", ibs_event_by_id(operand)->name);
	if (type == IBS_TERM_TYPE_ANY && has_flags && !shift)
		text = describe_flags(fact, operand, operand, " || ");
	else if (type == IBS_TERM_TYPE_MATCH && has_flags)
		text = describe_flags(fact, (operand & 0xff) << shift,
				      operand >> 8 << shift, ", ");
	else if (type == IBS_TERM_TYPE_MATCH && unit == IBS_UNIT_OP &&
		 idx == BRANCH_BYTE_IDX)
		text = describe_branch(operand, operand >> 8);
	return text ?: describe_numerically(term, unit);
}

/* A place is named on its first line only. */
static void print_line(FILE *out, const char **place, char *text)
{
	fprintf(out, "  %-9s %s\n", *place, text);
	*place = "";
	free(text);
}

static void explain_hardware(const struct event_spec *spec, FILE *out)
{
	u64 config = spec->attr.config;
	char *text = strfmt(
		"samples %s%s", spec->unit == IBS_UNIT_OP ? "ops" : "fetches",
		IBS_CONFIG_GET(CYCLES, config) ? ", by cycles" : "");
	const char *place = "hardware";

	if (IBS_CONFIG_GET(L3MISSONLY, config))
		text__append(&text, "; ", "drops those that do not miss L3");
	if (IBS_CONFIG_GET(LATENCY, config))
		text__append(&text, "; ", "drops those faster than %llu cycles",
			     IBS_CONFIG_GET(LATENCY, config));
	print_line(out, &place, text);
}

static void explain_sum(const struct event_spec *spec, const char **place,
			FILE *out)
{
	unsigned int sum = IBS_CONFIG_GET(SUM, spec->attr.config);
	char *name;

	if (!sum)
		return;
	name = name_place(sum, 2, spec->unit);
	print_line(out, place, strfmt("adds up %s, where it is not 0", name));
	free(name);
}

static void explain_module(const struct event_spec *spec, FILE *out)
{
	const u64 words[] = { spec->split.config1, spec->split.config2 };
	const char *place = "module";

	for (unsigned int i = 0; i < IBS_TERMS_MAX; i++) {
		u32 term = words[i / 2] >> i % 2 * 32;
		char *text;

		if (!term)
			break;
		text = term__describe(term, spec->unit);
		print_line(out, &place, strfmt("0x%08x  %s", term, text));
		free(text);
	}
	explain_sum(spec, &place, out);
	if (*place)
		print_line(out, &place, strfmt("keeps every sample"));
}

static void explain_tool(const struct event_spec *spec, bool module, FILE *out)
{
	const struct filter *filter = module ? spec->split.rest : spec->filter;
	const char *place = "tool";

	if (filter)
		array__for_each(clause, &filter->clauses)
			if (clause->origin != FROM_CONFIG)
				print_line(out, &place,
					   strfmt("%s", clause->text));
	if (!module)
		explain_sum(spec, &place, out);
	if (*place)
		print_line(out, &place, strfmt("nothing left to test"));
}

static void explain_event(const struct event_spec *spec, bool module, FILE *out)
{
	const struct perf_event_attr *attr = &spec->attr;
	const char *place = spec->ibs ? "filter" : "kernel";
	char *name = escape__printable(spec->name);

	fprintf(out, "%s\n", name);
	free(name);
	if (!spec->ibs) {
		print_line(out, &place,
			   strfmt("ordinary event: type %u, config %#llx",
				  attr->type, attr->config));
		return;
	}
	if (spec->filter_text)
		print_line(out, &place, strfmt("%s", spec->filter_text));
	explain_hardware(spec, out);
	if (module)
		explain_module(spec, out);
	explain_tool(spec, module, out);
	if (!module)
		return;
	place = "opened as";
	print_line(out, &place,
		   strfmt("%s/config=%#llx,config1=%#llx,config2=%#llx/",
			  ibs_unit_pmu_name(spec->unit), attr->config,
			  spec->split.config1, spec->split.config2));
}

void event_list__explain(const struct event_list *list, bool module, FILE *out)
{
	array__for_each(spec, list)
		explain_event(spec, module, out);
}
