// SPDX-License-Identifier: GPL-2.0
/* ibsreport: from a recording to the line and the data that cost the time. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/tui/tui.h"
#include "host/host.h"
#include "options.h"
#include "util/text.h"

#define VIEWS_MAX 32

static void show_progress(uint64_t bytes, uint64_t total)
{
	if (!bytes) {
		fputs("\r\033[K", stderr);
		return;
	}
	fprintf(stderr, "\rReading: %" PRIu64 " MiB", bytes >> 20);
	if (total)
		fprintf(stderr, " of %" PRIu64, total >> 20);
}

static void print_csv(const struct document *doc, const char *key)
{
	const struct table *table = NULL;
	char *keys = NULL;

	array__for_each(it, &doc->tables) {
		text__append(&keys, " ", "%s", (*it)->key);
		if (!table && (key ? !strcasecmp(key, (*it)->key) :
				     !((*it)->flags & TABLE_NOT_DEFAULT)))
			table = *it;
	}
	if (!table)
		die_usage("this view has no table %s, only: %s", key, keys);
	free(keys);
	table__print_csv_header(table, stdout);
	table__print_csv_rows(table, stdout);
}

/* As private as the recording, which holds the same names and addresses. */
static FILE *create_output(const char *path, const struct engine *engine)
{
	const struct recording *recording = &engine->recording;
	mode_t mode = (recording->mode & (S_IRGRP | S_IROTH)) | S_IRUSR |
		      S_IWUSR;
	struct stat st, input;
	int fd;

	if (!path || !strcmp(path, "-"))
		return stdout;
	if (!stat(path, &st) && !stat(engine->path, &input) &&
	    st.st_dev == input.st_dev && st.st_ino == input.st_ino)
		die("%s is the input; name another file to write", path);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	if (fd < 0 || fstat(fd, &st))
		die("%s: %s", path, strerror(errno));
	if (st.st_gid != recording->group && !(mode & S_IROTH))
		mode &= ~S_IRGRP;
	if (S_ISREG(st.st_mode) && st.st_mode & ~mode & (S_IRWXG | S_IRWXO) &&
	    fchmod(fd, st.st_mode & mode))
		die("cannot make %s as private as the recording: %s", path,
		    strerror(errno));
	return must(fdopen(fd, "w"));
}

static int close_output(const char *path, FILE *out)
{
	int status = finish_output(out, EXIT_SUCCESS);

	if (out != stdout && fclose(out) && !status)
		die("%s: %s", path, strerror(errno));
	return status;
}

static int write_page(const struct options *options,
		      const struct engine *engine, const struct document *docs,
		      size_t nr)
{
	char *title = strfmt("IBS report: %s", basename(options->input));
	FILE *out = create_output(options->output, engine);

	documents__print_html(docs, nr, title, out);
	free(title);
	return close_output(options->output, out);
}

/* Rows have no place for notes. With 2>&1 those must not land inside one. */
static int finish_rows(const struct options *options, FILE *out,
		       const struct document *doc)
{
	int status = close_output(options->output, out);

	array__for_each(note, &doc->notes)
		message("note: %s", *note);
	return status;
}

static int print(const struct options *options, const struct engine *engine,
		 struct document *docs, size_t nr)
{
	if (options->format == FORMAT_CSV || options->format == FORMAT_JSON)
		document__note_rows_left_out(docs);
	if (options->format == FORMAT_CSV) {
		print_csv(docs, options->table);
		return finish_rows(options, stdout, docs);
	}
	if (options->format == FORMAT_TEXT) {
		document__print_text(docs, stdout);
		return finish_output(stdout, EXIT_SUCCESS);
	}

	/* JSON and pages are read later, far from our stderr. */
	array__for_each(text, &engine->warnings.texts)
		for (size_t i = 0; i < nr; i++)
			document__note(&docs[i], WARNING_PREFIX "%s.", *text);
	if (options->format == FORMAT_HTML)
		return write_page(options, engine, docs, nr);
	document__print_json(docs, stdout);
	return finish_output(stdout, EXIT_SUCCESS);
}

/* Like run_exporter(), returns an exit status, which counts unless @error is set. */
static int run_views(const struct options *options, struct engine *engine,
		     struct error *error)
{
	const struct view_type *types[VIEWS_MAX];
	struct document docs[VIEWS_MAX] = {};
	struct view *views[VIEWS_MAX] = {};
	int status = EXIT_FAILURE;
	size_t nr = 0;

	if (options->view)
		types[nr++] = options->view;
	for (const struct view_type *const *type = view_types;
	     !options->view && *type; type++)
		if (!(*type)->only_on_request)
			types[nr++] = *type;
	/* Backwards, so that the summary finds the views that it draws on. */
	for (size_t i = nr; !error->code && i--;)
		views[i] = view__new(types[i], engine, &options->views, error);

	if (!error->code) {
		engine__run(engine);
		for (size_t i = nr; i--;)
			view__render(views[i], &docs[i]);
		status = print(options, engine, docs, nr);
	}
	for (size_t i = 0; i < nr; i++) {
		document__exit(&docs[i]);
		view__delete(views[i]);
	}
	return status;
}

static int run_exporter(const struct options *options, struct engine *engine,
			struct error *error)
{
	enum export_syntax syntax = EXPORT_TEXT;
	FILE *out = create_output(options->output, engine);
	struct document notes = {};
	int status;

	if (options->output && isatty(fileno(out)))
		die("%s is not for a terminal; name a file",
		    options->format_option);
	if (options->format == FORMAT_JSON || options->format == FORMAT_CSV)
		syntax = options->format == FORMAT_JSON ? EXPORT_JSON :
							  EXPORT_CSV;
	exporter__run(options->exporter, engine, syntax, out, &notes, error);
	status = finish_rows(options, out, &notes);
	document__exit(&notes);
	return status;
}

static int browse(struct options *options)
{
	static struct browser browser;
	static struct tui_source source;

	options->engine.progress = NULL;
	browser = (struct browser){ .path = options->input,
				    .given_options = &options->engine,
				    .view_options = options->views };
	source = (struct tui_source){
		.browser = &browser,
		.query = { .view = options->view ?: &waits_view,
			   .sort = options->views.sort,
			   .function = options->views.function }
	};
	tui__check_terminal();
	tui__block_signals();
	if (!tui__run(&source))
		_exit(EXIT_SUCCESS);
	browser__exit(&browser);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct error error = {};
	struct options options;
	struct engine *engine;
	int status;

	/* For the width of names. Numbers are the same in every locale. */
	setlocale(LC_CTYPE, "");
	print_library_messages();
	options__parse(&options, argc, argv);
	if (isatty(STDERR_FILENO))
		options.engine.progress = show_progress;
	/* libdw keeps each binary open, and a server runs thousands. */
	host__raise_file_limit();

	engine = engine__new(options.input, &options.engine);
	if (engine__open(engine, &error))
		status = EXIT_FAILURE;
	else if (options.format == FORMAT_TUI)
		status = browse(&options);
	else if (options.exporter)
		status = run_exporter(&options, engine, &error);
	else
		status = run_views(&options, engine, &error);
	engine__log_warnings(engine);
	engine__delete(engine);
	if (error.code)
		error__die(&error);

	free(options.engine.narrowings.at);
	free(options.engine.selectors.at);
	free(options.engine.regions.at);
	return status;
}
