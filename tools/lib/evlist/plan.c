// SPDX-License-Identifier: GPL-2.0
/* Which of the kernel's events to open, and where. */
#include <errno.h>
#include <sys/param.h>

#include "evlist/source.h"
#include "host/sysfs.h"
#include "util/log.h"

/* An evsel's own source, and its tallies. */
#define SOURCES_PER_EVSEL 4

/* Wake the reader while there is still room for it to be late. */
#define RING_WAKEUP_FRACTION 4

static struct source *add_source(struct evlist *evlist, enum source_role role,
				 struct evsel *evsel,
				 const struct perf_event_attr *attr)
{
	struct source *source = &evlist->sources[evlist->nr_sources++];

	*source = (struct source){
		.role = role,
		.attr = *attr,
		.evsel = evsel,
		.leader = source,
		.weight = 1,
	};
	return source;
}

static void add_tally(struct evlist *evlist, struct evsel *evsel, u64 tally)
{
	struct source *source =
		add_source(evlist, SOURCE_TALLY, evsel, &evsel->attr);

	source->attr.config |= IBS_CONFIG(TALLY, tally);
	source->leader = evsel->source->leader;
}

/* An evsel joins the group of the one before it, if their specs say so. */
static struct source *group_to_join(const struct evlist *evlist,
				    const struct evsel *evsel)
{
	const struct source *last = &evlist->sources[evlist->nr_sources - 1];
	const struct event_spec *spec = evsel->spec, *before;

	if (!last->evsel || last->evsel->kind != evsel->kind)
		return NULL;
	before = last->evsel->spec;
	for (const struct evsel *e = last->evsel; e < evsel; e++)
		if (e[1].spec != e->spec + 1)
			return NULL;
	return spec->leader == before->leader ? last->leader : NULL;
}

static void add_own_source(struct evlist *evlist, struct evsel *evsel)
{
	struct source *leader = group_to_join(evlist, evsel);
	const struct event_spec *spec = evsel->spec;
	struct source *source;

	source = add_source(evlist, SOURCE_OWN, evsel, &evsel->attr);
	source->leader = leader ?: source;
	source->has_ring =
		(evsel->use == EVSEL_SAMPLE && !evsel->is_read_by_leader) ||
		spec->split.remainder;
	if (evsel->is_read_by_leader && leader)
		leader->attr.sample_type |= PERF_SAMPLE_READ;
	evsel->source = source;
	if (!spec->ibs)
		return;

	if (evsel->use != EVSEL_TOTAL)
		add_tally(evlist, evsel, IBS_TALLY_SEEN);
	if (spec->split.remainder)
		return;
	add_tally(evlist, evsel, IBS_TALLY_KEPT);
	if (evsel->words.sum)
		add_tally(evlist, evsel, IBS_TALLY_SQUARES);
}

/* A period counts as faster than any frequency, since it is a firmer wish. */
static bool is_faster(const struct perf_event_attr *a,
		      const struct perf_event_attr *b)
{
	if (a->freq != b->freq)
		return b->freq;
	return a->freq ? a->sample_freq > b->sample_freq :
			 a->sample_period < b->sample_period;
}

static int refuse_modes(const struct evsel *a, const struct evsel *b,
			struct error *error)
{
	return error__set(
		error, -EOPNOTSUPP,
		"%s and %s need the unit set up in different ways: measure them in separate runs",
		a->spec->name, b->spec->name);
}

/* Widens a shared source, so that it gives what @evsel needs too. */
static int share_source(struct source *source, struct evsel *evsel,
			struct error *error)
{
	const struct perf_event_attr *wish = &evsel->attr;
	struct perf_event_attr *attr = &source->attr;

	if (attr->exclude_guest != wish->exclude_guest ||
	    attr->exclude_host != wish->exclude_host)
		return refuse_modes(source->evsel, evsel, error);
	attr->config &= wish->config; /* SHORT_TURNS */
	attr->exclude_idle &= wish->exclude_idle;
	if (is_faster(wish, attr)) {
		attr->freq = wish->freq;
		attr->sample_period = wish->sample_period;
	}
	attr->exclude_user &= wish->exclude_user;
	attr->exclude_kernel &= wish->exclude_kernel;
	attr->exclude_hv &= wish->exclude_hv;
	attr->exclude_callchain_kernel &= wish->exclude_callchain_kernel;
	attr->pinned |= wish->pinned;
	attr->exclusive |= wish->exclusive;
	evsel->source = source;
	return 0;
}

/* Returns the one of the sources from @first on that has @evsel's mode. */
static struct source *shared_source_of(struct evlist *evlist, size_t first,
				       struct evsel *evsel)
{
	struct source *source;

