// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "perfdata/format.h"
#include "symbols/elf-file.h"
#include "symbols/search.h"

static struct dso *add_dso(struct dsos *dsos, enum dso_kind kind,
			   const char *path)
{
	struct dso *dso = pool__new(dsos->pool, struct dso);

	dso->dsos = dsos;
	dso->kind = kind;
	dso->path = path;
	dso->name = basename(path);
	dso->unknown = (struct symbol){ .name = "[unknown]", .dso = dso };
	*array__push(&dsos->all) = dso;
	return dso;
}

void dsos__init(struct dsos *dsos)
{
	dsos->kernel = add_dso(dsos, DSO_KERNEL,
			       pool__format(dsos->pool, PERF_KERNEL_NAME));
	dsos->kernel->build_id = pairmap__get(&dsos->env->build_ids,
					      (uintptr_t)dsos->kernel->path, 0);
	dsos->unknown = add_dso(dsos, DSO_UNKNOWN, "[unknown]");
	dsos->unknown_kernel = add_dso(dsos, DSO_MODULE, "[kernel]");
}

void dsos__exit(struct dsos *dsos)
{
	array__for_each(dso, &dsos->all) {
		elf_file__close((*dso)->file);
		free((*dso)->code.symbols.at);
		free((*dso)->data.symbols.at);
	}
	free(dsos->all.at);
	pairmap__exit(&dsos->by_identity);
	pairmap__exit(&dsos->insns);
	pairmap__exit(&dsos->lines);
	pairmap__exit(&dsos->srclocs);
}

struct dso *dsos__file(struct dsos *dsos, enum dso_kind kind, const char *path,
		       const char *build_id, const char *inode)
{
	uintptr_t version;
	struct dso *dso;

	if (!build_id)
		build_id =
			pairmap__get(&dsos->env->build_ids, (uintptr_t)path, 0);
	version = (uintptr_t)(build_id ?: inode);
	dso = pairmap__get(&dsos->by_identity, (uintptr_t)path, version);
	if (dso)
		return dso;

	dso = add_dso(dsos, kind, path);
	dso->build_id = build_id;
	dso->inode = inode;
	return pairmap__set(&dsos->by_identity, (uintptr_t)path, version, dso);
}

struct dso *dsos__jit(struct dsos *dsos, uint32_t pid)
{
	const char *path = pool__format(dsos->pool, "/tmp/perf-%u.map", pid);

	return dsos__file(dsos, DSO_JIT, path, NULL, NULL);
}

static void load_kernel(struct dso *kernel)
{
	struct dsos *dsos = kernel->dsos;
	FILE *kallsyms = search__kallsyms(kernel);
	uint64_t text = 0;

	if (kallsyms) {
		text = symtab__read_kallsyms(&kernel->code, &kernel->data,
					     kallsyms, dsos->pool);
		fclose(kallsyms);
	}
	if (!text && kernel->build_id)
		kernel->file = elf_file__open(kernel);
	if (kernel->file) {
		elf_file__read_symbols(kernel->file);
		text = elf_file__first_address(kernel->file);
	}

	if (!text)
		warnings__add(
			dsos->warnings,
			"no symbols for the kernel; record as root with `ibsrec --archive` to keep them");
	else if (dsos->kernel_text)
		dsos->kallsyms_shift = text - dsos->kernel_text;
}

static void load_jit(struct dso *dso)
{
	FILE *map = search__jit_map(dso);

	if (!map) {
		warnings__add(
			dso->dsos->warnings,
			"no symbols for generated code: %s is not at hand; have the JIT write it, and keep it with `ibsrec --archive`",
			dso->path);
		return;
	}
	symtab__read_jit_map(&dso->code, map, dso->dsos->pool);
	fclose(map);
}

static void load(struct dso *dso)
{
	if (dso->loaded)
		return;
	dso->loaded = true;

	if (dso->kind == DSO_KERNEL) {
		load_kernel(dso);
	} else if (dso->kind == DSO_JIT) {
		load_jit(dso);
	} else if (dso->kind == DSO_FILE) {
		dso->file = elf_file__open(dso);
		if (dso->file)
			elf_file__read_symbols(dso->file);
	}
	symtab__index(&dso->code, dso);
	symtab__index(&dso->data, dso);
	if (dso->file && dso->kind == DSO_FILE)
		elf_file__read_stubs(dso->file);
}

static uint64_t address_of(struct dso *dso, uint64_t offset)
{
	load(dso);
	if (dso->kind == DSO_KERNEL)
		return offset + dso->dsos->kallsyms_shift;
	return dso->file ? elf_file__address(dso->file, offset) : offset;
}

/* Another boot's kallsyms fits the kernel after a shift, but not its modules. */
static struct symbol *find_in_module(struct dso *module, uint64_t address)
{
	struct dsos *dsos = module->dsos;
	struct symbol *symbol;

	load(dsos->kernel);
	if (dsos->kallsyms_shift)
		return NULL;
	symbol = symtab__find(&dsos->kernel->code, address);
	if (symbol)
		symbol->dso = module;
	return symbol;
}

static struct symbol *find_function(struct dso *dso, uint64_t address)
{
	struct symbol *symbol;

	if (dso->kind == DSO_MODULE)
		return find_in_module(dso, address);
	if (dso->kind != DSO_FILE || !dso->file)
		return symtab__find(&dso->code, address);

	/* Stubs first: _init has no size, and so reaches over them. */
	symbol = symtab__find(&dso->file->stubs, address) ?:
			 symtab__find(&dso->code, address);
	return symbol ?: elf_file__unnamed_function(dso->file, address);
}

static struct insn *add_insn(struct dso *dso, uint64_t offset)
{
	struct insn *insn = pool__new(dso->dsos->pool, struct insn);

	insn->dso = dso;
	insn->address = address_of(dso, offset);
	insn->symbol = find_function(dso, insn->address);
	if (!insn->symbol)
		insn->symbol = &dso->unknown;
	insn->is_unnamed = insn->symbol->is_unnamed;
	return pairmap__set(&dso->dsos->insns, (uintptr_t)dso, offset, insn);
}

struct insn *dso_offset__insn(struct dso_offset at)
{
	struct insn *known = dso_offset__known_insn(at);

	return known ?: add_insn(at.dso, at.offset);
}

struct symbol *dso__variable(struct dso *dso, const struct map *code,
			     uint64_t address, uint64_t *offset_in_it)
{
	struct symbol *symbol;

	load(dso);
	if (dso->kind == DSO_KERNEL)
		address += dso->dsos->kallsyms_shift;
	else if (dso->file)
		address += elf_file__code_shift(dso->file, code) - code->base;
	symbol = symtab__find(&dso->data, address);
	if (symbol)
		*offset_in_it = address - symbol->start;
	return symbol;
}

const char *insn__text(const struct insn *insn)
{
	struct symbol *symbol = insn->symbol;
	struct dso *dso = insn->dso;
	bool named = symbol != &dso->unknown && !symbol->is_unnamed;

	return pool__format(dso->dsos->pool, "%s+0x%" PRIx64,
			    named ? symbol__name(symbol) : dso->name,
			    insn->address - (named ? symbol->start : 0));
}

const char *symbol__name(struct symbol *symbol)
{
	if (!symbol->name)
		symbol->name =
			demangle(symbol->linkage_name, symbol->dso->dsos->pool);
	return symbol->name;
}
