// SPDX-License-Identifier: GPL-2.0
/* Seeded random filters on random registers, for every part and both units. */
#include "harness.h"

#include "filter/fields.h"
#include "filter/filter.h"
#include "subject.h"
#include "util/alloc.h"

#define FILTERS_PER_PART 60
#define SAMPLES_PER_FILTER 600
#define TEXT_SAMPLES 8

struct trial {
	uint64_t seed;
	struct subject subject;
	enum ibs_unit unit;
	struct sample sample;
	/* Numbers are drawn near those of these, which are also tested. */
	struct oracle_sample near[TEXT_SAMPLES];
};

static unsigned int below(struct trial *trial, size_t limit)
{
	return oracle_random(&trial->seed) % limit;
}

static struct ibs_image *show(struct trial *trial, int nth)
{
	struct oracle_sample regs =
		nth < TEXT_SAMPLES ?
			trial->near[nth] :
			oracle_random_sample(&trial->seed,
					     trial->unit == IBS_UNIT_FETCH);

	trial->sample.cpu = below(trial, 4);
	trial->sample.pid = below(trial, 4);
	return subject__show(&trial->subject, &regs);
}

static const struct ibs_event *random_event(struct trial *trial)
{
	const struct ibs_event *event, *chosen = NULL;
	size_t nr = 0;

	ibs_for_each_event(event)
		if (event->unit == trial->unit &&
		    !ibs_event_lacks(event, &trial->subject.cpu) &&
		    !below(trial, ++nr))
			chosen = event;
	return chosen;
}

static char *random_value(struct trial *trial, const struct filter_field *field)
{
	char *values, *rest, *word, *chosen = NULL;
	size_t nr = 0;

	if (field->type == FIELD_EVENT)
		return strfmt("%s", random_event(trial)->name);
	if (field->type == FIELD_NUMBER && below(trial, 8))
		return strfmt(
			"%llu",
			slot__read(field->slot, &trial->sample,
				   show(trial, below(trial, TEXT_SAMPLES))) +
				below(trial, 3) - 1);

	values = field__values(field);
	for (rest = values; (word = strsep(&rest, " "));)
		if (!below(trial, ++nr))
			chosen = word;
	chosen = strfmt("%s", chosen);
	free(values);
	return chosen;
}

static struct filter *parsed(const struct trial *trial, const char *text)
{
	struct filter *filter = filter__new(trial->unit);
	struct error error = {};

	if (filter__parse(filter, text, &error)) {
		filter__delete(filter);
		filter = NULL;
	}
	error__exit(&error);
	return filter;
}

/* Returns NULL for a draw that is no condition. */
static char *try_condition(struct trial *trial)
{
	static const char *const names[] = {
		"mem_op",   "mem_lvl",	 "mem_snoop",	  "mem_remote",
		"mem_lock", "mem_dtlb",	 "mem_hops",	  "mem_blk",
		"op_type",  "access",	 "source",	  "snoop",
		"tlb",	    "state",	 "page_size",	  "width",
		"weight",   "ins_lat",	 "tlb_latency",	  "ip",
		"addr",	    "phys_addr", "target",	  "cpu",
		"pid",	    "event",	 "open_requests", "comp_to_retire",
	};
	static const char *const operators[] = { "==", "==", "==", "!=", "<",
						 "<=", ">",  ">=", "&" };
	const char *name = names[below(trial, ARRAY_SIZE(names))];
	struct filter *filter;
	struct filter_field field;
	char *text, *value;

	if (!field__find(&field, (struct word){ name, strlen(name) },
			 trial->unit))
		return NULL;
	value = random_value(trial, &field);
	text = strfmt("%s %s %s", name,
		      operators[below(trial, ARRAY_SIZE(operators))], value);
	free(value);
	filter = parsed(trial, text);
	if (!filter) {
		free(text);
		return NULL;
	}
	filter__delete(filter);
	return text;
}

static char *random_text(struct trial *trial, unsigned int conditions)
{
	char *text = NULL;

	while (conditions) {
		const char *joint = below(trial, 3) ? "," : "||";
		char *part = conditions > 2 && !below(trial, 4) ?
				     random_text(trial, 2) :
				     try_condition(trial);

		if (!part)
			continue;
		text__append(&text, joint, below(trial, 6) ? "(%s)" : "!(%s)",
			     part);
		free(part);
		conditions--;
	}
	return text;
}

struct tally {
	unsigned int filters, impossible, implied, split_in_two, matches;
};

