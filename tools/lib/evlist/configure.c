// SPDX-License-Identifier: GPL-2.0
/* From what the user wrote to a whole attr for each event. */
#include <asm/perf_regs.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "evlist/source.h"
#include "host/procfs.h"
#include "host/sysfs.h"
#include "util/log.h"

/* With these, records start with a sample_head or end with a sample_tail. */
#define COMMON_FIELDS                                                \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define MEMORY_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)

/* All that an unwinder may need: AX to IP, and R8 to R15. */
#define UNWIND_REGISTERS \
	(((2ULL << PERF_REG_X86_IP) - 1) | 0xffULL << PERF_REG_X86_R8)

/* Ops answer more questions than fetches, so they get 3 interrupts in 4. */
#define FETCH_SHARE 4

/* At the default frequency. No budget guards it, so it is twice the module's. */
#define IN_TREE_FILTERED_PERIOD (2ULL * IBS_PERIOD_MIN_FILTERED)

static const struct perf_event_attr dummy = {
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.exclude_kernel = 1,
	.exclude_hv = 1,
};

static bool can_sample_cgroups(void)
{
	struct perf_event_attr attr = dummy;
	char *mount = procfs__cgroup_mount();
	bool mounted = mount;

	free(mount);
	attr.sample_type = PERF_SAMPLE_CGROUP;
	return mounted && !perf_event__probe(attr);
}

static void configure_tracker(struct evlist *evlist)
{
	struct perf_event_attr *attr = &evlist->tracker;

	*attr = dummy;
	attr->sample_period = 1;
	attr->sample_type = COMMON_FIELDS;
	attr->sample_id_all = 1;
	if (!evlist->sink)
		return;

	attr->use_clockid = !!evlist->clock;
	attr->clockid = evlist->clock;
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->mmap_data = evlist->data_mappings;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
	attr->ksymbol =
		perf_event__is_known((struct perf_event_attr){ .ksymbol = 1 });

	attr->cgroup = can_sample_cgroups();
}

static u64 default_frequency(const struct evlist *evlist,
			     const struct event_spec *spec)
{
	u64 whole = evlist->frequency ?: EVLIST_FREQUENCY;

	if (!spec->ibs || !evlist__uses_both_units(evlist))
		return whole;
	return spec->unit == IBS_UNIT_FETCH ? whole / FETCH_SHARE :
					      whole - whole / FETCH_SHARE;
}

/*
 * The core steers a frequency by the samples that arrive, which under a filter
 * gives periods so short that the count is far too high. It takes a source that
 * we keep switching off for a slow one. And it starts at the shortest period: if
 * both units do, one's NMI is taken for the other's late one, which is then unknown.
 */
static bool needs_fixed_period(const struct evlist *evlist,
			       const struct evsel *evsel)
{
	return evlist->backend == BACKEND_KERNEL && evsel->spec->ibs &&
	       (evsel->mode || (evsel->spec->unit == IBS_UNIT_FETCH &&
				evlist__uses_both_units(evlist)));
}

static u64 in_tree_period(const struct evsel *evsel, u64 frequency)
{
	u64 period = evsel->mode & IBS_CONFIG_FILTERS ?
			     IN_TREE_FILTERED_PERIOD :
			     IBS_PERIOD_DEFAULT;

	period = period * EVLIST_FREQUENCY / frequency;
	/* The driver takes one more interrupt for what exceeds the longest count. */
	if (evsel->spec->unit == IBS_UNIT_FETCH && period > IBS_COUNT_MAX)
		period -= period % IBS_COUNT_MAX;
	return MAX(period, IBS_PERIOD_MIN_FILTERED);
}

static void set_rate(const struct evlist *evlist, struct evsel *evsel)
{
	bool short_turns = IBS_CONFIG_GET(SHORT_TURNS, evsel->mode);
	bool sparse = evsel->spec->role == EVENT_DENOMINATOR &&
		      evsel->use == EVSEL_SAMPLE && !short_turns;
	u64 thinning = sparse ? IBS_SHORT_TURN_WEIGHT : 1;
	struct perf_event_attr *attr = &evsel->attr;

	if (!attr->sample_period) {
		attr->freq = !evlist->period;
		if (attr->freq)
			attr->sample_freq =
				MAX(default_frequency(evlist, evsel->spec) /
					    thinning,
				    1);
		else
			attr->sample_period = evlist->period * thinning;
	}
	if (attr->freq && needs_fixed_period(evlist, evsel)) {
		attr->sample_period = in_tree_period(evsel, attr->sample_freq);
		attr->freq = 0;
	}
	/* A period that suits a filter would flood the unfiltered turns. */
	if (!attr->freq && short_turns)
		attr->sample_period =
			MAX(attr->sample_period, IBS_PERIOD_MIN_SHORT_TURNS);
}

