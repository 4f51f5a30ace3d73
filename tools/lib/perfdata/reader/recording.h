/* SPDX-License-Identifier: GPL-2.0 */
/* Reads perf.data once, from start to end, and yields its records in order. */
#ifndef TOOLS_PERFDATA_READER_RECORDING_H
#define TOOLS_PERFDATA_READER_RECORDING_H

#include <sys/types.h>

#include <ibs/filter.h>

#include "perfdata/metadata.h"
#include "perfdata/reader/deferred.h"
#include "perfdata/reader/env.h"
#include "perfdata/reader/input.h"
#include "perfdata/reader/read-ahead.h"
#include "perfdata/sample.h"
#include "util/warnings.h"

/* The samples of one recorded event. */
struct event_desc {
	struct perf_event_attr attr;
	const char *name;
	uint64_t samples; /* so far */
	uint64_t count; /* the sum of their periods */
	uint64_t own_samples, own_count; /* the part that is of ibsrec itself */
	bool marks_exact; /* some sample had PERF_RECORD_MISC_EXACT_IP */
	void *owner; /* for the caller */

	/* The rest is for IBS events, whoever recorded them, on either PMU. */
	bool ibs;
	enum ibs_unit unit;
	uint64_t config, config1, config2; /* as in <ibs/abi.h> */
	const char *filter; /* the argument of --filter, or NULL */
	bool exclude_user, exclude_kernel;
	uint64_t period, freq; /* one of them is 0 */
	bool in_tree; /* recorded through the kernel's own driver */
	size_t audit; /* 1 + an index in meta.audits; 0 if none */
	bool is_twin;
	/* the same event with, or without, the hardware filter */
	struct event_desc *twin;

	/* From its first sample's registers, if they look like IBS. */
	uint32_t caps;
	enum ibs_unit raw_unit;
};

/* One data.N of the folder that `perf record --threads` writes. */
struct input_part {
	struct input input;
	uint64_t time; /* of the record last read */
};

struct recording {
	struct pool *pool;
	struct warnings *warnings;
	uint64_t file_size; /* 0 for a pipe */
	mode_t mode; /* of the file; 0600 for a pipe */
	gid_t group;
	struct env env;
	struct meta meta; /* its totals arrive with the last records */
	struct ibs_cpu cpu;

	ARRAY_OF(struct event_desc *) events;
	uint64_t lost_records, lost_samples, throttles;
	uint64_t nr_bytes; /* of the records so far, to within a batch */
	bool is_folder;
	bool ended_early; /* the rest is missing, or damaged */

	/* The reader's own. */
	struct read_ahead *ahead; /* or NULL */
	const struct order_batch *batch; /* being handed out, or NULL */
	size_t nr_handed_out;
	struct deferred_chains deferred;
	struct pairmap event_by_id;
	bool is_too_new, has_ibs_sample, is_identified;
	bool is_live; /* records come through recording__feed() */
	bool knows_verdicts; /* of the audits, as they are at the end */
	uint64_t nr_damaged, first_damaged;

	/* For use without @ahead. It also keeps the two threads' fields on lines of their own. */
	struct order_batch own_batch;

	/* While @ahead runs, only its thread may use these. */
	ARRAY_OF(struct input_part) parts; /* those that have records left */
	struct input input;
	struct order order;
	uint64_t last_time;
	bool is_out_of_order;
};

struct record {
	const struct perf_event_header *header;
	uint64_t offset;
	struct event_desc *desc; /* NULL unless it is a sample */
	struct sample sample; /* of other records, only the time */
	const void *later; /* see record__prefetch_later() */
};

/*
 * Another core wrote the records. Call it while working on @record, so that the
 * one in its place in the next recording__read() is at hand by then,
 * unless the batch ends there.
 */
static inline void record__prefetch_later(const struct record *record)
{
	for (size_t line = 0; line < 4; line++)
		__builtin_prefetch(record->later + line * CACHE_LINE_BYTES);
}

/* @pool and @warnings must outlive @recording. */
void recording__init(struct recording *recording, struct pool *pool,
		     struct warnings *warnings);

/*
 * Takes over @fd, and reads far enough to know the events and the CPU, which
 * @cpu overrides unless it is NULL. Returns NULL, or why @fd is unreadable.
 */
const char *recording__open(struct recording *recording, int fd,
			    const struct ibs_cpu *cpu);

/* Instead of a file: whole records of a stream, which are copied. */
void recording__feed(struct recording *recording, const void *bytes,
		     size_t size);
/* Settles the events and the CPU, from the records that were fed so far. */
void recording__identify(struct recording *recording,
			 const struct ibs_cpu *cpu);

/* The part of the run that is missing from the samples, or from ibsrec's totals; 1 if not known. */
double recording__missing_share(const struct recording *recording,
				bool of_totals);
uint64_t recording__lost(const struct recording *recording);

void recording__close(struct recording *recording);

/*
 * From now until recording__stop_reading(), a thread reads a file ahead of
 * recording__read(). With @samples_commute, see struct order.
 */
void recording__start_reading(struct recording *recording,
			      bool samples_commute);
/* Also warns of what was wrong with the input. */
void recording__stop_reading(struct recording *recording);

/*
 * Fills up to @max records, valid until the next call, and returns their number:
 * 0 at the end, or until more is fed. All but the last are samples.
 */
size_t recording__read(struct recording *recording, struct record *records,
		       size_t max);

/* For a record that made no sense to the caller. */
void recording__damaged(struct recording *recording, uint64_t offset);

/*
 * Decodes an IBS sample. Without registers, the image holds what perf's own
 * fields say. False for a sample that is damaged or describes nothing that ran.
 */
bool recording__decode(struct recording *recording, const struct record *record,
		       struct ibs_image *image);

/* Describes an event by ibsrec's note on it, whose strings it borrows. */
void event_desc__from_note(struct event_desc *desc,
			   const struct meta_event *note);

/* The PERF_SAMPLE_* fields that @desc lacks for its images to answer @words. */
uint64_t event_desc__lacks(const struct event_desc *desc,
			   const struct ibs_filter *words);

#endif
