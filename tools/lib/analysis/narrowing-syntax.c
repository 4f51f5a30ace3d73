// SPDX-License-Identifier: GPL-2.0
/* The text of --symbols, --time and their like, and of the same terms in a --filter. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "analysis/narrowing.h"
#include "filter/fields.h"
#include "util/number.h"
#include "util/text.h"

#define TESTS_MAX 4096

static const char *const term_names[NR_NARROWING_TERMS] = {
	"symbol", "dso", "comm", "cgroup", "data", "type",
	"field",  "pid", "tid",	 "cpu",	   "time",
};

/*
 * The first @separator outside quotes and brackets, or the end. A '<' that
 * follows a letter opens a template.
 */
static const char *find_separator(const char *text, const char *separator)
{
	int depth = 0, templates = 0;
	const char *at = text;
	char quote = 0;

	for (; *at; at++) {
		if (quote)
			quote = *at == quote ? 0 : quote;
		else if (*at == '"' || *at == '\'')
			quote = *at;
		else if (!depth && !templates &&
			 !strncmp(at, separator, strlen(separator)))
			break;
		else if (*at == '<' && at > text &&
			 isalnum((unsigned char)at[-1]) &&
			 isalpha((unsigned char)at[1]) && strchr(at, '>'))
			templates++;
		else if (*at == '>' && templates)
			templates--;
		else
			depth += !!strchr("([", *at) -
				 (depth && strchr(")]", *at));
	}
	return at;
}

/* Cuts the text up to @separator off *@rest, without the space around it. NULL at the end. */
static const char *next_piece(struct pool *pool, const char **rest,
			      const char *separator)
{
	const char *start, *end;

	if (!*rest)
		return NULL;
	start = text__skip_space(*rest);
	end = find_separator(start, separator);
	*rest = *end ? end + strlen(separator) : NULL;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return pool__intern(pool, start, end - start);
}

static const char *unquoted(struct pool *pool, const char *text)
{
	size_t len = strlen(text);

	return len > 1 && strchr("\"'", *text) && text[len - 1] == *text ?
		       pool__intern(pool, text + 1, len - 2) :
		       text;
}

static int end_clause(struct narrowing *narrowing, const char *text,
		      struct error *error)
{
	if (narrowing->tests.nr > TESTS_MAX)
		return error__set(
			error, -EINVAL,
			"more than %d names or spans of time; use a pattern with *",
			TESTS_MAX);
	narrowing->tests.at[narrowing->tests.nr - 1].ends_clause = true;
	narrowing->text = narrowing->text ?
				  pool__format(narrowing->pool, "%s, %s",
					       narrowing->text, text) :
				  text;
	return 0;
}

static bool has_time_unit(const char *text)
{
	return isdigit((unsigned char)*text) &&
	       tolower((unsigned char)text[strlen(text) - 1]) == 's';
}

/* As in perf, a bare number is seconds of the recording's clock. */
static bool parse_moment(const char *text, struct narrowing_test *test,
			 double *moment)
{
	uint64_t ns;

	if (!*text)
		return true;
	if (number__parse(text, NUMBER_SECONDS, &ns))
		return false;
	if (isalpha((unsigned char)text[strlen(text) - 1]))
		test->time_kind = TIME_FROM_START;
	*moment = (double)ns;
	return true;
}

/* "10%/2" is the second tenth; "0%-10%" the first. */
static bool parse_percent(const char *text, struct narrowing_test *test)
{
	char *end;
	double first = strtod(text, &end), second = 1;
	char form = *end == '%' ? end[1] : '?';

	if (form == '/' || form == '-')
		second = strtod(end + 2, &end);
	else if (form)
		return false;
	test->time_kind = TIME_PERCENT;
	test->from = form == '-' ? first : first * (second - 1);
	test->until = form == '-' ? second : first * second;
	return !end[*end == '%'] && test->from >= 0 && test->until <= 100;
}

static int add_times(struct narrowing *narrowing, const char *text,
		     struct error *error)
{
	bool in_percent = strchr(text, '%');
	const char *rest = text, *span;

	if (!in_percent && strchr(text, ',') == strrchr(text, ','))
		rest = NULL;
	for (span = rest ? next_piece(narrowing->pool, &rest,
				      in_percent ? "," : " ") :
			   text;
	     span; span = next_piece(narrowing->pool, &rest,
				     in_percent ? "," : " ")) {
		struct narrowing_test *test = array__push(&narrowing->tests);
		const char *stop = span,
			   *start = next_piece(narrowing->pool, &stop, ",");

		*test = (struct narrowing_test){ .term = NARROW_TIME,
						 .until = INFINITY };
		if (!(in_percent ?
			      parse_percent(span, test) :
			      stop && parse_moment(start, test, &test->from) &&
				      parse_moment(next_piece(narrowing->pool,
							      &stop, ","),
						   test, &test->until)) ||
		    !(test->from < test->until))
			return error__set(
				error, -EINVAL,
				"--time: cannot use '%s'. Write START,STOP in seconds of the recording's clock; 2s,10s from its first sample; or 10%%/2 or 0%%-10%%",
				span);
		narrowing->needs_time_order |= test->time_kind != TIME_ABSOLUTE;
		narrowing->needs_duration |= in_percent;
	}
	return 0;
}

