/* SPDX-License-Identifier: GPL-2.0 */
/* Where a recording goes. Nothing is replaced until the run has started. */
#ifndef TOOLS_PERFDATA_WRITER_OUTPUT_H
#define TOOLS_PERFDATA_WRITER_OUTPUT_H

#include <stdbool.h>

struct output {
	/* If set, gets the stream instead of a file, in whole records. */
	void (*receive)(void *receiver, const void *bytes, size_t size);
	void *receiver;

	int fd;
	bool is_stream; /* stdout, a FIFO or a device: no seeking back */
	bool replaced; /* output__commit() made a NAME.old */
	char *path;
	char *draft; /* the file's name until output__commit() */
};

/*
 * "-" is stdout. This and output__commit() return -EBUSY if another recorder
 * writes that file, and -EEXIST if NAME.old is in the way and is no recording.
 */
int output__open(struct output *output, const char *path);

/* Whether what a child prints would land in the recording. */
bool output__is_stdout(const struct output *output);

/* Gives the file its name. What had that name becomes NAME.old. */
int output__commit(struct output *output);

/* Removes a file that was never committed. */
int output__close(struct output *output);

#endif
