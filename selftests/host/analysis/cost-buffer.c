// SPDX-License-Identifier: GPL-2.0
/* A cost buffer, with its thread, against plain arrays. */
#include "analysis/cost-buffer.h"
#include "harness.h"
#include "oracle.h"

/* More than a table holds, so that the buffer must flush by itself. */
#define KEYS (COST_TABLE_ENTRIES_MAX * 3 / 2)

struct sums {
	struct cost_buffer buffer;
	struct cost added[KEYS], applied[KEYS]; /* by key */
	uint64_t nr_added, nr_applied; /* distinct keys */
	bool is_out_of_order;
	uint64_t seed;
};

/* Each word alone tells some keys apart. */
static struct cost_key key_of(uint64_t nth)
{
	return (struct cost_key){ .words = { nth % 2 << 12, nth / 2 % 2,
					     nth / 4 % 2 << 40, nth / 8 } };
}

static uint64_t index_of(const struct cost_key *key)
{
	return (key->words[0] >> 12) + 2 * key->words[1] +
	       4 * (key->words[2] >> 40) + 8 * key->words[3];
}

static void apply(void *context, const struct cost_key *key,
		  const struct cost *cost)
{
	struct sums *self = context;
	uint64_t nth = index_of(key);

	if (!self->applied[nth].samples)
		self->is_out_of_order |= nth != self->nr_applied++;
	cost__merge(&self->applied[nth], cost);
}

/* Keys first appear in order, among repeats. */
static void add(struct sums *self, uint64_t nr_keys)
{
	while (self->nr_added < nr_keys) {
		uint64_t random = oracle_random(&self->seed);
		uint64_t nth = random % 4 && self->nr_added ?
				       (random >> 8) % self->nr_added :
				       self->nr_added++;
		uint64_t count = 1 + (random >> 56),
			 latency = random >> 48 & 0xff;
		struct cost *sum = &self->added[nth];

		*sum = (struct cost){ sum->samples + 1, sum->count + count,
				      sum->cycles + count * latency };
		cost_buffer__add(&self->buffer, key_of(nth), count, latency);
	}
}

static struct sums *sums__new(void)
{
	struct sums *self = zalloc(sizeof(*self));

	self->buffer.apply = apply;
	self->buffer.context = self;
	self->seed = 1;
	return self;
}

static void sums__delete(struct sums *self)
{
	cost_buffer__exit(&self->buffer);
	free(self);
}

TEST(every_cost_arrives_once_and_keys_keep_their_order)
{
	static const uint64_t steps[] = { 0, 3, 1000, 30000, KEYS };
	struct sums *self = sums__new();

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		add(self, steps[i]);
		if (steps[i] == KEYS)
			EXPECT_GT(self->nr_applied, steps[i - 1]);
		cost_buffer__flush(&self->buffer);
		ASSERT_EQ(0, memcmp(self->added, self->applied,
				    sizeof(self->added)));
	}
	EXPECT_FALSE(self->is_out_of_order);
	sums__delete(self);
}

static bool is_odd(void *context __attribute__((unused)),
		   const struct cost_key *key)
{
	return index_of(key) % 2;
}

TEST(what_is_not_wanted_stays)
{
	struct sums *self = sums__new();

	add(self, 20000);
	cost_buffer__flush_some(&self->buffer, is_odd);
	for (size_t i = 0; i < self->nr_added; i++)
		ASSERT_EQ(i % 2 ? self->added[i].cycles : 0,
			  self->applied[i].cycles);

	add(self, 40000);
	cost_buffer__flush(&self->buffer);
	EXPECT_EQ(0, memcmp(self->added, self->applied, sizeof(self->added)));
	sums__delete(self);
}

TEST_HARNESS_MAIN