	for (size_t i = first; i < evlist->nr_sources; i++)
		if (!((evlist->sources[i].attr.config ^ evsel->attr.config) &
		      IBS_UNIT_MODE))
			return &evlist->sources[i];

	source = add_source(evlist, SOURCE_SHARED, evsel, &evsel->attr);
	source->has_ring = true;
	source->attr.config &= IBS_UNIT_MODE | IBS_CONFIG_MASK(SHORT_TURNS);
	source->attr.config1 = 0;
	source->attr.config2 = 0;
	return source;
}

/* The in-tree driver can have one mode, or one filter and its audit's turns. */
static int adapt_to_in_tree(struct evlist *evlist, size_t first,
			    enum ibs_unit unit, struct error *error)
{
	struct source *sources = &evlist->sources[first];
	size_t nr = evlist->nr_sources - first;
	int err = 0;

	if (nr > 1) {
		size_t filtered = !(sources->attr.config & IBS_CONFIG_FILTERS);

		if (nr > 2 || !sources[filtered].evsel->audit)
			return refuse_modes(sources[0].evsel, sources[1].evsel,
					    error);
		in_tree__pair_sources(&sources[filtered], &sources[!filtered]);
	}
	for (size_t i = 0; !err && i < nr; i++)
		err = in_tree__translate(&sources[i].attr, evlist->host, unit,
					 error);
	return err;
}

static int add_shared_sources(struct evlist *evlist, enum ibs_unit unit,
			      struct error *error)
{
	size_t first = evlist->nr_sources;

	array__for_each(evsel, &evlist->evsels)
		if (evsel->spec->ibs && evsel->spec->unit == unit &&
		    share_source(shared_source_of(evlist, first, evsel), evsel,
				 error))
			return error->code;
	if (evlist->backend == BACKEND_KERNEL)
		return adapt_to_in_tree(evlist, first, unit, error);
	return 0;
}

static bool is_per_thread(const struct evlist *evlist,
			  const struct source *source)
{
	if (!evlist->target->of_tasks || source->cpumask.nr)
		return false;
	if (!evlist->followed)
		return true;
	if (source->role != SOURCE_OWN)
		return false;

	/* A count, unlike a sample, does not say whose it is. */
	return !evlist->crowded || !source->leader->has_ring;
}

/*
 * In a group read, each live child's losses, which are 0, overwrite its parent's.
 * So a source that has a ring is read by itself. Linux 6.0 began to tell losses.
 */
static u64 read_format_of(const struct source *source)
{
	if (source->attr.sample_type & PERF_SAMPLE_READ)
		return PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	if (!source->has_ring)
		return PERF_FORMAT_GROUP;
	return perf_event__is_known((struct perf_event_attr){
		       .read_format = PERF_FORMAT_LOST }) ?
		       PERF_FORMAT_LOST :
		       0;
}

/* As in perf, before Linux 6.12 the modifier S means that nothing is inherited. */
static bool can_inherit(const struct source *source)
{
	return !(source->leader->attr.sample_type & PERF_SAMPLE_READ) ||
	       perf_event__is_known((struct perf_event_attr){
		       .inherit = 1,
		       .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID });
}

static void finish_attr(const struct evlist *evlist, struct source *source)
{
	const struct target *target = evlist->target;
	struct perf_event_attr *attr = &source->attr;
	bool leads = source->leader == source;
	bool waits = evlist->delayed && source->role != SOURCE_TRACKER;

	attr->size = PERF_KNOWN_ATTR_SIZE;
	attr->read_format = read_format_of(source) |
			    PERF_FORMAT_TOTAL_TIME_ENABLED |
			    PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->disabled = leads;
	attr->pinned &= leads;
	attr->exclusive &= leads;
	attr->inherit = source->per_thread && !target->tids.nr;
	if (attr->inherit && !can_inherit(source)) {
		attr->inherit = 0;
		if (leads)
			log__message(
				"%s: with the modifier S, this kernel does not follow new threads and processes; use -a, or Linux 6.12",
				source->evsel->name);
	}
	attr->enable_on_exec = source->per_thread && target->workload &&
			       leads && !waits;
	attr->use_clockid = !!evlist->clock;
	attr->clockid = evlist->clock;
	attr->watermark = 1;
	attr->wakeup_watermark =
		MIN(evlist->ring_size / RING_WAKEUP_FRACTION, UINT32_MAX);
}

