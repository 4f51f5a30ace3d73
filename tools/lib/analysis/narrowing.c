// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "analysis/locked-op.h"
#include "analysis/narrowing.h"

/* Names such as "[heap]" hold brackets, so only * and ? make a pattern. */
static bool is_called(const char *name, const char *pattern)
{
	return name && (!strcmp(name, pattern) ||
			(strpbrk(pattern, "*?") && !fnmatch(pattern, name, 0)));
}

/* Also if @name is @pattern, then one of @separators, then more: a member, a child or a clone. */
static bool is_within(const char *name, const char *pattern,
		      const char *separators)
{
	size_t len = strlen(pattern);

	return is_called(name, pattern) ||
	       (!strncmp(name, pattern, len) && strchr(separators, name[len]));
}

bool symbol__is_called(struct symbol *symbol, const char *pattern)
{
	return is_within(symbol__name(symbol), pattern, "(.") ||
	       is_called(symbol->linkage_name, pattern);
}

/* "session" means "struct session" too. */
static const char *without_keyword(const char *name)
{
	return !strncmp(name, "struct ", 7) || !strncmp(name, "class ", 6) ||
			       !strncmp(name, "union ", 6) ?
		       strchr(name, ' ') + 1 :
		       name;
}

/* What the sample has for a term that names something: a symbol, a dso, a field or a text. May be NULL. */
static const void *subject_of(enum narrowing_term term, struct sample_ctx *ctx)
{
	const struct data_ref *ref =
		term == NARROW_DATA ? sample_ctx__data_ref(ctx) : NULL;

	switch (term) {
	case NARROW_SYMBOL:
		return sample_ctx__insn(ctx)->symbol;
	case NARROW_DSO:
		return ctx->dso_offset.dso;
	case NARROW_COMM:
		return ctx->thread->comm;
	case NARROW_CGROUP:
		return tasks__cgroup(ctx->resolver->tasks, ctx->sample->cgroup);
	case NARROW_DATA:
		return ref ? ref->object->name : NULL;
	default:
		return sample_ctx__field(ctx);
	}
}

/* A lock also goes by the name that `locks` shows, which may come from its taker's argument. */
static const struct data_field *lock_of(enum narrowing_term term,
					struct sample_ctx *ctx)
{
	struct locked_op op;

	if ((term != NARROW_TYPE && term != NARROW_FIELD) ||
	    !sample_ctx__is_locked(ctx) || !locked_op__init(&op, ctx))
		return NULL;
	return op.field;
}

static bool is_named(const struct narrowing_test *test, const void *subject)
{
	const struct data_field *field = subject;
	const struct dso *dso = subject;

	switch (test->term) {
	case NARROW_SYMBOL:
		return symbol__is_called((void *)subject, test->name);
	case NARROW_DSO:
		return is_called(dso->name, test->name) ||
		       is_called(dso->path, test->name);
	case NARROW_CGROUP:
		return is_within(subject, test->name, "/");
	case NARROW_TYPE:
		return is_called(field->type_name, test->name) ||
		       is_called(without_keyword(field->type_name), test->name);
	case NARROW_FIELD:
		return is_within(field->name, test->name, ".[") ||
		       is_within(without_keyword(field->name), test->name,
				 ".[");
	default:
		return is_called(subject, test->name);
	}
}

/* is_named(), asked once for each subject. */
static bool names(struct narrowing *narrowing,
		  const struct narrowing_test *test, const void *subject)
{
	static bool verdicts[] = { false, true };
	const bool *verdict;

	if (!subject)
		return false;
	verdict = pairmap__get(&narrowing->verdicts, (uintptr_t)test,
			       (uintptr_t)subject);
	if (!verdict)
		verdict = pairmap__set(&narrowing->verdicts, (uintptr_t)test,
				       (uintptr_t)subject,
				       &verdicts[is_named(test, subject)]);
	return *verdict;
}

static bool is_in_time(const struct narrowing *narrowing,
		       const struct narrowing_test *test, uint64_t time)
{
	double moment = (double)time - (test->time_kind == TIME_ABSOLUTE ?
						0 :
						(double)narrowing->start_time);

	if (test->time_kind == TIME_PERCENT)
		moment *= 100 / ((double)narrowing->duration + 1);
	return moment >= test->from &&
	       (moment < test->until ||
		(test->time_kind == TIME_ABSOLUTE && moment == test->until));
}

static bool holds(struct narrowing *narrowing,
		  const struct narrowing_test *test, struct sample_ctx *ctx)
{
	const struct sample *sample = ctx->sample;

	if (test->term == NARROW_TIME)
		return is_in_time(narrowing, test, sample->time);
	if (test->term >= NARROW_PID)
		return idlist__has(&test->ids, (int)(test->term == NARROW_PID ?
							     sample->pid :
						     test->term == NARROW_TID ?
							     sample->tid :
							     sample->cpu));

	return (names(narrowing, test, subject_of(test->term, ctx)) ||
		names(narrowing, test, lock_of(test->term, ctx))) !=
	       test->is_negated;
}

bool narrowing__holds(struct narrowing *narrowing, struct sample_ctx *ctx)
{
	bool any = false;

	narrowing->start_time = narrowing->start_time ?: ctx->sample->time;
	array__for_each(test, &narrowing->tests) {
		any = any || holds(narrowing, test, ctx);
		if (test->ends_clause && !any)
			return false;
		any &= !test->ends_clause;
	}
	return true;
}

void narrowing__exit(struct narrowing *narrowing)
{
	array__for_each(test, &narrowing->tests)
		idlist__exit(&test->ids);
	free(narrowing->tests.at);
	pairmap__exit(&narrowing->verdicts);
}
