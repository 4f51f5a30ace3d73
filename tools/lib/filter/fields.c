// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <ibs/memsrc.h>

#include "filter/fields.h"

#define VALUE(_name, field, _value, ...)                                       \
	{                                                                      \
		.name = _name, .value = PERF_MEM_S(field, _value), __VA_ARGS__ \
	}
#define TLB(bit) PERF_MEM_S(TLB, bit)
#define TLB_PAIR(_name, level, outcome, ...)                                   \
	{                                                                      \
		.name = _name, .value = TLB(level) | TLB(outcome), __VA_ARGS__ \
	}
#define MEANS_TLB(bit) .slot = SLOT_DATA_SRC, .bits = TLB(bit)

static const struct constant ops[] = {
	VALUE("load", OP, LOAD),
	VALUE("store", OP, STORE),
	VALUE("pfetch", OP, PFETCH, .needs = IBS_HAS_ACCESS_DETAIL,
	      .slot = FACT_SLOT(IBS_FACT_OP_ACCESS),
	      .bits = IBS_ACCESS_PREFETCH),
	VALUE("exec", OP, EXEC),
	{}
};

static const struct constant levels[] = {
	VALUE("l1", LVLNUM, L1),
	VALUE("l2", LVLNUM, L2, .needs = IBS_HAS_ACCESS_DETAIL),
	VALUE("l3", LVLNUM, L3, .needs = IBS_HAS_L3_SOURCE),
	VALUE("l4", LVLNUM, L4),
	{ .name = "uncached",
	  .value = (u64)IBS_MEM_LVLNUM_UNCACHED << PERF_MEM_LVLNUM_SHIFT },
	VALUE("cxl", LVLNUM, CXL, .needs = IBS_HAS_ZEN4),
	VALUE("io", LVLNUM, IO),
	VALUE("any_cache", LVLNUM, ANY_CACHE),
	VALUE("lfb", LVLNUM, LFB),
	VALUE("ram", LVLNUM, RAM),
	VALUE("pmem", LVLNUM, PMEM, .needs = IBS_HAS_ZEN4),
	{}
};

static const struct constant snoops[] = { VALUE("none", SNOOP, NONE),
					  VALUE("hit", SNOOP, HIT),
					  VALUE("miss", SNOOP, MISS),
					  VALUE("hitm", SNOOP, HITM,
						.needs = IBS_HAS_HIT_STATE),
					  VALUE("fwd", SNOOPX, FWD),
					  VALUE("peer", SNOOPX, PEER),
					  {} };

static const struct constant remotes[] = { VALUE("remote", REMOTE, REMOTE,
						 .needs = IBS_HAS_REMOTE),
					   {} };

static const struct constant locks[] = { VALUE("locked", LOCK, LOCKED), {} };

static const struct constant tlbs[] = {
	TLB_PAIR("l1_hit", L1, HIT),
	TLB_PAIR("l1_miss", L1, MISS, MEANS_TLB(L2)),
	TLB_PAIR("l2_hit", L2, HIT),
	TLB_PAIR("l2_miss", L2, MISS),
	VALUE("any_hit", TLB, HIT, MEANS_TLB(HIT)),
	VALUE("any_miss", TLB, MISS, MEANS_TLB(MISS)),
	VALUE("walk", TLB, WK, MEANS_TLB(MISS)),
	VALUE("fault", TLB, OS),
	VALUE("os", TLB, OS),
	{}
};

static const struct constant blocks[] = { VALUE("by_data", BLK, DATA),
					  VALUE("by_addr", BLK, ADDR),
					  {} };

static const struct constant hops[] = { VALUE("hops0", HOPS, 0),
					VALUE("hops1", HOPS, 1,
					      .needs = IBS_HAS_REMOTE),
					VALUE("hops2", HOPS, 2),
					VALUE("hops3", HOPS, 3),
					{} };

#define PART(field, width) ((IBS_BIT(width) - 1) << PERF_MEM_##field##_SHIFT)
#define NA(field, width)                                                \
	.na_mask = PART(field, width), .na_low = PERF_MEM_S(field, NA), \
	.na_high = PERF_MEM_S(field, NA)

#define DATA_SRC(_name, _mask, _constants, _limit, ...)                       \
	{                                                                     \
		.name = _name, .type = FIELD_DATA_SRC, .slot = SLOT_DATA_SRC, \
		.mask = _mask, .constants = _constants, .limit = _limit,      \
		__VA_ARGS__                                                   \
	}
