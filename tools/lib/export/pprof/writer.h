/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a profile piece by piece, since protobuf messages that follow each other
 * merge. Each id is given out from 1 up, in the order of the file.
 */
#ifndef TOOLS_EXPORT_PPROF_WRITER_H
#define TOOLS_EXPORT_PPROF_WRITER_H

#include <zlib.h>

#include "profile.pb-c.h"
#include "symbols/dso.h"

/* Starts zeroed. */
struct pprof_writer {
	gzFile out;
	struct pool pool;
	struct pairmap strings, mappings, functions,
		locations; /* to a uint64_t id */
};

/* @fd stays the caller's. */
void pprof_writer__open(struct pprof_writer *writer, int fd);
/* False, with errno set, if anything was not written. */
bool pprof_writer__close(struct pprof_writer *writer);

void pprof_writer__add(struct pprof_writer *writer, Pprof__Profile piece);
/* These write the thing when it is first asked for. NULL is the empty string. */
int64_t pprof_writer__string(struct pprof_writer *writer, const char *text);
uint64_t pprof_writer__location(struct pprof_writer *writer, struct insn *insn);

#endif
