// SPDX-License-Identifier: GPL-2.0
/* The way from 512 rings to a file, which stock perf then reads back. */
#include "fake-rings.h"
#include "harness.h"
#include "oracle.h"

#define RINGS 512
#define RING_SIZE 4096
#define TARGET 500
#define STRANGER 900

/* IbsOpData3 */
#define LOAD_THAT_MISSED (1ULL << 0 | 1ULL << 7)
#define MISS_LATENCY(cycles) ((u64)(cycles) << 32)

struct line {
	unsigned int pid, cpu;
	unsigned long long period, ip;
	char event[64];
};

static FILE *perf_script(void)
{
	return popen("perf script -i ibs.data -F pid,cpu,period,event,ip", "r");
}

static bool read_line(FILE *perf, struct line *line)
{
	return fscanf(perf, "%u [%u] %llu %63s %llx", &line->pid, &line->cpu,
		      &line->period, line->event, &line->ip) == 5;
}

TEST(every_sample_arrives_once_and_in_order)
{
	static const char *const names[] = { "a:", "b:", "c:" };
	static u64 sent[RINGS], received[RINGS];
	struct fake_rings fake = {};
	uint64_t seed = 1, time = 0;
	struct line line;
	FILE *perf;

	ASSERT_EQ(
		0,
		fake_rings__open(
			&fake,
			"ibs_op/LOAD,name=a/,ibs_op/STORE,name=b/,ibs_op/ALL,name=c/",
			RINGS, RING_SIZE, 0, "ibs.data"));
	for (int round = 0; round < 20; round++) {
		for (int cpu = 0; cpu < RINGS; cpu++) {
			/* From none to more than fit. */
			for (int n = oracle_random(&seed) % 32; n--;) {
				struct fake_sample sample = fake_rings__sample(
					&fake, cpu, sent[cpu] % 3);

				sample.head.ip = sent[cpu];
				sample.time = ++time;
				sent[cpu] +=
					fake_rings__put(&fake, cpu, &sample);
			}
		}
		ASSERT_TRUE(evlist__drain(&fake.evlist));
	}
	ASSERT_EQ(0, fake_rings__close(&fake));

	perf = perf_script();
	while (read_line(perf, &line)) {
		ASSERT_LT(line.cpu, RINGS);
		ASSERT_EQ(received[line.cpu], line.ip);
		ASSERT_STREQ(names[received[line.cpu]++ % 3], line.event);
	}
	ASSERT_EQ(0, pclose(perf));
	for (int cpu = 0; cpu < RINGS; cpu++) {
		ASSERT_GT(sent[cpu] * sizeof(struct fake_sample),
			  3 * RING_SIZE);
		ASSERT_EQ(sent[cpu], received[cpu]);
	}
}

static void put_sample(struct fake_rings *fake, int cpu, u32 pid, u64 data3)
{
	struct fake_sample sample = fake_rings__sample(fake, cpu, 0);
	static u64 time;

	sample.head.pid = pid;
	sample.head.tid = pid;
	sample.time = ++time;
	sample.regs[OP_DATA3] = data3;
	fake_rings__put(fake, cpu, &sample);
}

static void put_fork(struct fake_rings *fake, int cpu, u32 parent, u32 child,
		     u64 time)
{
	struct {
		struct perf_record_task task;
		struct sample_tail tail;
	} fork = {
		.task = { { PERF_RECORD_FORK, 0, sizeof(fork) },
			  child,
			  parent,
			  child,
			  parent,
			  time },
		.tail = { .time = time },
	};

	fake_rings__put(fake, cpu, &fork);
}

TEST(children_are_followed_across_rings)
{
	static const unsigned int expected[] = { TARGET + 2, TARGET + 1, TARGET,
						 TARGET };
	struct fake_rings fake = {};
	struct line line;
	FILE *perf;

	ASSERT_EQ(0, fake_rings__open(&fake, "ibs_op/ALL,period=4096/", RINGS,
				      RING_SIZE, TARGET, "ibs.data"));
	/* Each effect is in an earlier ring than its cause. */
	put_sample(&fake, 0, TARGET + 2, 0);
	put_sample(&fake, 1, STRANGER + 1, 0);
	put_fork(&fake, 100, TARGET + 1, TARGET + 2, 2);
	put_sample(&fake, 200, TARGET + 1, 0);
	put_fork(&fake, 300, STRANGER, STRANGER + 1, 1);
	put_fork(&fake, RINGS - 1, TARGET, TARGET + 1, 1);
	put_sample(&fake, RINGS - 1, TARGET, 0);
	evlist__drain(&fake.evlist);

	/* A stranger's child gets an id that was ours. */
	put_sample(&fake, 0, TARGET + 1, 0);
	put_fork(&fake, 7, STRANGER, TARGET + 1, 9);
	put_sample(&fake, 8, TARGET, 0);
	evlist__drain(&fake.evlist);
	ASSERT_EQ(0, fake_rings__close(&fake));

	perf = perf_script();
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		ASSERT_TRUE(read_line(perf, &line));
		EXPECT_EQ(expected[i], line.pid);
	}
	EXPECT_FALSE(read_line(perf, &line));
	ASSERT_EQ(0, pclose(perf));
}

TEST(a_shared_source_gives_sums_and_slower_periods)
{
	struct fake_rings fake = {};
	const struct evsel *evsels;

	ASSERT_EQ(
		0,
		fake_rings__open(
			&fake,
			"ibs_op/DC_LOAD_LAT,period=4096/,ibs_op/ALL,period=16384/",
			2, RING_SIZE, TARGET, "ibs.data"));
	put_sample(&fake, 1, TARGET, LOAD_THAT_MISSED | MISS_LATENCY(10));
	put_sample(&fake, 1, TARGET, LOAD_THAT_MISSED | MISS_LATENCY(300));
	put_sample(&fake, 1, STRANGER, LOAD_THAT_MISSED | MISS_LATENCY(7));
	for (int i = 0; i < 7; i++)
		put_sample(&fake, 1, TARGET, 0);
	evlist__drain(&fake.evlist);
	evlist__read(&fake.evlist);

	evsels = fake.evlist.evsels.at;
	EXPECT_EQ(9, evsels[0].total.seen);
	EXPECT_EQ(2, evsels[0].total.kept);
	EXPECT_EQ(4096 * 310, evsels[0].counts[1].count);
	EXPECT_EQ(4096 * (100 + 90000), evsels[0].total.squares);
	EXPECT_EQ(0, evsels[0].counts[0].count);
	EXPECT_EQ(2, evsels[1].total.kept);
	EXPECT_EQ(2 * 16384, evsels[1].total.count);
	ASSERT_EQ(0, fake_rings__close(&fake));
}

TEST_HARNESS_MAIN
