// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "perfdata/sample.h"

#define SAMPLE_ID_FIELDS                                       \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Newer than the headers that we build with. */
#define SAMPLE_BRANCH_COUNTERS (1U << 19)

#define WORD sizeof(uint64_t)

#define FIRST_FIELDS                                            \
	(SAMPLE_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | \
	 PERF_SAMPLE_PERIOD)
/* Those of ibsrec's op samples. */
#define USUAL_FIRST_FIELDS \
	(FIRST_FIELDS & ~(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID))
/* What many recordings lack, in the middle of a sample and at its end. */
#define STACK_FIELDS                                        \
	(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER)
#define LAST_FIELDS                                        \
	(PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |      \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

/* Too short a record leaves @at beyond @size, which is checked once, at the end. */
struct cursor {
	const char *record;
	size_t at, size;
	uint64_t type;
};

static __always_inline const void *cursor__take(struct cursor *c,
						uint64_t count, size_t size)
{
	size_t start = c->at;

	c->at += MIN(count, UINT16_MAX) * size;
	return c->at <= c->size ? c->record + start : NULL;
}

static __always_inline uint64_t cursor__number(struct cursor *c, size_t size)
{
	uint64_t value = 0;

	c->at += size;
	if (__builtin_expect(c->at <= c->size, true))
		memcpy(&value, c->record + c->at - size, size);
	return value;
}

static __always_inline uint64_t cursor__field(struct cursor *c, uint64_t field)
{
	return c->type & field ? cursor__number(c, WORD) : 0;
}

static size_t words(uint64_t fields)
{
	return __builtin_popcountll(fields);
}

static __always_inline void skip_read(struct cursor *c, uint64_t format)
{
	uint64_t count = 1;

	if (format & PERF_FORMAT_GROUP)
		count = cursor__number(c, WORD);
	cursor__take(c,
		     words(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
				     PERF_FORMAT_TOTAL_TIME_RUNNING)),
		     WORD);
	cursor__take(c, count,
		     WORD * (1 + words(format &
				       (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static __always_inline void skip_branches(struct cursor *c,
					  uint64_t branch_type)
{
	uint64_t count = cursor__number(c, WORD);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor__take(c, 1, WORD);
	cursor__take(c, count, sizeof(struct perf_branch_entry));
	if (branch_type & SAMPLE_BRANCH_COUNTERS)
		cursor__take(c, count, WORD);
}

static __always_inline const void *take_registers(struct cursor *c,
						  uint64_t field, uint64_t mask)
{
	uint64_t abi = cursor__field(c, field);
	const void *dump = abi == PERF_SAMPLE_REGS_ABI_NONE ?
				   NULL :
				   cursor__take(c, words(mask), WORD);

	return abi == PERF_SAMPLE_REGS_ABI_64 ? dump : NULL;
}

bool registers__get(const void *dump, uint64_t mask, unsigned int number,
		    uint64_t *value)
{
	if (!dump || !(mask >> number & 1))
		return false;
	memcpy(value, dump + WORD * words(mask & ((1ULL << number) - 1)), WORD);
	return true;
}

/* The kernel always takes the room that was asked for, and then says how much it filled. */
static __always_inline void parse_stack(struct sample *sample, struct cursor *c)
{
	uint64_t room = cursor__field(c, PERF_SAMPLE_STACK_USER), filled = 0;

	sample->user_stack = room ? cursor__take(c, room, 1) : NULL;
	if (room)
		filled = cursor__number(c, WORD);
	sample->user_stack_size = filled < room ? filled : room;
}

static __always_inline void parse_task_and_time(struct sample *sample,
						struct cursor *c)
{
	uint64_t ids = cursor__field(c, PERF_SAMPLE_TID);

	sample->pid = ids;
	sample->tid = ids >> 32;
	sample->time = cursor__field(c, PERF_SAMPLE_TIME);
}

static __always_inline void parse_id_and_cpu(struct sample *sample,
					     struct cursor *c)
{
	if (c->type & PERF_SAMPLE_ID)
		sample->id = cursor__number(c, WORD);
	cursor__field(c, PERF_SAMPLE_STREAM_ID);
	sample->cpu = cursor__field(c, PERF_SAMPLE_CPU);
}

static __always_inline void parse_weight(struct sample *sample,
					 struct cursor *c)
{
	uint64_t weight = cursor__field(c, PERF_SAMPLE_WEIGHT_TYPE);
	bool split = c->type & PERF_SAMPLE_WEIGHT_STRUCT;

	sample->weight = split ? (uint32_t)weight : weight;
	sample->weight2 = split ? weight >> 32 : 0;
}

static __always_inline void
parse_first_fields(struct sample *sample, struct cursor *c,
		   const struct perf_event_attr *attr)
{
	sample->id = cursor__field(c, PERF_SAMPLE_IDENTIFIER);
	sample->ip = cursor__field(c, PERF_SAMPLE_IP);
	parse_task_and_time(sample, c);
	sample->addr = cursor__field(c, PERF_SAMPLE_ADDR);
	parse_id_and_cpu(sample, c);
	if (c->type & PERF_SAMPLE_PERIOD)
		sample->period = cursor__number(c, WORD);
	else
		sample->period = attr->freq ? 0 : attr->sample_period;
}

static __always_inline void parse_stacks(struct sample *sample,
					 struct cursor *c,
					 const struct perf_event_attr *attr)
{
	if (c->type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(c, attr->branch_sample_type);
	sample->user_regs = take_registers(c, PERF_SAMPLE_REGS_USER,
					   attr->sample_regs_user);
	parse_stack(sample, c);
}

static __always_inline void
parse_last_fields(struct sample *sample, struct cursor *c,
		  const struct perf_event_attr *attr)
{
	cursor__field(c, PERF_SAMPLE_TRANSACTION);
	sample->intr_regs = take_registers(c, PERF_SAMPLE_REGS_INTR,
					   attr->sample_regs_intr);
	sample->phys_addr = cursor__field(c, PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = cursor__field(c, PERF_SAMPLE_CGROUP);
	sample->data_page_size = cursor__field(c, PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = cursor__field(c, PERF_SAMPLE_CODE_PAGE_SIZE);
}

int sample__parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record)
{
	struct cursor c = { (const char *)record, sizeof(*record), record->size,
			    attr->sample_type };

	sample->misc = record->misc;
	/* With constant fields and enough room, the compiler leaves only the copying. */
	if ((c.type & FIRST_FIELDS) == USUAL_FIRST_FIELDS &&
	    c.size >= c.at + words(USUAL_FIRST_FIELDS) * WORD) {
		struct cursor usual = { c.record, c.at, SIZE_MAX,
					USUAL_FIRST_FIELDS };

		parse_first_fields(sample, &usual, attr);
		c.at = usual.at;
	} else {
		parse_first_fields(sample, &c, attr);
	}
	sample->read = NULL;
	if (c.type & PERF_SAMPLE_READ) {
		sample->read = cursor__take(&c, 0, WORD);
		skip_read(&c, attr->read_format);
	}
	sample->callchain_len = cursor__field(&c, PERF_SAMPLE_CALLCHAIN);
	sample->callchain = cursor__take(&c, sample->callchain_len, WORD);
	sample->raw = NULL;
	sample->raw_size = 0;
	if (c.type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor__number(&c, sizeof(uint32_t));
		sample->raw = cursor__take(&c, sample->raw_size, 1);
	}
	/* With the empty cursor, which is a constant, only stores of 0 are left. */
	if (c.type & STACK_FIELDS)
		parse_stacks(sample, &c, attr);
	else
		parse_stacks(sample, &(struct cursor){}, attr);
	parse_weight(sample, &c);
	sample->data_src = cursor__field(&c, PERF_SAMPLE_DATA_SRC);
	if (c.type & LAST_FIELDS)
		parse_last_fields(sample, &c, attr);
	else
		parse_last_fields(sample, &(struct cursor){}, attr);

	return c.at > c.size ? -EBADMSG : 0;
}

void sample__set_period(struct perf_event_header *record,
			const struct perf_event_attr *attr, uint64_t period)
{
	uint64_t before = FIRST_FIELDS & ~PERF_SAMPLE_PERIOD;
	size_t offset = words(attr->sample_type & before) * WORD;

	if (attr->sample_type & PERF_SAMPLE_PERIOD)
		memcpy((char *)(record + 1) + offset, &period, WORD);
}

/* Found from the end, so not in samples with AUX. A PMU's sample always has REGS_INTR in full. */
void sample__set_data_src(struct perf_event_header *record,
			  const struct perf_event_attr *attr, uint64_t data_src)
{
	uint64_t onwards = PERF_SAMPLE_DATA_SRC | LAST_FIELDS;
	size_t offset = record->size - (words(attr->sample_type & onwards) +
					words(attr->sample_regs_intr)) *
					       WORD;

	if (attr->sample_type & PERF_SAMPLE_DATA_SRC)
		memcpy((char *)record + offset, &data_src, WORD);
}

/* Bytes of sample_id at the end of a record that is not a sample. */
static size_t sample__id_size(const struct perf_event_attr *attr)
{
	if (!attr->sample_id_all)
		return 0;
	return words(attr->sample_type & SAMPLE_ID_FIELDS) * WORD;
}

int sample__parse_id(struct sample *sample, const struct perf_event_attr *attr,
		     const struct perf_event_header *record)
{
	size_t size = sample__id_size(attr);
	struct cursor c = { (const char *)record, record->size - size,
			    record->size, size ? attr->sample_type : 0 };

	if (record->size < sizeof(*record) + size)
		return -EBADMSG;

	*sample = (struct sample){ .misc = record->misc };
	parse_task_and_time(sample, &c);
	parse_id_and_cpu(sample, &c);
	if (c.type & PERF_SAMPLE_IDENTIFIER)
		sample->id = cursor__number(&c, WORD);
	return 0;
}

int sample__peek_id(uint64_t *id, const struct perf_event_attr *attr,
		    const struct perf_event_header *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	uint64_t type = attr->sample_type;
	size_t offset;

	if (!(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
	    (!is_sample && !attr->sample_id_all))
		return -ENOENT;

	/* Fields between the id and the nearer end of the record. */
	if (type & PERF_SAMPLE_IDENTIFIER)
		type = 0;
	else if (is_sample)
		type &= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			PERF_SAMPLE_ADDR;
	else
		type &= PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	offset = type ? words(type) * WORD : 0;
	if (record->size < sizeof(*record) + offset + WORD)
		return -EBADMSG;

	offset = is_sample ? sizeof(*record) + offset :
			     record->size - offset - WORD;
	memcpy(id, (const char *)record + offset, WORD);
	return 0;
}