/* The kernel lowers this limit by itself when interrupts are slow. */
static void limit_frequencies(struct evlist *evlist)
{
	u64 limit = sysfs__read_long(
		LONG_MAX, "/proc/sys/kernel/perf_event_max_sample_rate");
	bool lowered = false;

	array__for_each(evsel, &evlist->evsels) {
		if (evsel->attr.freq && evsel->attr.sample_freq > limit) {
			evsel->attr.sample_freq = limit;
			lowered = true;
		}
	}
	if (lowered)
		log__message(
			"lowering the frequency to %llu, the limit in sysctl kernel.perf_event_max_sample_rate",
			limit);
}

/* Asked for PERIOD, these would sample every occurrence, whatever the period. */
static bool period_field_harms(const struct perf_event_attr *attr)
{
	return !attr->freq && attr->type == PERF_TYPE_SOFTWARE &&
	       attr->config > PERF_COUNT_SW_TASK_CLOCK;
}

/*
 * The module cannot read perf_event_paranoid. It takes an event for privileged
 * if the kernel let it have kernel mode or PHYS_ADDR, or if we have CAP_PERFMON.
 */
static bool hides_privilege(const struct evlist *evlist,
			    const struct evsel *evsel)
{
	return evsel->attr.exclude_kernel && !evlist->host->perfmon;
}

/* Both have one place in a sample. The first came with Linux 5.12. */
static u64 weight_field(void)
{
	return perf_event__is_known((struct perf_event_attr){
		       .sample_type = PERF_SAMPLE_WEIGHT_STRUCT }) ?
		       PERF_SAMPLE_WEIGHT_STRUCT :
		       PERF_SAMPLE_WEIGHT;
}

static u64 sample_fields(const struct evlist *evlist, const struct evsel *evsel)
{
	const struct event_spec *spec = evsel->spec;
	u64 fields = COMMON_FIELDS;

	if (evlist->callchains)
		fields |= PERF_SAMPLE_CALLCHAIN;
	if (evlist->tracker.cgroup)
		fields |= PERF_SAMPLE_CGROUP;
	if (spec->ibs || evsel->is_read_by_leader ||
	    !period_field_harms(&evsel->attr))
		fields |= PERF_SAMPLE_PERIOD;
	if (!spec->ibs)
		return fields;

	fields |= PERF_SAMPLE_RAW;
	if (spec->unit == IBS_UNIT_OP && evlist->sink)
		fields |= MEMORY_FIELDS | weight_field();
	if (host__allows(evlist->host, HOST_KERNEL) &&
	    (fields & MEMORY_FIELDS || hides_privilege(evlist, evsel)))
		fields |= PERF_SAMPLE_PHYS_ADDR;
	return fields;
}

static void add_register_dumps(const struct evlist *evlist, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;

	if (evlist->user_stack_size && !evsel->is_read_by_leader) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER |
				     PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = UNWIND_REGISTERS;
		attr->sample_stack_user = evlist->user_stack_size;
		attr->exclude_callchain_user = 1;
	}
	/* The SP tells a kernel stack from other memory. */
	if (evlist->data_mappings && attr->sample_type & PERF_SAMPLE_ADDR &&
	    host__allows(evlist->host, HOST_KERNEL)) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = 1ULL << PERF_REG_X86_SP;
	}
}

static int check_period(const struct evlist *evlist, struct evsel *evsel,
			struct error *error)
{
	struct perf_event_attr *attr = &evsel->attr;
	bool may_be_short = host__allows(evlist->host, HOST_KERNEL) ||
			    attr->config & (IBS_CONFIG_MASK(L3MISSONLY) |
					    IBS_CONFIG_MASK(LATENCY));
	u64 floor = may_be_short ? IBS_PERIOD_MIN : IBS_PERIOD_MIN_UNPRIVILEGED;

