// SPDX-License-Identifier: GPL-2.0
/* A filter's standard spelling is stable, and the module accepts its words. */
#include <string.h>

#include "cli/message.h"
#include "filter/filter.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_spelling(const struct filter *filter, enum ibs_unit unit)
{
	struct filter *again = filter__new(unit);
	char *first = filter__text(filter), *second;
	struct error error = {};

	if (filter__parse(again, first, &error))
		abort();
	second = filter__text(again);
	if (strcmp(first, second) != 0)
		abort();
	filter__delete(again);
	free(first);
	free(second);
}

static void check_words(const struct filter *filter, enum ibs_unit unit,
			const struct ibs_cpu *cpu)
{
	struct filter_split split;
	struct ibs_filter words;

	filter__split(filter, cpu, true, &split);
	if (ibs_filter_compile(&words, cpu, unit, 0, split.config1,
			       split.config2))
		abort();
	filter__delete(split.remainder);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = must(strndup((const char *)data, size));
	struct error error = {};
	struct ibs_cpu cpu;

	ibs_cpu_init(&cpu, 0x19, 0x01, 0x3ff);
	for (int unit = 0; unit < IBS_NR_UNITS; unit++) {
		struct filter *filter = filter__new(unit);

		if (filter__parse(filter, text, &error)) {
			error__print(&error);
		} else {
			check_spelling(filter, unit);
			if (!filter__check(filter, &cpu, &error))
				check_words(filter, unit, &cpu);
		}
		filter__delete(filter);
	}
	error__exit(&error);
	free(text);
	return 0;
}
