// SPDX-License-Identifier: GPL-2.0
/*
 * What differs between CPUs. errata.sh takes each workaround out, and expects
 * the test that is named after it to fail.
 *
 * check: zen3 zen4 fam10h fam15h zen1 zen2 zen6
 * check-all: all zen6@all
 */
#include <fcntl.h>
#include <sys/param.h>

#include "module/fixture.h"
#include "oracle.h"

#define P ((uint64_t)PROBE_PERIOD)
#define ZEN "zen1 zen2 zen3 zen4 zen5 zen6"
#define DATA3_MAB (1ULL << 16)

static uint64_t quirks(enum machine_quirk quirk)
{
	return machine__counters(MACHINE_ALL_CPUS).quirks[quirk];
}

/* How many of @image's one sample count as event @id. */
static uint64_t matches(unsigned int id, struct machine_image image)
{
	struct probe probe = probe__open(probe__attr(id));
	uint64_t count;

	play(image);
	count = probe__count(&probe);
	probe__close(&probe);
	return count / P;
}

#define ROUNDS 600000

static void check_unit(struct __test_metadata *_metadata, unsigned int id)
{
	const struct oracle_part part = { .caps = host__caps() };
	struct perf_event_attr attr = sampling(id, PERF_SAMPLE_RAW);
	struct probe_sample sample;
	struct machine_truth truth;
	struct probe probe;

	attr.sample_period = 8192;
	attr.exclude_kernel = 1;
	probe = probe__open(attr);
	machine__truth_start(MACHINE_THIS_PROCESS);
	host__work(ROUNDS);
	truth = machine__truth_stop();
	probe__enable(&probe, false);

	/* Each round takes a branch, and so a fetch. */
	EXPECT_GT(probe__count(&probe), ROUNDS / 2);
	if (machine__present())
		EXPECT_NEAR(id == OP_ALL ? truth.ops : truth.fetches,
			    probe__count(&probe), 25);
	ASSERT_TRUE(probe__sample(&probe, &sample));
	EXPECT_EQ(4 + 8 * oracle_nr_regs(&part, oracle_is_fetch(id)),
		  sample.raw_size);
	EXPECT_EQ(0, machine__counters(0).reprogrammed);
	EXPECT_EQ(0, machine__counters(0).invalid_reads);
}

TEST_F(anywhere, the_op_unit_samples)
{
	check_unit(_metadata, OP_ALL);
}

TEST_F(anywhere, fetch_reset)
{
	check_unit(_metadata, FETCH_ALL);
	EXPECT_EQ(0, quirks(MACHINE_FETCH_NOT_RESET));
}

TEST_F(anywhere, erratum_420)
{
	struct probe op = probe__open(at_period(OP_ALL, 4096));
	struct probe fetch = probe__open(at_period(FETCH_ALL, 4096));

	for (int i = 0; i < 400; i++) {
		probe__enable(i & 2 ? &op : &fetch, i & 1);
		host__work(i);
	}
	EXPECT_GT(probe__count(&op), 0);
	EXPECT_EQ(0, quirks(MACHINE_ERRATUM_420));
	EXPECT_EQ(0, quirks(MACHINE_ERRATUM_719));
}

/* An NMI that nobody claimed would be a warning of the kernel. */
TEST_F(model, erratum_1215)
{
	struct probe op = probe__open_cpu(at_period(OP_ALL, 8192), 0);
	struct probe fetch = probe__open_cpu(at_period(FETCH_ALL, 4096), 0);

	for (int i = 0; i < 1500; i++)
		usleep(300);
	EXPECT_EQ(host__cpu_is("zen2"), quirks(MACHINE_ERRATUM_1215) > 10);
	EXPECT_TRUE(is_sampling(&op));
	EXPECT_GT(probe__count(&fetch), 0);
	EXPECT_FALSE(host__kernel_log_has("unknown reason"));
}

