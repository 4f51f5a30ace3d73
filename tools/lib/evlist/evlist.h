/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of one run, and the kernel's events that serve them.
 *
 * With the module, each event has a source of its own, and the kernel counts
 * for it. With the in-tree driver, or where such sources would be too many, all
 * events of a unit share one unfiltered source, and are sorted out here.
 * Callers see the same counts and the same samples either way.
 */
#ifndef TOOLS_EVLIST_EVLIST_H
#define TOOLS_EVLIST_EVLIST_H

#include "events/hardware-filter.h"
#include "evlist/ring.h"
#include "evlist/target.h"
#include "host/host.h"
#include "perfdata/metadata.h"
#include "perfdata/sample.h"
#include "util/pool.h"

/* Interrupts a second on each CPU, both units together. */
#define EVLIST_FREQUENCY 4000
#define EVLIST_RING_SIZE ((size_t)512 << 10)

/* What perf copies for --call-graph dwarf, and the most that a record has room for. */
#define EVLIST_STACK_SIZE 8192
#define EVLIST_STACK_SIZE_MAX 65528

enum backend { BACKEND_AUTO, BACKEND_MODULE, BACKEND_KERNEL };

/* All since the start of the run. */
struct counts {
	u64 count;
	u64 squares; /* period x value^2; equals count unless a sum */
	u64 seen; /* interrupts that were this event's share */
	u64 kept; /* those that passed the whole filter */
	u64 lost; /* samples that found no room in a ring */
	u64 enabled_ns; /* the time for which it should have run */
	u64 running_ns;
};

void counts__add(struct counts *sum, const struct counts *counts);
/* Returns what @now has more than @previous, and adds that to @previous. */
struct counts counts__take_gain(struct counts *previous,
				const struct counts *now);

enum evsel_use {
	EVSEL_COUNT,
	EVSEL_SAMPLE, /* counted, and its samples go to the sink */
	EVSEL_TOTAL, /* counted more cheaply, without "seen" */
};

enum evsel_kind {
	EVSEL_GIVEN, /* by evlist__add(); these come first */
	EVSEL_TWIN, /* a given one, without its hardware filter */
	EVSEL_AUDIT,
};

struct filter_audit;

struct evsel {
	const struct event_spec *spec;
	char *name;
	enum evsel_use use;
	enum evsel_kind kind;
	u64 mode; /* config's hardware filter or SHORT_TURNS, whatever the spec's */

	/* From evlist__open() on: */
	struct filter_audit *audit; /* of its hardware filter, or its twin's */
	size_t twin; /* with @audit: the index of the other of the two */
	bool is_read_by_leader; /* the modifier S: its samples are made from its leader's */
	bool equals_twin; /* the filter passes every sample of the event */
	struct perf_event_attr attr; /* as for the module: see evsel__attr() */
	u64 id; /* stands for all of the kernel's ids; 0 unless EVSEL_SAMPLE */
	u64 delivered; /* samples given to the sink */

	/* From evlist__read() on: */
	struct counts total;
	struct counts *counts; /* by index in evlist.cpus */

	/* Private. */
	struct source *source;
	struct ibs_filter words;
	/* by CPU, if we and not the kernel count */
	struct user_filter_state *user_filter;
};

struct evlist_cpu {
	int cpu; /* -1: wherever the tasks run */

	bool was_online; /* at some time of the run */

	/* From evlist__read() on: */
	u64 lost_records;
	u64 enabled_ns;
	u64 waiting_ns; /* the longest that any IBS event waited */

	/* Private. */
	struct ring ring;
	int ring_fd;
	struct ring_span unread;
	u64 reported_lost; /* by PERF_RECORD_LOST, which comes only once there is room */
	bool was_full; /* at the last drain */
	bool is_closed; /* its CPU-wide events have ended, or could not be opened */
	u64 since_ns; /* when its tracker started; or, if closed, when it was last idle */

	ARRAY_OF(struct route) routes;
};

/* Records are valid only during the call. */
struct evlist_sink {
	void (*sample)(struct evlist_sink *sink, const struct evsel *evsel,
		       const struct perf_event_header *record);
	/* @id is that of the evsel, or of the tracker, that it is about. */
	void (*other)(struct evlist_sink *sink, u64 id,
		      const struct perf_event_header *record);
	/* After each pass over the rings. Returning false ends the run. */
	bool (*round)(struct evlist_sink *sink);
	/* May be NULL. */
	void (*audit_failed)(struct evlist_sink *sink,
			     const struct filter_audit *audit);
};

/* Private: see in-tree-turns.c. Times are of CLOCK_MONOTONIC. */
struct in_tree_turns {
	bool filtered; /* whose turn it is */
	u64 since_ns;
	u64 due_ns; /* of the next switch; 0 if nothing takes turns */
	u64 switch_ns; /* how long a switch takes */
	double owed_ns; /* filtered time that no unfiltered time makes up for yet */
};

