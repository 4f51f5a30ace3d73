/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What ibsrec says about a recording, in notes of "key=value\0" pairs whose
 * keys are the field names below. A missing key means 0 or NULL.
 *
 * The run and its events are noted before the first sample, and again with
 * their totals after the last. A later note replaces an earlier one.
 */
#ifndef TOOLS_PERFDATA_METADATA_H
#define TOOLS_PERFDATA_METADATA_H

#include <stdint.h>

#include "perfdata/note.h"
#include "util/agreement.h"
#include "util/pool.h"

#define META_EVENTS_MAX 32768
#define META_CPUS_MAX 8192
#define META_MAPPINGS_MAX (1 << 18)

struct meta_run {
	char *backend; /* "module" or "kernel" */
	char *target; /* "all CPUs", "process 12", ... */
	char *purpose; /* the argument of --for */
	uint64_t family, model, stepping;
	uint64_t caps; /* CPUID 8000_001B EAX */
	uint64_t start_time; /* seconds since 1970 */
	uint64_t recorder_pid, broker_pid; /* whose samples are overhead */
	uint64_t alloc_threshold; /* of --alloc; 0 without it */

	uint64_t finished; /* 1: the totals, here and in events, are filled in */
	uint64_t duration_ns;
	uint64_t lost_records; /* of every type, for want of room in a ring */
};

struct meta_event {
	uint64_t index; /* in meta.events */
	uint64_t id; /* in its samples and attr; 0: only its totals were kept */
	char *name; /* as shown to the user */
	char *unit; /* "op" or "fetch"; NULL for a non-IBS event */

	/*
	 * The whole filter: the event's own words, and @filter, and the
	 * excludes, wherever each of them ran.
	 */
	char *event; /* its name in the event table; NULL for raw words */
	uint64_t config1, config2;
	char *filter; /* the argument of --filter */
	uint64_t exclude_user, exclude_kernel;

	uint64_t sum; /* the image index that is added up; 0 counts samples */
	uint64_t period, freq; /* one of them is 0 */

	uint64_t cycles; /* makes the samples a biased choice of ops */

	/* The hardware filter that it ran under. */
	uint64_t l3missonly, ldlat, useronly, kernelonly;
	uint64_t audit; /* 1 + the index of that filter's audit; 0 if none */
	uint64_t twin_of; /* 1 + the index of the event that this one is, unfiltered */
	uint64_t short_turns; /* it ran in the unfiltered share of the time only */

	uint64_t from_samples; /* ibsrec added the totals up, so they lack what was lost */
	uint64_t count; /* the estimate */
	uint64_t squares; /* the sum of period x value^2 */
	uint64_t seen; /* interrupts that were this event's share */
	uint64_t kept; /* those that passed the whole filter */
	uint64_t lost; /* samples that found no room in a ring */
	uint64_t enabled_ns, running_ns; /* summed over CPUs or threads */
};

/* Noted at the start, when it fails, and at the end. */
struct meta_audit {
	uint64_t index; /* in meta.audits */
	char *pmu; /* "ibs_op" or "ibs_fetch" */
	char *filter; /* as terms, such as "l3missonly" */
	char *verdict; /* "undecided", "passed" or "failed" */

	/* Two estimates of all that the filter should pass. */
	uint64_t filtered, filtered_samples;
	uint64_t unfiltered, unfiltered_samples;
};

/* Noted at the end, for each CPU that was watched. */
struct meta_cpu {
	uint64_t cpu;
	uint64_t lost_records;
	uint64_t enabled_ns;
	uint64_t waiting_ns; /* while someone else held a unit that we wanted */
};

/* A span of time that is missing from the recording. Noted when it has ended. */
struct meta_gap {
	uint64_t index; /* in meta.gaps */
	char *cause; /* a clause for the user */
	char *cpus; /* as "0-3,8"; NULL for all */
	uint64_t start_ns, end_ns; /* from the start of sampling */
	uint64_t cpu_ns; /* its time on all of @cpus; 0 if that is not known */
	uint64_t only_samples; /* 1: the totals do cover it */
};

/* A mapping of a sampled process, as /proc showed it. A later one replaces what it overlaps. */
struct meta_mapping {
	uint64_t index; /* in meta.mappings */
	uint64_t pid, start, end;
	char *name; /* from PR_SET_VMA, as "[anon:NAME]"; or NULL */
	char *policy; /* as in numa_maps: "default", "interleave:0-1", ... */
	char *pages_by_node; /* likewise: "N0=12 N1=500" */
	uint64_t resident,
		huge; /* in bytes; the second is a part of the first */
};

#define META_PAGE_SHIFT 12

enum kernel_page_use {
	KERNEL_PAGE_OTHER = 1,
	KERNEL_PAGE_SLAB,
	KERNEL_PAGE_CACHE,
	KERNEL_PAGE_USER,
	KERNEL_PAGE_TABLE,
	KERNEL_PAGE_PER_CPU,
	KERNEL_PAGE_RESERVED, /* set aside at boot */
	KERNEL_PAGE_USES
};

/* Noted before a sample whose kernel address lies in that page. */
struct meta_kernel_page {
	uint64_t frame; /* the physical address >> META_PAGE_SHIFT */
	uint64_t use; /* enum kernel_page_use */
};

/* Starts zeroed. Entries that no note described stay so. */
struct meta {
	struct meta_run run; /* backend is NULL unless ibsrec wrote the file */
	struct meta_event *events;
	size_t nr_events;
	struct meta_cpu *cpus; /* by CPU number */
	size_t nr_cpus;
	struct meta_audit *audits;
	size_t nr_audits;
	struct meta_gap *gaps;
	size_t nr_gaps;
	struct meta_mapping *mappings;
	size_t nr_mappings;
	struct pairmap kernel_pages; /* see meta__kernel_page_use() */
};

/* These return what note__new() does. */
struct note *meta_run__encode(const struct meta_run *run);
struct note *meta_event__encode(const struct meta_event *event);
struct note *meta_audit__encode(const struct meta_audit *audit);
struct note *meta_cpu__encode(const struct meta_cpu *cpu);
struct note *meta_gap__encode(const struct meta_gap *gap);
struct note *meta_mapping__encode(const struct meta_mapping *mapping);
struct note *meta_kernel_page__encode(const struct meta_kernel_page *page);

/* 0 if no note has told. */
enum kernel_page_use meta__kernel_page_use(const struct meta *meta,
					   uint64_t physical);

/* @audit is as in meta_event. VERDICT_UNDECIDED if there is no such audit. */
enum verdict meta__verdict(const struct meta *meta, size_t audit);

/* A sentence for the user, with no full stop. The caller frees it. */
char *meta_audit__describe(const struct meta_audit *audit);
char *meta_gap__describe(const struct meta_gap *gap);

/* The part of @watched_ns, the CPU time of the run, that @gap covers; 1 if not known. */
double meta_gap__share(const struct meta_gap *gap, uint64_t watched_ns);

/*
 * Take in a note that passed note__check(). Other kinds are ignored.
 * Returns 0, -EBADMSG or -ENOMEM.
 */
int meta__decode(struct meta *meta, const struct note *note);
void meta__exit(struct meta *meta);

#endif
