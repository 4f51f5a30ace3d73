// SPDX-License-Identifier: GPL-2.0
#include "analysis/insn-sums.h"

#define INSN_FLAGS (INSN_IS_EXACT | INSN_HAS_STACK | INSN_IS_COUNTED)

struct insn_sum_member {
	struct insn_sum_member *next;
	struct sample_consumer *consumer;
	const struct insn_sum *sum;
	bool has_cycles; /* those of its group */
};

static void hand_out(void *context __attribute__((unused)),
		     const struct cost_key *key, const struct cost *cost)
{
	uint64_t flags = key->words[INSN_KEY_GROUP] & INSN_FLAGS;
	const struct insn_sum_group *group =
		key->pointers[INSN_KEY_GROUP] - flags;
	struct dso_offset at = { key->pointers[INSN_KEY_DSO],
				 key->words[INSN_KEY_OFFSET] };
	struct insn_samples samples = {
		.insn = insn__take_samples(
			dso_offset__insn(at), flags & INSN_IS_EXACT,
			flags & INSN_IS_COUNTED ? 0 : cost->samples),
		.pattern = group->pattern,
		.comm = key->pointers[INSN_KEY_COMM],
		.is_exact = flags & INSN_IS_EXACT,
		.has_stack = flags & INSN_HAS_STACK,
		.cost = *cost,
	};

	for (struct insn_sum_member *it = group->members; it; it = it->next) {
		samples.cost.cycles = it->has_cycles ? cost->cycles : 0;
		it->sum->add(it->consumer, it->sum->index, &samples);
	}
}

void insn_sums__init(struct insn_sums *sums)
{
	*sums = (struct insn_sums){ .buffer.apply = hand_out };
}

void insn_sums__finish(struct insn_sums *sums)
{
	cost_buffer__flush(&sums->buffer);
	cost_buffer__exit(&sums->buffer);
	pool__exit(&sums->pool);
}

void insn_sums__join(struct insn_sums *sums, struct insn_sum_group **groups,
		     struct sample_consumer *consumer,
		     const struct insn_sum *sum, struct sample_ctx *ctx)
{
	bool counts_ops = query__is_decided_by_pattern(sum->query) &&
			  !sum->query->wanted.words.sum;
	const struct query *query = counts_ops ? NULL : sum->query;
	struct insn_sum_member **member;
	struct insn_sum_group *group;
	unsigned int cycles;

	if (!query__may_match(sum->query, ctx))
		return;
	/* A number that is 0 in one sample is 0 in all of its pattern. */
	cycles = sum->cycles && ibs_image_fact(&ctx->image, sum->cycles) ?
			 sum->cycles :
			 0;
	for (; (group = *groups); groups = &group->next)
		if (group->query == query &&
		    (group->cycles == cycles || !group->cycles || !cycles))
			break;
	if (!group) {
		group = *groups = pool__new(&sums->pool, struct insn_sum_group);
		group->pattern = ctx->pattern;
		group->query = query;
	}
	group->cycles = group->cycles ?: cycles;

	for (member = &group->members; *member; member = &(*member)->next)
		;
	*member = pool__new(&sums->pool, struct insn_sum_member);
	**member = (struct insn_sum_member){ .consumer = consumer,
					     .sum = sum,
					     .has_cycles = cycles };
}
