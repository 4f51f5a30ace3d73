/* SPDX-License-Identifier: GPL-2.0 */
/* Opens what `ibsreport --pack` wrote: a tar archive of a recording and its archive folder. */
#ifndef TOOLS_PERFDATA_READER_UNPACK_H
#define TOOLS_PERFDATA_READER_UNPACK_H

#include <sys/types.h>

#include "util/error.h"

#define PACKED_RECORDING "ibs.data"

/* Starts zeroed. */
struct unpacked {
	char *recording; /* its path, in a temporary folder; NULL if nothing was unpacked */
	pid_t remover;
	int pipe;
};

/* Returns 0 and unpacks nothing if @path is no pack. Release @unpacked either way. */
int unpacked__open(struct unpacked *unpacked, const char *path,
		   struct error *error);
/* Removes the folder. So does the end of the process, however it comes. */
void unpacked__exit(struct unpacked *unpacked);

#endif
