// SPDX-License-Identifier: GPL-2.0
/* What each condition means, on registers that are written out bit by bit. */
#include "harness.h"

#include "filter/filter.h"
#include "subject.h"
#include "util/alloc.h"
#include "util/text.h"

#define B(bit) (1ULL << (bit))
#define LOAD (B(0) | B(17) | B(18))
#define STORE (B(1) | B(17) | B(18))
#define MISS_L1(cycles) (B(7) | (u64)(cycles) << 32)
#define MISS_L2(cycles) (MISS_L1(cycles) | B(20))
#define BYTES_8 (4ULL << 22)

/* Samples of a Zen 4. A test lists the letters of those that pass. */
static const struct {
	char letter;
	u64 data, data2, data3;
} ops[] = {
	{ 'a', 5 << 16, 0, 0 }, /* arithmetic */
	{ 'b', B(37) | B(35) | 9 << 16, 0, 0 }, /* a taken branch */
	{ 'm', B(37) | B(36) | B(40), 0, 0 }, /* mispredicted, in microcode */
	{ 'r', B(37) | B(35) | B(34), 0, LOAD | BYTES_8 }, /* a return */
	{ 's', 0, 3, STORE | MISS_L2(999) | B(15) }, /* a locked store */
	{ '2', 0, 0, LOAD | MISS_L1(12) | B(2) | B(6) }, /* L2; L2 TLB, 2M */
	{ '3', 0, 1 | B(5), LOAD | MISS_L2(50) | B(21) }, /* prefetch from L3 */
	{ 'n', 0, 2, LOAD | MISS_L2(200) }, /* modified, in another CCX */
	{ 'f', 0, 5 | B(4) | B(5), LOAD | MISS_L2(400) }, /* a far cache */
	{ 'd', 0, 3, LOAD | MISS_L2(300) | B(2) | B(3) }, /* DRAM; a walk */
	{ 'D', 0, 3 | B(4), LOAD | MISS_L2(600) | B(5) }, /* remote DRAM; 1G */
	{ 'x', 0, B(6), LOAD | MISS_L2(900) }, /* CXL */
};

static const char *const meanings[][2] = {
	{ "mem_op == load", "r23nfdDx" },
	{ "mem_op != load", "abms" },
	{ "mem_op == na", "abm" },
	{ "mem_op & store", "s" },
	{ "mem_op == pfetch", "3" },
	{ "mem_op < store", "r23nfdDx" },
	{ "mem_op == 4", "s" },
	{ "mem_lvl == l1", "r" },
	{ "mem_lvlnum <= l2", "r2" },
	{ "mem_lvl > l3", "nfdDx" },
	{ "mem_lvl >= ram", "dD" },
	{ "mem_lvl == any_cache", "nf" },
	{ "mem_lvl == cxl", "x" },
	{ "mem_lvl == na", "abms" },
	{ "mem_snoop == hitm", "n" },
	{ "mem_snoop != na", "n" },
	{ "mem_remote == remote", "nfD" },
	{ "mem_remote < 1", "r23dx" },
	{ "mem_remote == na", "abms" },
	{ "mem_lock == locked", "s" },
	{ "mem_dtlb == l1_hit", "rs3nfDx" },
	{ "mem_dtlb == l1_miss", "2d" },
	{ "mem_dtlb == l2_hit", "2" },
	{ "mem_dtlb == l2_miss", "d" },
	{ "mem_dtlb == any_hit", "rs23nfDx" },
	{ "mem_dtlb & any_miss", "d" },
	{ "mem_dtlb == walk", "d" },
	{ "mem_dtlb == na", "abm" },
	{ "mem_blk == na", "abmrs23nfdDx" },
	{ "mem_hops == hops0", "n" },
	{ "mem_hops <= hops1", "nfD" },
	{ "weight > 300", "fDx" },
	{ "weight < 200", "23" },
	{ "weight == na", "abmrs" },
	{ "weight & 4", "2dx" },
	{ "ins_lat >= 5, tag_to_retire != 9", "a" },
	{ "op_type == branch", "bmr" },
	{ "taken, !return", "b" },
	{ "op_type == other || microcode", "am" },
	{ "source == remote", "fD" },
	{ "page_size > 4k", "2D" },
	{ "page_size == 2097152", "2" },
	{ "page_size == na", "abmd" },
	{ "width >= 8", "r" },
	{ "NB_REMOTE_DRAM || ibs_op:F104", "mD" },
	{ "event != LOAD, event == ALL_LOAD_STORE", "s" },
	{ "DC_LOAD_LAT, !(weight > 12, weight < 900)", "2x" },
	{ "ip == 0x401000, pid == 7, tid > 7, cpu <= 3, period == 64Ki, time > 0, branch",
	  "bmr" },
	{ "addr >= 0X7000, phys_addr < 4G, locked", "s" },
	{ "addr < 0x8000, mem_lvl == na", "s" },
	{ "target != na", "bmr" },
	{ "mem_op == load, mem_lvl <= l2, mem_dtlb == l1_hit", "r" },
	{ "mem_lvl == ram, mem_remote == 1", "D" },
	{ "bpf:mem_op == store || mem_op == load, mem_lvl == l2", "2" },
	{ "\u00a0BPF: MEM_LVL\t==\u202fRAM ,\r\n", "dD" },
};

