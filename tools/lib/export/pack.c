// SPDX-License-Identifier: GPL-2.0
/*
 * A recording and every file that a report on it reads, as one tar.zst.
 * search.c knows the layout.
 */
#include <archive.h>
#include <archive_entry.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "export/exporter.h"
#include "perfdata/build-id.h"
#include "symbols/elf-file.h"
#include "symbols/search.h"

#define FOLDER PACKED_RECORDING ARCHIVE_SUFFIX "/"
#define COPY_BYTES (1 << 16)

struct pack {
	struct export_view export;
	struct archive *archive;
	struct pairmap names; /* interned, of what it holds */
	struct pairmap sources; /* by interned path */
	size_t nr_missing_sources;
};

static int pack__open(struct view *view, struct error *error)
{
	const struct recording *recording = &view->engine->recording;

	if (!strcmp(view->engine->path, "-") || !recording->file_size ||
	    recording->is_folder)
		return error__set(
			error, -ESPIPE,
			"--pack needs a recording that is one file; save a pipe first, and join a folder with `perf inject`");
	return 0;
}

/* Looks up all that a view would, so that each binary that matters gets opened. */
static void pack__add(struct sample_consumer *consumer, struct sample_ctx *ctx)
{
	const struct call_stack *callers = sample_ctx__callers(ctx);
	const struct srcline *line = sample_ctx__srcloc(ctx)->line;
	struct pack *pack = (struct pack *)consumer;

	sample_ctx__field_ref(ctx);
	for (size_t i = 0; i < callers->nr; i++)
		insn__srcloc(callers->frames[i]);
	if (line)
		pairmap__set(&pack->sources, (uintptr_t)line->file, 0,
			     (void *)line->file);
}

/* A tar header comes first and has the size, which procfs does not tell. */
static off_t measure(FILE *file, char *buffer)
{
	off_t size = 0;

	while (!feof(file) && !ferror(file))
		size += (off_t)fread(buffer, 1, COPY_BYTES, file);
	rewind(file);
	return size;
}

/* Closes @file, which may be NULL. */
static void add_file(struct pack *pack, const char *name, FILE *file)
{
	struct archive_entry *entry;
	char buffer[COPY_BYTES];
	size_t size = 1;
	struct stat st;
	bool ok;

	if (!file)
		return;
	if (pack->export.error->code ||
	    pairmap__get(&pack->names, (uintptr_t)name, 0) ||
	    fstat(fileno(file), &st)) {
		fclose(file);
		return;
	}
	pairmap__set(&pack->names, (uintptr_t)name, 0, pack);
	rewind(file);
	entry = must(archive_entry_new());
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | S_IRUSR | S_IWUSR);
	archive_entry_set_mtime(entry, st.st_mtime, 0);
	archive_entry_set_size(entry, st.st_size ?: measure(file, buffer));
	ok = archive_write_header(pack->archive, entry) >= ARCHIVE_WARN;
	while (ok && size) {
		size = fread(buffer, 1, sizeof(buffer), file);
		ok = !ferror(file) &&
		     archive_write_data(pack->archive, buffer, size) >= 0;
	}
	if (!ok)
		error__set(pack->export.error, -EIO, "cannot pack %s: %s", name,
			   strerror(ferror(file) ?
					    errno :
					    archive_errno(pack->archive)));
	archive_entry_free(entry);
	fclose(file);
}

static const char *by_build_id(struct pack *pack, const char *build_id,
			       const char *ending)
{
	return pool__format(&pack->export.view.pool,
			    FOLDER ".build-id/%.2s/%s%s", build_id,
			    build_id + 2, ending);
}

/* The part that dwz took out of several debug files. */
static void add_common_debug_file(struct pack *pack, Dwarf *dwarf,
				  const char *debug_path)
{
	struct pool *pool = &pack->export.view.pool;
	const char *name;
	const void *id;
	ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) :
			       0;

	if (size > 1 && dwarf_getalt(dwarf))
		add_file(pack,
			 by_build_id(pack, pool__hex(pool, id, size), ".debug"),
			 fopen(*name == '/' ?
				       name :
				       pool__format(pool, "%.*s%s",
						    (int)(basename(debug_path) -
							  debug_path),
						    debug_path, name),
			       "re"));
}

