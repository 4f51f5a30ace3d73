// SPDX-License-Identifier: GPL-2.0
/*
 * The model itself, seen through the kernel's own IBS and MSR drivers.
 *
 * check: zen4 zen3
 * check-all: all zen4@all zen5@7.3 zen6@all
 * hardware: no, it tests the model
 */
#include "module/fixture.h"

#define OP_COUNTS_OPS (1ULL << 19)
#define OP_L3_MISS_ONLY (1ULL << 16)
#define OP_ENABLED_AND_VALID (3ULL << 17)
#define FETCH_ENABLE (1ULL << 48)
#define FETCH_VALID (1ULL << 49)
#define ARITHMETIC_FLAGS 0x8d5ULL
#define FORMAT "/sys/bus/event_source/devices/"

#define LINES (8 << 20 >> 6)
#define WALK_OPS 8

static char lines[LINES][64] __attribute__((aligned(4096)));
static const char *walk_start, *walk_load, *walk_branch, *walk_end;

/* Eight ops a line. The second load finds the first one's miss in flight. */
static void __attribute__((noinline, noclone)) walk(void)
{
	char *line = lines[0];
	long left = LINES;

	asm volatile("lea 1f(%%rip), %2; lea 2f(%%rip), %3\n"
		     "lea 3f(%%rip), %4; lea 4f(%%rip), %5\n"
		     "1: prefetcht0 (%%rsp)\n"
		     "2: movl (%0), %%eax\n"
		     "movq 8(%0), %%rax\n"
		     "nop; nop\n"
		     "add $64, %0\n"
		     "dec %1\n"
		     "3: jnz 1b\n"
		     "4:"
		     : "+r"(line), "+r"(left), "=r"(walk_start),
		       "=r"(walk_load), "=r"(walk_branch), "=r"(walk_end)
		     :
		     : "rax", "cc", "memory");
}

static struct perf_event_attr stock(const char *pmu, uint64_t config,
				    uint64_t period)
{
	struct perf_event_attr attr = probe__intree_attr(pmu);

	attr.config = config;
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_RAW;
	return attr;
}

static struct probe sample_walks(struct perf_event_attr attr, int walks)
{
	struct probe probe;

	memset(lines, 1, sizeof(lines));
	probe = probe__open_cpu(attr, 0);
	while (walks--)
		walk();
	probe__enable(&probe, false);
	return probe;
}

static uint64_t played(enum machine_quirk quirk)
{
	return machine__counters(0).quirks[quirk];
}

TEST_F(model, registers_that_a_generation_lacks_fault)
{
	uint64_t value;

	EXPECT_TRUE(host__read_msr(0, MACHINE_OP_DATA3, &value));
	EXPECT_FALSE(host__read_msr(0, MACHINE_OP_DATA4, &value));
	EXPECT_EQ(!host__cpu_is("fam10h"),
		  host__read_msr(0, MACHINE_BR_TARGET, &value));
	EXPECT_EQ(!host__cpu_is("fam10h fam15h"),
		  host__read_msr(0, MACHINE_FETCH_EXTD, &value));
	EXPECT_EQ(host__cpu_is("zen6"),
		  host__read_msr(0, MACHINE_OP_CTL2, &value));
	EXPECT_EQ(host__cpu_is("zen4 zen5 zen6"),
		  host__write_msr(0, MACHINE_OP_CTL, OP_L3_MISS_ONLY));
	EXPECT_TRUE(host__write_msr(0, MACHINE_OP_CTL, 0));
	EXPECT_EQ(1, machine__counters(0).reads[MACHINE_OP_DATA3]);
}

TEST_F(model, truth_is_exact)
{
	struct machine_truth truth;

	memset(lines, 1, sizeof(lines));
	machine__truth_start(MACHINE_THIS_PROCESS);
	walk();
	truth = machine__truth_stop();

	EXPECT_GE(truth.ops, WALK_OPS * LINES);
	EXPECT_LE(truth.ops, WALK_OPS * LINES + 100);
	EXPECT_EQ(LINES, truth.prefetches);
	EXPECT_NEAR(3 * LINES, truth.loads, 1);
	EXPECT_NEAR(LINES, truth.branches, 1);
	EXPECT_LE(truth.mispredicted, 50);
	EXPECT_NEAR(LINES, truth.sources[MACHINE_LOCAL_DRAM], 15);
	EXPECT_NEAR(LINES, truth.sources[MACHINE_MISS_BUFFER], 15);
}

