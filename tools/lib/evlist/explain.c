// SPDX-License-Identifier: GPL-2.0
/* Words for what went wrong with the sources, and for what to do about it. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "evlist/source.h"

#include "util/log.h"
#include "util/number.h"
#include "util/text.h"

/* Less than this is the skew between starting one event and the next. */
#define WAITING_SHARE_MIN 0.005
#define CPUS_LISTED_MAX 16
#define GAPS_LISTED_MAX 8

static const char *advice(const struct source *source,
			  const struct evlist *evlist, int err)
{
	bool ibs = source->evsel && source->evsel->spec->ibs;

	if (err == -ENOENT && ibs && evlist->target->cgroup)
		return "The cgroup lacks the perf_event controller. It gets it once any controller is enabled:\necho +pids >/sys/fs/cgroup/cgroup.subtree_control";

	switch (-err) {
	case EACCES:
	case EPERM:
		return source->per_thread && !evlist->target->workload ?
			       "Another user's process needs CAP_PERFMON: use sudo." :
			       "It needs CAP_PERFMON: use sudo. 'ibslist --check' says more.";
	case EMFILE:
		return host__allows(evlist->host, HOST_ALL_CPUS) ?
			       "Raise the hard limit of 'ulimit -n'." :
			       "Raise the hard limit of 'ulimit -n', or use sudo: samples are then taken once a CPU, for all threads.";
	case ESRCH:
		return "The target has ended.";
	case EBADF:
		return "With -G, the folder must be a cgroup of the perf_event controller.";
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return ibs ? "'ibslist --check' says what this machine offers." :
			     "This machine does not offer that event; a hypervisor may hide its counters.";
	case E2BIG:
		return "Split the group.";
	default:
		return source->leader != source && source->role == SOURCE_OWN ?
			       "Try it outside its group." :
			       "Check its terms and modifiers.";
	}
}

int source__explain(const struct source *source, const struct evlist *evlist,
		    int err, struct error *error)
{
	/* EINVAL would say that the words are wrong on any machine. */
	return error__set(error, err == -EINVAL ? -EOPNOTSUPP : err,
			  "cannot open %s for %s: %s\n%s",
			  source->evsel ? source->evsel->spec->name : "events",
			  evlist->target->description, strerror(-err),
			  advice(source, evlist, err));
}

static double share(u64 part, u64 whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static bool waited(const struct evlist_cpu *cpu)
{
	return share(cpu->waiting_ns, cpu->enabled_ns) >= WAITING_SHARE_MIN;
}

static void list_cpus(const struct evlist *evlist)
{
	size_t listed = 0;
	char *text = NULL;

	array__for_each(cpu, &evlist->cpus) {
		if (cpu->cpu < 0 || (!cpu->lost_records && !waited(cpu)) ||
		    listed++ >= CPUS_LISTED_MAX)
			continue;
		text__append(
			&text, "\n",
			"CPU %d: lost %llu records, waited %.3f s (%.1f%%)",
			cpu->cpu, cpu->lost_records,
			share(cpu->waiting_ns, NS_PER_SECOND),
			100 * share(cpu->waiting_ns, cpu->enabled_ns));
	}
	if (listed > CPUS_LISTED_MAX)
		text__append(&text, "\n", "and %zu more CPUs",
			     listed - CPUS_LISTED_MAX);
	if (text)
		log__message("by CPU:\n%s", text);
	free(text);
}

static void warn_of_gaps(const struct evlist *evlist)
{
	for (size_t i = 0; i < MIN(evlist->gaps.nr, GAPS_LISTED_MAX); i++) {
		char *text = meta_gap__describe(&evlist->gaps.at[i]);

		log__message("a gap: %s", text);
		free(text);
	}
	if (evlist->gaps.nr > GAPS_LISTED_MAX)
		log__message("and %zu more gaps",
			     evlist->gaps.nr - GAPS_LISTED_MAX);
}

void evlist__warn(const struct evlist *evlist)
{
	u64 lost = 0, waiting = 0, enabled = 0;
	bool any_waited = false;

	array__for_each(cpu, &evlist->cpus) {
		lost += cpu->lost_records;
		waiting += cpu->waiting_ns;
		enabled += cpu->enabled_ns;
		any_waited |= waited(cpu);
	}

	if (evlist->throttles)
		log__message(
			"the kernel throttled sampling %llu times, so counts are too low: use a longer period or a lower frequency",
			evlist->throttles);
	if (any_waited)
		log__message(
			"kept waiting for the IBS unit for %.3f s of CPU time (%.1f%%), which the counts leave out\nSomething else held it: perf with ibs_op, ibs_fetch or cycles:p, or a pinned or exclusive event.",
			share(waiting, NS_PER_SECOND),
			100 * share(waiting, enabled));
	if (evlist->has_default_ring_size &&
	    evlist->ring_size < evlist__default_ring_size(evlist))
		log__message(
			"the rings had %zu KiB each, for want of locked memory: another run may hold it, or raise 'ulimit -l'",
			evlist->ring_size >> 10);
	if (lost)
		log__message(
			"lost %llu records because the rings were full: sample less often%s",
			lost, evlist->sink ? ", or use a larger -m" : "");
	list_cpus(evlist);
	warn_of_gaps(evlist);
}
