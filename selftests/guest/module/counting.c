// SPDX-License-Identifier: GPL-2.0
/*
 * Counts and periods, exactly, from replayed samples.
 *
 * check: zen4@6.1,6.12
 * check-all: zen4@all zen3
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "module/fixture.h"

#define P ((uint64_t)PROBE_PERIOD)

TEST_F(replay, a_count_needs_no_ring)
{
	struct probe task = probe__open(probe__attr(REMOTE_DRAM));
	struct probe here = probe__open_cpu(probe__attr(REMOTE_DRAM), 0);
	struct probe there = probe__open_cpu(probe__attr(REMOTE_DRAM), 1);

	play_many(remote_load(300), 7);
	play_many(plain_op(), 5);
	EXPECT_EQ(7 * P, probe__count(&task));
	EXPECT_EQ(7 * P, probe__count(&here));
	EXPECT_EQ(0, probe__count(&there));
}

TEST_F(replay, latency_events_are_sums)
{
	static const struct {
		unsigned int id, sum;
	} events[] = {
		{ 0xf00e, 40 },	      { 0xf101, 2 * 0x70 }, { 0xf102, 2 * 2 },
		{ 0xf219, 300 + 90 }, { 0xf24b, 90 },	    { 0xf24c, 300 },
		{ 0xf343, 300 + 90 }, { 0xf344, 90 },	    { 0xf345, 300 },
		{ 0xf364, 2 * 0x70 }, { 0xf365, 0 },
	};
	struct machine_image local = remote_load(90);
	struct probe probes[ARRAY_SIZE(events)];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		probes[i] = probe__open(probe__attr(events[i].id));

	local.regs[3] = 3;
	play(local);
	play(remote_load(300));
	/* A store's latency field means nothing. */
	play(op_image(0, 3, DATA3_STORE | DATA3_MISS | 500ULL << 32));
	play(fetch_image(FETCH_COMPLETED | 40ULL << 32));

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		EXPECT_EQ(events[i].sum * P, probe__count(&probes[i]))
		TH_LOG("event %x", events[i].id);
	}
}

TEST_F(replay, tallies_count_seen_kept_and_squares)
{
	struct perf_event_attr attr = probe__attr(LOAD_LATENCY);
	struct probe leader = probe__open(attr), tallies[4];

	for (int kind = 1; kind < 4; kind++)
		tallies[kind] =
			probe__open_at(tally(attr, kind), 0, -1, leader.fd, 0);

	play_many(remote_load(100), 3);
	play_many(plain_op(), 4);
	EXPECT_EQ(7, probe__count(&tallies[1]));
	EXPECT_EQ(3, probe__count(&tallies[2]));
	EXPECT_EQ(3 * P * 100 * 100, probe__count(&tallies[3]));
}

TEST_F(replay, many_events_run_all_the_time)
{
	struct probe probes[64];

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = probe__open(probe__attr(i % 2 ? LOADS : OP_ALL));

	for (int i = 0; i < 10; i++) {
		play(remote_load(100));
		play(plain_op());
		usleep(5000);
	}

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		struct probe_reading reading = probe__read(&probes[i]);

		EXPECT_EQ((i % 2 ? 10 : 20) * P, reading.count);
		EXPECT_EQ(reading.enabled, reading.running);
	}
	EXPECT_EQ(20, machine__counters(0).tagged[MACHINE_OP]);
}

static void nap_often(void)
{
	for (int i = 0; i < 200; i++)
		usleep(100);
	raise(SIGSTOP);
}

/* A task reports its stop just before it sleeps. Reading this file waits for that. */
static void wait_until_asleep(pid_t task)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/syscall", task);
	host__read_number(path);
}

/* Or their ratios would be off by the time that it takes to switch them. */
TEST_F(anywhere, a_tasks_events_all_see_the_same_samples)
{
	pid_t task = host__spawn(nap_often);
	struct probe probes[32];

	wait_until_asleep(task);
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = probe__open_at(at_period(OP_ALL, 4096), task, -1,
					   -1, 0);
	kill(task, SIGCONT);
	waitpid(task, NULL, WUNTRACED);
	wait_until_asleep(task);

	EXPECT_GT(probe__count(probes), 100 * 4096);
	for (size_t i = 1; i < ARRAY_SIZE(probes); i++)
		EXPECT_EQ(probe__count(probes), probe__count(&probes[i]));
}

TEST_F(replay, longer_periods_take_their_share)
{
	struct probe dense = probe__open(probe__attr(OP_ALL));
	struct probe thin = probe__open(at_period(OP_ALL, 4 * P));
	struct probe odd = probe__open(at_period(OP_ALL, 2 * P + P / 2));
	struct probe thin_loads = probe__open(at_period(LOADS, 4 * P));
	struct probe thin_stores = probe__open(at_period(STORES, 4 * P));

	for (int i = 0; i < 40; i++) {
		play_many(remote_load(100), 2);
		play_many(op_image(0, 0, DATA3_STORE), 3);
	}
	EXPECT_EQ(200 * P, probe__count(&dense));
	EXPECT_EQ(200 * P, probe__count(&thin));
	EXPECT_EQ(200 * P, probe__count(&odd));
	/* The share is chosen before the filter. */
	EXPECT_EQ(80 * P, probe__count(&thin_loads));
	EXPECT_EQ(120 * P, probe__count(&thin_stores));
	EXPECT_EQ(0, machine__counters(0).reprogrammed);
}

TEST_F(replay, a_period_too_long_for_the_unit_is_split)
{
	/* The fetch unit's longest period is 0xffff0. */
	struct probe probe = probe__open(at_period(FETCH_ALL, 3 * 0xffff0));

	play_many(fetch_image(FETCH_COMPLETED), 9);
	EXPECT_EQ(9 * 0xffff0, probe__count(&probe));
}

