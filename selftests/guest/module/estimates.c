// SPDX-License-Identifier: GPL-2.0
/*
 * Live workloads: estimates beside the true totals, frequencies, and the budget.
 *
 * check: zen4
 * check-all: zen4@all zen3
 */
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "module/fixture.h"

static struct probe open_user(unsigned int id, uint64_t period)
{
	struct perf_event_attr attr = at_period(id, period);

	attr.exclude_kernel = 1;
	return probe__open(attr);
}

static void check_estimate(struct __test_metadata *_metadata, const char *name,
			   uint64_t truth, const struct probe *probe)
{
	uint64_t estimate = probe__count(probe);

	TH_LOG("%s: estimate %lu, truth %lu, off by %+.1f%%", name, estimate,
	       truth, 100.0 * estimate / truth - 100);
	EXPECT_NEAR(truth, estimate, tolerance(5));
}

#define PHASE 32000000

/*
 * Long phases, each mostly one kind of op, keep the sampling error far below
 * the 5%, so that what is measured is bias.
 */
static void load_then_store(void)
{
	static volatile long cell;

	for (int i = 0; i < PHASE / 32; i++)
		asm volatile(".rept 32; add %0, %%rax; .endr"
			     :
			     : "m"(cell)
			     : "rax");
	for (int i = 0; i < PHASE / 32; i++)
		asm volatile(".rept 32; movq $1, %0; .endr" : "=m"(cell));
}

TEST_F(anywhere, estimates_match_the_instructions_of_a_loop)
{
	struct probe loads = open_user(LOADS, 16384);
	struct probe stores = open_user(STORES, 16384);

	load_then_store();
	check_estimate(_metadata, "loads", PHASE, &loads);
	check_estimate(_metadata, "stores", PHASE, &stores);
}

TEST_F(model, estimates_are_within_5_percent)
{
	struct probe ops = open_user(OP_ALL, 16384);
	struct probe loads = open_user(LOADS, 16384);
	struct probe stores = open_user(STORES, 16384);
	struct probe fetches = open_user(FETCH_ALL, 16384);
	struct machine_truth truth;

	machine__truth_start(MACHINE_THIS_PROCESS);
	for (int i = 0; i < 3; i++) {
		load_then_store();
		host__work(1000000);
	}
	truth = machine__truth_stop();

	check_estimate(_metadata, "ops", truth.ops, &ops);
	check_estimate(_metadata, "loads", truth.loads, &loads);
	check_estimate(_metadata, "stores", truth.stores, &stores);
	check_estimate(_metadata, "fetches", truth.fetches, &fetches);
}

static void yield_for_ever(void)
{
	for (;;)
		sched_yield();
}

/* Enough to keep the sampling error well inside what the bias leaves of the 5%. */
#define SLICES 60000

/* Returns the ops that it ran. Lengths that vary keep the samples out of step. */
static uint64_t run_in_slices(int slices, uint64_t least, uint64_t most)
{
	uint64_t ops = 0;

	while (slices--) {
		ops += host__run_ops(least + slices * 997ULL % (most - least));
		sched_yield();
	}
	return ops;
}

TEST_F(anywhere, slices_shorter_than_the_period_are_sampled)
{
	pid_t rival = host__spawn(yield_for_ever);
	struct probe ops = open_user(OP_ALL, 16384);
	struct rusage usage;
	uint64_t truth;

	kill(rival, SIGCONT);
	truth = run_in_slices(SLICES, 16384 / 3, 16384 / 2);
	kill(rival, SIGKILL);

	check_estimate(_metadata, "ops in short slices", truth, &ops);
	getrusage(RUSAGE_SELF, &usage);
	EXPECT_GT(usage.ru_nivcsw, SLICES * 3 / 4);
}

static void work_and_yield_for_ever(void)
{
	for (;;) {
		host__work(2000);
		sched_yield();
	}
}

/* Each switch changes the unit's period, and the long one spans both slices. */
TEST_F(anywhere, a_task_beside_a_slower_cpu_event_is_not_charged_for_others)
{
	pid_t rival = host__spawn(work_and_yield_for_ever);
	struct probe cpu = probe__open_cpu(at_period(OP_ALL, 8 * 16384), 0);
	struct probe ops = open_user(OP_ALL, 16384);
	uint64_t truth;

	ASSERT_GE(cpu.fd, 0);
	kill(rival, SIGCONT);
	truth = run_in_slices(1000, 40000, 60000);
	kill(rival, SIGKILL);
	/* Few samples will do: the fault that this guards against is gross. */
	EXPECT_NEAR(truth, probe__count(&ops), tolerance(10));
}

