// SPDX-License-Identifier: GPL-2.0
/* Shows where each part of an event's filter runs. */
#include "events/hardware-filter.h"
#include "filter/clause.h"
#include "util/escape.h"

/* @place, such as "module", is printed on its first line only. */
static void print_line(FILE *out, const char **place, char *text)
{
	fprintf(out, "  %-9s %s\n", *place, text);
	*place = "";
	free(text);
}

static void explain_hardware(const struct event_spec *spec, FILE *out)
{
	u64 config = spec->attr.config | spec->chosen_filter;
	char *text = strfmt(
		"samples %s%s", spec->unit == IBS_UNIT_OP ? "ops" : "fetches",
		IBS_CONFIG_GET(CYCLES, config) ? ", by cycles" : "");
	const char *place = "hardware";

	if (IBS_CONFIG_GET(L3MISSONLY, config))
		text__append(&text, "; ", "drops those that do not miss L3");
	if (IBS_CONFIG_GET(LATENCY, config))
		text__append(&text, "; ", "drops those faster than %llu cycles",
			     IBS_CONFIG_GET(LATENCY, config));
	if (IBS_CONFIG_GET(USERONLY, config))
		text__append(&text, "; ", "drops those in kernel mode");
	if (IBS_CONFIG_GET(KERNELONLY, config))
		text__append(&text, "; ", "drops those in user mode");
	print_line(out, &place, text);
}

static void explain_sum(const struct event_spec *spec, const char **place,
			FILE *out)
{
	unsigned int sum = IBS_CONFIG_GET(SUM, spec->attr.config);
	char *name;

	if (!sum)
		return;
	name = image__describe(sum, 2, spec->unit);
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
	const struct filter *filter = module ? spec->split.remainder :
					       spec->filter;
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
			  ibs_unit_pmu_name(spec->unit),
			  attr->config | spec->chosen_filter,
			  spec->split.config1, spec->split.config2));
}

char *event_list__explain_filter(const struct event_list *list,
				 enum ibs_unit unit)
{
	const char *reason = list->filter_reasons[unit];
	char *name = NULL, *text;

	if (!reason)
		return NULL;
	array__for_each(spec, list)
		if (!name && spec->unit == unit)
			name = hardware_filter__name(unit, spec->chosen_filter);
	if (!name)
		return strfmt("%s: no hardware filter was chosen, since %s",
			      ibs_unit_name(unit), reason);

	text = strfmt(
		"%s: hardware filter %s, since %s; 1/%d of the time is unfiltered, for totals and to audit it",
		ibs_unit_name(unit), name, reason, IBS_SHORT_TURN_WEIGHT);
	free(name);
	return text;
}

void event_list__explain(const struct event_list *list, bool module, FILE *out)
{
	array__for_each(spec, list)
		explain_event(spec, module, out);
	for (enum ibs_unit unit = IBS_NR_UNITS; unit--;) {
		char *text = event_list__explain_filter(list, unit);
		char *printable = text ? escape__printable(text) : NULL;

		if (printable)
			fprintf(out, "%s\n", printable);
		free(printable);
		free(text);
	}
}
