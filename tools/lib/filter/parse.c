// SPDX-License-Identifier: GPL-2.0
/*
 * filter := [ 'bpf:' ] all
 *
 * all    := any { ',' any } [ ',' ]
 * any    := unary { '||' unary }
 * unary  := '!' unary | '(' all ')' | condition
 */
#include <string.h>

#include "filter/clause.h"

struct filter_parser {
	struct scanner scanner;
	struct filter *filter;
	struct clause *clause;
	unsigned int depth;
};

static void put(struct filter_parser *parser, const char *text)
{
	text__append(&parser->clause->text, "", "%s", text);
}

static int scan_condition(struct filter_parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	struct filter *filter = parser->filter;
	struct filter_condition *condition;
	size_t all;

	if (filter->conditions.nr == FILTER_CONDITIONS_MAX)
		return scanner__fail(scanner, scanner->at,
				     "a filter holds at most %d conditions",
				     FILTER_CONDITIONS_MAX);
	condition = array__push(&filter->conditions);
	condition->input = must(strdup(scanner->input));
	condition->offset = scanner->at - scanner->input;
	if (condition__scan(condition, scanner, filter->unit))
		return -EINVAL;

	all = formula__open(&parser->clause->formula, NODE_ALL, false);
	formula__add_formula(&parser->clause->formula, &condition->formula);
	formula__close(&parser->clause->formula, all);
	put(parser, condition->text);
	return 0;
}

static int expected_joint(struct scanner *scanner, const char *others)
{
	struct scanner ahead = *scanner;
	struct word word = scanner__word(&ahead, "&|");

	if (word__is(word, "and") || *word.at == '&')
		return scanner__fail(
			scanner, word.at,
			"write ',' for and; note that '||' binds tighter");
	if (word__is(word, "or") || *word.at == '|')
		return scanner__fail(scanner, word.at, "write '||' for or");
	return scanner__expected(scanner, others);
}

static int scan_any(struct filter_parser *parser);

static int scan_parentheses(struct filter_parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	const char *joint = "(";

	do {
		put(parser, joint);
		if (scan_any(parser))
			return -EINVAL;
		joint = ", ";
	} while (scanner__accept(scanner, ",") && *scanner->at != ')');

	if (!scanner__accept(scanner, ")"))
		return expected_joint(scanner, "',', '||' or ')'");
	put(parser, ")");
	return 0;
}

static int scan_unary(struct filter_parser *parser)
{
	struct formula *formula = &parser->clause->formula;
	struct scanner *scanner = &parser->scanner;
	bool negated = *scanner->at == '!';
	size_t opened;
	int err;

	if (!negated && *scanner->at != '(')
		return scan_condition(parser);
	if (++parser->depth > FILTER_NESTING_MAX)
		return scanner__fail(scanner, scanner->at,
				     "a filter nests at most %d deep",
				     FILTER_NESTING_MAX);

	scanner__accept(scanner, negated ? "!" : "(");
	put(parser, negated ? "!" : "");
	opened = formula__open(formula, NODE_ALL, negated);
	err = negated ? scan_unary(parser) : scan_parentheses(parser);
	formula__close(formula, opened);
	parser->depth--;
	return err;
}

static int scan_any(struct filter_parser *parser)
{
	size_t opened =
		formula__open(&parser->clause->formula, NODE_ANY, false);
	const char *joint = "";

	do {
		put(parser, joint);
		if (scan_unary(parser))
			return -EINVAL;
		joint = " || ";
	} while (scanner__accept(&parser->scanner, "||"));
	formula__close(&parser->clause->formula, opened);
	return 0;
}

int filter__parse(struct filter *filter, const char *text, struct error *error)
{
	struct filter_parser parser = { .filter = filter };
	struct scanner *scanner = &parser.scanner;

	if (scanner__init(scanner, text, FILTER_TEXT_MAX, "a filter", error))
		return -EINVAL;
	scanner__accept(scanner, "bpf:");
	do {
		parser.clause = array__push(&filter->clauses);
		if (scan_any(&parser))
			return -EINVAL;
	} while (scanner__accept(scanner, ",") && *scanner->at);

	return *scanner->at ? expected_joint(scanner, "',' or '||'") : 0;
}
