// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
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

/* Remembers in @dso a file that is there, but may not be read. */
static int open_for(struct dso *dso, const char *path)
{
	int fd = open_plain_file(path);

	if (fd < 0 && path && !dso->unreadable && errno != ENOENT &&
	    errno != ENOTDIR && errno != ENOEXEC)
		dso->unreadable = pool__format(dso->dsos->pool,
					       "cannot read %s: %s", path,
					       strerror(errno));
	return fd;
}

static FILE *as_text(int fd)
{
	return fd < 0 ? NULL : must(fdopen(fd, "r"));
}

static FILE *open_text(struct dso *dso, const char *path)
{
	return as_text(open_for(dso, path));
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

static int open_first(struct dso *dso, const char *const *paths, size_t nr,
		      const char **found)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < nr; i++) {
		*found = paths[i];
		fd = if_same_build(dso, open_for(dso, paths[i]));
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

/* ibsrec knows a module by its name only, in which any '_' may be its file's '-'. */
static int search_modules(struct dso *module, const char *folder,
			  const char **path)
{
	char *pattern = strfmt("%.*s.ko*", (int)strlen(module->name) - 2,
			       module->name + 1);
	FTS *walk = fts_open(
		(char *[]){ (char *)folder, NULL },
		FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	const FTSENT *entry;
	int fd = -1;

	for (char *at = pattern; (at = strchr(at, '_'));)
		*at = '?';
	while (fd < 0 && walk && (entry = fts_read(walk))) {
		if (fnmatch(pattern, entry->fts_name, 0))
			continue;
		*path = pool__format(module->dsos->pool, "%s", entry->fts_path);
		fd = if_same_build(module, open_for(module, *path));
	}
	if (walk)
		fts_close(walk);
	free(pattern);
	return fd;
}

/* Where distributions put the unstripped kernel and its modules. */
static int search_kernel_file(struct dso *dso, const char **path)
{
	const struct dsos *dsos = dso->dsos;
	const char *root = dsos->symfs ?: "",
		   *release = dsos->env->release ?: "";
	const char *extension = strstr(dso->path, ".ko");
	const char *module = extension ? pool__intern(dsos->pool, dso->path,
						      extension - dso->path) :
					 dso->path;
	const char *const paths[] = {
		by_build_id(dso, dsos->archive, "/elf"),
		by_build_id(dso, perf_cache(dsos), "/elf"),
		pool__format(dsos->pool, "%s/boot/vmlinux-%s", root, release),
		pool__format(dsos->pool, "%s/usr/lib/debug/boot/vmlinux-%s",
			     root, release),
		pool__format(dsos->pool,
			     "%s/usr/lib/debug/lib/modules/%s/vmlinux", root,
			     release),
		pool__format(dsos->pool, "%s/lib/modules/%s/build/vmlinux",
			     root, release),
		pool__format(dsos->pool, "%s/usr/lib/debug%s.ko", root, module),
		pool__format(dsos->pool, "%s/usr/lib/debug%s.ko.debug", root,
			     module),
		pool__format(dsos->pool, "%s%s.ko", root, module),
	};
	int fd = open_first(dso, paths, ARRAY_SIZE(paths), path);

	if (fd < 0 && *dso->path == '[' && dso->kind == DSO_MODULE)
		fd = search_modules(
			dso,
			pool__format(dsos->pool,
				     "%s/usr/lib/debug/lib/modules/%s", root,
				     release),
			path);
	return fd < 0 ? search__debug_file(dso, path) : fd;
}

/* Whether @dso is on the file system of the file at its path, under another number. */
static bool has_other_inode(const struct dso *dso, const struct stat *now)
{
	const char *device = pool__format(dso->dsos->pool, "%u-%u-",
					  major(now->st_dev),
					  minor(now->st_dev));

	return dso->inode && !strncmp(dso->inode, device, strlen(device)) &&
	       strtoull(dso->inode + strlen(device), NULL, 10) != now->st_ino;
}

/* For want of a build id: whether the file at its path is known to be a later one. */
static bool was_replaced(const struct dso *dso)
{
	const struct dsos *dsos = dso->dsos;
	struct stat now;

	if (dsos->symfs || !env__is_here(dsos->env) || stat(dso->path, &now))
		return dso->was_deleted && !dsos->symfs;
	return dso->was_deleted || has_other_inode(dso, &now) ||
	       (dsos->env->written && now.st_mtime > dsos->env->written);
}

static int search_user_file(struct dso *dso, const char **path)
{
	const struct dsos *dsos = dso->dsos;
	bool vdso = !strcmp(dso->path, PERF_VDSO_NAME);
	const char *name = vdso ? "/vdso" : "/elf";
	const char *in_place =
		!dso->build_id && was_replaced(dso) ? NULL : recorded_path(dso);
	const char *const paths[] = {
		under(dsos, under(dsos, dsos->archive, "inode"), dso->inode),
		/* Before any copy, as a debug link is relative to it. */
		in_place,
		by_build_id(dso, dsos->archive, name),
		by_build_id(dso, dsos->symfs, name),
		by_build_id(dso, perf_cache(dsos), name),
	};
	int fd = open_first(dso, paths, ARRAY_SIZE(paths), path);

	if (fd < 0 && dsos->held_files && dso->build_id) {
		*path = dso->path;
		fd = dsos->held_files->open_binary(dsos->held_files,
						   dso->build_id);
	}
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

int search__binary(struct dso *dso, const char **path)
{
	return dso->kind == DSO_FILE ? search_user_file(dso, path) :
				       search_kernel_file(dso, path);
}

int search__debug_file(struct dso *dso, const char **path)
{
	const struct dsos *dsos = dso->dsos;
	const char *const paths[] = {
		by_build_id(dso, dsos->archive, "/debug"),
		by_build_id(dso, dsos->symfs, "/debug"),
		by_build_id(dso, under(dsos, dsos->symfs, "usr/lib/debug"),
			    ".debug"),
		by_build_id(dso, "/usr/lib/debug", ".debug"),
		by_build_id(dso, perf_cache(dsos), "/debug"),
	};

	return open_first(dso, paths, ARRAY_SIZE(paths), path);
}

int search__debug_link(struct dso *dso, const char *binary, const char *link,
		       const char **path)
{
	const struct dsos *dsos = dso->dsos;
	const char *beside =
		pool__intern(dsos->pool, binary, basename(binary) - binary);
	const char *recorded = pool__intern(dsos->pool, dso->path,
					    basename(dso->path) - dso->path);
	const char *const paths[] = {
		pool__format(dsos->pool, "%s.debug/%s", beside, link),
		pool__format(dsos->pool, "%s/usr/lib/debug%s%s",
			     dsos->symfs ?: "", recorded, link),
		strcmp(link, basename(binary)) ?
			pool__format(dsos->pool, "%s%s", beside, link) :
			NULL,
	};

	return dso->build_id ? open_first(dso, paths, ARRAY_SIZE(paths), path) :
			       -1;
}

/*
 * Without --buildid-mmap, perf lists build ids by path, and reads them when the
 * recording ends. A file that was replaced meanwhile gets its successor's.
 */
static bool has_successors_build_id(const struct dso *dso)
{
	struct stat now;

	if (dso->dsos->symfs || !env__is_here(dso->dsos->env) ||
	    stat(dso->path, &now) || !has_other_inode(dso, &now))
		return false;
	array__for_each(other, &dso->dsos->all)
		if ((*other)->path == dso->path && (*other)->inode &&
		    !has_other_inode(*other, &now))
			return true;
	return false;
}

const char *search__why_ambiguous(const struct dso *dso)
{
	if (!dso->has_doubtful_build_id || !dso->build_id ||
	    (!env__has_several_build_ids(dso->dsos->env, dso->path) &&
	     !has_successors_build_id(dso)))
		return NULL;
	return pool__format(
		dso->dsos->pool,
		"%s: several builds ran from that path, and the recording does not say which process ran which; record with ibsrec, or `perf record --buildid-mmap`",
		dso->path);
}

const char *search__why_not_found(const struct dso *dso)
{
	const char *path = recorded_path(dso);
	const char *why = "not in the archive";
	int fd = open_plain_file(path);

	if (fd >= 0) {
		if (!read_build_id(fd, dso->dsos->pool))
			why = "not an ELF file";
		else if (dso->build_id)
			why = "its build id has changed since the recording";
		else
			why = "it has been replaced since the recording, and has no build id";
		close(fd);
	} else if (path) {
		why = strerror(errno);
	}
	if (dso->unreadable)
		return pool__format(dso->dsos->pool,
				    "%s: %s; ask its owner for access",
				    path ?: dso->path, dso->unreadable);
	return pool__format(
		dso->dsos->pool,
		"%s: %s%s%s; use --symfs or DEBUGINFOD_URLS, or record with `ibsrec --archive`",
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

FILE *search__kallsyms(struct dso *kernel)
{
	const struct dsos *dsos = kernel->dsos;
	FILE *file = open_text(kernel,
			       by_build_id(kernel, dsos->archive, "/kallsyms"));

	file = file  ?:
		       open_text(kernel,
				 by_build_id(kernel, dsos->symfs, "/kallsyms"));
	file = file  ?:
		       open_text(kernel,
				 under(dsos, dsos->symfs, "proc/kallsyms"));
	if (!file && dsos->held_files &&
	    !lseek(dsos->held_files->kallsyms, 0, SEEK_SET))
		file = as_text(dup(dsos->held_files->kallsyms));
	if (!file && kernel_still_runs(kernel))
		file = fopen("/proc/kallsyms", "re");
	if (!file)
		file = open_text(kernel, by_build_id(kernel, perf_cache(dsos),
						     "/kallsyms"));
	return file;
}

FILE *search__jit_map(struct dso *jit)
{
	const struct dsos *dsos = jit->dsos;
	FILE *file = open_text(
		jit, under(dsos, under(dsos, dsos->archive, "jit"), jit->name));

	if (!file && (dsos->symfs || env__is_here(dsos->env)))
		file = open_text(jit, recorded_path(jit));
	return file;
}

const char *search__archived_source(struct pool *pool, const char *path)
{
	char *copy = must(strdup(path)), *rest = copy, *part;
	const char *name = "source";

	while ((part = strtok_r(rest, "/", &rest)))
		name = pool__format(pool, "%s/%s", name,
				    strcmp(part, "..") ? part : "__");
	free(copy);
	return name;
}

FILE *search__source(const struct dsos *dsos, const char *path)
{
	int fd = open_plain_file(
		under(dsos, dsos->archive,
		      search__archived_source(dsos->pool, path)));

	if (fd < 0)
		fd = open_plain_file(under(dsos, dsos->symfs, path));
	return as_text(fd >= 0 || dsos->is_packed ? fd : open_plain_file(path));
}
