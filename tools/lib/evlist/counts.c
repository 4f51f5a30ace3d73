// SPDX-License-Identifier: GPL-2.0
/* Reads the sources, and works out each event's counts. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "evlist/source.h"

/* A group cannot be read while a child is still inheriting it. */
#define READ_ATTEMPTS 1000
#define READ_PAUSE_US 1000

/* Both layouts have the times in their second and third word. */
struct kernel_reading {
	union {
		u64 value;
		u64 nr; /* with PERF_FORMAT_GROUP */
	};
	u64 enabled_ns, running_ns;
	u64 rest[]; /* the losses; or each member's value, and maybe its id */
};

static u64 excess(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static bool read_fd(int fd, struct kernel_reading *reading, size_t size)
{
	for (int i = 0; fd >= 0 && i < READ_ATTEMPTS; i++) {
		ssize_t got = read(fd, reading, size);

		/* A pinned event that lost its place reads as empty. */
		if (got >= 0 || errno != ECHILD)
			return got > 0;
		usleep(READ_PAUSE_US);
	}
	return false;
}

size_t source__group_size(const struct source *leader,
			  const struct evlist *evlist)
{
	size_t size = 1;

	while (leader + size < evlist->sources + evlist->nr_sources &&
	       leader[size].leader == leader)
		size++;
	return size;
}

static void add_value(struct read_value *sum,
		      const struct kernel_reading *reading, u64 value)
{
	sum->value += value;
	sum->enabled_ns += reading->enabled_ns;
	sum->running_ns += reading->running_ns;
}

/* Any member that has the format reads all at one moment. */
static bool read_together(struct source *leader, size_t members, size_t slot,
			  size_t cpu, struct kernel_reading *reading,
			  size_t size)
{
	const struct source *reader = leader + members - 1;
	size_t step;

	while (reader > leader &&
	       !(reader->attr.read_format & PERF_FORMAT_GROUP))
		reader--;
	if (!(reader->attr.read_format & PERF_FORMAT_GROUP) ||
	    !read_fd(reader->fds[slot], reading, size) ||
	    reading->nr != members)
		return false;
	step = reader->attr.read_format & PERF_FORMAT_ID ? 2 : 1;
	for (size_t i = 0; i < members; i++)
		add_value(&leader[i].readings[cpu], reading,
			  reading->rest[i * step]);
	return true;
}

void source__read_group(struct source *leader, const struct evlist *evlist)
{
	size_t members = source__group_size(leader, evlist);
	size_t size = sizeof(struct kernel_reading) + 2 * members * sizeof(u64);
	struct kernel_reading *reading = zalloc(size);

	for (size_t i = 0; i < members; i++)
		memcpy(leader[i].readings, leader[i].closed,
		       evlist->cpus.nr * sizeof(*leader->readings));

	for (size_t slot = 0; slot < leader->nr_fds; slot++) {
		size_t cpu = source__cpu_index(leader, evlist, slot);
		/* When a CPU goes offline, its groups fall apart. */
		bool has_values = read_together(leader, members, slot, cpu,
						reading, size);

		for (struct source *it = leader; it < leader + members; it++) {
			u64 format = it->attr.read_format;

			if ((has_values && !(format & PERF_FORMAT_LOST)) ||
			    !read_fd(it->fds[slot], reading, size))
				continue;
			if (format & PERF_FORMAT_LOST)
				it->readings[cpu].lost += reading->rest[0];
			if (!has_values)
				add_value(&it->readings[cpu], reading,
					  format & PERF_FORMAT_GROUP ?
						  reading->rest[0] :
						  reading->value);
		}
	}
	free(reading);
}

/* The tracker never waits, so it shows how long the tasks ran on each CPU. */
static u64 missed_on(const struct evlist *evlist, const struct source *source,
		     size_t cpu)
{
	const struct source *tracker = evlist__tracker(evlist);

	if (!tracker->per_thread)
		return 1;
	return 1 + excess(tracker->readings[cpu].running_ns,
			  source->readings[cpu].running_ns);
}

/*
 * A task's event for one CPU counts as enabled while the task runs on any CPU.
 * Only the sum over CPUs shows how long it truly waited.
 */
static void share_out_waiting(const struct evlist *evlist,
			      struct source *source)
{
	u64 enabled = UINT64_MAX, running = 0, missed = 0;
	double scale;

	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		enabled = MIN(enabled, source->readings[cpu].enabled_ns);
		running += source->readings[cpu].running_ns;
		missed += missed_on(evlist, source, cpu);
	}
	scale = (double)excess(enabled, running) / (double)missed;
	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++)
		source->readings[cpu].enabled_ns =
			source->readings[cpu].running_ns +
			(u64)(scale * (double)missed_on(evlist, source, cpu));
}

static void read_sources(const struct evlist *evlist, struct source *first,
			 const struct source *end)
{
	for (struct source *source = first; source < end; source++) {
		if (source->leader == source)
			source__read_group(source, evlist);
		if (source->per_thread)
			share_out_waiting(evlist, source);
	}
}

/* Tallies come straight after the source that they serve. */
static void apply_tallies(struct counts *counts, const struct evlist *evlist,
			  const struct source *own, size_t cpu)
{
	const struct source *end = evlist->sources + evlist->nr_sources;

	for (const struct source *source = own + 1;
	     source < end && source->role == SOURCE_TALLY; source++) {
		u64 tally = IBS_CONFIG_GET(TALLY, source->attr.config);
		u64 value = source->readings[cpu].value;

		if (tally == IBS_TALLY_SEEN)
			counts->seen = value;
		else if (tally == IBS_TALLY_KEPT)
			counts->kept = value;
		else
			counts->squares = value;
	}
}

