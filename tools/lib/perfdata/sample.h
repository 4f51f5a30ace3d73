/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of the kernel's records, laid out by an attr's sample_type. */
#ifndef TOOLS_PERFDATA_SAMPLE_H
#define TOOLS_PERFDATA_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <ibs/exclude.h>

#include "perfdata/uapi.h"

/* A field that was not recorded is 0. Pointers point into the record. */
struct sample {
	uint64_t id; /* ID or IDENTIFIER */
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t addr;
	uint32_t cpu;
	uint16_t misc;
	uint16_t weight2; /* WEIGHT_STRUCT's var2_w */
	uint64_t period; /* without PERIOD: the attr's, unless a frequency */
	uint64_t weight; /* WEIGHT, or WEIGHT_STRUCT's var1_dw */
	uint64_t data_src;
	uint64_t phys_addr;
	uint64_t cgroup;
	uint64_t data_page_size, code_page_size;
	const void *read; /* laid out by the attr's read_format; or NULL */
	const uint64_t *callchain; /* with its PERF_CONTEXT_* markers */
	uint64_t callchain_len;
	const void *raw; /* for IBS: u32 caps, then the registers */
	uint32_t raw_size;
	uint32_t user_stack_size;
	const void *user_stack; /* from the SP of @user_regs up */
	const void *user_regs,
		*intr_regs; /* of 64-bit code; see registers__get() */
};

static inline bool sample__has_stack(const struct sample *sample)
{
	return sample->callchain_len || sample->user_stack;
}

/* Reads the PERF_REG_X86_* @number from a dump, which may be NULL, of those in @mask. */
bool registers__get(const void *dump, uint64_t mask, unsigned int number,
		    uint64_t *value);

/* Its addresses are then those of a virtual machine. */
static inline bool sample__is_of_guest(const struct sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) >=
	       PERF_RECORD_MISC_GUEST_KERNEL;
}

/*
 * Each takes a record whose header.size bytes are readable, and returns 0, or
 * -EBADMSG if that is too short for what the attr promises.
 */

/* A PERF_RECORD_SAMPLE. */
int sample__parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record);

/* The sample_id at the end of the kernel's other records. */
int sample__parse_id(struct sample *sample, const struct perf_event_attr *attr,
		     const struct perf_event_header *record);

/*
 * The id alone, of either kind of record. All attrs of a recording keep it in
 * the same place, so any one will do. -ENOENT if records hold no id.
 */
int sample__peek_id(uint64_t *id, const struct perf_event_attr *attr,
		    const struct perf_event_header *record);

/* These change a sample that sample__parse() took, if it has the field. */
void sample__set_period(struct perf_event_header *record,
			const struct perf_event_attr *attr, uint64_t period);
void sample__set_data_src(struct perf_event_header *record,
			  const struct perf_event_attr *attr,
			  uint64_t data_src);

#endif
