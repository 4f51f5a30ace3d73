/* SPDX-License-Identifier: GPL-2.0 */
/* The engine's work for each sample: decode it, look it up, and hand it to the consumers. */
#ifndef TOOLS_ANALYSIS_DISPATCH_H
#define TOOLS_ANALYSIS_DISPATCH_H

#include "analysis/engine.h"

#define DISPATCH_MAX 32

/* Between these two, no consumer may come, go or change. */
void engine__start_dispatch(struct engine *engine);
void engine__finish_dispatch(struct engine *engine);

/* @records are at most DISPATCH_MAX samples, with no side-band record between them. */
void engine__dispatch(struct engine *engine, const struct record *records,
		      size_t nr);

#endif