static void list_cpus(struct evlist *evlist)
{
	const struct target *target = evlist->target;
	struct idlist all = {};

	/* Each new thread copies every event, so have as few as will do. */
	if (target->of_tasks && !evlist->per_cpu &&
	    !evlist__tracker(evlist)->has_ring) {
		*array__push(&evlist->cpus) =
			(struct evlist_cpu){ .cpu = -1, .was_online = true };
		return;
	}
	/* A CPU that is offline now may come. */
	array__for_each(cpu, &target->cpus)
		idlist__add(&all, *cpu);
	array__for_each(cpu, &target->offline_cpus)
		idlist__add(&all, *cpu);
	array__for_each(cpu, &all)
		*array__push(&evlist->cpus) = (struct evlist_cpu){
			.cpu = *cpu,
			.was_online = idlist__has(&target->cpus, *cpu)
		};
	idlist__exit(&all);
}

static void prepare_counts(struct evlist *evlist, struct evsel *evsel)
{
	const struct source *source = evsel->source;
	size_t nr_cpus = evlist->cpus.nr;

	evsel->counts = zalloc(nr_cpus * sizeof(*evsel->counts));
	if (source->role == SOURCE_SHARED || evsel->spec->split.remainder ||
	    (evlist->followed && !source->per_thread) ||
	    (source->has_ring && !evsel->spec->ibs))
		evsel->user_filter =
			zalloc(nr_cpus * sizeof(*evsel->user_filter));
}

/* An uncore or RAPL counter serves many CPUs. Opened on each, it would count for each. */
static int apply_cpumask(struct source *leader, const struct evlist *evlist,
			 struct error *error)
{
	size_t members = source__group_size(leader, evlist);
	const struct target *target = evlist->target;
	struct idlist mask = {};
	int err = 0;

	for (size_t i = 0; i < members && !mask.nr; i++)
		if (!leader[i].evsel->spec->ibs)
			sysfs__pmu_cpumask(leader[i].attr.type, &mask);
	array__for_each(cpu, &mask)
		for (size_t i = 0; i < members; i++)
			if (!target->chose_cpus ||
			    idlist__has(&target->cpus, *cpu))
				idlist__add(&leader[i].cpumask, *cpu);
	if (mask.nr && !leader->cpumask.nr) {
		char *text = idlist__text(&mask);

		err = error__set(error, -ENODEV,
				 "%s counts only on CPU %s: add that to -C",
				 leader->evsel->name, text);
		free(text);
	}
	idlist__exit(&mask);
	return err;
}

static int check_source(struct source *source, const struct evlist *evlist,
			struct error *error)
{
	if (!source->evsel)
		return 0;
	if (source->evsel->is_read_by_leader &&
	    !(source->leader->attr.sample_type & PERF_SAMPLE_READ))
		return error__set(
			error, -EOPNOTSUPP,
			"%s: the modifier S on a group that an IBS event leads needs the module",
			source->evsel->name);
	return source->leader == source ? apply_cpumask(source, evlist, error) :
					  0;
}

int evlist__plan(struct evlist *evlist, struct error *error)
{
	size_t most = 1 + evlist->evsels.nr * SOURCES_PER_EVSEL;
	struct source *tracker;

	evlist->ring_size = evlist->ring_size ?:
						evlist__default_ring_size(evlist);
	evlist->sources = zalloc(most * sizeof(*evlist->sources));
	tracker = add_source(evlist, SOURCE_TRACKER, NULL, &evlist->tracker);
	tracker->attr.task |= !!evlist->followed;

	array__for_each(evsel, &evlist->evsels)
		if (!evlist->shared || !evsel->spec->ibs)
			add_own_source(evlist, evsel);
	for (int unit = 0; evlist->shared && unit < IBS_NR_UNITS; unit++)
		if (add_shared_sources(evlist, unit, error))
			return error->code;

	tracker->has_ring = evlist->sink;
	evlist__for_each_source(source, evlist) {
		tracker->has_ring |= source->has_ring;
		if (check_source(source, evlist, error))
			return error->code;
	}
	list_cpus(evlist);

	evlist__for_each_source(source, evlist) {
		source->per_thread = is_per_thread(evlist, source);
		source->readings =
			zalloc(evlist->cpus.nr * sizeof(*source->readings));
		source->closed =
			zalloc(evlist->cpus.nr * sizeof(*source->closed));
		finish_attr(evlist, source);
	}
	array__for_each(evsel, &evlist->evsels)
		prepare_counts(evlist, evsel);
	return 0;
}

void evlist__forget_plan(struct evlist *evlist)
{
	array__for_each(evsel, &evlist->evsels) {
		free(evsel->counts);
		free(evsel->user_filter);
		evsel->counts = NULL;
		evsel->user_filter = NULL;
	}
	evlist__for_each_source(source, evlist) {
		free(source->readings);
		free(source->closed);
		idlist__exit(&source->cpumask);
	}
	free(evlist->sources);
	evlist->sources = NULL;
	evlist->nr_sources = 0;
	evlist->cpus.nr = 0;
}