FIXTURE(filter)
{
	struct subject subject;
	struct filter *filter;
	struct error error;
};

FIXTURE_SETUP(filter)
{
	*self = (typeof(*self)){};
}

FIXTURE_TEARDOWN(filter)
{
	filter__delete(self->filter);
	error__exit(&self->error);
}

static int compile(FIXTURE_DATA(filter) * self, const char *cpu,
		   enum ibs_unit unit, const char *text)
{
	subject__init(&self->subject, oracle_part(cpu));
	filter__delete(self->filter);
	self->filter = filter__new(unit);
	return filter__parse(self->filter, text, &self->error) ?:
		       filter__check(self->filter, &self->subject.cpu,
				     &self->error);
}

#define MUST_COMPILE(cpu, unit, text) \
	ASSERT_STREQ(                 \
		"", compile(self, cpu, unit, text) ? self->error.message : "")
#define EXPECT_MESSAGE(part) EXPECT_CONTAINS(self->error.message, part)

TEST_F(filter, ops)
{
	const struct sample sample = {
		.pid = 7, .tid = 8, .cpu = 3, .period = 65536, .time = 1
	};

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++) {
		char passed[ARRAY_SIZE(ops) + 1] = "", *next = passed;

		MUST_COMPILE("zen4", IBS_UNIT_OP, meanings[i][0]);
		for (size_t j = 0; j < ARRAY_SIZE(ops); j++) {
			struct oracle_sample regs = {
				.regs = { 0, 0x401000, ops[j].data,
					  ops[j].data2, ops[j].data3, 0x7000,
					  0x9000, 0x402000 }
			};

			if (filter__match(self->filter, &sample,
					  subject__show(&self->subject, &regs)))
				*next++ = ops[j].letter;
		}
		EXPECT_STREQ(meanings[i][1], passed)
		TH_LOG("%s", meanings[i][0]);
	}
}

TEST_F(filter, fetches)
{
	/* Completed in 40 cycles, from a 2M page, after an i-cache miss */
	struct oracle_sample regs = {
		.fetch = true,
		.regs = { B(50) | B(51) | B(52) | B(53) | 40ULL << 32, 0x1000 }
	};
	const struct sample sample = {};

	MUST_COMPILE(
		"zen4", IBS_UNIT_FETCH,
		"weight == 40, code_pgsz == 2m, state == icache_miss, tlb == l1_hit, ip == 4k, COMPLETED");
	EXPECT_TRUE(filter__match(self->filter, &sample,
				  subject__show(&self->subject, &regs)));
	regs.regs[FETCH_CTL] &= ~B(51);
	EXPECT_FALSE(filter__match(self->filter, &sample,
				   subject__show(&self->subject, &regs)));

	ASSERT_EQ(-EINVAL, compile(self, "zen4", IBS_UNIT_FETCH, "addr > 1"));
	EXPECT_MESSAGE("a term of ibs_op");
}

