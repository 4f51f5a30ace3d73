// SPDX-License-Identifier: GPL-2.0
/* condition := field operator value | event | flag */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "filter/clause.h"
#include "filter/event-names.h"
#include "filter/fields.h"

/* Operators of two characters come first, so that "<=" is not read as "<". */
enum relation { EQUAL, UNEQUAL, AT_MOST, AT_LEAST, BELOW, ABOVE, SHARES_BIT };

static const char *const operators[] = { "==", "!=", "<=", ">=", "<", ">", "&" };

struct comparison {
	struct filter_condition *condition;
	struct scanner *scanner;
	enum ibs_unit unit;
	struct filter_field field;
	enum relation relation;
	const char *operator_at;
};

static bool orders(enum relation relation)
{
	return relation >= AT_MOST && relation <= ABOVE;
}

/* The values in that relation to @value; for UNEQUAL, the one that is not. */
static struct test range_of(enum relation relation, u64 mask, u64 value)
{
	struct test range = { .mask = mask, .low = value, .high = value };

	if (relation == SHARES_BIT)
		range = (struct test){ .mask = mask & value, .low = 1 };
	if ((relation == BELOW && !value) ||
	    (relation == ABOVE && value == UINT64_MAX))
		return (struct test){ .mask = mask, .low = 1 };

	if (relation == AT_MOST || relation == BELOW)
		range.low = 0;
	else if (relation != EQUAL && relation != UNEQUAL)
		range.high = UINT64_MAX;
	range.low += relation == ABOVE;
	range.high -= relation == BELOW;
	return range;
}

static void add_na(const struct comparison *c, bool negated)
{
	formula__add_range(&c->condition->formula, c->field.slot,
			   c->field.na_mask, c->field.na_low, c->field.na_high,
			   negated);
}

static void add_value(const struct comparison *c, u64 value)
{
	struct test range = range_of(c->relation, c->field.mask, value);

	if (orders(c->relation) && c->field.na_low <= c->field.na_high) {
		/* A number is na when it is 0, so one range says it all. */
		if (c->field.type == FIELD_NUMBER)
			range.low = range.low ?: 1;
		else
			add_na(c, true);
	}
	formula__add_range(&c->condition->formula, c->field.slot, range.mask,
			   range.low, range.high, c->relation == UNEQUAL);
}

static void add_any_of(const struct comparison *c, enum slot where, u64 bits)
{
	formula__add_range(&c->condition->formula, where, bits, 1, UINT64_MAX,
			   c->relation == UNEQUAL);
}

static void add_constant(const struct comparison *c,
			 const struct constant *constant)
{
	bool one_bit = !(constant->value & (constant->value - 1));

	c->condition->value_needs = constant->needs;
	if (constant->bits && !orders(c->relation) &&
	    (c->relation != SHARES_BIT || one_bit))
		add_any_of(c, constant->slot, constant->bits);
	else
		add_value(c, constant->value);
}

/* The flags of page sizes are named after them. */
static void add_page_size(const struct comparison *c, u64 bytes)
{
	struct test range = range_of(c->relation, UINT64_MAX, bytes);
	u16 pages = 0;

	for (const struct ibs_flag *flag = field__flags(&c->field); flag->name;
	     flag++) {
		uint64_t size;

		if (number__parse(flag->name, NUMBER_SIZE, &size) ||
		    !test__holds(&range, size))
			continue;
		pages |= flag->bit;
		c->condition->value_needs = flag->needs;
	}
	add_any_of(c, c->field.slot, pages);
}

static void set_text(const struct comparison *c, const char *value)
{
	c->condition->text = strfmt("%s %s %s", c->field.name,
				    operators[c->relation], value);
}

static int scan_number(const struct comparison *c, struct word word)
{
	unsigned int shift = __builtin_ctzll(c->field.mask);
	uint64_t value;
	char text[24];

	if (scanner__number(c->scanner, word, c->field.number_kind, &value))
		return -EINVAL;
	if (c->field.type == FIELD_PAGE_SIZE) {
		add_page_size(c, value);
	} else if (c->field.type == FIELD_NUMBER) {
		add_value(c, value);
	} else if (value > c->field.mask >> shift) {
		return scanner__fail(c->scanner, word.at,
				     "this number is too large for %s",
				     c->field.name);
	} else {
		add_value(c, value << shift);
	}

	if (c->relation == SHARES_BIT || slot__register(c->field.slot, c->unit))
		snprintf(text, sizeof(text), "%#" PRIx64, value);
	else
		snprintf(text, sizeof(text), "%" PRIu64, value);
	set_text(c, text);
	return 0;
}

static int wrong_value(const struct comparison *c, struct word word)
{
	const char *owner = fields__owner_of(word, c->unit);
	char *values = field__values(&c->field);

	if (!word.len)
		scanner__expected(c->scanner, "a value");
	else if (owner)
		scanner__fail(
			c->scanner, word.at,
			"'%.*s' is a value of %s, not of %s, which takes: %s",
			word__width(word), word.at, owner, c->field.name,
			values);
	else
		scanner__fail(c->scanner, word.at,
			      "unknown value '%.*s'; %s takes: %s",
			      word__width(word), word.at, c->field.name,
			      values);
	free(values);
	return -EINVAL;
}

static void add_flag(const struct comparison *c, const struct ibs_flag *flag)
{
	uint64_t size = 0;

	c->condition->value_needs = flag->needs;
	if (c->field.type == FIELD_PAGE_SIZE &&
	    !number__parse(flag->name, NUMBER_SIZE, &size))
		add_page_size(c, size);
	else
		add_any_of(c, c->field.slot, flag->bit);
	set_text(c, flag->name);
}