int narrowing__add(struct narrowing *narrowing,
		   const struct narrowing_argument *argument,
		   struct error *error)
{
	const char *rest = argument->text, *name,
		   *term = term_names[argument->term];
	struct narrowing_test test = { .term = argument->term };
	size_t before = narrowing->tests.nr;

	if (argument->is_one_name && argument->term < NARROW_PID) {
		test.name = rest;
		*array__push(&narrowing->tests) = test;
	} else if (argument->term == NARROW_TIME) {
		add_times(narrowing, rest, error);
	} else if (argument->term >= NARROW_PID) {
		if (idlist__parse(&test.ids, rest, error))
			error__set(error, -EINVAL, "%s '%s': %s",
				   argument->term == NARROW_CPU ? "-C" :
				   argument->term == NARROW_PID ? "--pid" :
								  "--tid",
				   rest, error->message);
		if (test.ids.nr)
			*array__push(&narrowing->tests) = test;
	} else {
		while ((name = next_piece(narrowing->pool, &rest, ","))) {
			test.name = unquoted(narrowing->pool, name);
			if (*name)
				*array__push(&narrowing->tests) = test;
		}
	}
	if (error->code)
		return error->code;
	if (narrowing->tests.nr == before)
		return error__set(error, -EINVAL,
				  "the list of each %s to keep is empty", term);
	return end_clause(narrowing,
			  pool__format(narrowing->pool, "%s %s", term,
				       argument->text),
			  error);
}

/* "type == load" is about the op, as it is for ibsrec. */
static bool is_op_type(const char *name)
{
	struct word word = { name, strlen(name) };
	struct filter_field field;

	field__find(&field, (struct word){ "type", strlen("type") },
		    IBS_UNIT_OP);
	return field__flag(&field, word) || word__is(word, "na");
}

/* False unless @text is a condition that only a report can judge. */
static bool parse_condition(struct pool *pool, const char *text,
			    struct narrowing_test *test)
{
	size_t len = text__word_len(text, "");
	const char *relation = text__skip_space(text + len);
	const char *value =
		text__skip_space(relation + strspn(relation, "=!<>"));

	*test = (struct narrowing_test){ .until = INFINITY,
					 .is_negated = *relation == '!' };
	while (test->term < NR_NARROWING_TERMS &&
	       !text__is(text, len, term_names[test->term]))
		test->term++;
	if (test->term == NARROW_TIME)
		return *relation && strchr("<>", *relation) &&
		       has_time_unit(value) &&
		       parse_moment(value, test,
				    *relation == '<' ? &test->until :
						       &test->from);
	test->name = unquoted(pool, value);
	return test->term < NARROW_PID && *value &&
	       (!strncmp(relation, "==", 2) || !strncmp(relation, "!=", 2)) &&
	       !*find_separator(value, "&&") &&
	       !(test->term == NARROW_TYPE && is_op_type(value));
}

/* Takes @text if all of its alternatives are such conditions. */
static bool take_clause(struct narrowing *narrowing, const char *text,
			struct error *error)
{
	size_t before = narrowing->tests.nr;
	const char *rest = text, *piece;

	if (*text == '(' && text[strlen(text) - 1] == ')' &&
	    !*find_separator(text, "||"))
		rest = pool__intern(narrowing->pool, text + 1,
				    strlen(text) - 2);
	while ((piece = next_piece(narrowing->pool, &rest, "||"))) {
		struct narrowing_test *test = array__push(&narrowing->tests);

		if (!parse_condition(narrowing->pool, piece, test)) {
			narrowing->tests.nr = before;
			return false;
		}
		narrowing->needs_time_order |= test->term == NARROW_TIME;
	}
	end_clause(narrowing, text, error);
	return true;
}

int narrowing__take_from_filter(struct narrowing *narrowing,
				const char **filter, struct error *error)
{
	const char *rest = *filter, *left = NULL, *clause, *piece;
	size_t before = narrowing->tests.nr;
	struct pool *pool = narrowing->pool;

	while ((clause = next_piece(pool, &rest, ","))) {
		const char *separator = *find_separator(clause, "||") ? "," :
									"&&";

		while ((piece = next_piece(pool, &clause, separator)))
			if (!take_clause(narrowing, piece, error))
				left = left ? pool__format(pool, "%s, %s", left,
							   piece) :
					      piece;
	}
	if (narrowing->tests.nr > before)
		*filter = left;
	return error->code;
}