#define NUMBER(_name, _slot, ...)                                             \
	{                                                                     \
		.name = _name, .slot = _slot, .mask = UINT64_MAX, __VA_ARGS__ \
	}
#define ADDRESS(name, slot, ...)                                              \
	NUMBER(name, slot, .number_kind = NUMBER_SIZE, .na_mask = UINT64_MAX, \
	       __VA_ARGS__)
#define NEVER_NA .na_low = 1, .limit = "every sample has one"

/* The fields that are not simply a fact. */
static const struct filter_field fields[] = {
	DATA_SRC(
		"mem_op", PART(OP, 5), ops,
		"IBS reports loads, stores and prefetches; ibs_fetch samples instruction fetches",
		NA(OP, 5)),
	DATA_SRC("mem_lvl", PART(LVLNUM, 4), levels,
		 "IBS reports no such level", NA(LVLNUM, 4)),
	DATA_SRC("mem_snoop", PART(SNOOP, 5) | PART(SNOOPX, 2), snoops,
		 "IBS reports no snoop result but hitm", NA(SNOOP, 5)),
	DATA_SRC("mem_remote", PART(REMOTE, 1), remotes, "it is 0 or 1",
		 NA(LVLNUM, 4)),
	DATA_SRC("mem_lock", PART(LOCK, 2), locks, "it is locked or na",
		 NA(LOCK, 2)),
	DATA_SRC("mem_dtlb", PART(TLB, 7), tlbs,
		 "IBS reports TLB hits and misses, but no faults", NA(TLB, 7)),
	DATA_SRC("mem_blk", PART(BLK, 3), blocks,
		 "IBS does not report why a load was blocked",
		 .na_mask = PART(BLK, 3), .na_high = PERF_MEM_S(BLK, NA)),
	DATA_SRC("mem_hops", PART(HOPS, 3), hops,
		 "IBS reports no more than one hop", .na_mask = PART(HOPS, 3)),
	ADDRESS("ip", SLOT_IP),
	ADDRESS("addr", SLOT_ADDR),
	ADDRESS("phys_addr", SLOT_PHYS_ADDR),
	ADDRESS("target", SLOT_TARGET,
		.limit = "it needs a CPU that reports branch targets"),
	NUMBER("pid", SLOT_PID, NEVER_NA),
	NUMBER("tid", SLOT_TID, NEVER_NA),
	NUMBER("cpu", SLOT_CPU, NEVER_NA),
	NUMBER("time", SLOT_TIME, NEVER_NA),
	NUMBER("period", SLOT_PERIOD, NEVER_NA),
	{ .name = "event", .type = FIELD_EVENT },
	{}
};

/* Other names, each for a fetch and for an op. */
static const struct alias {
	const char *name;
	const char *means[IBS_NR_UNITS];
	enum field_type type;
} aliases[] = { { "mem_lvlnum", { NULL, "mem_lvl" }, FIELD_DATA_SRC },
		{ "op_type", { NULL, "type" }, FIELD_FLAGS },
		{ "weight", { "fetch_latency", "miss_latency" }, FIELD_NUMBER },
		{ "weight1", { "fetch_latency", "miss_latency" }, FIELD_NUMBER },
		{ "weight2", { NULL, "tag_to_retire" }, FIELD_NUMBER },
		{ "ins_lat", { NULL, "tag_to_retire" }, FIELD_NUMBER },
		{ "page_size", { "tlb", "tlb" }, FIELD_PAGE_SIZE },
		{ "data_pgsz", { NULL, "tlb" }, FIELD_PAGE_SIZE },
		{ "code_pgsz", { "tlb", NULL }, FIELD_PAGE_SIZE },
		{} };

static bool applies_to(const struct filter_field *field, enum ibs_unit unit)
{
	return unit == IBS_UNIT_OP || field->type == FIELD_EVENT ||
	       field->slot >= SLOT_PID || slot__register(field->slot, unit);
}