/* Runs for @ms, and returns the NMIs a second. */
static uint64_t interrupt_rate(unsigned int ms)
{
	uint64_t start = host__now_ns(), nmis = host__nmis();

	while (host__now_ns() - start < ms * 1000000ULL)
		host__work(5000);
	nmis = host__nmis() - nmis;
	return nmis * 1000000000 / (host__now_ns() - start);
}

static uint64_t sum_periods(struct probe *probe)
{
	struct probe_sample sample;
	uint64_t sum = 0;

	while (probe__sample(probe, &sample))
		sum += sample.period;
	return sum;
}

/*
 * The bounds allow for a busy host. A period steered by the filtered count would
 * fall to 4096, and give thousands of interrupts a second.
 */
TEST_F(anywhere, a_frequency_is_interrupts_whatever_the_filter)
{
	static const unsigned int ids[] = { OP_ALL, REMOTE_DRAM, LOAD_LATENCY };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		struct perf_event_attr attr =
			sampling(ids[i], PERF_SAMPLE_PERIOD);
		struct probe probe;
		uint64_t rate;

		attr.freq = attr.disabled = 1;
		attr.sample_freq = 500;
		probe = probe__open(attr);
		probe__enable(&probe, true);
		interrupt_rate(100);
		rate = interrupt_rate(1000);
		probe__enable(&probe, false);

		TH_LOG("event %x: %lu interrupts a second", ids[i], rate);
		EXPECT_LE(rate, 650);
		EXPECT_GE(rate, 100);
		EXPECT_EQ(probe__count(&probe), sum_periods(&probe));
		probe__close(&probe);
	}
}

static void open_rejecting_everything(struct __test_metadata *_metadata,
				      unsigned int id)
{
	struct perf_event_attr attr = at_period(id, 4096);

	attr.config1 = 0x00004000; /* below 0 */
	ASSERT_GE(probe__open_cpu(attr, 0).fd, 0);
}

TEST_F(anywhere, the_budget_holds_when_everything_is_rejected)
{
	uint64_t unlimited, limit, limited;

	open_rejecting_everything(_metadata, OP_ALL);
	open_rejecting_everything(_metadata, FETCH_ALL);
	unlimited = interrupt_rate(300);

	/* On silicon even the longest fetch period gives over 300 a second. */
	limit = MAX(300, unlimited / 20);
	host__set_budget(limit, 0);
	interrupt_rate(200);
	limited = interrupt_rate(2000);

	TH_LOG("%lu interrupts a second, then %lu", unlimited, limited);
	EXPECT_GT(unlimited, 2 * limit);
	EXPECT_LE(limited, limit * 11 / 10);
	EXPECT_GT(limited, 0);
}

static uint64_t ops_an_interrupt(struct probe *ops)
{
	uint64_t count, nmis;

	host__work(200000 * host__scale());
	count = probe__count(ops);
	nmis = host__nmis();
	host__work(400000 * host__scale());
	count = probe__count(ops) - count;
	return count / (host__nmis() - nmis ?: 1);
}

TEST_F(anywhere, a_costly_handler_lengthens_the_period)
{
	struct probe ops = probe__open(at_period(OP_ALL, 4096));

	for (int i = 0; i < 100; i++)
		ASSERT_GE(probe__open(at_period(OP_ALL, 4096)).fd, 0);

	EXPECT_NEAR(4096, ops_an_interrupt(&ops), 10);
	host__set_budget(0, 2);
	EXPECT_GT(ops_an_interrupt(&ops), 4 * 4096);
}

/* On silicon, output costs too little beside the rest of the handler to stand out. */
TEST_F(model, so_does_costly_output_on_few_interrupts)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_STACK_USER);
	struct probe ops = probe__open(at_period(OP_ALL, 16384));

	attr.sample_period = 8 * 16384;
	attr.sample_stack_user = 1024;
	for (int i = 0; i < 32; i++)
		ASSERT_GE(probe__open(attr).fd, 0);

	EXPECT_NEAR(16384, ops_an_interrupt(&ops), 10);
	host__set_budget(0, 10);
	EXPECT_GT(ops_an_interrupt(&ops), 2 * 16384);
}

TEST_F(anywhere, counts_stay_true_over_the_budget)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_PERIOD);
	uint64_t truth, nmis = host__nmis();
	struct probe ops;

	host__set_budget(300, 0);
	attr.sample_period = 4096;
	attr.exclude_kernel = attr.disabled = 1;
	ops = probe__open(attr);

	probe__enable(&ops, true);
	truth = host__run_ops(200000000 * host__scale());
	probe__enable(&ops, false);

	EXPECT_LT(host__nmis() - nmis, truth / 8192);
	EXPECT_NEAR(truth, probe__count(&ops), tolerance(10));
	EXPECT_EQ(probe__count(&ops), sum_periods(&ops));
}

TEST_HARNESS_MAIN