static int scan_value(const struct comparison *c)
{
	struct word word = scanner__word(c->scanner, ".");
	const struct constant *constant = field__constant(&c->field, word);
	const struct ibs_flag *flag = field__flag(&c->field, word);

	if (word__is(word, "na")) {
		if (orders(c->relation))
			return scanner__fail(
				c->scanner, c->operator_at,
				"an ordering never matches na: use == or !=");
		add_na(c, c->relation == UNEQUAL);
		set_text(c, "na");
	} else if (constant) {
		add_constant(c, constant);
		set_text(c, constant->name);
	} else if (flag) {
		add_flag(c, flag);
	} else if (isdigit(*word.at) && c->field.type != FIELD_FLAGS) {
		return scan_number(c, word);
	} else {
		return wrong_value(c, word);
	}
	return 0;
}

static int scan_event(const struct comparison *c)
{
	struct filter_condition *condition = c->condition;
	const struct ibs_event *event;
	const char *start = c->scanner->at;
	struct ibs_cpu any_cpu;
	size_t all;

	if (event__scan(c->scanner, c->unit, &event))
		return -EINVAL;
	if (event->unit != c->unit)
		return scanner__fail(
			c->scanner, start,
			"this filter is on %s, which has no such event",
			ibs_unit_name(c->unit));

	/* An event's words are the same on every CPU. */
	ibs_cpu_init(&any_cpu, 0, 0, 0);
	all = formula__open(&condition->formula, NODE_ALL,
			    c->relation == UNEQUAL);
	formula__add_words(&condition->formula, &any_cpu, c->unit,
			   ibs_event_config(event), ibs_event_config1(event));
	formula__close(&condition->formula, all);
	condition->event = event;
	set_text(c, event->name);
	return 0;
}

static bool scan_operator(struct comparison *c)
{
	c->operator_at = c->scanner->at;
	if (!strncmp(c->operator_at, "&&", 2))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (scanner__accept(c->scanner, operators[i])) {
			c->relation = i;
			return true;
		}
	}
	return false;
}

static int scan_comparison(struct comparison *c)
{
	enum field_type type = c->field.type;

	if (!scan_operator(c))
		return scanner__expected(
			c->scanner, *c->scanner->at == '=' ?
					    "'==', not '='" :
					    "an operator: == != < <= > >= &");
	if (orders(c->relation) && (type == FIELD_FLAGS || type == FIELD_EVENT))
		return scanner__fail(
			c->scanner, c->operator_at,
			"the values of %s have no order: use == or !=",
			c->field.name);

	c->condition->limit = c->field.limit;
	if (c->field.fact)
		c->condition->field_needs = c->field.fact->needs;
	return type == FIELD_EVENT ? scan_event(c) : scan_value(c);
}

static int unknown_field(const struct comparison *c, struct word word)
{
	enum ibs_unit other = c->unit == IBS_UNIT_OP ? IBS_UNIT_FETCH :
						       IBS_UNIT_OP;
	struct suggester suggester = { .word = word.at, .len = word.len };
	const char *owner = fields__owner_of(word, c->unit);
	bool compared = *c->scanner->at && strchr("=!<>&", *c->scanner->at);
	struct filter_field field;

	if (!word.len)
		return scanner__expected(c->scanner, "a condition");
	if (field__find(&field, word, other))
		return scanner__fail(
			c->scanner, word.at,
			"%s is a term of %s, and this filter is on %s",
			field.name, ibs_unit_name(other),
			ibs_unit_name(c->unit));
	if (field__is_of_reports(word))
		return scanner__fail(
			c->scanner, word.at,
			"'%.*s' is for reports only, with == or !=, and joins other kinds of term only by a comma or &&",
			word__width(word), word.at);
	if (field__is_perf_only(word))
		return scanner__fail(c->scanner, word.at,
				     "perf's term '%.*s' is not supported here",
				     word__width(word), word.at);
	if (word__is(word, "ldlat"))
		return scanner__fail(
			c->scanner, word.at,
			"write 'weight > N' here, or ibs_op/NAME,ldlat=N/ for the hardware's filter");
	if (owner && !compared)
		return scanner__fail(c->scanner, word.at,
				     "'%.*s' is a value: write %s == %.*s",
				     word__width(word), word.at, owner,
				     word__width(word), word.at);

	fields__offer(&suggester, c->unit);
	if (!compared)
		return event__unknown(c->scanner, word, c->unit, &suggester);
	return scanner__unknown(c->scanner, "term", &suggester,
				"Documentation/filters.md lists the terms");
}

static bool find_field(struct comparison *c, const char *name)
{
	return field__find(&c->field, (struct word){ name, strlen(name) },
			   c->unit);
}

int condition__scan(struct filter_condition *condition, struct scanner *scanner,
		    enum ibs_unit unit)
{
	struct comparison c = { .condition = condition,
				.scanner = scanner,
				.unit = unit };
	struct word word = scanner__word(scanner, "");

	if (field__find(&c.field, word, unit))
		return scan_comparison(&c);

	/* An event, or an op type, may stand alone. */
	if (find_field(&c, "op_type") && field__flag(&c.field, word)) {
		add_flag(&c, field__flag(&c.field, word));
		return 0;
	}
	if (!event__lookup(word, unit) && event__unit_named(word) == ANY_UNIT)
		return unknown_field(&c, word);
	scanner->at = word.at;
	find_field(&c, "event");
	return scan_event(&c);
}
