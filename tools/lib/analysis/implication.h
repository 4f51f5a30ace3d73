/* SPDX-License-Identifier: GPL-2.0 */
/* How conditions relate. All of it holds within the selection's scope. */
#ifndef TOOLS_ANALYSIS_IMPLICATION_H
#define TOOLS_ANALYSIS_IMPLICATION_H

#include "analysis/selection.h"

/* Whether each sample that meets @narrow and @also, if not NULL, meets @wide. */
bool logic__implies(const struct selection *selection,
		    const struct condition *narrow,
		    const struct condition *also, const struct condition *wide);
/* The same, but says no unless that is plain from the words. */
bool logic__plainly_implies(const struct condition *narrow,
			    const struct condition *also,
			    const struct condition *wide);

bool logic__same(const struct selection *selection, const struct condition *a,
		 const struct condition *b);

/* Larger if more kinds of sample meet all three; 0 if none is known to. */
unsigned int logic__overlap(const struct selection *selection,
			    const struct condition *a,
			    const struct condition *also,
			    const struct condition *b);

#endif