static void add_binary(struct pack *pack, struct dso *dso)
{
	const char *path, *debug_path, *found;
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(dso->file->module, &bias);
	int fd = search__binary(dso, &found);
	FILE *file;

	dwfl_module_info(dso->file->module, NULL, NULL, NULL, NULL, NULL, &path,
			 &debug_path);
	file = fd >= 0 ? fdopen(fd, "r") : fopen(path ?: "", "re");
	if (!dso->build_id) {
		add_file(pack,
			 pool__format(&pack->export.view.pool,
				      FOLDER "inode/%s", dso->inode ?: "none"),
			 file);
		return;
	}
	add_file(pack,
		 by_build_id(pack, dso->build_id,
			     strcmp(dso->path, PERF_VDSO_NAME) ? "/elf" :
								 "/vdso"),
		 file);
	if (debug_path)
		add_file(pack, by_build_id(pack, dso->build_id, "/debug"),
			 fopen(debug_path, "re"));
	add_common_debug_file(pack, dwarf, debug_path ?: path ?: "");
}

static void add_dso(struct pack *pack, struct dso *dso)
{
	if (dso->file)
		add_binary(pack, dso);
	if (dso->loaded && dso->kind == DSO_KERNEL && dso->build_id &&
	    dso->dsos->symbols_text)
		add_file(pack, by_build_id(pack, dso->build_id, "/kallsyms"),
			 search__kallsyms(dso));
	if (dso->loaded && dso->kind == DSO_JIT)
		add_file(pack,
			 pool__format(&pack->export.view.pool, FOLDER "jit/%s",
				      dso->name),
			 search__jit_map(dso));
}

static void add_sources(struct pack *pack)
{
	struct view *view = &pack->export.view;

	pairmap__for_each(slot, &pack->sources) {
		FILE *file = search__source(&view->engine->dsos, slot->value);

		pack->nr_missing_sources += !file;
		add_file(pack,
			 pool__format(&view->pool, FOLDER "%s",
				      search__archived_source(&view->pool,
							      slot->value)),
			 file);
	}
}

static void pack__render(struct view *view, struct document *doc)
{
	struct pack *pack = (struct pack *)view;
	struct error *error = pack->export.error;

	pack->archive = must(archive_write_new());
	archive_write_set_format_pax_restricted(pack->archive);
	archive_write_add_filter_zstd(pack->archive);
	archive_write_set_bytes_in_last_block(pack->archive, 1);
	archive_write_open_fd(pack->archive, fileno(pack->export.out));
	add_file(pack, PACKED_RECORDING,
		 fopen(engine__file(view->engine), "re"));
	array__for_each(dso, &view->engine->dsos.all)
		add_dso(pack, *dso);
	if (view->type == &pack_with_sources_exporter.type)
		add_sources(pack);
	if (archive_write_close(pack->archive) < ARCHIVE_WARN && !error->code)
		error__set(error, -EIO, "cannot write the pack: %s",
			   strerror(archive_errno(pack->archive)));
	archive_write_free(pack->archive);

	document__note(
		doc,
		"The pack holds the whole recording and %zu more files. `ibsreport -i` opens it.",
		MAX(pack->names.nr, 1) - 1);
	if (pack->nr_missing_sources)
		document__note(
			doc,
			"%zu of %zu source files are not at hand; see --symfs.",
			pack->nr_missing_sources, pack->sources.nr);
}

static void pack__exit(struct view *view)
{
	pairmap__exit(&((struct pack *)view)->names);
	pairmap__exit(&((struct pack *)view)->sources);
}

#define PACK_EXPORTER                                \
	{                                            \
		.type = {                            \
			.name = "pack",              \
			.size = sizeof(struct pack), \
			.adds_own_notes = true,      \
			.open = pack__open,          \
			.add = pack__add,            \
			.render = pack__render,      \
			.exit = pack__exit           \
		}                                    \
	}

const struct exporter pack_exporter = PACK_EXPORTER;
const struct exporter pack_with_sources_exporter = PACK_EXPORTER;