TEST_F(replay, a_new_period_starts_at_the_next_sample)
{
	struct probe probe =
		probe__open_cpu(sampling(OP_ALL, PERF_SAMPLE_PERIOD), 0);
	struct probe_sample sample;
	uint64_t period = P / 2;

	play(plain_op());
	ASSERT_EQ(0, ioctl(probe.fd, PERF_EVENT_IOC_PERIOD, &period));
	play_many(plain_op(), 2);

	for (int i = 0; i < 3; i++) {
		ASSERT_TRUE(probe__sample(&probe, &sample));
		EXPECT_EQ(i < 2 ? P : P / 2, sample.period);
	}
	EXPECT_EQ(0, machine__counters(0).reprogrammed);
}

TEST_F(replay, a_newcomer_does_not_wait_out_a_longer_period)
{
	struct probe slow = probe__open_cpu(at_period(OP_ALL, 1000 * P), 0);
	struct probe fast = probe__open_cpu(probe__attr(OP_ALL), 0);

	ASSERT_GE(slow.fd, 0);
	play(plain_op());
	EXPECT_EQ(P, probe__count(&fast));
	EXPECT_EQ(0, machine__counters(0).reprogrammed);
}

TEST_F(replay, a_sample_holds_its_groups_counts)
{
	struct perf_event_attr attr = sampling(REMOTE_DRAM, PERF_SAMPLE_READ);
	struct probe_sample sample;
	struct probe leader;
	uint64_t counts[4];

	/* The core starts another PMU's late sibling only at the next switch. */
	attr.disabled = 1;
	attr.read_format = PERF_FORMAT_GROUP;
	leader = probe__open(attr);
	ASSERT_GE(probe__open_at(probe__attr(OP_ALL), 0, -1, leader.fd, 0).fd,
		  0);
	ASSERT_GE(
		probe__open_at(probe__attr(FETCH_ALL), 0, -1, leader.fd, 0).fd,
		0);
	probe__enable(&leader, true);

	play(fetch_image(FETCH_COMPLETED));
	play_many(plain_op(), 2);
	play(remote_load(100));

	ASSERT_TRUE(probe__sample(&leader, &sample));
	ASSERT_EQ(sizeof(counts), read(leader.fd, counts, sizeof(counts)));
	ASSERT_EQ(3, sample.nr_counts);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(i == 1 ? 3 * P : P, sample.counts[i]);
		EXPECT_EQ(sample.counts[i], counts[1 + i]);
	}
}

static void play_three_loads(void)
{
	play_many(remote_load(100), 3);
}

TEST_F(replay, children_count_only_with_inherit)
{
	struct perf_event_attr attr = probe__attr(LOADS);
	struct probe alone = probe__open(attr), family;

	attr.inherit = 1;
	family = probe__open(attr);

	play(remote_load(100));
	ASSERT_TRUE(host__finish(host__spawn(play_three_loads)));
	EXPECT_EQ(P, probe__count(&alone));
	EXPECT_EQ(4 * P, probe__count(&family));
}

#define CGROUP "/sys/fs/cgroup/counting"

static void play_in_cgroup(void)
{
	host__write_number(CGROUP "/cgroup.procs", 0);
	play_three_loads();
}

TEST_F(replay, a_cgroup_event_counts_its_members)
{
	struct probe all = probe__open_cpu(probe__attr(LOADS), 0), members;

	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	members = probe__open_at(probe__attr(LOADS), open(CGROUP, O_RDONLY), 0,
				 -1, PERF_FLAG_PID_CGROUP);

	play(remote_load(100));
	EXPECT_TRUE(host__finish(host__spawn(play_in_cgroup)));
	play(remote_load(100));
	EXPECT_EQ(3 * P, probe__count(&members));
	EXPECT_EQ(5 * P, probe__count(&all));
	EXPECT_EQ(0, rmdir(CGROUP));
}

TEST_F(anywhere, ops_are_counted_unless_cycles_are_asked_for)
{
	for (int cycles = 0; cycles < 2; cycles++) {
		struct perf_event_attr attr = probe__attr(OP_ALL);
		struct probe probe;
		uint64_t ctl;

		attr.config = cycles << 8;
		probe = probe__open(attr);
		ASSERT_TRUE(host__read_msr(0, MACHINE_OP_CTL, &ctl));
		EXPECT_EQ(1, ctl >> 17 & 1);
		EXPECT_EQ(!cycles, ctl >> 19 & 1);
		probe__close(&probe);
	}
}

TEST_F(replay, events_of_different_modes_never_share_a_sample)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);
	struct probe ops, cycles;

	attr.pinned = 1;
	ops = probe__open_cpu(attr, 0);
	attr.pinned = 0;
	attr.config = 1 << 8;
	cycles = probe__open_cpu(attr, 0);

	play_many(plain_op(), 5);
	EXPECT_EQ(5 * P, probe__count(&ops));
	EXPECT_EQ(0, probe__count(&cycles));
	EXPECT_EQ(0, probe__read(&cycles).running);
}

TEST_F(replay, a_rejected_sample_costs_two_reads)
{
	for (int i = 0; i < 8; i++)
		ASSERT_GE(probe__open_cpu(probe__attr(REMOTE_DRAM), 0).fd, 0);

	machine__reset_counters();
	play_many(plain_op(), 10);
	play_many(op_image(0, DATA2_REMOTE_DRAM, DATA3_LOAD), 10);
	EXPECT_EQ(2 * 20, machine__all_msrs(machine__counters(0).nmi_reads));
}

TEST_HARNESS_MAIN
