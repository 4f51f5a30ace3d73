// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns with the kernel's own driver.
 *
 * check: zen4@6.1,6.12
 * check-all: zen4@all zen6@all fam10h
 */
#include <sched.h>
#include <signal.h>

#include "module/fixture.h"

#define THEIR_PERIOD 0x8000

struct side {
	const char *pmu;
	unsigned int id;
};

static const struct side units[] = { { "ibs_op", OP_ALL },
				     { "ibs_fetch", FETCH_ALL } };

static struct probe open_theirs(const struct side *unit, pid_t pid, int cpu)
{
	struct perf_event_attr attr = probe__intree_attr(unit->pmu);

	attr.sample_period = THEIR_PERIOD;
	attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_TID;
	return probe__open_at(attr, pid, cpu, -1, 0);
}

static struct probe open_ours(const struct side *unit, pid_t pid, int cpu)
{
	return probe__open_at(sampling(unit->id,
				       PERF_SAMPLE_RAW | PERF_SAMPLE_TID),
			      pid, cpu, -1, 0);
}

static struct machine_image image_for(const struct side *unit)
{
	return unit->id == OP_ALL ? plain_op() : fetch_image(FETCH_COMPLETED);
}

static int drain(struct probe *probe)
{
	struct probe_sample sample;
	int samples = 0;

	while (probe__sample(probe, &sample))
		samples++;
	return samples;
}

/* Spins, so that no context switch of ours helps the waiting event in. */
static bool starts_running(const struct probe *probe)
{
	uint64_t start = host__now_ns();

	while (!probe__read(probe).running)
		if (host__now_ns() - start > 30000000000)
			return false;
	return true;
}

static void take_turns(struct __test_metadata *_metadata,
		       const struct side *unit, struct probe first,
		       struct probe second)
{
	struct probe_reading reading;

	ASSERT_GE(first.fd, 0);
	ASSERT_GE(second.fd, 0);
	play_many(image_for(unit), 5);
	EXPECT_EQ(5, drain(&first));
	EXPECT_EQ(0, drain(&second));
	reading = probe__read(&second);
	EXPECT_GT(reading.enabled, 0);
	EXPECT_EQ(0, reading.running);

	probe__close(&first);
	ASSERT_TRUE(starts_running(&second));
	play_many(image_for(unit), 3);
	EXPECT_EQ(3, drain(&second));
	reading = probe__read(&second);
	EXPECT_LT(reading.running, reading.enabled);
	probe__close(&second);
}

TEST_F(replay, we_wait_for_them)
{
	for (const struct side *unit = units; unit < units + 2; unit++) {
		struct probe first = open_theirs(unit, -1, 0);

		take_turns(_metadata, unit, first, open_ours(unit, -1, 0));
		first = open_theirs(unit, -1, 0);
		take_turns(_metadata, unit, first, open_ours(unit, 0, -1));
	}
}

TEST_F(replay, they_wait_for_us)
{
	for (const struct side *unit = units; unit < units + 2; unit++) {
		struct probe first = open_ours(unit, -1, 0);

		take_turns(_metadata, unit, first, open_theirs(unit, -1, 0));
		/* Their per-task events came with Linux 6.2. */
		if (host__kernel_is("6.1"))
			continue;
		first = open_ours(unit, -1, 0);
		take_turns(_metadata, unit, first, open_theirs(unit, 0, -1));
	}
}

TEST_F(anywhere, an_idle_cpu_gets_its_turn_too)
{
	struct probe theirs = open_theirs(units, -1, 1);
	struct probe ours = open_ours(units, -1, 1);

	EXPECT_EQ(0, probe__read(&ours).running);
	probe__close(&theirs);
	EXPECT_TRUE(starts_running(&ours));
}

TEST_F(anywhere, a_pinned_event_that_cannot_run_is_in_error)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);
	struct probe_reading reading;

	ASSERT_GE(open_theirs(units, -1, 0).fd, 0);
	attr.pinned = 1;
	EXPECT_EQ(0,
		  read(probe__open_cpu(attr, 0).fd, &reading, sizeof(reading)));
}

TEST_F(anywhere, a_group_that_could_never_run_is_refused)
{
	struct perf_event_attr cycles = probe__attr(OP_ALL);
	struct probe leader = open_theirs(units, -1, 0);

	EXPECT_EQ(-EINVAL, probe__open_at(cycles, -1, 0, leader.fd, 0).fd);
	leader = open_ours(units, -1, 0);
	cycles.config = 1 << 8;
	EXPECT_EQ(-EINVAL, probe__open_at(cycles, -1, 0, leader.fd, 0).fd);
}

/* On Linux 6.1 the in-tree PMUs are of the uncore kind; the model has no other. */
TEST_F(replay, an_uncore_counter_is_never_read_in_the_nmi)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_READ);
	struct perf_event_attr uncore = probe__intree_attr("ibs_fetch");
	bool is_uncore = host__kernel_is("6.1");
	struct probe leader, sibling;
	struct probe_sample sample;

	attr.read_format = PERF_FORMAT_GROUP;
	uncore.disabled = 1;
	leader = probe__open_cpu(uncore, 0);
	sibling = probe__open_at(attr, -1, 0, leader.fd, 0);
	ASSERT_GE(sibling.fd, 0);
	probe__enable(&leader, true);
	play(plain_op());
	EXPECT_EQ(!is_uncore, probe__sample(&sibling, &sample));
	probe__close(&sibling);
	probe__close(&leader);

	attr.disabled = 1;
	uncore.disabled = 0;
	leader = probe__open_cpu(attr, 0);
	ASSERT_GE(probe__open_at(uncore, -1, 0, leader.fd, 0).fd, 0);
	probe__enable(&leader, true);
	play(plain_op());
	EXPECT_EQ(!is_uncore, probe__sample(&leader, &sample));
}