static void from_fact(struct filter_field *field, const struct ibs_fact *fact)
{
	*field = (struct filter_field){
		.name = fact->name,
		.type = fact->flags ? FIELD_FLAGS : FIELD_NUMBER,
		.slot = FACT_SLOT(fact->idx),
		.mask = UINT16_MAX,
		.na_mask = UINT16_MAX,
		.fact = fact,
	};
	/* For these two, 0 is an everyday value. */
	if (fact->idx == IBS_FACT_OP_COMP_TO_RETIRE ||
	    fact->idx == IBS_FACT_OP_OPEN_REQUESTS)
		field->na_low = 1;
	if (fact->idx == IBS_FACT_OP_WIDTH)
		field->limit = "a width is a power of two, in bytes";
	else if (!fact->flags)
		field->limit =
			"that is outside the range of the hardware's counter";
}

static bool find_alias(struct filter_field *field, const struct alias *alias,
		       enum ibs_unit unit)
{
	const char *means = alias->means[unit];

	if (!means ||
	    !field__find(field, (struct word){ means, strlen(means) }, unit))
		return false;
	field->name = alias->name;
	field->type = alias->type;
	if (alias->type == FIELD_PAGE_SIZE) {
		field->mask = IBS_TLB_PAGES;
		field->na_mask = IBS_TLB_PAGES;
		field->number_kind = NUMBER_SIZE;
		field->limit = "IBS reports no page of that size";
	}
	return true;
}

bool field__find(struct filter_field *field, struct word name,
		 enum ibs_unit unit)
{
	for (const struct filter_field *it = fields; it->name; it++) {
		if (word__is(name, it->name) && applies_to(it, unit)) {
			*field = *it;
			return true;
		}
	}
	for (const struct ibs_fact *fact = ibs_facts; fact->name; fact++) {
		if (word__is(name, fact->name) && fact->unit == unit) {
			from_fact(field, fact);
			return true;
		}
	}
	for (const struct alias *alias = aliases; alias->name; alias++)
		if (word__is(name, alias->name))
			return find_alias(field, alias, unit);
	return false;
}

void fields__offer(struct suggester *suggester, enum ibs_unit unit)
{
	for (const struct filter_field *field = fields; field->name; field++)
		if (applies_to(field, unit))
			suggester__offer(suggester, field->name);
	for (const struct ibs_fact *fact = ibs_facts; fact->name; fact++)
		if (fact->unit == unit)
			suggester__offer(suggester, fact->name);
	for (const struct alias *alias = aliases; alias->name; alias++)
		if (alias->means[unit])
			suggester__offer(suggester, alias->name);
}

bool field__is_of_reports(struct word name)
{
	static const char *const names[] = { "symbol", "dso", "comm", "data",
					     "field" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (word__is(name, names[i]))
			return true;
	return false;
}

bool field__is_perf_only(struct word name)
{
	static const char *const names[] = {
		"id",	  "txn",     "uid",	    "gid",
		"cgroup", "weight3", "p_stage_cyc", "retire_lat",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (word__is(name, names[i]))
			return true;
	return false;
}

const struct constant *field__constant(const struct filter_field *field,
				       struct word name)
{
	for (const struct constant *it = field->constants; it && it->name; it++)
		if (word__is(name, it->name))
			return it;
	return NULL;
}

const struct ibs_flag *field__flags(const struct filter_field *field)
{
	static const struct ibs_flag none;

	return field->fact && field->fact->flags ? field->fact->flags : &none;
}

const struct ibs_flag *field__flag(const struct filter_field *field,
				   struct word name)
{
	const struct ibs_flag *flag = field__flags(field);

	for (; flag->name; flag++)
		if (flag->bit & field->mask && word__is(name, flag->name))
			return flag;
	return NULL;
}

const char *fields__owner_of(struct word name, enum ibs_unit unit)
{
	struct filter_field field;

	for (const struct filter_field *it = fields; it->name; it++)
		if (applies_to(it, unit) && field__constant(it, name))
			return it->name;
	for (const struct ibs_fact *fact = ibs_facts; fact->name; fact++) {
		from_fact(&field, fact);
		if (fact->unit == unit && field__flag(&field, name))
			return fact->name;
	}
	return NULL;
}

char *field__values(const struct filter_field *field)
{
	const struct ibs_flag *flag = field__flags(field);
	char *text = NULL;

	for (const struct constant *it = field->constants; it && it->name; it++)
		text__append(&text, " ", "%s", it->name);
	for (; flag->name; flag++)
		if (flag->bit & field->mask)
			text__append(&text, " ", "%s", flag->name);
	text__append(&text, " ", "%s", text ? "na" : "a number, or na");
	return text;
}
