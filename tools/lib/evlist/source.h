/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of an evlist, for the files of this folder. */
#ifndef TOOLS_EVLIST_SOURCE_H
#define TOOLS_EVLIST_SOURCE_H

#include "evlist/evlist.h"

enum source_role {
	SOURCE_TRACKER,
	SOURCE_OWN, /* of one evsel */
	SOURCE_TALLY, /* counts something else for one evsel */
	SOURCE_SHARED, /* of all evsels of a unit */
};

struct reading {
	u64 value, lost;
	u64 enabled_ns, running_ns;
};

/* One of the kernel's events, opened on each CPU, and maybe for each thread. */
struct source {
	enum source_role role;
	struct perf_event_attr attr;
	struct evsel *evsel; /* the first, if shared; NULL for the tracker */
	struct source *leader; /* the members of a group follow it */
	bool per_thread;
	bool has_ring;

	int *fds; /* by thread, then by CPU; -1 where the thread has gone */
	size_t nr_fds;
	struct reading *readings; /* by CPU */
};

/* Whose records bear one of the kernel's ids. Sorted by id. */
struct route {
	u64 id;
	struct source *source;
};

/* What we found for one evsel among the samples of one CPU. */
struct sifting {
	struct counts counts;
	u64 credit; /* towards this evsel's next turn */
	u64 weight; /* periods since its last turn */
};

#define evlist__for_each_source(source, evlist)         \
	for (struct source *source = (evlist)->sources; \
	     source < (evlist)->sources + (evlist)->nr_sources; source++)

static inline struct source *evlist__tracker(const struct evlist *evlist)
{
	return evlist->sources;
}

bool evlist__uses_unit(const struct evlist *evlist, enum ibs_unit unit);

static inline bool evlist__uses_ibs(const struct evlist *evlist)
{
	return evlist__uses_unit(evlist, IBS_UNIT_OP) ||
	       evlist__uses_unit(evlist, IBS_UNIT_FETCH);
}

/* Sets evsel.attr and evsel.id, and the tracker's. */
int evlist__configure(struct evlist *evlist);

/* Sets evlist.sources and evlist.cpus. Makes no system call that lasts. */
int evlist__plan(struct evlist *evlist);
void evlist__forget_plan(struct evlist *evlist);

/* Turns the attr of a shared source into one for the in-tree driver. */
int in_tree__translate(struct perf_event_attr *attr, const struct host *host,
		       enum ibs_unit unit);
/* It learnt to follow tasks, and cgroups, in Linux 6.2. */
bool in_tree__follows_tasks(const struct host *host);

/* Counts one sample, and hands it to the sink for each evsel that it suits. */
void source__sift(const struct source *source, struct evlist *evlist,
		  size_t cpu, const struct perf_event_header *record);

/* Sets went_offline. The tracker must be running. */
void evlist__find_dead_cpus(struct evlist *evlist);

/* Whether the kernel would open @attr, switched off, on this thread. */
int perf_event__probe(struct perf_event_attr attr);

/* Says why @source could not be opened. */
void source__explain(const struct source *source, const struct evlist *evlist,
		     int err);

#endif
