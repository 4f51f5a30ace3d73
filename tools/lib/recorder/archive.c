// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recorder/archive.h"
#include "util/alloc.h"

#define INDEX ".build-id"
#define COPY_SIZE ((size_t)1 << 20)
#define OPEN_FOLDERS_MAX 16

static int enter(int parent, const char *name)
{
	int fd;

	if (!strcmp(name, ".."))
		return -EXDEV;
	if (mkdirat(parent, name, 0700) && errno != EEXIST)
		return -errno;
	fd = openat(parent, name,
		    O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* One step at a time, so as to follow no link that was planted there. */
static int make_folders(int archive, const char *path)
{
	char *copy = must(strdup(path)), *rest = copy, *name;
	int fd = enter(archive, ".");

	while (fd >= 0 && (name = strtok_r(rest, "/", &rest))) {
		int parent = fd;

		fd = enter(parent, name);
		close(parent);
	}
	free(copy);
	return fd;
}

/* Not sendfile(), which procfs lacks. */
static int copy_contents(int to, int from)
{
	char *buffer = must(malloc(COPY_SIZE));
	ssize_t size, done = 0;
	off_t offset = 0;
	int err;

	while (done >= 0 &&
	       (size = pread(from, buffer, COPY_SIZE, offset)) > 0) {
		done = write(to, buffer, size);
		offset += done;
	}
	err = size < 0 || done < 0 ? -errno : 0;
	free(buffer);
	return err;
}

static int copy_into(int folder, const char *name, int from)
{
	int to, err;

	unlinkat(folder, name, 0);
	to = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		    0600);
	if (to < 0)
		return -errno;

	err = copy_contents(to, from);
	if (close(to) && !err)
		err = -errno;
	if (err)
		unlinkat(folder, name, 0);
	return err;
}

int archive__add(int archive, const char *folder, const char *name, int fd)
{
	int place = make_folders(archive, INDEX), err;

	/* Even an empty index marks the folder as an archive. */
	if (place < 0)
		return place;
	close(place);

	place = make_folders(archive, folder);
	if (place < 0)
		return place;
	err = copy_into(place, name, fd);
	close(place);
	return err;
}

static int add_link(int archive, const char *id, const char *folder)
{
	char *shelf_name = strfmt(INDEX "/%.2s", id);
	char *target = strfmt("../../%s", folder);
	int shelf = make_folders(archive, shelf_name), err = shelf;

	if (shelf >= 0) {
		unlinkat(shelf, id + 2, 0);
		err = symlinkat(target, shelf, id + 2) ? -errno : 0;
		close(shelf);
	}
	free(shelf_name);
	free(target);
	return err;
}

int archive__add_by_id(int archive, const char *path, const struct build_id *id,
		       const char *role, int fd)
{
	char text[BUILD_ID_TEXT_SIZE], *folder;
	int err;

	build_id__format(id, text);
	folder = strfmt("%s/%s", path + strspn(path, "/"), text);
	err = archive__add(archive, folder, role, fd) ?:
		      add_link(archive, text, folder);
	free(folder);
	return err;
}

char *archive__default_path(const char *recording)
{
	return strfmt("%s" ARCHIVE_SUFFIX, recording);
}

static bool is_archive(const char *path)
{
	char *index = strfmt("%s/" INDEX, path);
	bool found = !access(index, F_OK);

	free(index);
	return found;
}

static int remove_entry(const char *path, const struct stat *st, int type,
			struct FTW *walk)
{
	(void)st;
	(void)type;
	(void)walk;
	return remove(path);
}

int archive__retire(const char *recording)
{
	char *old_recording = strfmt("%s.old", recording);
	char *old = archive__default_path(old_recording);
	char *current = archive__default_path(recording);
	int err = 0;

	if ((is_archive(old) && nftw(old, remove_entry, OPEN_FOLDERS_MAX,
				     FTW_DEPTH | FTW_PHYS | FTW_MOUNT)) ||
	    (is_archive(current) && rename(current, old)))
		err = -errno;
	free(old_recording);
	free(old);
	free(current);
	return err;
}
