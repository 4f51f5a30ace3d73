// SPDX-License-Identifier: GPL-2.0
/* libdw reads sections that are compressed with zstd only from 0.189 on. */
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <zstd.h>

#include "symbols/elf-file.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD */
#define SECTION_BYTES_MAX (16ULL << 30)

static int copy_of(int fd)
{
	int copy = memfd_create("debug", MFD_CLOEXEC);
	off_t offset = 0;

	while (copy >= 0 && sendfile(copy, fd, &offset, INT32_MAX) > 0)
		;
	return copy;
}

/* Appends the plain bytes to @copy, and points @header at them. */
static bool unpack(int copy, const Elf_Data *packed, size_t size,
		   Elf64_Shdr *header)
{
	off_t start = (lseek(copy, 0, SEEK_END) | (getpagesize() - 1)) + 1;
	void *plain;
	bool whole;

	if (size > SECTION_BYTES_MAX || ftruncate(copy, start + (off_t)size))
		return false;
	plain = mmap(NULL, size, PROT_WRITE, MAP_SHARED, copy, start);
	if (plain == MAP_FAILED)
		return false;
	whole = ZSTD_decompress(plain, size, packed->d_buf + sizeof(Elf64_Chdr),
				packed->d_size - sizeof(Elf64_Chdr)) == size;
	munmap(plain, size);
	header->sh_flags &= ~SHF_COMPRESSED;
	header->sh_offset = start;
	header->sh_size = size;
	return whole;
}

int elf__unpack_zstd_sections(int fd)
{
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const Elf64_Ehdr *file = elf64_getehdr(elf);
	Elf_Scn *section = NULL;
	int copy = -1;

	while (file && (section = elf_nextscn(elf, section))) {
		GElf_Chdr compression;
		GElf_Shdr header;

		if (!gelf_getchdr(section, &compression) ||
		    compression.ch_type != COMPRESSED_WITH_ZSTD ||
		    !gelf_getshdr(section, &header))
			continue;
		copy = copy < 0 ? copy_of(fd) : copy;
		if (!unpack(copy, elf_rawdata(section, NULL),
			    compression.ch_size, &header) ||
		    pwrite(copy, &header, sizeof(header),
			   (off_t)(file->e_shoff +
				   elf_ndxscn(section) * sizeof(header))) < 0)
			break;
	}
	elf_end(elf);
	if (copy < 0)
		return fd;
	close(fd);
	return copy;
}
