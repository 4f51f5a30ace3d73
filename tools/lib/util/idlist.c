// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "util/idlist.h"
#include "util/text.h"

/* Where @id is, or belongs. */
static size_t position(const struct idlist *list, int id)
{
	size_t low = 0, high = list->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (list->at[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool idlist__has(const struct idlist *list, int id)
{
	size_t i = position(list, id);

	return i < list->nr && list->at[i] == id;
}

void idlist__add(struct idlist *list, int id)
{
	size_t i = position(list, id);

	if (i < list->nr && list->at[i] == id)
		return;
	array__push(list);
	memmove(&list->at[i + 1], &list->at[i],
		(list->nr - 1 - i) * sizeof(id));
	list->at[i] = id;
}

/* Returns -1, and leaves @at alone, if there is no id. */
static long read_id(const char **at)
{
	char *end;
	long id;

	if (!isdigit(**at))
		return -1;
	id = strtol(*at, &end, 10);
	if (id > INT_MAX)
		return -1;
	*at = text__skip_space(end);
	return id;
}

int idlist__parse(struct idlist *list, const char *text, struct error *error)
{
	const char *at = text__skip_space(text);
	long total = 0;

	while (*at) {
		const char *start = at;
		long first = read_id(&at), last = first;

		if (first >= 0 && *at == '-') {
			at = text__skip_space(at + 1);
			last = read_id(&at);
		}
		if (last < 0)
			return error__set_at(error, -EINVAL, text, at,
					     "expected a number, as in 0-3,8");
		if (last < first)
			return error__set_at(error, -EINVAL, text, start,
					     "a range runs upwards: %ld-%ld",
					     last, first);
		total += last - first + 1;
		if (total > IDLIST_MAX)
			return error__set_at(error, -EINVAL, text, start,
					     "a list holds at most %d numbers",
					     IDLIST_MAX);
		while (first <= last)
			idlist__add(list, (int)first++);
		if (*at == ',')
			at = text__skip_space(at + 1);
	}
	return 0;
}

char *idlist__text(const struct idlist *list)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < list->nr; i++) {
		size_t first = i;

		while (i + 1 < list->nr && list->at[i + 1] - 1 == list->at[i])
			i++;
		fprintf(out, "%s%d", first ? "," : "", list->at[first]);
		if (i > first)
			fprintf(out, "-%d", list->at[i]);
	}
	fclose(out);
	return must(text);
}

void idlist__exit(struct idlist *list)
{
	free(list->at);
	*list = (struct idlist){};
}
