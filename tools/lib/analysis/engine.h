/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine takes the records of one recording in order of time, keeps track
 * of tasks and mappings, and hands each sample to its consumers. The records
 * come from a file, or are fed to it as a live run makes them.
 *
 * One thread at a time may use an engine and what is attached to it. Consumers
 * run in that thread.
 */
#ifndef TOOLS_ANALYSIS_ENGINE_H
#define TOOLS_ANALYSIS_ENGINE_H

#include "analysis/insn-sums.h"
#include "analysis/narrowing.h"
#include "analysis/query-set.h"
#include "analysis/sample-ctx.h"
#include "perfdata/reader/unpack.h"

/* The caller owns all that this points to, which must outlive the engine. */
struct engine_options {
	struct selector_arguments selectors; /* -e and --filter */

	/* --symbols and its like */
	ARRAY_OF(struct narrowing_argument) narrowings;
	ARRAY_OF(const char *) regions; /* the files of --regions */
	const char *archive, *symfs; /* folders, or NULL */
	const struct ibs_cpu *cpu; /* overrides the recording's, or NULL */

	const struct held_files *held_files; /* of a live run, or NULL */
	bool skips_symbols; /* for a quick look, while another engine reads them */

	/* May be NULL. @total is 0 if not known; both are 0 after the last call. */
	void (*progress)(uint64_t bytes, uint64_t total);
};

/* Zero it, and set what is needed before engine__run(). */
struct sample_consumer {
	/* May be NULL. @ctx is valid only during the call. */
	void (*add)(struct sample_consumer *consumer, struct sample_ctx *ctx);
	/*
	 * May be NULL, for all. Whether @add is to get the samples that have the
	 * pattern of @ctx. It is asked once, so only the pattern may decide:
	 * flags, and queries that test no more than those.
	 */
	bool (*wants)(struct sample_consumer *consumer, struct sample_ctx *ctx);
	bool needs_time_order; /* among samples; side-band records always have it */
	bool needs_no_insns; /* @add seldom calls sample_ctx__insn() */

	/* The quicker way to costs by instruction. The consumer frees it. */
	ARRAY_OF(struct insn_sum) insn_sums;
};

struct engine {
	const struct engine_options *options;
	const char *path; /* or a live run's name */
	struct unpacked unpacked; /* if @path is a pack */
	struct pool pool;
	struct warnings warnings; /* for the caller to show */
	struct recording recording;
	struct dsos dsos;
	struct tasks tasks;
	struct data_resolver resolver;
	struct query_set queries;
	struct narrowing narrowing;
	struct stack_walker walker;

	ARRAY_OF(struct sample_consumer *) consumers;
	struct insn_sums insn_sums; /* during a run */
	bool needs_patterns; /* during a run; else all are blank */
	bool should_stop; /* a consumer sets it to end engine__run() early */
	uint64_t first_time, last_time; /* of IBS samples */
	uint64_t nr_ibs_samples;
};

/* @path is what messages call the recording. It must outlive the engine. */
struct engine *engine__new(const char *path,
			   const struct engine_options *options);
/* Detach every consumer first. @engine may be NULL. */
void engine__delete(struct engine *engine);

/*
 * Makes @engine as new, with the same path and maybe changed options, but keeps
 * what it has read of binaries. Detach every consumer first.
 */
void engine__reset(struct engine *engine);

/* Zeroes all that the engine has counted, for the next interval of a live run. */
void engine__start_interval(struct engine *engine);

/**
 * engine__open() - read a file's events, and settle the queries
 * @engine: a new one; its path names the file, or is "-" for standard input
 * @error: set if the file, or the selection from it, is of no use
 */
int engine__open(struct engine *engine, struct error *error);

/**
 * engine__feed() - queue records of a live run
 * @engine: one that engine__open() was not called on
 * @bytes: whole records, as in a perf.data stream; they are copied
 * @size: of @bytes
 *
 * Call engine__start() once the events and their notes have been fed.
 */
void engine__feed(struct engine *engine, const void *bytes, size_t size);
int engine__start(struct engine *engine, struct error *error);
/* No more will be fed, so the next engine__run() takes all that is queued. */
void engine__end_feed(struct engine *engine);

/* The recording's own file: engine.path, unless that is a pack. */
static inline const char *engine__file(const struct engine *engine)
{
	return engine->unpacked.recording ?: engine->path;
}

/* Passes each of engine.warnings to log__message(). */
void engine__log_warnings(const struct engine *engine);

/* Consumers see the samples that are processed while they are attached. */
void engine__attach(struct engine *engine, struct sample_consumer *consumer);
void engine__detach(struct engine *engine, struct sample_consumer *consumer);

/* Processes the rest of a file, or the fed records whose order is certain. */
void engine__run(struct engine *engine);

#endif
