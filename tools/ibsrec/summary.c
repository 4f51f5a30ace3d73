// SPDX-License-Identifier: GPL-2.0
/* What ibsrec says while it runs, and when it has finished. */
#include <sys/param.h>
#include <time.h>

#include "evlist/audit.h"
#include "host/sysfs.h"
#include "ibsrec.h"
#include "util/escape.h"

/* An assumption: the kernel does not account for time in NMIs. */
#define INTERRUPT_SECONDS 2e-6

/* Below the first, shares are too rough; the second gives about 6%. */
#define FEW_SAMPLES 100
#define ENOUGH_SAMPLES 1000

#define CLEAR_LINE "\r\033[K"
/* A line that wrapped could not be overwritten. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static double seconds(const struct ibsrec *rec)
{
	return (double)MAX(rec->run.elapsed_ns, 1) / NS_PER_SECOND;
}

static double megabytes(const struct ibsrec *rec)
{
	return (double)rec->recorder.writer.size / 1e6;
}

static u64 samples(const struct evlist *evlist)
{
	u64 count = 0;

	array__for_each(evsel, &evlist->evsels)
		count += evsel->delivered;
	return count;
}

/* The CPU time in which the events were meant to run. */
static double watched_seconds(const struct evlist *evlist)
{
	u64 ns = 0;

	array__for_each(cpu, &evlist->cpus)
		ns += cpu->enabled_ns;
	return (double)MAX(ns, 1) / NS_PER_SECOND;
}

void ibsrec__show_status(struct ibsrec *rec)
{
	struct evlist *evlist = &rec->evlist;
	double interrupts, own_seconds;
	static clock_t start;

	/* Our start-up cost the target nothing. */
	start = start ?: clock();
	own_seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

	evlist__read(evlist);
	interrupts = (double)evlist->interrupts;
	fprintf(stderr,
		CLEAR_LINE WRAP_OFF
		"%.0f s: %.0f interrupts/s, %.0f samples/s, %.1f MB, overhead about %.1f%%" WRAP_ON
		"\r",
		seconds(rec), interrupts / seconds(rec),
		(double)samples(evlist) / seconds(rec), megabytes(rec),
		100 * (interrupts * INTERRUPT_SECONDS + own_seconds) /
			watched_seconds(evlist));
}

void ibsrec__clear_status(const struct ibsrec *rec)
{
	if (rec->run.tick_ns)
		fputs(CLEAR_LINE, stderr);
}

/* An inherited group may be read between its tallies' updates. */
static u64 interrupts_of(const struct evsel *evsel)
{
	const struct counts *total = &evsel->total;

	return MAX(total->seen, evsel->delivered + total->lost);
}

static void print_events(const struct evlist *evlist)
{
	fprintf(stderr, "%12s %12s %12s %12s  %s\n", "seen", "kept", "dropped",
		"lost", "event");
	array__for_each(evsel, &evlist->evsels) {
		u64 seen = interrupts_of(evsel), lost = evsel->total.lost;
		const char *filter = evsel->spec->filter_text;
		char *name;

		if (evsel->use != EVSEL_SAMPLE)
			continue;
		name = escape__printable(evsel->name);
		fprintf(stderr, "%12llu %12llu %12llu %12llu  %s%s%s\n", seen,
			evsel->delivered, seen - evsel->delivered - lost, lost,
			name, filter ? " where " : "", filter ?: "");
		free(name);
	}
}

/* A failed audit has been told when it failed. */
static void print_filters(const struct ibsrec *rec)
{
	array__for_each(it, &rec->evlist.audits) {
		char *plan = event_list__explain_filter(&rec->plan.events,
							(*it)->unit);
		char *verdict = filter_audit__describe(*it);

		if (plan)
			message("%s", plan);
		if ((*it)->verdict != VERDICT_FAILED)
			message("%s", verdict);
		free(verdict);
		free(plan);
	}
}

static char *duration_text(double seconds)
{
	if (seconds < 120)
		return strfmt("%.0f s", seconds + 0.5);
	if (seconds < 120 * 60)
		return strfmt("%.0f minutes", seconds / 60);
	return strfmt("%.0f hours", seconds / (60 * 60));
}

static bool wants_absent_node(const struct ibsrec *rec,
			      const struct event_spec *spec)
{
	char *nodes = sysfs__read("/sys/devices/system/node/online");
	bool single = !nodes || !strpbrk(nodes, "-,"), remote = false;
	struct filter *filter = filter__new(IBS_UNIT_OP);

	filter__add_event(filter, event__find("NB_REMOTE_ONLY"));
	if (spec->ibs && spec->unit == IBS_UNIT_OP)
		remote = filter__implies(spec->filter, filter, &rec->host.cpu);
	filter__delete(filter);
	free(nodes);
	return single && remote;
}

static const char *why_no_interrupt(const struct counts *total)
{
	if (!total->enabled_ns)
		return "the target never ran while sampling was on";
	if (total->running_ns < total->enabled_ns / 2)
		return "something else held the hardware";
	return "the target ran for less than one period; record for longer, or sample more often";
}

static void advise(const struct ibsrec *rec, const struct evsel *evsel)
{
	u64 seen = interrupts_of(evsel), kept = evsel->delivered;
	const char *name = evsel->spec->name;
	bool filtered = evsel->mode & IBS_CONFIG_FILTERS &&
			evsel->total.running_ns;
	char *wait;

	if (evsel->spec->role != EVENT_ASKED || kept >= FEW_SAMPLES ||
	    evsel->total.lost)
		return;

	wait = duration_text(seconds(rec) * ENOUGH_SAMPLES /
			     (double)MAX(kept, 1));
	if (!seen && !filtered)
		message("%s: no samples: %s", name,
			why_no_interrupt(&evsel->total));
	else if (!kept && wants_absent_node(rec, evsel->spec))
		message("%s: no samples: this machine has one NUMA node, so nothing is remote",
			name);
	else if (!kept)
		message("%s: no samples: none of %llu interrupts matched. If it happens at all, %d samples would take over %s at this rate",
			name, seen, ENOUGH_SAMPLES, wait);
	else
		message("%s: few samples: %llu of %llu interrupts matched. For %d, record for about %s (--samples %d), or sample more often",
			name, kept, seen, ENOUGH_SAMPLES, wait, ENOUGH_SAMPLES);
	free(wait);
}

void ibsrec__summarise(const struct ibsrec *rec)
{
	const struct binary_tracker *tracker = &rec->recorder.binary_tracker;

	if (!rec->quiet) {
		message("recorded %s for %.2f s: %.2f MB in %s",
			rec->target.description, seconds(rec), megabytes(rec),
			rec->recorder.name);
		print_events(&rec->evlist);
		print_filters(rec);
		for (size_t i = 0; i < rec->plan.nr_sampled; i++)
			advise(rec, evlist__trusted_evsel(
					    &rec->evlist,
					    &rec->evlist.evsels.at[i]));
		if (tracker->nr_archived)
			message("kept %u files%s in %s", tracker->nr_archived,
				tracker->keep_all ?
					"" :
					" that are not at their paths on this host",
				tracker->archive_path);
	}
	heap_tracker__log_summary(&rec->recorder.heap, rec->quiet);
	evlist__warn(&rec->evlist);
}
