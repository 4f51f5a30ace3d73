/* SPDX-License-Identifier: GPL-2.0 */
/* One pass over one recording, which feeds any number of views. */
#ifndef TOOLS_ANALYSIS_ENGINE_H
#define TOOLS_ANALYSIS_ENGINE_H

#include "analysis/cost-tree.h"
#include "analysis/selection.h"
#include "cli/message.h"
#include "ibsreport/options.h"
#include "memory/objects.h"
#include "memory/regions.h"
#include "output/table.h"

/* A sample, as the views see it. */
struct hit {
	struct report *report;
	const struct sample *sample;
	const struct source *source;
	struct ibs_image image; /* unless the source is an ordinary event */
	uint64_t ops; /* or fetches: how many this sample stands for */
	bool selected; /* by -e and --filter */
	struct thread *thread;
	struct place place;
	struct location *known; /* there, if an earlier sample looked it up */

	/* Looked up on demand. */
	struct location *location;
	struct datum datum;
};

/* One of the largest costs, for the summary. */
struct finding {
	const char *view;
	struct cost cost;
	const struct site *site;
	const struct object *object; /* or NULL */
	const char *text;
};

struct report {
	const struct options *options;
	const char *path;
	struct pool pool; /* views allocate here, and free nothing */
	struct warnings warnings;
	struct recording recording;
	struct dsos dsos;
	struct tasks tasks;
	struct objects objects;
	struct regions regions;
	struct selection selection;
	struct forest forest;

	ARRAY_OF(struct finding) findings;
	uint64_t first_time, last_time; /* of IBS samples */
	uint64_t nr_ibs_samples;
};

struct view {
	const char *name, *title, *help;
	bool tells_caveats; /* by itself */
	/* Asks its questions, and returns its state. */
	void *(*start)(struct report *report);
	void (*add)(void *state, struct hit *hit);
	void (*finish)(void *state, struct document *doc);
};

/* These exit with a message if the file or the selection is of no use. */
struct report *report__open(const char *path, const struct options *options);
/* Fills a document for each of @views, which ends in NULL. Call it once. */
void report__run(struct report *report, const struct view *const *views,
		 struct document *docs);
/* Its middle step: gives each sample to each view's add(), with its state. */
void report__read(struct report *report, const struct view *const *views,
		  void **states);
void report__close(struct report *report);

/* Notes on whatever biases the figures. */
void report__add_caveats(struct report *report, struct document *doc);

static inline struct location *hit__location(struct hit *hit)
{
	if (!hit->location) {
		hit->location = hit->known ?: place__location(hit->place);
		if (hit->location->symbol->is_unnamed)
			hit->location->dso->unnamed_samples++;
	}
	return hit->location;
}

static inline const struct site *hit__site(struct hit *hit)
{
	return location__site(hit__location(hit));
}

/* 0 unless the sample is an op's. */
static inline u16 hit__op_fact(struct hit *hit, unsigned int idx)
{
	if (!hit->source->stream->ibs || hit->image.unit != IBS_UNIT_OP)
		return 0;
	return ibs_image_fact(&hit->image, idx);
}

/* What the TLB did, for either unit. */
static inline u16 hit__tlb(struct hit *hit)
{
	if (hit->source->stream->ibs && hit->image.unit == IBS_UNIT_FETCH)
		return ibs_image_fact(&hit->image, IBS_FACT_FETCH_TLB);
	return hit__op_fact(hit, IBS_FACT_OP_TLB);
}

/* What a load or store touched; NULL if the hardware did not say. */
const struct datum *hit__datum(struct hit *hit);

/* Fills @callers, innermost first, and returns how many there are. */
size_t hit__callers(struct hit *hit, struct location **callers, size_t max);

#endif
