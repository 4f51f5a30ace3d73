// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "perfdata/build-id.h"

#define NOTES_SIZE_MAX 4096
#define SEGMENTS_MAX 128

static struct build_id read_notes(int fd, uint64_t offset, uint64_t size)
{
	char notes[NOTES_SIZE_MAX];
	ssize_t got = pread(fd, notes, MIN(size, sizeof(notes)), (off_t)offset);
	size_t end = MAX(got, 0), at = 0;
	struct build_id id = {};
	Elf64_Nhdr note;

	while (at + sizeof(note) <= end) {
		size_t name = at + sizeof(note), value;

		memcpy(&note, notes + at, sizeof(note));
		value = name + roundup((size_t)note.n_namesz, 4);
		at = value + roundup((size_t)note.n_descsz, 4);
		if (at <= end && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + name, ELF_NOTE_GNU, note.n_namesz)) {
			id.size = MIN(note.n_descsz, sizeof(id.bytes));
			memcpy(id.bytes, notes + value, id.size);
			break;
		}
	}
	return id;
}

struct build_id build_id__of_file(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} file;
	union {
		Elf32_Phdr narrow;
		Elf64_Phdr wide;
	} segment;
	struct build_id id = {};
	bool wide;

	if (pread(fd, &file, sizeof(file), 0) != sizeof(file) ||
	    memcmp(file.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return id;
	wide = file.wide.e_ident[EI_CLASS] == ELFCLASS64;

#define GET(header, field) (wide ? (header).wide.field : (header).narrow.field)
	for (size_t i = 0;
	     !id.size && i < SEGMENTS_MAX && i < GET(file, e_phnum); i++) {
		off_t at = (off_t)(GET(file, e_phoff) +
				   i * GET(file, e_phentsize));

		if (pread(fd, &segment, sizeof(segment), at) != sizeof(segment))
			break;
		if (GET(segment, p_type) == PT_NOTE)
			id = read_notes(fd, GET(segment, p_offset),
					GET(segment, p_filesz));
	}
#undef GET
	return id;
}

struct build_id build_id__of_notes(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct build_id id = {};

	if (fd >= 0) {
		id = read_notes(fd, 0, NOTES_SIZE_MAX);
		close(fd);
	}
	return id;
}

bool build_id__equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

void build_id__format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
}

void build_id__stamp(const struct build_id *id, struct perf_record_mmap2 *mmap)
{
	if (!id->size)
		return;

	mmap->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	mmap->build_id_size = id->size;
	memset(mmap->reserved, 0, sizeof(mmap->reserved));
	memcpy(mmap->build_id, id->bytes, sizeof(mmap->build_id));
}
