/* SPDX-License-Identifier: GPL-2.0 */
/* How conditions relate. All of it holds within the selection's scope. */
#ifndef TOOLS_ANALYSIS_IMPLICATION_H
#define TOOLS_ANALYSIS_IMPLICATION_H

#include "analysis/query-set.h"

/* Whether each sample that meets @narrow and @also, if not NULL, meets @wide. */
bool implication__holds(const struct query_set *queries,
			const struct sample_set *narrow,
			const struct sample_set *also,
			const struct sample_set *wide);
/* The same, but says no unless that is plain from the words. */
bool implication__is_evident(const struct sample_set *narrow,
			     const struct sample_set *also,
			     const struct sample_set *wide);

bool implication__is_mutual(const struct query_set *queries,
			    const struct sample_set *a,
			    const struct sample_set *b);

/* Larger if more kinds of sample meet all three; 0 if none is known to. */
unsigned int implication__overlap(const struct query_set *queries,
				  const struct sample_set *a,
				  const struct sample_set *also,
				  const struct sample_set *b);

#endif
