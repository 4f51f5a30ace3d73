// SPDX-License-Identifier: GPL-2.0
/*
 * First intervals, hardware filters, and modes that take turns, against the
 * model's true counts.
 *
 * check: zen4
 * check-all: zen4@every zen5 zen6
 */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>

#include <ibs/types.h>

#include "module/fixture.h"

#define L3MISSONLY (1 << 10)
#define SHORT_TURNS (1 << 11)
#define DRAM_LOADS_TERM 0x00202084 /* the source fact has the DRAM bit */
#define ARRAY_BYTES (16 << 20)

static struct perf_event_attr user_attr(unsigned int id, uint64_t config,
					uint64_t period)
{
	struct perf_event_attr attr = at_period(id, period);

	attr.config = config;
	attr.exclude_kernel = 1;
	return attr;
}

static struct perf_event_attr dram_loads(uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = user_attr(OP_ALL, config, period);

	attr.config1 = DRAM_LOADS_TERM;
	return attr;
}

static uint64_t true_dram_loads(struct machine_truth truth)
{
	return truth.sources[MACHINE_LOCAL_DRAM] +
	       truth.sources[MACHINE_REMOTE_DRAM];
}

static const volatile char *array(void)
{
	static char *bytes;

	if (!bytes)
		bytes = mmap(NULL, ARRAY_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	return bytes;
}

/* About one op in 6 is a load from DRAM. */
static void miss(uint64_t loads)
{
	const volatile char *bytes = array();
	static size_t at;

	for (size_t end = at + loads * 64; at < end; at += 64)
		(void)bytes[at % ARRAY_BYTES];
}

/*
 * Within 5%, beyond three standard deviations of samples that weigh @weight.
 *
 * A loaded host tends to deschedule QEMU just after a timer, which is when a
 * short turn runs. The guest then does up to a quarter less work in that turn,
 * with or without the module, so the count of short turns may be that low.
 */
static void expect_true(struct __test_metadata *_metadata, const char *name,
			uint64_t truth, const struct probe *probe,
			double weight)
{
	double bound = 0.05 * truth + 3 * sqrt(truth * weight);
	double stalled = probe->attr.config & SHORT_TURNS ? truth / 4 : 0;
	double count = probe__count(probe);

	TH_LOG("%s: %.0f for a true %lu, %+.1f%%", name, count, truth,
	       100 * count / truth - 100);
	EXPECT_GT(truth, 100 * weight);
	EXPECT_LE((long)count, (long)(truth + bound));
	EXPECT_GE((long)count, (long)(truth - bound - stalled));
}

static void *loop_of_four_ops(void *rounds)
{
	static long cell;

	asm volatile("1: mov %1, %%rax; nop; dec %0; jnz 1b"
		     : "+r"(rounds)
		     : "m"(cell)
		     : "rax");
	return NULL;
}

TEST_F(anywhere, threads_shorter_than_a_period_are_not_in_step_with_their_loop)
{
	struct perf_event_attr attr = user_attr(LOADS, 0, 65536);
	struct probe loads;
	pthread_t thread;

	attr.inherit = 1;
	loads = probe__open(attr);
	for (int i = 0; i < 1000; i++) {
		ASSERT_EQ(0, pthread_create(&thread, NULL, loop_of_four_ops,
					    (void *)10000));
		pthread_join(thread, NULL);
	}
	expect_true(_metadata, "loads", 10000000, &loads, 65536);
}

TEST_F(model, max_cnt_is_the_period_from_the_start)
{
	struct perf_event_attr attr = dram_loads(L3MISSONLY, 32768);
	uint64_t odd_starts = 0;

	machine__hold(true);
	for (int i = 0; i < 40; i++) {
		struct probe probe = probe__open(attr);
		uint64_t ctl = machine__peek(0, MACHINE_OP_CTL);

		EXPECT_EQ(32768 / 16, ctl & 0xffff);
		odd_starts += ctl >> 32 & 1;
		probe__close(&probe);
	}
	EXPECT_GT(odd_starts, 0);
}

TEST_F(model, a_fetch_filter_has_rand_en)
{
	struct probe probe =
		probe__open(user_attr(FETCH_ALL, L3MISSONLY, 4096));

	ASSERT_GE(probe.fd, 0);
	play(fetch_image(FETCH_COMPLETED | 1ULL << 61));
	EXPECT_EQ(1, machine__peek(0, MACHINE_FETCH_CTL) >> 57 & 1);
}

/* A CPU-wide filtered event, and a task's own unfiltered one. */
TEST_F(model, two_modes_each_get_a_true_count)
{
	struct probe_reading reading;
	struct probe filtered, all;
	struct machine_truth truth;

	array();
	filtered = probe__open_cpu(dram_loads(L3MISSONLY, 8192), 0);
	all = probe__open(user_attr(OP_ALL, 0, 65536));
	machine__truth_start(MACHINE_ALL_PROCESSES);
	miss(30000000);
	truth = machine__truth_stop();

	expect_true(_metadata, "filtered", true_dram_loads(truth), &filtered,
		    2 * 8192);
	expect_true(_metadata, "unfiltered", truth.ops, &all, 2 * 65536);
	reading = probe__read(&all);
	EXPECT_EQ(reading.enabled, reading.running);
}

static void yield_for_ever(void)
{
	for (;;)
		sched_yield();
}

TEST_F(model, short_turns_serve_a_task_that_runs_briefly)
{
	pid_t rival = host__spawn(yield_for_ever);
	struct probe filtered, all, interrupts;
	struct machine_truth truth;

	array();
	filtered = probe__open(dram_loads(L3MISSONLY, 8192));
	all = probe__open(user_attr(OP_ALL, SHORT_TURNS, 16384));
	interrupts = probe__open(tally(all.attr, IBS_TALLY_KEPT));
	kill(rival, SIGCONT);
	machine__truth_start(MACHINE_THIS_PROCESS);
	for (int i = 0; i < 12000; i++) {
		miss(3000 + i % 700);
		sched_yield();
	}
	truth = machine__truth_stop();
	kill(rival, SIGKILL);

	expect_true(_metadata, "filtered", true_dram_loads(truth), &filtered,
		    8192);
	expect_true(_metadata, "short turns", truth.ops, &all, 16 * 16384);
	EXPECT_EQ(probe__count(&all), probe__count(&interrupts) * 16 * 16384);
}

/* With frames of a fixed length, the short turn would always hit, or always miss. */
TEST_F(model, short_turns_do_not_beat_with_a_periodic_workload)
{
	struct probe filtered =
		probe__open_cpu(dram_loads(L3MISSONLY, 8192), 0);
	struct probe stores =
		probe__open_cpu(user_attr(STORES, SHORT_TURNS, 8192), 0);
	uint64_t start = host__now_ns(), now;
	struct machine_truth truth;
	static volatile long cell;

	ASSERT_GE(filtered.fd, 0);
	machine__truth_start(MACHINE_ALL_PROCESSES);
	while ((now = host__now_ns() - start) < 12000000000) {
		if (now % 8000000 >= 4000000)
			host__run_ops(10000);
		else
			for (int i = 0; i < 300; i++)
				asm volatile(".rept 32; movq $1, %0; .endr"
					     : "=m"(cell));
	}
	truth = machine__truth_stop();
	/* Each of about 375 turns is one draw, whatever samples it holds. */
	expect_true(_metadata, "stores", truth.stores, &stores,
		    truth.stores / 375.0);
}

TEST_F(model, the_longest_dead_time_costs_under_5_percent)
{
	struct machine_truth truth;
	struct probe filtered;

	array();
	machine__set(MACHINE_LONGEST_DEAD_TIME, 1);
	filtered = probe__open(dram_loads(L3MISSONLY, 8192));
	machine__truth_start(MACHINE_THIS_PROCESS);
	miss(30000000);
	truth = machine__truth_stop();
	expect_true(_metadata, "filtered", true_dram_loads(truth), &filtered,
		    8192);
}

#define BUDGET 1000

TEST_F(model, the_budget_holds_when_a_quiet_program_turns_memory_bound)
{
	struct perf_event_attr attr = dram_loads(L3MISSONLY, 4096);
	uint64_t times[4096], most = 0;
	size_t nr = 0;

	array();
	host__set_budget(BUDGET, 0);
	ASSERT_GE(probe__open(attr).fd, 0);
	for (int phase = 0; phase < 10; phase++) {
		host__run_ops(20000000);
		for (uint64_t end = host__now_ns() + 100000000;
		     host__now_ns() < end;) {
			uint64_t tagged =
				machine__counters(0).tagged[MACHINE_OP];

			miss(300);
			if (machine__counters(0).tagged[MACHINE_OP] > tagged &&
			    nr < ARRAY_SIZE(times))
				times[nr++] = host__now_ns();
		}
	}
	/* At this low a budget, 50 ms hold as many interrupts as 2 ms by default. */
	for (size_t first = 0, last = 0; last < nr; last++) {
		while (times[last] - times[first] > 50000000)
			first++;
		most = MAX(most, last - first + 1);
	}
	TH_LOG("at most %lu interrupts in 50 ms, of %zu", most, nr);
	EXPECT_GT(nr, 100);
	EXPECT_LE(most, BUDGET / 20);
}

TEST_F(anywhere, a_pinned_event_takes_no_turns)
{
	struct perf_event_attr attr = user_attr(OP_ALL, 0, 65536);
	struct probe pinned, other;

	attr.pinned = 1;
	pinned = probe__open_cpu(attr, 0);
	other = probe__open_cpu(dram_loads(L3MISSONLY, 8192), 0);
	EXPECT_TRUE(is_sampling(&pinned));
	EXPECT_EQ(0, probe__read(&other).running);
}

TEST_F(anywhere, an_exclusive_group_has_the_unit_to_itself)
{
	struct perf_event_attr attr = user_attr(OP_ALL, 0, 65536);
	struct probe leader, member, other;

	attr.exclusive = attr.disabled = 1;
	leader = probe__open_cpu(attr, 0);
	attr.exclusive = attr.disabled = 0;
	member = probe__open_at(attr, -1, 0, leader.fd, 0);
	probe__enable(&leader, true);
	other = probe__open(attr);
	EXPECT_TRUE(is_sampling(&member));
	EXPECT_EQ(0, probe__count(&other));
}

TEST_F(model, anyone_gets_short_periods_under_a_filter_while_there_is_a_budget)
{
	struct probe probe;
	uint64_t period;

	host__set_budget(25000, 25);
	host__become_nobody();
	EXPECT_OPEN(EINVAL, dram_loads(0, 8192));
	probe = probe__open(dram_loads(L3MISSONLY, 8192));
	ASSERT_GE(probe.fd, 0);

	/* The budget may lengthen it, by the rate that it has measured. */
	period = (machine__peek(0, MACHINE_OP_CTL) & 0xffff) * 16;
	EXPECT_GE(period, 8192);
	EXPECT_LT(period, 65536);
}

TEST_F(model, but_not_without_one)
{
	host__become_nobody();
	ASSERT_GE(probe__open(dram_loads(L3MISSONLY, 8192)).fd, 0);
	EXPECT_EQ(65536 / 16, machine__peek(0, MACHINE_OP_CTL) & 0xffff);
}

TEST_HARNESS_MAIN