struct specimen {
	const struct ibs_event *event;
	struct filter *whole, *own, *reread, *other;
	struct filter_split split;
	struct ibs_filter words;
};

static void check_samples(struct __test_metadata *_metadata,
			  struct trial *trial, const struct specimen *s,
			  const char *text, struct tally *tally)
{
	const struct ibs_cpu *cpu = &trial->subject.cpu;
	const struct sample *sample = &trial->sample;
	bool implies = filter__implies(s->whole, s->other, cpu);
	bool impossible = !filter__can_match(s->whole, cpu);

	for (int i = 0; i < SAMPLES_PER_FILTER; i++) {
		struct ibs_image *image = show(trial, i);
		bool plain = filter__match(s->whole, sample, image);
		bool split = ibs_filter_match(&s->words, image) &&
			     (!s->split.remainder ||
			      filter__match(s->split.remainder, sample, image));
		bool reread = filter__match(s->own, sample, image) &&
			      filter__match(s->reread, sample, image);
		bool wrongly_proved =
			plain &&
			(impossible ||
			 (implies && !filter__match(s->other, sample, image)));

		ASSERT_TRUE(plain == split && plain == reread &&
			    !wrongly_proved)
		TH_LOG("caps %#x, %s, %s: plain %d, split %d, reread %d",
		       cpu->caps, s->event->name, text, plain, split, reread);
		tally->matches += plain;
	}
	tally->filters++;
	tally->impossible += impossible;
	tally->implied += implies && !impossible;
	tally->split_in_two += s->split.remainder && !impossible &&
			       s->split.config1 != ibs_event_config1(s->event);
}

static void check_filter(struct __test_metadata *_metadata, struct trial *trial,
			 struct tally *tally)
{
	const struct ibs_cpu *cpu = &trial->subject.cpu;
	char *text = random_text(trial, 1 + below(trial, 5));
	char *other = random_text(trial, 1), *standard;
	bool privileged = below(trial, 2);
	struct specimen s = {
		.event = below(trial, 3) ?
				 ibs_event_by_id(trial->unit == IBS_UNIT_OP ?
							 0xf100 :
							 0xf000) :
				 random_event(trial),
		.whole = parsed(trial, text),
		.own = filter__new(trial->unit),
		.other = parsed(trial, other),
	};

	filter__add_event(s.own, s.event);
	filter__add_filter(s.whole, s.own);
	standard = filter__text(s.whole);
	s.reread = parsed(trial, standard);
	ASSERT_NE(NULL, s.reread);

	filter__split(s.whole, cpu, privileged, &s.split);
	ASSERT_EQ(0, ibs_filter_compile(&s.words, cpu, trial->unit,
					ibs_event_config(s.event),
					s.split.config1, s.split.config2));
	EXPECT_TRUE(privileged || !s.words.reads_addresses);
	check_samples(_metadata, trial, &s, text, tally);

	filter__delete(s.whole);
	filter__delete(s.own);
	filter__delete(s.reread);
	filter__delete(s.other);
	filter__delete(s.split.remainder);
	free(standard);
	free(other);
	free(text);
}

/*
 * The split equals plain evaluation, so does the standard spelling, and no
 * sample contradicts what the solver has proved.
 */
TEST(random_filters)
{
	const char *seed = getenv("IBS_SEED") ?: "1";
	struct trial trial = { .seed = strtoull(seed, NULL, 0) };
	const struct oracle_part *part;
	struct tally tally = {};

	oracle_for_each_part(part) {
		subject__init(&trial.subject, part);
		for (int i = 0; i < FILTERS_PER_PART; i++) {
			bool fetch = !(i % 4) && ibs_cpu_has(&trial.subject.cpu,
							     IBS_HAS_FETCH);

			trial.unit = fetch ? IBS_UNIT_FETCH : IBS_UNIT_OP;
			for (int j = 0; j < TEXT_SAMPLES; j++)
				trial.near[j] = oracle_random_sample(
					&trial.seed, fetch);
			check_filter(_metadata, &trial, &tally);
		}
	}

	printf("# %u filters: %u impossible, %u implications, %u split in two; %u matches\n",
	       tally.filters, tally.impossible, tally.implied,
	       tally.split_in_two, tally.matches);
	EXPECT_LT(tally.filters / 20, tally.impossible);
	EXPECT_LT(tally.filters / 20, tally.implied);
	EXPECT_LT(tally.filters / 20, tally.split_in_two);
	EXPECT_LT(tally.filters * SAMPLES_PER_FILTER / 20, tally.matches);
}

TEST_HARNESS_MAIN
