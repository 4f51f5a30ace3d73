// SPDX-License-Identifier: GPL-2.0
/* ibsreport: from a recording to the line and the data that cost the time. */
#include <errno.h>
#include <libelf.h>
#include <locale.h>
#include <string.h>

#include "host/host.h"
#include "util/text.h"
#include "views/views.h"

const struct view *const all_views[] = { &summary_view,
					 &counts_view,
					 &top_view,
					 &memory_view,
					 &tlb_view,
					 &data_view,
					 &numa_view,
					 &sharing_view,
					 &branches_view,
					 &annotate_view,
					 &dump_view,
					 &diff_view,
					 NULL };

static const struct view *const page_views[] = {
	&summary_view,	&counts_view,	&top_view,  &memory_view,
	&tlb_view,	&data_view,	&numa_view, &sharing_view,
	&branches_view, &annotate_view, NULL
};

/* Only the first is shown. It tells what the others find. */
static const struct view *const summary_views[] = {
	&summary_view, &memory_view,   &tlb_view, &numa_view,
	&sharing_view, &branches_view, NULL
};

static void print_csv(const struct document *doc, const char *key)
{
	const struct table *table = NULL;
	char *keys = NULL;

	array__for_each(it, &doc->tables) {
		text__append(&keys, " ", "%s", (*it)->key);
		if (!table && (!key || !strcasecmp(key, (*it)->key)))
			table = *it;
	}
	if (!table)
		die_usage("this view has no table %s, only: %s", key, keys);
	free(keys);
	table__print_csv_header(table, stdout);
	table__print_csv_rows(table, stdout);
}

static FILE *create_page(const char *path)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "w") : stdout;

	if (!out)
		die("%s: %s", path, strerror(errno));
	return out;
}

static int write_page(struct report *report, const struct document *docs,
		      size_t nr)
{
	FILE *out = create_page(report->options->html_path);
	int status;

	documents__print_html(docs, nr,
			      pool__format(&report->pool, "IBS report: %s",
					   basename(report->path)),
			      out);
	status = finish_output(out, EXIT_SUCCESS);
	if (out != stdout && fclose(out) && !status)
		die("%s: %s", report->options->html_path, strerror(errno));
	return status;
}

/* Rows have no place for notes. With 2>&1 those must not land inside one. */
static int finish_rows(const struct document *doc)
{
	int status = finish_output(stdout, EXIT_SUCCESS);

	array__for_each(note, &doc->notes)
		message("note: %s", *note);
	return status;
}

static int print(struct report *report, struct document *docs, size_t nr)
{
	const struct options *options = report->options;
	bool streamed = options->view == &dump_view ||
			options->format == FORMAT_FOLDED;

	if (options->format == FORMAT_CSV || streamed) {
		if (!streamed)
			print_csv(docs, options->table);
		return finish_rows(docs);
	}
	if (options->format == FORMAT_TEXT) {
		document__print_text(docs, stdout);
		return finish_output(stdout, EXIT_SUCCESS);
	}

	/* These are read later, far from our stderr. */
	array__for_each(text, &report->warnings.texts)
		document__note(docs, "Warning: %s.", *text);
	if (options->format == FORMAT_HTML)
		return write_page(report, docs, nr);
	document__print_json(docs, stdout);
	return finish_output(stdout, EXIT_SUCCESS);
}

static int run(const struct options *options)
{
	const struct view *one[] = { options->view, NULL };
	struct document docs[ARRAY_SIZE(all_views)] = {};
	const struct view *const *views = one;
	struct report *report;
	size_t nr_shown = 1;
	int status;

	if (options->format == FORMAT_FOLDED) {
		one[0] = &folded_view;
	} else if (options->format == FORMAT_HTML && !options->view) {
		views = page_views;
		nr_shown = ARRAY_SIZE(page_views) - 1;
	} else if (!options->view || options->view == &summary_view) {
		views = summary_views;
	}

	report = report__open(options->input, options);
	report__run(report, views, docs);
	status = print(report, docs, nr_shown);
	for (size_t i = 0; views[i]; i++)
		document__exit(&docs[i]);
	report__close(report);
	return status;
}

int main(int argc, char **argv)
{
	struct options options;
	int status;

	/* For the width of names. Numbers are the same in every locale. */
	setlocale(LC_CTYPE, "");
	print_library_messages();
	options__parse(&options, argc, argv);
	elf_version(EV_CURRENT);
	/* libdw keeps each binary open, and a server runs thousands. */
	host__raise_file_limit();
	status = run(&options);
	free(options.selectors.at);
	free(options.regions.at);
	return status;
}
