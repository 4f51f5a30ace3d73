// SPDX-License-Identifier: GPL-2.0
/* Prometheus's text format, for the textfile collector of node_exporter. */
#include <errno.h>
#include <math.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "ibsstat.h"
#include "util/escape.h"
#include "util/text.h"

/* A row that has had no sample for so long is dropped. Prometheus takes its return for a reset. */
#define IDLE_NS (600 * NS_PER_SECOND)

static char *add_label(char *labels, const char *name, const char *value)
{
	char *valid = escape__utf8(value),
	     *quoted = zalloc(2 * strlen(valid) + 1), *out = quoted;

	for (const char *c = valid; *c; c++) {
		if (strchr("\\\"\n", *c))
			*out++ = '\\';
		*out++ = (char)(*c == '\n' ? 'n' : *c);
	}
	text__append(&labels, "", ",%s=\"%s\"", name, quoted);
	free(quoted);
	free(valid);
	return labels;
}

/* Each starts with a comma. */
static char *labels_of(const struct interval_counts *totals,
		       const struct count_row *row)
{
	const struct aggregation_names *names =
		&aggregation_names[totals->aggregation];
	char *id = strfmt("%llu", row->id), *labels = strfmt("%s", "");

	if (names->id)
		labels = add_label(labels, names->id, id);
	if (aggregation__needs_samples(totals->aggregation))
		labels = add_label(labels, names->label, row->label);
	else if (totals->evlist->target->cgroup)
		labels = add_label(labels, "cgroup",
				   totals->evlist->target->cgroup);
	free(id);
	return labels;
}

static int compare_series(const void *left, const void *right)
{
	return strcmp(((const struct series *)left)->labels,
		      ((const struct series *)right)->labels);
}

/*
 * Adds the rows' counts to the series. A cgroup that is made again has a new
 * id, but the same series.
 */
static void update_series(struct prometheus *prometheus,
			  const struct interval_counts *totals, u64 now_ns)
{
	size_t nr_events = totals->selection->nr_shown,
	       nr_sorted = prometheus->series.nr, nr = 0;

	array__for_each(series, &prometheus->series)
		series->row = NULL;
	array__for_each(row, &totals->rows) {
		struct reading reading = interval_counts__reading(totals, *row);
		struct series key = { .labels = labels_of(totals, *row) },
			      *all = prometheus->series.at;
		size_t nr_new = prometheus->series.nr - nr_sorted;
		struct series *series =
			!all ? NULL :
			bsearch(&key, all, nr_sorted, sizeof(key), compare_series) ?:
			       lfind(&key, all + nr_sorted, &nr_new,
				     sizeof(key), compare_series);

		if (series)
			free(key.labels);
		else
			*(series = array__push(
				  &prometheus->series)) = (struct series){
				.labels = key.labels,
				.counts = zalloc(nr_events * sizeof(double))
			};
		series->row = series->row ?: *row;
		series->seen_ns = now_ns;
		for (size_t i = 0; i < nr_events; i++)
			series->counts[i] +=
				fmax(reading__event(&reading, i).value, 0);
	}
	array__for_each(series, &prometheus->series) {
		if (now_ns - series->seen_ns < IDLE_NS) {
			prometheus->series.at[nr++] = *series;
		} else {
			free(series->labels);
			free(series->counts);
		}
	}
	prometheus->series.nr = nr;
	array__sort(&prometheus->series, compare_series);
}

static bool has_earlier_namesake(const struct event_spec *specs, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcmp(specs[i].name, specs[index].name) &&
		    !strcmp(specs[i].filter_text ?: "",
			    specs[index].filter_text ?: ""))
			return true;
	return false;
}

static void print_events(const struct prometheus *prometheus,
			 const struct selection *selection, FILE *out)
{
	fputs("# HELP ibs_events_total Events since ibsstat started, estimated from samples.\n# TYPE ibs_events_total counter\n",
	      out);
	for (size_t i = 0; i < selection->nr_shown; i++) {
		const struct event_spec *spec = &selection->events.at[i];
		char *labels;

		if (has_earlier_namesake(selection->events.at, i))
			continue;
		labels = add_label(NULL, "event", spec->name);
		if (spec->filter_text)
			labels = add_label(labels, "filter", spec->filter_text);
		array__for_each(series, &prometheus->series)
			fprintf(out, "ibs_events_total{%s%s} %.0f\n",
				labels + 1, series->labels, series->counts[i]);
		free(labels);
	}
}

static void print_metrics(const struct prometheus *prometheus,
			  const struct interval_counts *totals, FILE *out)
{
	fputs("# HELP ibs_metric A metric of ibsstat over its last interval.\n# TYPE ibs_metric gauge\n",
	      out);
	array__for_each(chosen, &totals->selection->metrics) {
		char *labels = add_label(add_label(NULL, "metric",
						   chosen->metric.name),
					 "unit", chosen->metric.unit ?: "");

		array__for_each(series, &prometheus->series) {
			struct reading reading = interval_counts__reading(
				totals, series->row ?: &totals->whole);
			double value = series->row ?
					       reading__metric(&reading,
							       &chosen->metric)
						       .value :
					       NAN;

			if (isfinite(value))
				fprintf(out, "ibs_metric{%s%s} %.9g\n",
					labels + 1, series->labels, value);
		}
		free(labels);
	}
}

/* The collector reads only *.prom, and usually as another user, so the umask decides as for -o. */
int prometheus__write(struct prometheus *prometheus,
		      const struct interval_counts *totals, u64 elapsed_ns)
{
	char *draft = strfmt("%s.%d.tmp", prometheus->path, getpid());
	FILE *out = fopen(draft, "wxe");
	int err = out ? 0 : errno;

	update_series(prometheus, totals, elapsed_ns);
	if (out) {
		print_events(prometheus, totals->selection, out);
		print_metrics(prometheus, totals, out);
		if (fclose(out) || rename(draft, prometheus->path)) {
			err = errno;
			unlink(draft);
		}
	}
	free(draft);
	return err;
}

void prometheus__exit(struct prometheus *prometheus)
{
	array__for_each(series, &prometheus->series) {
		free(series->labels);
		free(series->counts);
	}
	free(prometheus->series.at);
}
