// SPDX-License-Identifier: GPL-2.0
/* Every event on every part, against the oracle. */
#include "harness.h"
#include "subject.h"

#define SAMPLES 6000

struct verdict {
	unsigned int matches;
	unsigned int misses;
};

static bool agrees(const struct oracle_part *part, struct subject *subject,
		   const struct ibs_filter *filter, unsigned int id,
		   const struct oracle_sample *sample, struct verdict *verdict)
{
	unsigned int expected = oracle_value(part, id, sample);
	const uint64_t *regs = sample->regs;
	unsigned int got;

	subject__show(subject, sample);
	got = subject__value(subject, filter);
	verdict->matches += expected != 0;
	verdict->misses += expected == 0;
	if (got != expected)
		ksft_print_msg(
			"%s %X: %u, not %u, for ctl %016lx data %016lx data2 %016lx data3 %016lx\n",
			part->name, id, got, expected, regs[0], regs[OP_DATA],
			regs[OP_DATA2], regs[OP_DATA3]);
	return got == expected;
}

/* A sample that matches, each sample one bit away, then a random crowd. */
static bool event_agrees(const struct oracle_part *part,
			 struct subject *subject,
			 const struct ibs_filter *filter, unsigned int id)
{
	struct oracle_sample witness, sample;
	struct verdict verdict = {};
	uint64_t seed = part->family << 8 | part->model;

	if (!oracle_witness(part, id, &witness) ||
	    !agrees(part, subject, filter, id, &witness, &verdict))
		return false;
	for (int bit = 0; bit < 64 * (OP_DATA3 + 1); bit++) {
		sample = witness;
		sample.regs[bit / 64] ^= 1ULL << bit % 64;
		if (!agrees(part, subject, filter, id, &sample, &verdict))
			return false;
	}
	for (int i = 0; i < SAMPLES; i++) {
		sample = oracle_random_sample(&seed, witness.fetch);
		if (!agrees(part, subject, filter, id, &sample, &verdict))
			return false;
	}
	return verdict.matches &&
	       (verdict.misses || id == 0xf000 || id == 0xf100);
}

TEST(events_select_what_their_derivations_say)
{
	const struct oracle_part *part;
	const struct ibs_event *event;
	struct ibs_filter filter;
	struct subject subject;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		ibs_for_each_event(event) {
			if (ibs_event_lacks(event, &subject.cpu))
				continue;
			ASSERT_EQ(0, subject__compile_event(&subject, &filter,
							    event->id));
			EXPECT_TRUE(event_agrees(part, &subject, &filter,
						 event->id))
			TH_LOG("%s on %s", event->name, part->name);
		}
	}
}

TEST(an_event_is_refused_exactly_where_it_cannot_match)
{
	const struct oracle_part *part;
	const struct ibs_event *event;
	struct oracle_sample sample;
	struct subject subject;

	oracle_for_each_part(part) {
		subject__init(&subject, part);
		ibs_for_each_event(event) {
			bool can = oracle_witness(part, event->id, &sample);
			int lacks = ibs_event_lacks(event, &subject.cpu);

			EXPECT_EQ(can, !lacks)
			TH_LOG("%s on %s", event->name, part->name);
			if (lacks)
				EXPECT_GT(strlen(ibs_feature_reason(lacks)),
					  10);
		}
	}
}

/* An id in a term is the same event, sum and refusals included. */
TEST(an_id_term_stands_for_its_event)
{
	const struct oracle_part *part;
	const struct ibs_event *event;
	struct ibs_filter filter;
	struct subject subject;

	oracle_for_each_generation(part) {
		subject__init(&subject, part);
		ibs_for_each_event(event) {
			bool lacks = ibs_event_lacks(event, &subject.cpu);
			int by_id = ibs_filter_compile(
				&filter, &subject.cpu, event->unit, 0,
				(u64)event->id << 16 | 0xf000, 0);

			ASSERT_EQ(lacks ? -EOPNOTSUPP : 0, by_id)
			TH_LOG("%s on %s", event->name, part->name);
			if (!by_id)
				EXPECT_TRUE(event_agrees(part, &subject,
							 &filter, event->id));
		}
	}
}

TEST(the_table_is_in_order_and_complete)
{
	const struct ibs_event *event;
	unsigned int last = 0;

	ibs_for_each_event(event) {
		EXPECT_GT(event->id, last);
		EXPECT_EQ(event, ibs_event_by_id(event->id));
		EXPECT_EQ(oracle_is_fetch(event->id),
			  event->unit == IBS_UNIT_FETCH);
		EXPECT_TRUE(*event->topic && *event->description &&
			    *event->derivation);
		last = event->id;
	}
}

/* Reserved in 2012, or given another meaning by AMD's CodeXL. */
TEST(taken_ids_are_not_reused)
{
	static const u16 taken[] = { 0xf00d, 0xf00f, 0xf010, 0xf10a, 0xf214,
				     0xf218, 0xf21a, 0xf21b, 0xf21c };

	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		EXPECT_EQ(NULL, ibs_event_by_id(taken[i]));
}

TEST_HARNESS_MAIN