/* Where the kernel does not tell it, all that the ring lost may be this source's. */
static u64 lost_by(const struct source *source, const struct evlist_cpu *cpu,
		   const struct read_value *reading)
{
	if (!source->has_ring || source->attr.read_format & PERF_FORMAT_LOST)
		return reading->lost;
	return cpu->reported_lost + cpu->was_full;
}

bool evsel__is_counted_by_us(const struct evsel *evsel)
{
	return evsel->user_filter && evsel->spec->ibs;
}

static struct counts counts_on(const struct evlist *evlist,
			       const struct evsel *evsel, size_t cpu)
{
	const struct source *source = evsel->source;
	const struct read_value *reading = &source->readings[cpu];
	bool counts_others = evlist->followed && !source->per_thread;
	struct counts counts = {};

	if (evsel->user_filter)
		counts = evsel->user_filter[cpu].counts;
	if (!evsel->user_filter || (!evsel->spec->ibs && !counts_others)) {
		counts.count = reading->value;
		counts.squares = reading->value;
	}
	/* An interrupt whose sample was lost never reached our count. */
	counts.lost = lost_by(source, &evlist->cpus.at[cpu], reading);
	counts.seen += counts.lost;
	apply_tallies(&counts, evlist, source, cpu);

	counts.enabled_ns = reading->enabled_ns;
	counts.running_ns = reading->running_ns;
	return counts;
}

void counts__add(struct counts *sum, const struct counts *counts)
{
	sum->count += counts->count;
	sum->squares += counts->squares;
	sum->seen += counts->seen;
	sum->kept += counts->kept;
	sum->lost += counts->lost;
	sum->enabled_ns += counts->enabled_ns;
	sum->running_ns += counts->running_ns;
}

static u64 advance(u64 *previous, u64 now)
{
	u64 gain = excess(now, *previous);

	*previous += gain;
	return gain;
}

struct counts counts__take_gain(struct counts *previous,
				const struct counts *now)
{
	return (struct counts){
		.count = advance(&previous->count, now->count),
		.squares = advance(&previous->squares, now->squares),
		.seen = advance(&previous->seen, now->seen),
		.kept = advance(&previous->kept, now->kept),
		.lost = advance(&previous->lost, now->lost),
		.enabled_ns = advance(&previous->enabled_ns, now->enabled_ns),
		.running_ns = advance(&previous->running_ns, now->running_ns),
	};
}

/* In each mode, a unit interrupts as often as that mode's fastest event asks. */
static u64 interrupts_on(const struct evlist *evlist, size_t cpu)
{
	struct {
		u64 key, most;
	} modes[IBS_NR_UNITS * IBS_MODES_MAX] = {};
	u64 sum = 0;

	array__for_each(evsel, &evlist->evsels) {
		u64 key = (evsel->attr.config & IBS_UNIT_MODE) |
			  (1 + evsel->spec->unit);
		u64 seen = evsel->counts[cpu].seen;
		size_t i = 0;

		if (!evsel->spec->ibs) {
			sum += seen;
			continue;
		}
		while (modes[i].key && modes[i].key != key &&
		       i + 1 < ARRAY_SIZE(modes))
			i++;
		modes[i].key = key;
		sum += advance(&modes[i].most, seen);
	}
	return sum;
}

static void sum_up_cpu(struct evlist *evlist, size_t index)
{
	struct evlist_cpu *cpu = &evlist->cpus.at[index];

	cpu->lost_records = 0;
	evlist__for_each_source(source, evlist)
		cpu->lost_records += source->readings[index].lost;
	evlist__for_each_source(source, evlist)
		cpu->lost_records =
			MAX(cpu->lost_records,
			    lost_by(source, cpu, &source->readings[index]));

	cpu->enabled_ns = 0;
	cpu->waiting_ns = 0;
	array__for_each(evsel, &evlist->evsels) {
		const struct counts *counts = &evsel->counts[index];

		cpu->enabled_ns = MAX(cpu->enabled_ns, counts->enabled_ns);
		if (evsel->spec->ibs)
			cpu->waiting_ns = MAX(cpu->waiting_ns,
					      excess(counts->enabled_ns,
						     counts->running_ns));
	}
}

static void update_counts(const struct evlist *evlist, struct evsel *evsel)
{
	evsel->total = (struct counts){};
	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		evsel->counts[cpu] = counts_on(evlist, evsel, cpu);
		counts__add(&evsel->total, &evsel->counts[cpu]);
	}
}

void evlist__read_some(struct evlist *evlist, struct evsel *first, size_t nr)
{
	for (struct evsel *evsel = first; evsel < first + nr; evsel++) {
		struct source *leader = evsel->source->leader;

		read_sources(evlist, leader,
			     leader + source__group_size(leader, evlist));
		update_counts(evlist, evsel);
	}
}

void evlist__read(struct evlist *evlist)
{
	read_sources(evlist, evlist->sources,
		     evlist->sources + evlist->nr_sources);
	array__for_each(evsel, &evlist->evsels)
		update_counts(evlist, evsel);

	evlist->interrupts = 0;
	for (size_t cpu = 0; cpu < evlist->cpus.nr; cpu++) {
		sum_up_cpu(evlist, cpu);
		evlist->interrupts += interrupts_on(evlist, cpu);
	}
}

double evlist__missing_share(const struct evlist *evlist)
{
	u64 watched_ns = 0;
	double share = 0;

	array__for_each(cpu, &evlist->cpus)
		watched_ns += cpu->enabled_ns;
	array__for_each(gap, &evlist->gaps)
		share += meta_gap__share(gap, watched_ns);
	return MIN(share, 1);
}