TEST_F(filter, without_registers)
{
	struct sample sample = { .weight = 9,
				 .data_src = PERF_MEM_S(OP, LOAD) };

	MUST_COMPILE("zen4", IBS_UNIT_OP, "mem_op == load, weight > 8");
	EXPECT_EQ(PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT,
		  filter__sample_type(self->filter));
	EXPECT_TRUE(filter__match(self->filter, &sample, NULL));
	sample.weight = 8;
	EXPECT_FALSE(filter__match(self->filter, &sample, NULL));

	MUST_COMPILE("zen4", IBS_UNIT_OP, "taken");
	EXPECT_EQ(PERF_SAMPLE_RAW, filter__sample_type(self->filter));
}

TEST_F(filter, errors_point_at_the_place)
{
	/* Each is what comes before the caret, what follows it, and the message. */
	static const char *const cases[][3] = {
		{ "mem_dtlb == ", "l1", "a value of mem_lvl, not of mem_dtlb" },
		{ "weight > ", "load", "a value of mem_op" },
		{ "mem_lvl == ", "l9", "takes: l1 l2 l3" },
		{ "mem_lvl == ", "16", "too large" },
		{ "mem_lvl ==", "", "expected a value" },
		{ "mem_lvl ", "= l1", "'==', not '='" },
		{ "mem_lvl ", "> na", "never matches na" },
		{ "op_type ", "< load", "no order" },
		{ "weight ", "\u2265 5", "not ASCII" },
		{ "weight > ", "1.5", "whole number" },
		{ "ip > ", "0x10000000000000000", "64 bits" },
		{ "", "mem_level == l1", "did you mean mem_lvl" },
		{ "", "uid == 0", "perf's term" },
		{ "", "ldlat > 5", "'weight > N'" },
		{ "", "hitm", "mem_snoop == hitm" },
		{ "", "NB_REMOTE_DARM", "did you mean NB_REMOTE_DRAM" },
		{ "", "ibs_fetch:ALL", "no such event" },
		{ "load ", "&& taken", "',' for and" },
		{ "load ", "| store", "'||' for or" },
		{ "load,", ",store", "expected a condition" },
		{ "(load", "", "')'" },
		{ "!!!!!!!!((((((((", "(load", "at most 16 deep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text = strfmt("%s%s", cases[i][0], cases[i][1]);

		ASSERT_EQ(-EINVAL, compile(self, "zen4", IBS_UNIT_OP, text))
		TH_LOG("%s", text);
		EXPECT_MESSAGE(cases[i][2]);
		EXPECT_EQ(strlen(cases[i][0]), self->error.offset)
		TH_LOG("%s", text);
		free(text);
	}
}

TEST_F(filter, what_can_never_be_met)
{
	static const char *const cases[][3] = {
		{ "zen4", "mem_dtlb == l2_miss, mem_hops > hops1", "one hop" },
		{ "zen4", "mem_lvl == l1 || mem_lvl == l4", "no such level" },
		{ "zen4", "mem_op == exec", "ibs_fetch" },
		{ "zen4", "mem_snoop == fwd", "but hitm" },
		{ "zen4", "mem_snoop == peer", "but hitm" },
		{ "zen4", "mem_snoop == none", "but hitm" },
		{ "zen4", "mem_dtlb == os", "no faults" },
		{ "zen4", "mem_blk == by_addr", "blocked" },
		{ "zen4", "pid == na", "every sample has one" },
		{ "zen4", "width == 3", "power of two" },
		{ "zen4", "weight > 65535", "range" },
		{ "zen4", "page_size == 8k", "no page of that size" },
		{ "zen4", "RESYNC", "Bulldozer" },
		{ "zen3", "mem_snoop == hitm", "Zen 3" },
		{ "zen3", "snoop != owned", "Zen 3" },
		{ "zen3", "mem_lvl == l3", "tell L3" },
		{ "zen3", "mem_lvl == cxl", "Zen 4" },
		{ "fam10h", "mem_lvl == l2", "Kaveri" },
		{ "zen4", "mem_op == store, cpu == 1, mem_lvl == ram",
		  "'mem_op == store' and 'mem_lvl == ram' together" },
		{ "zen4", "weight > 9, weight < 10", "together" },
		{ "zen4", "weight > 9, mem_lvl == l1", "together" },
		{ "zen4", "tlb == miss, page_size == 2m", "does on zen5 zen6" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(-EOPNOTSUPP,
			  compile(self, cases[i][0], IBS_UNIT_OP, cases[i][1]))
		TH_LOG("%s", cases[i][1]);
		EXPECT_MESSAGE(cases[i][2]);
	}
}

TEST_F(filter, implication)
{
	/* The first of each implies the second, and not the other way round. */
	static const char *const cases[][2] = {
		{ "NB_REMOTE_DRAM", "LOAD" },
		{ "NB_REMOTE_DRAM", "mem_lvl == ram" },
		{ "MISPREDICTED_RETURNS", "BRANCH_RETIRED" },
		{ "DC_LOAD_LAT", "LD_L1_DC_MISS" },
		{ "weight > 100", "weight >= 100" },
		{ "L1_DTLB_2M", "load || store" },
		{ "LD_CACHE_HITM, pid == 5", "LD_L2_MISS, pid != 0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct filter *narrow = filter__new(IBS_UNIT_OP);

		ASSERT_EQ(0, filter__parse(narrow, cases[i][0], &self->error));
		MUST_COMPILE("zen4", IBS_UNIT_OP, cases[i][1]);
		EXPECT_TRUE(filter__implies(narrow, self->filter,
					    &self->subject.cpu));
		EXPECT_FALSE(filter__implies(self->filter, narrow,
					     &self->subject.cpu));
		filter__delete(narrow);
	}
}

TEST_F(filter, common_filters_run_wholly_in_the_module)
{
	static const char *const texts[] = {
		"mem_op == load, mem_lvl <= l2, mem_dtlb == l1_hit",
		"mem_lvl == ram, mem_remote == 1",
		"mem_remote == 1, mem_op == load",
		"mem_op == load || mem_op == store, weight > 100, weight < 200",
		"mispredicted, !return",
		"page_size >= 2m, width == 8 || width == 16",
		"NB_REMOTE_DRAM || NB_REMOTE_CACHE, mem_lock == locked",
	};
	struct filter_split split;

	for (size_t i = 0; i < ARRAY_SIZE(texts) * 2; i++) {
		MUST_COMPILE(i % 2 ? "zen3" : "zen5", IBS_UNIT_OP,
			     texts[i / 2]);
		filter__split(self->filter, &self->subject.cpu, false, &split);
		EXPECT_EQ(NULL, split.remainder)
		TH_LOG("%s", texts[i / 2]);
		filter__delete(split.remainder);
	}
}

TEST_F(filter, limits)
{
	char *text = NULL;

	for (int i = 0; i < FILTER_CONDITIONS_MAX; i++)
		text__append(&text, "||", "pid == %d", i);
	MUST_COMPILE("zen4", IBS_UNIT_OP, text);
	text__append(&text, ",", "load");
	ASSERT_EQ(-EINVAL, compile(self, "zen4", IBS_UNIT_OP, text));
	EXPECT_MESSAGE("at most 64 conditions");
	text__append(&text, "", "%*s", FILTER_TEXT_MAX, "");
	ASSERT_EQ(-EINVAL, compile(self, "zen4", IBS_UNIT_OP, text));
	EXPECT_MESSAGE("at most 8192 bytes");
	free(text);
}

TEST_HARNESS_MAIN
