// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <ibs/types.h>

#include "perfdata/build-id.h"
#include "symbols/search.h"

/* A recording can name any path. Opening a device or a FIFO is not harmless. */
static int open_plain_file(const char *path)
{
	struct statfs fs;
	struct stat st;

	if (!path || stat(path, &st) || statfs(path, &fs))
		return -1;
	if (!S_ISREG(st.st_mode) || fs.f_type == PROC_SUPER_MAGIC ||
	    fs.f_type == SYSFS_MAGIC) {
		errno = ENOEXEC;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC);
}

static FILE *open_text(const char *path)
{
	int fd = open_plain_file(path);

	return fd < 0 ? NULL : must(fdopen(fd, "r"));
}

static const char *under(const struct dsos *dsos, const char *folder,
			 const char *path)
{
	if (!folder || !path)
		return NULL;
	return pool__format(dsos->pool, "%s/%s", folder,
			    path + strspn(path, "/"));
}

/* The layout of perf's build-id cache, and with ".debug" that of packages. */
static const char *by_build_id(const struct dso *dso, const char *folder,
			       const char *ending)
{
	if (!folder || !dso->build_id)
		return NULL;
	return pool__format(dso->dsos->pool, "%s/.build-id/%.2s/%s%s", folder,
			    dso->build_id, dso->build_id + 2, ending);
}

static const char *perf_cache(const struct dsos *dsos)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	return chosen ?: under(dsos, getenv("HOME"), ".debug");
}

static const char *recorded_path(const struct dso *dso)
{
	if (dso->kind == DSO_KERNEL && dso->dsos->env->release)
		return under(dso->dsos, dso->dsos->symfs ?: "",
			     pool__format(dso->dsos->pool, "boot/vmlinux-%s",
					  dso->dsos->env->release));
	if (*dso->path != '/')
		return NULL;
	return under(dso->dsos, dso->dsos->symfs ?: "", dso->path);
}

/* NULL if it is no ELF file, and "" if it has no build id. */
static const char *read_build_id(int fd, struct pool *pool)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const char *hex = NULL;
	const void *bytes;

	if (elf_kind(elf) == ELF_K_ELF) {
		ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

		hex = size > 0 ? pool__hex(pool, bytes, size) : "";
	}
	elf_end(elf);
	return hex;
}

/* A recording holds at most 20 bytes, and old ones pad with zeroes. */
static bool same_build(const char *recorded, const char *actual)
{
	size_t len = strnlen(actual, 2UL * PERF_BUILD_ID_MAX);

	return len && !strncmp(recorded, actual, len) &&
	       !recorded[len + strspn(recorded + len, "0")];
}

/* Closes @fd, unless it is open on the right file. */
static int if_same_build(const struct dso *dso, int fd)
{
	const char *id = fd < 0 ? NULL : read_build_id(fd, dso->dsos->pool);

	if (id && (!dso->build_id || same_build(dso->build_id, id)))
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

static int open_first(const struct dso *dso, const char *const *paths,
		      size_t nr, const char **found)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < nr; i++) {
		*found = paths[i];
		fd = if_same_build(dso, open_plain_file(paths[i]));
	}
	return fd;
}

/* The vDSO is in no file, but a kernel gives every process the same. */
static int open_own_vdso(void)
{
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = vdso ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 &&
	    write(fd, vdso,
		  vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr)) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

int search__binary(const struct dso *dso, const char **path)
{
	const struct dsos *dsos = dso->dsos;
	bool vdso = !strcmp(dso->path, PERF_VDSO_NAME);
	const char *name = vdso ? "/vdso" : "/elf";
	const char *in_place = recorded_path(dso);
	const char *const paths[] = {
		under(dsos, under(dsos, dsos->archive, "inode"), dso->inode),
		/* Before any copy, as a debug link is relative to it. */
		in_place,
		by_build_id(dso, dsos->archive, name),
		by_build_id(dso, dsos->symfs, name),
		by_build_id(dso, perf_cache(dsos), name),
	};
	int fd = open_first(dso, paths, ARRAY_SIZE(paths), path);

	if (fd < 0 && vdso && env__is_here(dsos->env)) {
		*path = dso->path;
		return if_same_build(dso, open_own_vdso());
	}
	if (fd >= 0 && *path == in_place && !dso->build_id && !dsos->symfs &&
	    !env__is_here(dsos->env))
		warnings__add(
			dsos->warnings,
			"%s has no build id in this other host's recording; its names come from the file here, and may be wrong",
			dso->path);
	return fd;
}

int search__debug_file(const struct dso *dso, const char **path)
{
	const struct dsos *dsos = dso->dsos;
	const char *const paths[] = {
		by_build_id(dso, dsos->archive, "/debug"),
		by_build_id(dso, dsos->symfs, "/debug"),
		by_build_id(dso, under(dsos, dsos->symfs, "usr/lib/debug"),
			    ".debug"),
		by_build_id(dso, perf_cache(dsos), "/debug"),
	};

	return open_first(dso, paths, ARRAY_SIZE(paths), path);
}

void search__explain_failure(const struct dso *dso)
{
	const char *path = recorded_path(dso);
	const char *why = "not in the archive";
	int fd = open_plain_file(path);

	if (fd >= 0) {
		why = read_build_id(fd, dso->dsos->pool) ?
			      "its build id has changed since the recording" :
			      "not an ELF file";
		close(fd);
	} else if (path) {
		why = strerror(errno);
	}
	warnings__add(
		dso->dsos->warnings,
		"no symbols for %s: %s%s%s; use --symfs or DEBUGINFOD_URLS, or record with `ibsrec --archive`",
		path ?: dso->path, why,
		dso->build_id ? "; the recorded build id is " : "",
		dso->build_id ?: "");
}

static bool kernel_still_runs(const struct dso *kernel)
{
	struct build_id running;

	if (!env__is_here(kernel->dsos->env))
		return false;
	if (!kernel->build_id)
		return true;
	running = build_id__of_notes("/sys/kernel/notes");
	return same_build(kernel->build_id,
			  pool__hex(kernel->dsos->pool, running.bytes,
				    running.size));
}

FILE *search__kallsyms(const struct dso *kernel)
{
	const struct dsos *dsos = kernel->dsos;
	FILE *file = open_text(by_build_id(kernel, dsos->archive, "/kallsyms"));

	file = file ?: open_text(by_build_id(kernel, dsos->symfs, "/kallsyms"));
	file = file ?: open_text(under(dsos, dsos->symfs, "proc/kallsyms"));
	if (!file && kernel_still_runs(kernel))
		file = fopen("/proc/kallsyms", "re");
	if (!file)
		file = open_text(
			by_build_id(kernel, perf_cache(dsos), "/kallsyms"));
	return file;
}

FILE *search__jit_map(const struct dso *jit)
{
	const struct dsos *dsos = jit->dsos;
	FILE *file = open_text(
		under(dsos, under(dsos, dsos->archive, "jit"), jit->name));

	if (!file && (dsos->symfs || env__is_here(dsos->env)))
		file = open_text(recorded_path(jit));
	return file;
}

FILE *search__source(const struct dsos *dsos, const char *path)
{
	return open_text(under(dsos, dsos->symfs, path)) ?: open_text(path);
}
