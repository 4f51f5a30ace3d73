// SPDX-License-Identifier: GPL-2.0
#include <ibs/facts.h>
#include <ibs/filter.h>

struct compiler {
	struct ibs_filter *filter;
	const struct ibs_cpu *cpu;
	enum ibs_unit unit;
};

/* Compiling goes on, so that malformed words are EINVAL on every CPU. */
static void require(struct compiler *c, enum ibs_feature feature)
{
	if (!c->filter->lacks)
		c->filter->lacks = ibs_cpu_lacks(c->cpu, feature);
}

/* A test that wants @all of some flags, or @any of others, must be able to pass. */
static void require_bits(struct compiler *c, unsigned int idx, u16 all, u16 any)
{
	const struct ibs_fact *fact = ibs_fact_at(c->unit, idx);

	if (!fact)
		return;
	if (idx != fact->idx) {
		/* An odd u16 reaches into the next fact, which may answer. */
		all <<= 8;
		any = any > 0xff ? 0 : any << 8;
	}
	if (!(any & ibs_fact_possible(fact, c->cpu)))
		all |= any;
	require(c, ibs_fact_lacks(fact, c->cpu, all));
}

static int add_test(struct compiler *c, unsigned int idx, unsigned int size,
		    u16 mask, u16 low, u16 high)
{
	u32 first = ibs_image_cell(c->cpu, c->unit, idx);
	u32 last = ibs_image_cell(c->cpu, c->unit, idx + size - 1);
	struct ibs_filter *filter = c->filter;

	if (!first || !last)
		return -EINVAL;
	if ((first | last) & ibs_image_address_cells(c->cpu, c->unit))
		filter->reads_addresses = true;

	if (!filter->nr_tests && low && c->unit == IBS_UNIT_OP)
		filter->data3_needed = ibs_image_data3_needed(idx, mask);

	filter->tests[filter->nr_tests++] = (struct ibs_test){
		.cells = first | last,
		.idx = idx,
		.mask = mask,
		.low = low,
		.span = high - low,
	};
	return 0;
}

static int add_term(struct compiler *c, u32 term)
{
	unsigned int idx = IBS_TERM_IDX(term);
	u16 operand = IBS_TERM_OPERAND(term);
	u16 mask = operand & 0xff, match = operand >> 8;

	switch (IBS_TERM_TYPE(term)) {
	case IBS_TERM_TYPE_MATCH:
		if (match & ~mask)
			return -EINVAL;
		require_bits(c, idx, match, 0);
		return add_test(c, idx, 1, mask, match, match);
	case IBS_TERM_TYPE_ANY:
		require_bits(c, idx, 0, operand);
		return add_test(c, idx, 2, operand, 1, 0xffff);
	case IBS_TERM_TYPE_AT_LEAST:
		require_bits(c, idx, 0, operand ? 0xffff : 0);
		return add_test(c, idx, 2, 0xffff, operand, 0xffff);
	case IBS_TERM_TYPE_BELOW:
		if (!operand) /* nothing is below 0 */
			return add_test(c, idx, 2, 0, 1, 1);
		return add_test(c, idx, 2, 0xffff, 0, operand - 1);
	default:
		return -EINVAL;
	}
}

static int add_event(struct compiler *c, u32 term)
{
	const struct ibs_event *event = ibs_event_by_id(IBS_TERM_OPERAND(term));
	struct ibs_filter *filter = c->filter;
	unsigned int i;
	int err = 0;

	if (IBS_TERM_IDX(term) || !event || event->unit != c->unit)
		return -EINVAL;
	if (event->sum) {
		if (filter->sum && filter->sum != event->sum)
			return -EINVAL;
		filter->sum = event->sum;
	}

	for (i = 0; !err && i < IBS_EVENT_TERMS && event->terms[i]; i++)
		err = add_term(c, event->terms[i]);
	require(c, event->needs);
	return err;
}

static int add_terms(struct compiler *c, u64 config1, u64 config2)
{
	const u32 terms[IBS_TERMS_MAX] = { config1, config1 >> 32, config2,
					   config2 >> 32 };
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < IBS_TERMS_MAX; i++) {
		if (!terms[i])
			continue;
		if ((i && !terms[i - 1]) || IBS_TERM_RESERVED(terms[i]))
			return -EINVAL;
		if (IBS_TERM_TYPE(terms[i]) == IBS_TERM_TYPE_EVENT)
			err = add_event(c, terms[i]);
		else
			err = add_term(c, terms[i]);
	}
	return err;
}

/* The hardware compares in steps of 128 cycles; a test makes that exact. */
static int add_threshold(struct compiler *c, unsigned int cycles)
{
	bool op = c->unit == IBS_UNIT_OP;

	if (cycles < IBS_LATENCY_MIN ||
	    cycles > (op ? IBS_LDLAT_MAX : IBS_FETCHLAT_MAX))
		return -EINVAL;

	require(c, op ? IBS_HAS_LDLAT : IBS_HAS_FETCHLAT);
	if (op)
		return add_term(c, IBS_TERM_AT_LEAST(IBS_FACT_OP_MISS_LATENCY,
						     cycles + 1));
	return add_term(c, IBS_TERM_AT_LEAST(IBS_FACT_FETCH_LATENCY, cycles));
}

static u64 valid_config_bits(enum ibs_unit unit)
{
	return IBS_CONFIG_MASK(SUM) | IBS_CONFIG_MASK(TALLY) |
	       IBS_CONFIG_MASK(SHORT_TURNS) | IBS_CONFIG_MASK(EXCLUDE_SELF) |
	       IBS_CONFIG_FILTERS |
	       (unit == IBS_UNIT_OP ? IBS_CONFIG_MASK(CYCLES) :
				      IBS_CONFIG_MASK(RAND_EN));
}

int ibs_filter_compile(struct ibs_filter *filter, const struct ibs_cpu *cpu,
		       enum ibs_unit unit, u64 config, u64 config1, u64 config2)
{
	struct compiler c = { .filter = filter, .cpu = cpu, .unit = unit };
	int err;

	*filter = (struct ibs_filter){ .sum = IBS_CONFIG_GET(SUM, config) };
	if (config & ~valid_config_bits(unit) ||
	    (IBS_CONFIG_GET(USERONLY, config) &&
	     IBS_CONFIG_GET(KERNELONLY, config)))
		return -EINVAL;

	require(&c, ibs_unit_feature(unit));
	if (IBS_CONFIG_GET(L3MISSONLY, config))
		require(&c, IBS_HAS_ZEN4);
	if (IBS_CONFIG_GET(USERONLY, config) ||
	    IBS_CONFIG_GET(KERNELONLY, config))
		require(&c, IBS_HAS_ADDRESS_FILTER);

	err = add_terms(&c, config1, config2);
	if (!err && IBS_CONFIG_GET(LATENCY, config))
		err = add_threshold(&c, IBS_CONFIG_GET(LATENCY, config));
	/* A sample that adds nothing would have no period to be weighed by. */
	if (!err && filter->sum)
		err = add_term(&c, IBS_TERM_AT_LEAST(filter->sum, 1));

	return !err && filter->lacks ? -EOPNOTSUPP : err;
}

enum ibs_feature ibs_event_lacks(const struct ibs_event *event,
				 const struct ibs_cpu *cpu)
{
	struct ibs_filter filter;

	ibs_filter_compile(&filter, cpu, event->unit, 0,
			   IBS_TERM_EVENT(event->id), 0);
	return filter.lacks;
}