TEST_F(model, samples_describe_what_ran)
{
	struct probe probe =
		sample_walks(stock("ibs_op", OP_COUNTS_OPS, 16384), 32);
	uint64_t in_walk = 0, loads = 0, branches = 0;
	struct probe_sample sample;

	while (probe__sample(&probe, &sample)) {
		const uint64_t *regs = sample.regs;
		const char *rip = (const char *)regs[1];

		if (regs[2] & DATA_RIP_INVALID || rip < walk_start ||
		    rip >= walk_end)
			continue;
		in_walk++;
		ASSERT_EQ(rip == walk_branch, !!(regs[2] & DATA_BRANCH));
		branches += rip == walk_branch;
		if (rip == walk_branch && regs[2] >> 35 & 1 &&
		    !host__cpu_is("fam10h fam15h"))
			ASSERT_EQ((uintptr_t)walk_start, regs[7]);
		if (rip != walk_load || !(regs[4] & DATA3_LINEAR_VALID))
			continue;
		loads++;
		ASSERT_EQ(DATA3_LOAD | DATA3_ADDRESSES,
			  regs[4] & (3 | DATA3_ADDRESSES));
		ASSERT_LT(regs[5] - (uintptr_t)lines, sizeof(lines));
		ASSERT_EQ(regs[5] % 4096, regs[6] % 4096);
		ASSERT_EQ(host__cpu_is("fam10h fam15h") ? 0 : 3,
			  regs[4] >> 22 & 15);
	}
	EXPECT_NEAR(32 * WALK_OPS * LINES, in_walk * 16384, 10);
	EXPECT_NEAR(in_walk / WALK_OPS, loads, 30);
	EXPECT_NEAR(in_walk / WALK_OPS, branches, 30);
}

TEST_F(model, is_as_awkward_as_silicon)
{
	struct perf_event_attr attr = stock("ibs_op", OP_COUNTS_OPS, 16384);
	uint64_t stale = 0, invalid = 0, total = 0;
	struct probe_sample sample;
	struct probe probe;

	machine__set(MACHINE_INVALID_RIP_ODDS, 2);
	probe = sample_walks(attr, 16);
	for (; probe__sample(&probe, &sample); total++) {
		stale += !(sample.regs[4] & DATA3_ADDRESSES) && sample.regs[5];
		invalid += !!(sample.regs[2] & DATA_RIP_INVALID);
	}
	EXPECT_GT(stale, total / 2);
	EXPECT_NEAR(host__cpu_is("fam10h") ? 0 : total / 2, invalid, 25);
	EXPECT_GT(machine__counters(0).invalid_reads, stale);
}

/* The run fails if the kernel's driver does not claim every one. */
TEST_F(model, nmis_come_late)
{
	struct probe probe = probe__open_cpu(stock("ibs_op", 0, 0xffff0), 0);

	machine__set(MACHINE_LATE_NMI_ODDS, 1);
	for (int i = 0; i < 100; i++) {
		probe__enable(&probe, false);
		probe__enable(&probe, true);
	}
	EXPECT_GE(machine__counters(0).late_nmis, 90);
	EXPECT_GE(machine__counters(0).nmis, 90);
	EXPECT_EQ(host__cpu_is("fam10h"), played(MACHINE_ZERO_COUNT_NMI) > 0);
	EXPECT_EQ(0, played(MACHINE_ERRATUM_420));
}

TEST_F(model, errata_belong_to_their_generation)
{
	struct probe fetch = probe__open_cpu(stock("ibs_fetch", 0, 4096), 0);
	bool bulldozer = host__cpu_is("fam15h"), milan = host__cpu_is("zen3");
	struct probe op;

	machine__set(MACHINE_ERRATUM_ODDS, 4);
	op = sample_walks(stock("ibs_op", OP_COUNTS_OPS, 16384), 4);
	/* Kernel code is on large pages, and these calls miss the TLB. */
	for (int i = 0; i < 3000; i++)
		probe__count(&fetch);
	probe__enable(&op, true);
	for (int i = 0; i < 100 && bulldozer && !played(MACHINE_ERRATUM_718);
	     i++)
		if (!host__finish(host__spawn(walk)))
			errx(1, "a child failed");

	EXPECT_EQ(bulldozer, played(MACHINE_ERRATUM_717) > 0);
	EXPECT_EQ(bulldozer, played(MACHINE_ERRATUM_718) > 0);
	EXPECT_EQ(milan, played(MACHINE_ERRATUM_1197) > 0);
	EXPECT_EQ(milan, played(MACHINE_ERRATUM_1238) > 0);
	EXPECT_EQ(milan, played(MACHINE_ERRATUM_1293) > 0);
	EXPECT_EQ(milan, played(MACHINE_ERRATUM_1347) > 0);
	EXPECT_EQ(0, played(MACHINE_FETCH_NOT_RESET));
}

