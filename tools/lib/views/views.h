/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_VIEWS_VIEWS_H
#define TOOLS_VIEWS_VIEWS_H

#include "analysis/engine.h"

extern const struct view annotate_view, branches_view, counts_view, data_view,
	diff_view, dump_view, folded_view, memory_view, numa_view, sharing_view,
	summary_view, tlb_view, top_view;

/* Those that can be named on the command line. Ends in NULL. */
extern const struct view *const all_views[];

#endif