/* Starts zeroed. */
struct evlist {
	/* Set these, as wanted, before evlist__open(). */
	enum backend backend; /* which then holds the choice */
	u64 period, frequency; /* for events that have neither */
	bool no_hardware_filter; /* choose none */
	u64 enough_samples; /* end when each asked event has so many */
	size_t ring_size;
	bool per_cpu; /* keep CPUs apart, even when counting tasks */
	bool shared; /* one source for each mode of a unit; evlist__open() sets it if it must */
	bool callchains;
	u32 user_stack_size; /* with @callchains: to copy, instead of following frame pointers */
	bool data_mappings;
	clockid_t clock; /* of the records; 0 is perf's own */
	u64 drain_ns; /* the longest time between rounds; 0 is the default */
	bool delayed; /* the workload's exec does not start the events */
	struct evlist_sink *sink; /* needed with EVSEL_SAMPLE */

	ARRAY_OF(struct evsel) evsels;

	/* From evlist__open() on: */
	const struct host *host;
	struct target *target;

	ARRAY_OF(struct evlist_cpu) cpus;
	/* The dummy event that reports mappings, names, forks and exits. */
	struct perf_event_attr tracker;
	u64 tracker_id;
	u64 throttles;
	u64 start_ns; /* of CLOCK_MONOTONIC, from evlist__enable() on */
	int epoll; /* readable when evlist__drain() or evlist__follow() has work */

	ARRAY_OF(struct filter_audit *) audits;
	/* complete after the last evlist__drain() */
	ARRAY_OF(struct meta_gap) gaps;

	/* From evlist__read() on: */
	u64 interrupts; /* of both units, on all CPUs, as far as we saw them */

	/* Private. */
	struct source *sources;
	size_t nr_sources;
	struct in_tree_turns turns;
	bool is_enabled;
	bool crowded; /* too many tasks to attach to each */
	pid_t own_pid;
	bool has_default_ring_size;
	bool lacks_module; /* so BACKEND_AUTO became BACKEND_KERNEL */
	struct follower *follower; /* see follow.c */
	struct exec_watch *execs; /* see execs.c */
	struct node_drainers *drainers; /* see node-drain.c */
	struct pairmap last_read; /* see sample-read.c */
	struct pidset *followed; /* when sources watch whole CPUs for tasks */
};

/* The start of every sample that a sink gets. */
struct sample_head {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
};

/* The end of every other record that a sink gets. */
struct sample_tail {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
	u64 id;
};

static inline struct sample_tail *
record__tail(const struct perf_event_header *record)
{
	return (struct sample_tail *)((char *)record + record->size) - 1;
}

const char *backend__name(enum backend backend);

/*
 * @spec must be resolved, and stay where it is. Add the events of one list in
 * its order, so that groups hold. The pointer lasts until the next addition.
 */
struct evsel *evlist__add(struct evlist *evlist, const struct event_spec *spec,
			  enum evsel_use use);

/* Settles evlist.backend for IBS events. evlist__open() does so too. */
int evlist__choose_backend(struct evlist *evlist, const struct host *host,
			   struct error *error);

/*
 * The hardware filters that the settled backend can use on @target. With no
 * @host, those of the module on @cpu.
 */
struct hardware_filter_limits
evlist__filter_limits(const struct evlist *evlist, const struct ibs_cpu *cpu,
		      const struct host *host, const struct target *target);

/* @host and @target must outlive @evlist. Adds evsels of its own after the given ones. */
int evlist__open(struct evlist *evlist, const struct host *host,
		 struct target *target, struct error *error);

/* Starts the tracker, unless the workload's exec will. */
void evlist__track(struct evlist *evlist);
void evlist__enable(struct evlist *evlist);
void evlist__disable(struct evlist *evlist);

/* Call once the capabilities are given up, since each thread has its own. */
void evlist__start_drainers(struct evlist *evlist);

/* Opens events again where a CPU has come back, or a cgroup was made anew. Call often. */
void evlist__follow(struct evlist *evlist);

/* The part of the run that lies in gaps, as of evlist__read(); 1 if not known. */
double evlist__missing_share(const struct evlist *evlist);

/* With no module, switches between modes if evlist.turns.due_ns has come. */
void evlist__take_turns(struct evlist *evlist);

/* Empties the rings. Returns false if there are enough samples, or the sink is full. */
bool evlist__drain(struct evlist *evlist);

/* Brings all counts up to date, as of the latest evlist__drain(). */
void evlist__read(struct evlist *evlist);

/* Logs all that biased the counts: waiting, loss, throttling, gaps. */
void evlist__warn(const struct evlist *evlist);

void evlist__exit(struct evlist *evlist);

/* The attr that lays out the samples which a sink gets for @evsel. */
struct perf_event_attr evsel__attr(const struct evsel *evsel);

/* Of each ring, unless the user or the limit on locked memory says otherwise. */
static inline size_t evlist__default_ring_size(const struct evlist *evlist)
{
	return evlist->user_stack_size ? 8 * EVLIST_RING_SIZE :
					 EVLIST_RING_SIZE;
}

/* The value that a sample of an IBS event adds to its sum; 1 if it has none. */
u16 evsel__value(const struct evsel *evsel, const struct evlist *evlist,
		 const struct sample *sample);

/* Its counts are then the sum of the samples that arrived. */
bool evsel__is_counted_by_us(const struct evsel *evsel);

#endif
