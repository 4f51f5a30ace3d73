// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/procfs.h"
#include "perfdata/reader/unpack.h"
#include "util/alloc.h"

#define BLOCK_BYTES (1 << 16)
#define ENTRIES_MAX 1000000
#define OPEN_FOLDERS_MAX 16

static int remove_one(const char *path,
		      const struct stat *st __attribute__((unused)),
		      int type __attribute__((unused)),
		      struct FTW *place __attribute__((unused)))
{
	remove(path);
	return 0;
}

/* A child waits for the end of a pipe, so that a signal leaves no copy of a recording behind. */
static int start_remover(struct unpacked *unpacked, const char *folder)
{
	sigset_t all;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	unpacked->pipe = ends[1];
	unpacked->remover = fork();
	if (unpacked->remover) {
		close(ends[0]);
		return unpacked->remover < 0 ? -1 : 0;
	}
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	dup2(ends[0], STDIN_FILENO);
	procfs__close_from(STDOUT_FILENO);
	if (!read(STDIN_FILENO, ends, 1))
		nftw(folder, remove_one, OPEN_FOLDERS_MAX,
		     FTW_DEPTH | FTW_PHYS);
	_exit(0);
}

/* Returns NULL, or why @entry was not written. Without links, no later path can leave @folder. */
static const char *extract(struct archive *archive, struct archive_entry *entry,
			   const char *folder)
{
	const char *name = archive_entry_pathname(entry);
	struct statvfs room;
	char *path;

	if (archive_entry_filetype(entry) == AE_IFDIR)
		return NULL;
	if (!name || *name == '/' ||
	    archive_entry_filetype(entry) != AE_IFREG ||
	    archive_entry_hardlink(entry))
		return "a pack holds only plain files, by relative paths";
	if (!statvfs(folder, &room) &&
	    (uint64_t)archive_entry_size(entry) / room.f_frsize >=
		    room.f_bavail)
		return "there is no room for it; set TMPDIR to a larger file system";
	path = strfmt("%s/%s", folder, name);
	archive_entry_copy_pathname(entry, path);
	archive_entry_set_perm(entry, S_IRUSR | S_IWUSR);
	free(path);
	if (archive_read_extract(archive, entry,
				 ARCHIVE_EXTRACT_TIME |
					 ARCHIVE_EXTRACT_SECURE_NODOTDOT) <
	    ARCHIVE_OK)
		return archive_error_string(archive) ?: "it is damaged";
	return NULL;
}

static int extract_all(struct unpacked *unpacked, struct archive *archive,
		       struct archive_entry *entry, const char *path,
		       struct error *error)
{
	const char *parent = getenv("TMPDIR") ?: P_tmpdir, *why = NULL;
	char *real = realpath(parent, NULL),
	     *folder = strfmt("%s/ibs-XXXXXX", real ?: parent);
	int status = ARCHIVE_OK;

	if (!mkdtemp(folder) || start_remover(unpacked, folder))
		error__set(error, -EIO,
			   "%s: cannot unpack it in %s: %s; set TMPDIR", path,
			   parent, strerror(errno));
	for (size_t nr = 0;
	     !error->code && status >= ARCHIVE_WARN && status != ARCHIVE_EOF;
	     nr++) {
		char *name = must(strdup(archive_entry_pathname(entry) ?: ""));

		why = nr < ENTRIES_MAX ? extract(archive, entry, folder) :
					 "a pack has at most a million files";
		if (why)
			error__set(error, -EBADMSG, "%s: cannot unpack %s: %s",
				   path, name, why);
		else
			status = archive_read_next_header(archive, &entry);
		free(name);
	}
	unpacked->recording = strfmt("%s/" PACKED_RECORDING, folder);
	if (!error->code && status != ARCHIVE_EOF)
		error__set(error, -EBADMSG, "%s: %s; copy the pack again", path,
			   archive_error_string(archive) ?: "it is damaged");
	else if (!error->code && access(unpacked->recording, R_OK))
		error__set(error, -EBADMSG,
			   "%s: this archive has no " PACKED_RECORDING
			   "; make one with `ibsreport --pack`",
			   path);
	free(folder);
	free(real);
	return error->code;
}

int unpacked__open(struct unpacked *unpacked, const char *path,
		   struct error *error)
{
	struct archive *archive = must(archive_read_new());
	struct archive_entry *entry;
	struct stat st;
	int err = 0;

	archive_read_support_filter_zstd(archive);
	archive_read_support_format_tar(archive);
	if (!stat(path, &st) && S_ISREG(st.st_mode) &&
	    archive_read_open_filename(archive, path, BLOCK_BYTES) ==
		    ARCHIVE_OK &&
	    archive_read_next_header(archive, &entry) == ARCHIVE_OK)
		err = extract_all(unpacked, archive, entry, path, error);
	archive_read_free(archive);
	return err;
}

void unpacked__exit(struct unpacked *unpacked)
{
	if (unpacked->remover)
		close(unpacked->pipe);
	if (unpacked->remover > 0)
		waitpid(unpacked->remover, NULL, 0);
	free(unpacked->recording);
	*unpacked = (struct unpacked){};
}
