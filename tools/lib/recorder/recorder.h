/* SPDX-License-Identifier: GPL-2.0 */
/* The sink that turns an evlist's records into a recording. */
#ifndef TOOLS_RECORDER_RECORDER_H
#define TOOLS_RECORDER_RECORDER_H

#include "perfdata/metadata.h"
#include "perfdata/writer/writer.h"
#include "recorder/binary-tracker.h"
#include "recorder/heap-tracker.h"
#include "recorder/kernel-pages.h"
#include "recorder/mapping-tracker.h"

/* Starts zeroed. */
struct recorder {
	struct evlist_sink sink;

	/* Options in these are to be set before recorder__open(). */
	struct writer writer;
	struct binary_tracker binary_tracker;
	struct heap_tracker heap;
	struct meta_run run; /* its purpose */

	const char *name; /* of the output, for messages */
	struct output output;
	const struct evlist *evlist;
	struct mapping_tracker mappings; /* unused while its writer is NULL */
	struct kernel_pages *kernel_pages; /* or NULL */
	char *default_archive;
	u64 size_at_round;
	u64 whole_until_ns; /* the start of the last round that was written in full */
};

/* In order of use: */

/* Becomes the sink of @evlist, which is not open yet. */
int recorder__open(struct recorder *recorder, struct evlist *evlist,
		   const char *path, struct error *error);
/* The same, but the stream goes to @receive in whole records, not to a file. */
int recorder__open_live(struct recorder *recorder, struct evlist *evlist,
			void (*receive)(void *receiver, const void *bytes,
					size_t size),
			void *receiver, struct error *error);

/* Writes all that precedes the samples. @argv is our command line. */
int recorder__begin(struct recorder *recorder, char *const *argv,
		    struct error *error);

/* Writes what was there before the tracker started. Needs our capabilities. */
void recorder__synthesize(struct recorder *recorder);

/* Puts the recording in place of an earlier one. */
int recorder__commit(struct recorder *recorder, struct error *error);

/* After evlist__read(). Reaching writer.max_size is no failure. */
int recorder__finish(struct recorder *recorder, u64 duration_ns,
		     struct error *error);

void recorder__exit(struct recorder *recorder);

#endif