#define FETCH_RUNNING (1ULL << 48 | 0x1000)

/* As the in-tree driver does, if a sample lands in the middle of its stop. */
static bool leave_fetch_unit_running(void)
{
	return host__write_msr(0, MACHINE_FETCH_CTL, FETCH_RUNNING);
}

#define SKIP_IF_STOPPED_BY_CTL2()                                        \
	do {                                                             \
		if (host__cpu_is("zen6") && host__kernel_is("7.3"))      \
			SKIP(return, "a stop by Ctl2 has no such race"); \
	} while (0)

/* Here and below, an unknown NMI fails the machine's run. */
TEST_F(replay, a_unit_that_was_left_running_fires_in_silence)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_RAW);
	struct probe ours;

	SKIP_IF_STOPPED_BY_CTL2();
	/*
	 * Right after a live sample, the NMI would pass for that one's. A period
	 * beyond the unit's longest is split, and would skip the played samples.
	 */
	attr.sample_period = host__caps() & CAP_LONG_COUNT ? 0x7fffff0 :
							     0xffff0;
	ours = probe__open_cpu(attr, 0);
	for (int i = 0; i < 8; i++) {
		/* For a second after a stop, it would pass for a late NMI. */
		if (i == 7)
			usleep(1500000);
		ASSERT_TRUE(leave_fetch_unit_running());
		play(plain_op());
		machine__hold(false);
		while (machine__counters(0).tagged[MACHINE_FETCH] <= i)
			host__work(100);
		machine__hold(true);
		host__work(1000);
	}
	EXPECT_GE(drain(&ours), 8);
	EXPECT_EQ(0, machine__peek(0, MACHINE_FETCH_CTL));
}

/* Stopping it brings a late NMI, often with Val set again but En clear. */
TEST_F(model, a_unit_that_was_left_running_gives_us_no_sample)
{
	struct perf_event_attr attr = sampling(FETCH_ALL, PERF_SAMPLE_RAW);
	struct probe_sample sample;
	struct probe ours;

	SKIP_IF_STOPPED_BY_CTL2();
	machine__set(MACHINE_LATE_NMI_ODDS, 1);
	machine__set(MACHINE_SKID, 200);
	attr.disabled = 1;
	ours = probe__open_cpu(attr, 0);
	for (int i = 0; i < 200; i++) {
		ASSERT_TRUE(leave_fetch_unit_running());
		probe__enable(&ours, true);
		probe__enable(&ours, false);
	}
	while (probe__sample(&ours, &sample))
		ASSERT_EQ(1, sample.regs[0] >> 48 & 1);
	EXPECT_EQ(0, machine__counters(0).quirks[MACHINE_ERRATUM_420]);
}

static void work_in_slices(void)
{
	for (int i = 0; i < 300; i++) {
		host__work(2000);
		usleep(2000);
	}
}

/* Only our unit counts ops, so Ctl tells whose sample it was. */
static int check_owner(struct __test_metadata *_metadata, struct probe *probe,
		       bool ours, pid_t pid)
{
	struct probe_sample sample;
	int samples = 0;

	for (; probe__sample(probe, &sample); samples++) {
		EXPECT_EQ(ours, sample.regs[0] >> 19 & 1);
		if (pid)
			EXPECT_EQ(pid, sample.pid);
	}
	return samples;
}

TEST_F(anywhere, a_task_lets_go_at_each_switch)
{
	bool per_task = !host__kernel_is("6.1");
	pid_t mine = host__spawn(work_in_slices);
	pid_t other = host__spawn(work_in_slices);
	struct probe ours = open_ours(units, mine, -1), theirs;

	machine__set(MACHINE_LATE_NMI_ODDS, 2);
	kill(mine, SIGCONT);
	while (!probe__count(&ours))
		usleep(1000);
	theirs = open_theirs(units, per_task ? other : -1, per_task ? -1 : 0);
	ASSERT_TRUE(host__finish(other));
	ASSERT_TRUE(host__finish(mine));

	EXPECT_GT(check_owner(_metadata, &ours, true, mine), per_task * 100);
	EXPECT_GT(check_owner(_metadata, &theirs, false, per_task * other),
		  100);
}

TEST_F(anywhere, each_driver_has_one_unit)
{
	struct probe ours = open_ours(&units[0], -1, 0);
	struct probe theirs = open_theirs(&units[1], -1, 0);

	host__work(1000000);
	probe__enable(&ours, false);
	probe__enable(&theirs, false);
	EXPECT_GT(check_owner(_metadata, &ours, true, 0), 100);
	EXPECT_GT(drain(&theirs), 20);
}

TEST_HARNESS_MAIN
