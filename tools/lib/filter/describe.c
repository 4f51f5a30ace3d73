// SPDX-License-Identifier: GPL-2.0
/* Spells the module's terms in the words of the filter language. */
#include <ibs/facts.h>

#include "filter/clause.h"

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

char *image__describe(unsigned int idx, unsigned int size, enum ibs_unit unit)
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
	char *text =
		image__describe(idx, type == IBS_TERM_TYPE_MATCH ? 1 : 2, unit);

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