TEST_F(replay, erratum_717)
{
	bool bulldozer = host__cpu_is("fam15h");
	struct probe_sample sample;
	struct probe probe;

	EXPECT_EQ(!bulldozer,
		  matches(0xf210, op_image(0, 0, DATA3_LOAD | DATA3_MAB)));
	EXPECT_EQ(1,
		  matches(0xf210,
			  op_image(0, 0, DATA3_LOAD | DATA3_MAB | DATA3_MISS)));

	probe = probe__open(sampling(OP_ALL, PERF_SAMPLE_RAW));
	play(op_image(DATA_BRANCH, 0, 0));
	ASSERT_TRUE(probe__sample(&probe, &sample));
	EXPECT_EQ(host__cpu_is(ZEN) ? USER_IP + 0x40 : 0, sample.regs[7]);
}

TEST_F(replay, erratum_718)
{
	const uint64_t load = DATA3_LOAD | DATA3_ADDRESSES;
	struct probe walks = probe__open(probe__attr(0xf205));

	play(op_image(0, 0, load | 0xc));
	play_many(op_image(0, 0, load | 0x4), 3);
	EXPECT_EQ(P, probe__count(&walks));
}

TEST_F(replay, erratum_1197)
{
	struct machine_image image = fetch_image(FETCH_COMPLETED);
	struct probe probe = probe__open(probe__attr(FETCH_ALL));

	image.regs[1] = 0;
	play(image);
	play(fetch_image(FETCH_COMPLETED));
	EXPECT_EQ(host__cpu_is("zen3") ? P : 2 * P, probe__count(&probe));
}

TEST_F(replay, erratum_1238)
{
	bool milan = host__cpu_is("zen3");

	EXPECT_OPEN(milan * EOPNOTSUPP, probe__attr(0xf008));
	EXPECT_OPEN(milan * EOPNOTSUPP, probe__attr(0xf009));
	/* IcMiss alone tells an aborted fetch from a killed one. */
	EXPECT_EQ(milan || host__cpu_is("zen6"),
		  matches(0xf001, fetch_image(1ULL << 51)));
}

TEST_F(replay, erratum_1293)
{
	for (int bit = 16; bit <= 21; bit += 5) {
		struct machine_image image = remote_load(100);

		image.regs[4] |= 1ULL << bit;
		EXPECT_EQ(!host__cpu_is("zen3"), matches(REMOTE_DRAM, image));
	}
}

TEST_F(replay, erratum_1347)
{
	uint64_t code = host__cpu_is("zen3") ? 2 : 1;

	EXPECT_EQ(1,
		  matches(0xf00b, fetch_image(FETCH_COMPLETED | code << 53)));
	EXPECT_EQ(0,
		  matches(0xf00c, fetch_image(FETCH_COMPLETED | code << 53)));
}

TEST_F(replay, a_remote_cache_has_three_codes)
{
	struct machine_image image = remote_load(100);
	uint64_t code = 5;

	if (host__cpu_is("fam10h fam15h zen1 zen2"))
		code = 2;
	else if (host__cpu_is("zen3"))
		code = 4;

	for (uint64_t other = 1; other < 8; other++) {
		image.regs[3] = 0x10 | other;
		EXPECT_EQ(other == code, matches(0xf244, image));
	}
}

TEST_F(anywhere, what_the_cpu_lacks_is_refused_and_not_listed)
{
	static const struct {
		unsigned int id;
		const char *alias, *cpus;
	} events[] = {
		{ 0xf109, "resync", "fam10h fam15h" },
		{ 0xf20a, "bank_conf_store", "fam10h" },
		{ 0xf242, "nb_local_l3", "fam10h fam15h zen4 zen5 zen6" },
		{ 0xf249, "nb_cache_modified",
		  "fam10h fam15h zen1 zen2 zen4 zen5 zen6" },
		{ 0xf304, "ld_l2_hit", ZEN },
		{ 0xf319, "ld_ext_mem_hit", "zen4 zen5 zen6" },
		{ 0xf351, "dc_page_size_2m", "zen5 zen6" },
	};
	int folder = open("/sys/bus/event_source/devices/ibs_pseudo_op/events",
			  O_RDONLY);

	if (host__cpu_is("other"))
		SKIP(return, "this CPU is none of the generations above");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		bool has = host__cpu_is(events[i].cpus);

		EXPECT_OPEN(has ? 0 : EOPNOTSUPP, probe__attr(events[i].id));
		EXPECT_EQ(has, !faccessat(folder, events[i].alias, R_OK, 0));
	}
}