TEST_F(replay, a_careless_rearm_leaves_the_fetch_count)
{
	bool broken = host__cpu_is("zen1 zen2");

	machine__set(MACHINE_LATE_NMI_ODDS, 0);
	host__write_msr(0, MACHINE_FETCH_CTL,
			FETCH_ENABLE | FETCH_VALID | 0x01000100);
	host__write_msr(0, MACHINE_FETCH_CTL, FETCH_ENABLE | 0x0100);
	EXPECT_EQ(broken ? 0x0100 : 0,
		  machine__peek(0, MACHINE_FETCH_CTL) >> 16 & 0xffff);
	EXPECT_EQ(broken, played(MACHINE_FETCH_NOT_RESET));
	host__write_msr(0, MACHINE_FETCH_CTL, FETCH_ENABLE); /* erratum 420 */
	host__write_msr(0, MACHINE_FETCH_CTL, 0);
}

TEST_F(model, hardware_filters_drop_samples_unseen)
{
	struct perf_event_attr attr =
		stock("ibs_op", OP_COUNTS_OPS | OP_L3_MISS_ONLY, 4096);
	bool threshold = !access(FORMAT "ibs_op/format/ldlat", F_OK);
	struct probe_sample sample;
	struct probe probe;
	int kept = 0;

	if (!host__cpu_is("zen4 zen5 zen6")) {
		EXPECT_OPEN(EINVAL, attr);
		return;
	}
	attr.config1 = threshold ? 384 : 0;
	probe = sample_walks(attr, 24);
	for (; probe__sample(&probe, &sample); kept++)
		ASSERT_TRUE(sample.regs[4] >> 20 & 1 ||
			    sample.regs[4] >> 14 & 1);
	EXPECT_GT(kept, 5);
	EXPECT_GT(played(MACHINE_FILTERED),
		  (threshold ? 30 : 4) * machine__counters(0).nmis);
}

TEST_F(replay, delivers_each_image_once_and_in_order)
{
	struct probe probe = probe__open_cpu(stock("ibs_op", 0, 65536), 0);
	struct machine_image image = remote_load(500);
	struct machine_counters counters;
	struct probe_sample sample;

	machine__set(MACHINE_LATE_NMI_ODDS, 0);
	machine__reset_counters();
	for (int i = 0; i < 200; i++) {
		image.regs[1] = USER_IP + i;
		image.flags = i % 5 ? 0 : MACHINE_NMI_IN_KERNEL;
		ASSERT_EQ(0, machine__queue(&image));
	}
	ASSERT_EQ(0, machine__drain());
	counters = machine__counters(0);

	for (int i = 0; i < 200; i++) {
		ASSERT_TRUE(probe__sample(&probe, &sample));
		ASSERT_EQ(OP_ENABLED_AND_VALID | 65536 >> 4,
			  (uint32_t)sample.regs[0]);
		ASSERT_EQ(USER_IP + i, sample.regs[1]);
		ASSERT_EQ(0, memcmp(image.regs + 2, sample.regs + 2, 5 * 8));
	}
	EXPECT_FALSE(probe__sample(&probe, &sample));
	EXPECT_EQ(200, counters.nmis);
	EXPECT_EQ(200, counters.nmi_reads[MACHINE_OP_RIP]);
	EXPECT_GT(counters.nmi_instructions, 200 * 500);
	EXPECT_EQ(0, machine__counters(1).nmis);
}

TEST_F(replay, reports_a_unit_that_is_not_armed)
{
	struct machine_image image = plain_op();

	ASSERT_EQ(0, machine__queue(&image));
	EXPECT_EQ(-ENODEV, machine__drain());
	EXPECT_EQ(0, machine__drain());
}

TEST_F(model, a_foreign_nmi_is_counted)
{
	ASSERT_EQ(0, machine__foreign_nmi());
	EXPECT_EQ(1, machine__counters(1).nmis);
	EXPECT_EQ(0, machine__counters(1).unit_nmis[MACHINE_OP]);
}

/* Left to itself, QEMU 7.2 takes the operand of the sub for the flags. */
TEST(cmpxchg16b_changes_only_the_zero_flag)
{
	uint64_t before, after, operand = 0x200000, low = 0, high = 0;
	__int128 memory = 0;

	asm volatile("sub $128, %%rsp\n"
		     "pushf; mov (%%rsp), %0; popf\n"
		     "sub %2, %2\n"
		     "cmpxchg16b (%5)\n"
		     "pushf; pop %1\n"
		     "add $128, %%rsp"
		     : "=&r"(before), "=&r"(after), "+r"(operand), "+a"(low),
		       "+d"(high)
		     : "r"(&memory)
		     : "cc", "memory");
	EXPECT_EQ(before & ~ARITHMETIC_FLAGS, after & ~ARITHMETIC_FLAGS);
}

TEST_HARNESS_MAIN
