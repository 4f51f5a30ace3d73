/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of an evlist, for the files of this folder. */
#ifndef TOOLS_EVLIST_SOURCE_H
#define TOOLS_EVLIST_SOURCE_H

#include "evlist/evlist.h"

enum source_role {
	SOURCE_TRACKER,
	SOURCE_OWN, /* of one evsel */
	SOURCE_TALLY, /* counts something else for one evsel */
	SOURCE_SHARED, /* of all evsels that use a unit in one mode */
};

enum source_turn { TURN_NONE, TURN_FILTERED, TURN_UNFILTERED };

struct read_value {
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
	bool is_retired; /* its hardware filter failed the audit */
	enum source_turn turn; /* with the in-tree driver */
	double weight; /* 1 / its share of the time, if we and not the module switch */

	struct idlist cpumask; /* if its PMU counts on these CPUs only, for all */

	int *fds; /* by thread, then by CPU; -1 where the thread or CPU has gone */
	size_t nr_fds;
	struct read_value *readings; /* by CPU */
	/* by CPU: of the events that were opened before these */
	struct read_value *closed;
};

/* Whose records bear one of the kernel's ids. Sorted by id. */
struct route {
	u64 id;
	struct source *source;
};

/* What we found for one evsel among the samples of one CPU. */
struct user_filter_state {
	struct counts counts;
	u64 credit; /* towards the next sample that this evsel looks at */
	u64 weight; /* periods since the last one */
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

static inline bool evlist__uses_both_units(const struct evlist *evlist)
{
	return evlist__uses_unit(evlist, IBS_UNIT_OP) &&
	       evlist__uses_unit(evlist, IBS_UNIT_FETCH);
}

/* Sets evsel.attr and evsel.id, and the tracker's. */
int evlist__configure(struct evlist *evlist, struct error *error);

/* Sets evlist.sources and evlist.cpus. Makes no system call that lasts. */
int evlist__plan(struct evlist *evlist, struct error *error);
void evlist__forget_plan(struct evlist *evlist);

/* Turns the attr of a shared source into one for the in-tree driver. */
int in_tree__translate(struct perf_event_attr *attr, const struct host *host,
		       enum ibs_unit unit, struct error *error);
/* The in-tree driver learnt to follow tasks, and cgroups, in Linux 6.2. */
bool in_tree__follows_tasks(const struct host *host);
/* Fails if that driver, which the user did not ask for, could make the host panic. */
int in_tree__check_nmi_risk(const struct evlist *evlist,
			    const struct host *host, struct error *error);

void in_tree__pair_sources(struct source *filtered, struct source *unfiltered);
void in_tree__start_turns(struct evlist *evlist);
/* Gives all of the time to @unit's unfiltered source. The other must be retired. */
void in_tree__end_turns(struct evlist *evlist, enum ibs_unit unit);

/* @request is PERF_EVENT_IOC_ENABLE or _DISABLE. Group members follow their leader. */
void source__switch(const struct source *source, unsigned long request);
/* Switches it off for good. */
void source__retire(struct source *source);

/* As evlist__read(), for @nr evsels from @first on only. */
void evlist__read_some(struct evlist *evlist, struct evsel *first, size_t nr);

/* Counts one sample, and hands it to the sink for each evsel that it suits. */
void source__filter_sample(const struct source *source, struct evlist *evlist,
			   size_t cpu, const struct perf_event_header *record);

/* Brings the readings of the group of @leader up to date. */
void source__read_group(struct source *leader, const struct evlist *evlist);
size_t source__group_size(const struct source *leader,
			  const struct evlist *evlist);

/* The index in evlist.cpus that the readings of source.fds[@slot] go to. */
size_t source__cpu_index(const struct source *source,
			 const struct evlist *evlist, size_t slot);

/* Whether it has an event for each CPU, which ends when that goes offline. */
static inline bool source__is_cpu_wide(const struct source *source)
{
	return !source->per_thread && !source->cpumask.nr;
}

/* Returns a descriptor or a negative errno. @cgroup_fd counts only with -G. */
int source__open_on_cpu(struct source *source, const struct evlist *evlist,
			int cpu, int group, int cgroup_fd);

/* Maps the ring of a CPU unless it has one, and sends its events there. */
int evlist__connect_cpu(struct evlist *evlist, size_t index);
void evlist__drain_cpu(struct evlist *evlist, struct evlist_cpu *cpu);

/* @cause is taken over. Times are of CLOCK_MONOTONIC; @cpu is -1 for all. */
void evlist__add_gap(struct evlist *evlist, char *cause, int cpu, u64 start_ns,
		     u64 end_ns, u64 cpu_ns);

/* follow.c. The first needs our capabilities. */
int follower__start(struct evlist *evlist, struct error *error);
/* Ends the gaps that are still open. The tracker must be running. */
void follower__finish(struct evlist *evlist);
void follower__exit(struct evlist *evlist);

/* execs.c */
void exec_watch__start(struct evlist *evlist);
void exec_watch__track(struct evlist *evlist);
void exec_watch__take(struct exec_watch *watch,
		      const struct perf_event_header *record);
void exec_watch__end_round(struct evlist *evlist);
void exec_watch__exit(struct evlist *evlist);

/* node-drain.c. Drains what evlist_cpu.unread holds, on every CPU. */
void node_drainers__run(struct evlist *evlist);
void node_drainers__exit(struct evlist *evlist);

/* sample-read.c. Hands out the members' samples, and returns the leader's, in @plain. */
const struct perf_event_header *
source__split_read(const struct source *leader, struct evlist *evlist,
		   const struct perf_event_header *record,
		   union record_buffer *plain);

bool pmu__has_term(const char *pmu, const char *term);

/* Whether the kernel would open @attr, switched off, on this thread. */
int perf_event__probe(struct perf_event_attr attr);

/* Whether this kernel knows the fields that are set in @attr, which has no type. */
bool perf_event__is_known(struct perf_event_attr attr);

/* Sets @error to why @source could not be opened, and returns its code. */
int source__explain(const struct source *source, const struct evlist *evlist,
		    int err, struct error *error);

#endif
