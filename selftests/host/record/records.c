// SPDX-License-Identifier: GPL-2.0
/* Samples and notes, against layouts spelt out from perf_event_open(2). */
#include <errno.h>

#include "harness.h"
#include "perfdata/metadata.h"
#include "perfdata/sample.h"

static const struct perf_event_attr everything = {
	.sample_type = (PERF_SAMPLE_MAX - 1) &
		       ~(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_AUX),
	.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
		       PERF_FORMAT_TOTAL_TIME_ENABLED,
	.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
	.sample_regs_user = 0x5,
	.sample_regs_intr = 0x7,
	.sample_id_all = 1,
};

/* clang-format off */
static const uint64_t sample_words[] = {
	77, 0x401000, 12ULL << 32 | 11, 999, 0xdada, 77, 78, 3, 4096,
	2, 0, 0, 0, 0, 0, /* read */
	2, 0xc1, 0xc2, /* call chain */
	0xbffULL << 32 | 12, 0x1e9, /* raw */
	1, 0, 0, 0, 0, /* branches */
	2, 0, 0, /* user registers */
	8, 0, 8, /* stack */
	55ULL << 32 | 300, 0x5c, 0,
	2, 0, 0, 0, /* interrupted registers */
	0xf155, 66, 4096, 2097152,
};
/* clang-format on */

/* Exactly as large as it says, so that the sanitizer sees any overrun. */
static struct perf_event_header *record_of(uint32_t type, const void *body,
					   size_t size)
{
	struct perf_event_header *record = malloc(sizeof(*record) + size);

	*record = (struct perf_event_header){ type, 0, sizeof(*record) + size };
	memcpy(record + 1, body, size);
	return record;
}

TEST(a_sample_with_every_field)
{
	struct perf_event_header *record = record_of(
		PERF_RECORD_SAMPLE, sample_words, sizeof(sample_words));
	struct sample s;

	ASSERT_EQ(0, sample__parse(&s, &everything, record));
	EXPECT_TRUE(s.id == 77 && s.ip == 0x401000 && s.time == 999);
	EXPECT_TRUE(s.pid == 11 && s.tid == 12 && s.cpu == 3);
	EXPECT_TRUE(s.addr == 0xdada && s.period == 4096);
	EXPECT_TRUE(s.callchain_len == 2 && s.callchain[1] == 0xc2);
	EXPECT_TRUE(s.raw_size == 12 && *(const uint32_t *)s.raw == 0xbff);
	EXPECT_TRUE(s.weight == 300 && s.weight2 == 55 && s.data_src == 0x5c);
	EXPECT_TRUE(s.phys_addr == 0xf155 && s.cgroup == 66);
	EXPECT_TRUE(s.data_page_size == 4096 && s.code_page_size == 2097152);
	free(record);
}

TEST(any_shorter_sample_is_refused)
{
	for (size_t size = 0; size < sizeof(sample_words); size++) {
		struct perf_event_header *record =
			record_of(PERF_RECORD_SAMPLE, sample_words, size);
		struct sample s;

		EXPECT_EQ(-EBADMSG, sample__parse(&s, &everything, record));
		free(record);
	}
}

TEST(the_usual_fields_whole_or_cut_short)
{
	static const struct perf_event_attr usual = {
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			       PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_PERIOD
	};
	static const uint64_t words[] = { 77,  0x401000, 12ULL << 32 | 11,
					  999, 0xdada,	 3,
					  4096 };
	struct sample s;

	for (size_t size = 0; size <= sizeof(words); size++) {
		struct perf_event_header *record =
			record_of(PERF_RECORD_SAMPLE, words, size);

		memset(&s, 0xff, sizeof(s));
		EXPECT_EQ(size < sizeof(words) ? -EBADMSG : 0,
			  sample__parse(&s, &usual, record));
		free(record);
	}
	EXPECT_TRUE(s.id == 77 && s.ip == 0x401000 && s.time == 999);
	EXPECT_TRUE(s.pid == 11 && s.tid == 12 && s.cpu == 3);
	EXPECT_TRUE(s.addr == 0xdada && s.period == 4096);
	EXPECT_FALSE(sample__has_stack(&s) || s.raw || s.user_regs ||
		     s.intr_regs);
	EXPECT_FALSE(s.weight || s.data_src || s.phys_addr || s.cgroup);
}

TEST(the_id_is_found_without_an_identifier)
{
	static const uint64_t comm[] = {
		0, 0, 12ULL << 32 | 11, 999, 77, 78, 3
	};
	struct perf_event_header *other =
		record_of(PERF_RECORD_COMM, comm, sizeof(comm));
	struct perf_event_header *record =
		record_of(PERF_RECORD_SAMPLE, sample_words + 1, 64);
	struct perf_event_attr attr = everything;
	uint64_t id = 0, other_id = 0;
	struct sample s;

	attr.sample_type &= ~PERF_SAMPLE_IDENTIFIER;
	EXPECT_EQ(0, sample__peek_id(&id, &attr, record));
	EXPECT_EQ(0, sample__peek_id(&other_id, &attr, other));
	EXPECT_TRUE(id == 77 && other_id == 77);
	ASSERT_EQ(0, sample__parse_id(&s, &attr, other));
	EXPECT_TRUE(s.tid == 12 && s.time == 999 && s.id == 77 && s.cpu == 3);
	free(record);
	free(other);
}

#define DECODE(meta, kind, text) decode(meta, kind, text, sizeof(text))

static int decode(struct meta *meta, enum note_kind kind, const char *text,
		  size_t size)
{
	struct note *note = note__new(kind, text, size);
	int err = meta__decode(meta, note);

	free(note);
	return err;
}

TEST(notes_allow_for_later_releases)
{
	struct note *note = note__new(NOTE_RUN, "", 0);
	struct meta meta = {};

	EXPECT_EQ(0, DECODE(&meta, 999, "anything"));
	EXPECT_EQ(0, DECODE(&meta, NOTE_EVENT, "index=1\0name=old"));
	EXPECT_EQ(0, DECODE(&meta, NOTE_EVENT,
			    "new=x\0index=1\0filter=pid == 1\0count=5"));
	ASSERT_EQ(2, meta.nr_events);
	EXPECT_EQ(NULL, meta.events[1].name);
	EXPECT_STREQ("pid == 1", meta.events[1].filter);
	EXPECT_EQ(5, meta.events[1].count);
	meta__exit(&meta);

	EXPECT_EQ(1, note__check(&note->header));
	note->version++;
	EXPECT_EQ(-EPROTONOSUPPORT, note__check(&note->header));
	free(note);
}

TEST(damaged_notes_are_refused)
{
	struct note *note = note__new(NOTE_RUN, "caps=1", 7);
	struct meta meta = {};

	EXPECT_EQ(-EBADMSG, DECODE(&meta, NOTE_EVENT, "name=a\0index=32768"));
	EXPECT_EQ(-EBADMSG, DECODE(&meta, NOTE_CPU, "cpu=8192"));
	EXPECT_EQ(-EBADMSG, DECODE(&meta, NOTE_RUN, "backend=a\0caps=x"));
	EXPECT_EQ(-EBADMSG, DECODE(&meta, NOTE_RUN, "caps"));
	EXPECT_EQ(-EBADMSG, decode(&meta, NOTE_RUN, "caps=1", 6));
	EXPECT_TRUE(!meta.nr_events && !meta.nr_cpus && !meta.run.backend);

	note->size = 9;
	EXPECT_EQ(-EBADMSG, note__check(&note->header));
	free(note);
}

TEST_HARNESS_MAIN
