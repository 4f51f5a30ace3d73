/* SPDX-License-Identifier: GPL-2.0 */
/* For selection.c and questions.c. All filters belong to the selection. */
#ifndef TOOLS_ANALYSIS_CONDITION_H
#define TOOLS_ANALYSIS_CONDITION_H

#include "analysis/selection.h"

/* Returns what ibs_filter_compile() does. */
int condition__init(struct condition *condition, struct selection *selection,
		    enum ibs_unit unit, u64 config, u64 config1, u64 config2);
int condition__add_text(struct condition *condition,
			struct selection *selection, const char *text,
			struct error *error);
bool condition__match(const struct condition *condition, struct hit *hit);

/* Whether the samples of @stream carry the fields to test it. */
bool condition__is_testable(const struct condition *condition,
			    const struct stream *stream);

/* Its --filter if that is only about who and where, not what happened; or NULL. */
const struct condition *condition__scope(const struct condition *condition,
					 struct selection *selection);

/* An event as it was recorded. False if its words or filter make no sense. */
bool source__init(struct source *source, struct selection *selection,
		  const struct stream *stream);

/* Finds the source of a question that has its condition. */
void question__resolve(struct question *question, struct selection *selection);

static inline unsigned int modes_without(bool user, bool kernel)
{
	return (user ? 0 : MODE_USER) | (kernel ? 0 : MODE_KERNEL);
}

#endif
