// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "recorder/archive.h"
#include "recorder/binaries.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define HOST_PID (-1)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_binaries(const void *left, const void *right)
{
	const struct mapped_binary *a = left, *b = right;

	if (a->inode != b->inode)
		return COMPARE(a->inode, b->inode);
	if (a->generation != b->generation)
		return COMPARE(a->generation, b->generation);
	if (a->major != b->major || a->minor != b->minor)
		return COMPARE(makedev(a->major, a->minor),
			       makedev(b->major, b->minor));
	return strcmp(a->path, b->path);
}

static bool is_vdso(const struct mapped_binary *binary)
{
	return !strcmp(binary->path, PERF_VDSO_NAME);
}

/* Every 64-bit process has the same one, so take our own. */
static int open_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *elf = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;
	int fd;

	if (!elf)
		return -ENOENT;
	size = elf->e_shoff + (size_t)elf->e_shnum * elf->e_shentsize;
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (write(fd, elf, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -EIO;
}

/*
 * Passes @fd on if it is the mapped file. Overlays and btrfs show stat() another
 * device than they show us, and overlays put their own bits above the inode's.
 */
static int if_mapped_file(const struct mapped_binary *binary, int fd)
{
	struct stat st;

	if (fd < 0 ||
	    (!fstat(fd, &st) && (uint32_t)st.st_ino == (uint32_t)binary->inode))
		return fd;
	close(fd);
	return -ESTALE;
}

static int open_binary(struct fd_broker *broker,
		       const struct mapped_binary *binary,
		       const struct perf_record_mmap2 *mmap)
{
	pid_t pid = (pid_t)mmap->pid;
	int first, fd;

	if (is_vdso(binary))
		return open_vdso();

	first = if_mapped_file(binary,
			       fd_broker__open_file(broker, pid, binary->path));
	if (first >= 0)
		return first;
	fd = if_mapped_file(binary,
			    fd_broker__open_mapping(broker, pid, mmap->start,
						    mmap->start + mmap->len));
	if (fd >= 0)
		return fd;
	/* The process has ended, but may have shared our root. */
	fd = if_mapped_file(binary,
			    fd_broker__open_file(broker, 0, binary->path));
	return fd >= 0 ? fd : first;
}

/* Passes @fd on if it has the binary's build id. */
static int if_same_build(const struct mapped_binary *binary, int fd)
{
	struct build_id id;

	if (fd < 0)
		return -1;
	id = build_id__of_file(fd);
	if (build_id__equal(&id, &binary->id))
		return fd;
	close(fd);
	return -1;
}

/* Whether a report on this host will find it without our help. */
static bool host_has(struct fd_broker *broker,
		     const struct mapped_binary *binary)
{
	int fd;

	if (is_vdso(binary))
		return true;

	fd = fd_broker__open_file(broker, 0, binary->path);
	fd = binary->id.size ? if_same_build(binary, fd) :
			       if_mapped_file(binary, fd);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int open_debug_file(struct fd_broker *broker,
			   const struct mapped_binary *binary, pid_t pid)
{
	const char *path = binary->path, *name = strrchr(path, '/');
	char id[BUILD_ID_TEXT_SIZE], *places[4];
	int fd = -1;

	if (!name || !binary->id.size)
		return -1;

	build_id__format(&binary->id, id);
	places[0] = strfmt(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
	places[1] = strfmt("%s.debug", path);
	places[2] =
		strfmt("%.*s/.debug%s.debug", (int)(name - path), path, name);
	places[3] = strfmt(DEBUG_ROOT "%s.debug", path);
	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
		if (fd < 0)
			fd = if_same_build(binary,
					   fd_broker__open_file(broker, pid,
								places[i]));
		if (fd < 0)
			fd = if_same_build(binary,
					   fd_broker__open_file(broker, 0,
								places[i]));
		free(places[i]);
	}
	return fd;
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

static void examine(struct binaries *binaries, struct mapped_binary *binary,
		    const struct perf_record_mmap2 *mmap)
{
	int fd = open_binary(binaries->broker, binary, mmap);

	binary->error = fd < 0 ? fd : 0;
	if (fd < 0)
		return;

	binary->id = build_id__of_file(fd);
	if (!is_elf(fd) ||
	    (!binaries->keep_all && host_has(binaries->broker, binary))) {
		close(fd);
		return;
	}
	binary->fd = fd;
	binary->debug_fd =
		open_debug_file(binaries->broker, binary, (pid_t)mmap->pid);
}

static bool has_file(const struct perf_record_mmap2 *mmap)
{
	if (!strcmp(mmap->filename, PERF_VDSO_NAME))
		return mmap->start > UINT32_MAX;
	/* Shared executable memory is a JIT's, though it has an inode. */
	return mmap->ino && mmap->flags & MAP_PRIVATE &&
	       mmap->filename[0] == '/';
}

struct mapped_binary *binaries__find(struct binaries *binaries,
				     const struct perf_record_mmap2 *mmap)
{
	struct mapped_binary *binary, **found,
		key = {
			.major = mmap->maj,
			.minor = mmap->min,
			.inode = mmap->ino,
			.generation = mmap->ino_generation,
			.path = (char *)mmap->filename,
			.error = -ENOENT,
			.fd = -1,
			.debug_fd = -1,
		};

	if (!has_file(mmap))
		return NULL;

	found = must(tsearch(&key, &binaries->tree, compare_binaries));
	if (*found == &key) {
		key.path = must(strdup(key.path));
		*found = memcpy(zalloc(sizeof(key)), &key, sizeof(key));
		*array__push(&binaries->all) = *found;
	}
	binary = *found;
	if (binary->error)
		examine(binaries, binary, mmap);
	return binary;
}

void build_id_table__add(struct blob *out, const char *path,
			 const struct build_id *id, uint16_t cpu_mode)
{
	struct perf_record_build_id entry = {
		.header.misc = cpu_mode | PERF_RECORD_MISC_BUILD_ID_SIZE,
		.pid = HOST_PID,
		.build_id_size = id->size,
	};
	size_t start = out->size;

	if (!id->size)
		return;
	memcpy(entry.build_id, id->bytes, sizeof(entry.build_id));
	blob__add(out, &entry, sizeof(entry));
	blob__add_name(out, path);
	blob__end_record(out, start);
}

static int compare_paths(const void *left, const void *right)
{
	const struct mapped_binary *const *a = left, *const *b = right;

	return strcmp((*a)->path, (*b)->path);
}

void binaries__list_ids(const struct binaries *binaries, struct blob *out)
{
	struct mapped_binary **at = binaries->all.at;
	size_t first, next;

	array__sort(&binaries->all, compare_paths);
	for (first = 0; first < binaries->all.nr; first = next) {
		bool sampled = false, agree = true;

		for (next = first; next < binaries->all.nr &&
				   !compare_paths(&at[first], &at[next]);
		     next++) {
			sampled |= at[next]->sampled;
			agree &= build_id__equal(&at[first]->id, &at[next]->id);
		}
		/* The table goes by path. Only mappings tell namesakes apart. */
		if (sampled && agree)
			build_id_table__add(out, at[first]->path,
					    &at[first]->id,
					    PERF_RECORD_MISC_USER);
	}
}

int mapped_binary__archive(const struct mapped_binary *binary, int archive)
{
	char *name;
	int err;

	if (binary->id.size) {
		err = archive__add_by_id(archive, binary->path, &binary->id,
					 is_vdso(binary) ? "vdso" : "elf",
					 binary->fd);
		if (err || binary->debug_fd < 0)
			return err;
		return archive__add_by_id(archive, binary->path, &binary->id,
					  "debug", binary->debug_fd);
	}

	name = strfmt("%u-%u-%llu", binary->major, binary->minor,
		      (unsigned long long)binary->inode);
	err = archive__add(archive, "inode", name, binary->fd);
	free(name);
	return err;
}

static void binary__delete(void *node)
{
	struct mapped_binary *binary = node;

	if (binary->fd >= 0)
		close(binary->fd);
	if (binary->debug_fd >= 0)
		close(binary->debug_fd);
	free(binary->path);
	free(binary);
}

void binaries__exit(struct binaries *binaries)
{
	tdestroy(binaries->tree, binary__delete);
	free(binaries->all.at);
}