	if (attr->freq)
		return 0;
	if (attr->sample_period >= floor) {
		attr->sample_period -= attr->sample_period % IBS_COUNT_STEP;
		return 0;
	}
	return error__set(
		error, -ERANGE,
		"%s: a period of %llu is too short: use %llu or more%s",
		evsel->spec->name, attr->sample_period, floor,
		may_be_short ?
			", or the interrupts would mostly measure themselves" :
			", or run with CAP_PERFMON");
}

static int configure_ibs(const struct evlist *evlist, struct evsel *evsel,
			 struct error *error)
{
	const struct event_spec *spec = evsel->spec;
	struct perf_event_attr *attr = &evsel->attr;
	int err = ibs_filter_compile(&evsel->words, &evlist->host->cpu,
				     spec->unit, attr->config, attr->config1,
				     attr->config2);

	if (err)
		return error__set(error, -EOPNOTSUPP, "%s: %s", spec->name,
				  strerror(-err));
	attr->type = evlist->host->module_pmu[spec->unit];
	attr->config |= IBS_CONFIG(SUM, evsel->words.sum);
	/* A report can take our own samples out; a count has to do without them. */
	if (evsel->use != EVSEL_SAMPLE && !evlist->target->of_tasks &&
	    (evlist->backend == BACKEND_KERNEL ||
	     pmu__has_term(IBS_OP_PMU_NAME, "exclude_self")))
		attr->config |= IBS_CONFIG_MASK(EXCLUDE_SELF);
	attr->config1 = spec->split.config1;
	attr->config2 = spec->split.config2;
	return check_period(evlist, evsel, error);
}

static const char *why_not_sampled(const struct event_spec *spec)
{
	if (!spec->ibs && spec->attr.type == PERF_TYPE_TRACEPOINT)
		return "a tracepoint can be counted but not recorded: use perf record for that";
	return NULL;
}

/* IBS events of one group look at the same interrupts anyway, and keep their own samples. */
static bool is_read_by_leader(const struct evlist *evlist,
			      const struct evsel *evsel)
{
	const struct evsel *leader = &evlist->evsels.at[evsel->spec->leader];

	return !evsel->spec->ibs && leader != evsel &&
	       leader->spec->sample_read;
}

static int configure_evsel(const struct evlist *evlist, struct evsel *evsel,
			   struct error *error)
{
	const struct event_spec *spec = evsel->spec;
	struct perf_event_attr *attr = &evsel->attr;

	if (evsel->use == EVSEL_SAMPLE && why_not_sampled(spec))
		return error__set(error, -EOPNOTSUPP, "%s: %s", spec->name,
				  why_not_sampled(spec));

	*attr = spec->attr;
	if (spec->ibs)
		attr->config = (attr->config & ~IBS_CONFIG_FILTERS) |
			       evsel->mode;
	if (!spec->has_mode_modifier &&
	    !host__allows(evlist->host, HOST_KERNEL)) {
		attr->exclude_kernel = 1;
		attr->exclude_hv = 1;
	}
	if (!spec->ibs && evsel->use != EVSEL_SAMPLE) {
		attr->sample_period = 0;
		attr->freq = 0;
		return 0;
	}

	evsel->is_read_by_leader = is_read_by_leader(evlist, evsel);
	if (evsel->is_read_by_leader) {
		attr->sample_period = 0;
		attr->freq = 0;
	} else {
		set_rate(evlist, evsel);
	}
	attr->sample_type = sample_fields(evlist, evsel);
	add_register_dumps(evlist, evsel);
	attr->sample_id_all = 1;
	attr->exclude_callchain_kernel = evlist->callchains &&
					 attr->exclude_kernel;
	return spec->ibs ? configure_ibs(evlist, evsel, error) : 0;
}

int evlist__configure(struct evlist *evlist, struct error *error)
{
	bool narrowed = false;
	u64 id = 0;

	configure_tracker(evlist);
	array__for_each(evsel, &evlist->evsels) {
		int err = configure_evsel(evlist, evsel, error);

		if (err)
			return err;
		if (evsel->use == EVSEL_SAMPLE)
			evsel->id = ++id;
		narrowed |= evsel->attr.exclude_kernel &&
			    !evsel->spec->attr.exclude_kernel;
	}
	evlist->tracker_id = ++id;
	limit_frequencies(evlist);
	if (narrowed)
		log__message(
			"measuring user mode only: the kernel needs CAP_PERFMON");
	return 0;
}