/* Each line of it misses L3, and the TLBs. */
static void miss_every_cache(void)
{
	size_t size = MIN(host__scale(), 32) * (16 << 20);
	volatile char *bytes = calloc(size, 1);

	for (int pass = 0; pass < 6; pass++)
		for (size_t i = 0; i < size; i += 64)
			bytes[i * 67 % size]++;
}

static void check_hardware_filter(struct __test_metadata *_metadata,
				  uint64_t config, uint32_t cap,
				  uint64_t least_latency)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_RAW);
	struct probe_sample sample;
	struct probe probe;
	int samples = 0;

	attr.config = config;
	/* The kernel touches devices, for which DcMiss means nothing. */
	attr.exclude_kernel = 1;
	attr.sample_period = 4096;
	probe = probe__open(attr);
	if (!(host__caps() & cap)) {
		EXPECT_EQ(-EOPNOTSUPP, probe.fd);
		return;
	}

	miss_every_cache();
	probe__enable(&probe, false);
	for (; probe__sample(&probe, &sample); samples++) {
		ASSERT_TRUE(sample.regs[4] & 1 << 7);
		ASSERT_GE(sample.regs[4] >> 32 & 0xffff, least_latency);
	}
	EXPECT_GT(samples, 10);
	if (machine__present())
		EXPECT_GT(quirks(MACHINE_FILTERED), 10);
}

TEST_F(anywhere, l3missonly)
{
	check_hardware_filter(_metadata, 1 << 10, CAP_L3_MISS_ONLY, 0);
}

TEST_F(anywhere, ldlat)
{
	check_hardware_filter(_metadata, 200 << 16, CAP_LDLAT, 201);
}

TEST_F(replay, thresholds_are_exact)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);
	struct probe op, fetch;

	attr.config = 300 << 16;
	op = probe__open(attr);
	attr = probe__attr(FETCH_ALL);
	attr.config = 300 << 16;
	fetch = probe__open(attr);
	ASSERT_EQ(host__cpu_is("zen5 zen6"), op.fd >= 0);
	ASSERT_EQ(host__cpu_is("zen6"), fetch.fd >= 0);

	if (op.fd >= 0) {
		uint64_t ctl = machine__peek(0, MACHINE_OP_CTL);

		EXPECT_EQ(0x11, ctl >> 59);
		EXPECT_EQ(host__cpu_is("zen5"), ctl >> 16 & 1);
		play(remote_load(300));
		play(remote_load(301));
		EXPECT_EQ(P, probe__count(&op));
	}
	if (fetch.fd >= 0) {
		EXPECT_EQ(2 << 1, machine__peek(0, MACHINE_FETCH_CTL2));
		play(fetch_image(FETCH_COMPLETED | 299ULL << 32));
		play(fetch_image(FETCH_COMPLETED | 300ULL << 32));
		EXPECT_EQ(P, probe__count(&fetch));
	}
}

TEST_F(anywhere, ctl2)
{
	const uint64_t left_over = 0x7; /* disabled, and dropping every RIP */
	uint64_t found, after;

	/* Elsewhere, touching it would fault, which the kernel's log shows. */
	if (!(host__caps() & CAP_CTL2))
		return check_unit(_metadata, OP_ALL);
	ASSERT_TRUE(host__read_msr(0, MACHINE_OP_CTL2, &found));
	if (!host__write_msr(0, MACHINE_OP_CTL2, left_over))
		SKIP(return, "the kernel lets no program write an MSR");

	check_unit(_metadata, OP_ALL);
	ASSERT_TRUE(host__read_msr(0, MACHINE_OP_CTL2, &after));
	EXPECT_EQ(left_over, after);
	ASSERT_TRUE(host__write_msr(0, MACHINE_OP_CTL2, found));
}

TEST_HARNESS_MAIN
