// SPDX-License-Identifier: GPL-2.0
/*
 * What a sample holds.
 *
 * check: zen4@6.1,6.12
 * check-all: zen4@every zen3
 */
#include <fcntl.h>
#include <signal.h>
#include <asm/perf_regs.h>
#include <sys/wait.h>

#include "module/fixture.h"

#define MODE(sample) ((sample).misc & PERF_RECORD_MISC_CPUMODE_MASK)
#define MEMORY_FIELDS                                                  \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |         \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_PHYS_ADDR)

TEST_F(replay, a_remote_load_has_every_field)
{
	struct probe plain = probe__open(
		sampling(REMOTE_DRAM, MEMORY_FIELDS | PERF_SAMPLE_WEIGHT));
	struct probe sum = probe__open(sampling(
		LOAD_LATENCY, MEMORY_FIELDS | PERF_SAMPLE_WEIGHT_STRUCT));
	struct machine_image image = remote_load(300);
	struct probe_sample sample;

	play(image);
	ASSERT_TRUE(probe__sample(&plain, &sample));
	EXPECT_EQ(PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
		  sample.misc);
	EXPECT_EQ(USER_IP, sample.ip);
	EXPECT_EQ(getpid(), sample.pid);
	EXPECT_EQ(USER_DATA, sample.addr);
	EXPECT_EQ(PHYSICAL, sample.phys_addr);
	EXPECT_EQ(PROBE_PERIOD, sample.period);
	EXPECT_EQ(300, sample.weight);
	EXPECT_EQ(PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) |
			  PERF_MEM_S(LVL, REM_RAM1) | PERF_MEM_S(LVLNUM, RAM) |
			  PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(HOPS, 1) |
			  PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) |
			  PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, HIT),
		  sample.data_src);
	EXPECT_EQ(3,
		  sample.regs[0] >> 17 & 3); /* En and Val, or perf skips it */
	for (int reg = 1; reg < 7; reg++)
		EXPECT_EQ(image.regs[reg], sample.regs[reg]);
	EXPECT_FALSE(probe__sample(&plain, &sample));

	ASSERT_TRUE(probe__sample(&sum, &sample));
	EXPECT_EQ(300 * PROBE_PERIOD, sample.period);
	EXPECT_EQ(0x70ULL << 32 | 300, sample.weight);
}

TEST_F(replay, addresses_that_are_not_valid_are_zero_and_unread)
{
	struct probe op = probe__open(sampling(OP_ALL, MEMORY_FIELDS));
	struct probe fetch = probe__open(sampling(FETCH_ALL, MEMORY_FIELDS));
	struct probe_sample sample;

	play(plain_op());
	play(op_image(0, 0, DATA3_LOAD));
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(probe__sample(&op, &sample));
		EXPECT_EQ(0, sample.addr | sample.phys_addr);
		EXPECT_EQ(0, sample.regs[5] | sample.regs[6] | sample.regs[7]);
	}

	play(fetch_image(0));
	ASSERT_TRUE(probe__sample(&fetch, &sample));
	EXPECT_EQ(USER_IP, sample.ip);
	EXPECT_EQ(0, sample.regs[2]);
	EXPECT_EQ(0, machine__counters(0).invalid_reads);
}

TEST_F(replay, an_invalid_rip_gives_the_interrupted_one)
{
	struct probe probe = probe__open(sampling(OP_ALL, MEMORY_FIELDS));
	struct probe_sample sample;

	play(op_image(DATA_RIP_INVALID, 0, 0));
	ASSERT_TRUE(probe__sample(&probe, &sample));
	EXPECT_FALSE(sample.misc & PERF_RECORD_MISC_EXACT_IP);
	EXPECT_NE(USER_IP, sample.ip);
	EXPECT_NE(0, sample.ip);
	EXPECT_EQ(0, sample.regs[1]);
}

TEST_F(replay, the_mode_is_the_ops_not_the_nmis)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_IP);
	struct machine_image user = plain_op(), kernel = plain_op();
	struct probe_sample sample;
	struct probe only[2];

	for (int i = 0; i < 2; i++) {
		attr.exclude_kernel = !i;
		attr.exclude_user = i;
		only[i] = probe__open(attr);
	}
	user.flags = MACHINE_NMI_IN_KERNEL;
	kernel.regs[1] = KERNEL_ADDRESS;
	play(user);
	play(kernel);

	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(probe__sample(&only[i], &sample));
		EXPECT_EQ(i ? KERNEL_ADDRESS : USER_IP, sample.ip);
		EXPECT_EQ(i ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
			  MODE(sample));
		EXPECT_FALSE(probe__sample(&only[i], &sample));
	}
}

static uint64_t caller;

/* Taking its address gives this function a frame pointer. */
static __attribute__((noinline)) void make_system_calls(void)
{
	void *volatile frame = __builtin_frame_address(0);

	(void)frame;
	caller = (uint64_t)__builtin_return_address(0);
	for (int i = 0; i < 3000; i++) {
		long result = SYS_getppid;

		asm volatile("syscall"
			     : "+a"(result)
			     :
			     : "rcx", "r11", "memory");
		for (int spin = 0; spin < 100; spin++)
			asm volatile("");
	}
}

TEST_F(anywhere, call_chains_reach_the_caller_from_both_modes)
{
	struct perf_event_attr attr =
		sampling(OP_ALL, PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN);
	int samples[2] = {}, complete[2] = {}, deep = 0;
	struct probe_sample sample;
	struct probe probe;

	attr.sample_period = 4096;
	attr.disabled = 1;
	probe = probe__open(attr);
	probe__enable(&probe, true);
	make_system_calls();
	probe__enable(&probe, false);

	while (probe__sample(&probe, &sample)) {
		bool kernel = MODE(sample) == PERF_RECORD_MISC_KERNEL;
		uint64_t user = 0;

		if (!kernel)
			ASSERT_EQ(PERF_CONTEXT_USER, sample.frames[0]);
		while (sample.frames[user] != PERF_CONTEXT_USER)
			ASSERT_LT(++user, sample.nr_frames);

		samples[kernel]++;
		complete[kernel] += sample.frames[user + 2] == caller;
		deep += user >= 3;
	}
	for (int kernel = 0; kernel < 2; kernel++) {
		EXPECT_GT(samples[kernel], 50);
		EXPECT_GT(complete[kernel], samples[kernel] * 8 / 10);
	}
	EXPECT_GT(deep, samples[1] / 4);
}

TEST_F(replay, a_call_chain_keeps_to_its_limit)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_CALLCHAIN);
	struct machine_image image = plain_op();
	struct probe_sample sample;
	struct probe probe;

	attr.sample_max_stack = 1;
	probe = probe__open(attr);
	image.regs[1] = KERNEL_ADDRESS;
	play(image);
	ASSERT_TRUE(probe__sample(&probe, &sample));
	EXPECT_EQ(2, sample.nr_frames);
}

TEST_F(replay, a_bpf_program_runs_or_is_refused)
{
	struct probe probe = probe__open(sampling(OP_ALL, PERF_SAMPLE_IP));
	bool runs = host__kernel_is("6.1");
	struct probe_sample sample;

	ASSERT_EQ(runs ? 0 : EINVAL, probe__reject_all_by_bpf(&probe));
	play(plain_op());
	EXPECT_EQ(!runs, probe__sample(&probe, &sample));
}

TEST_F(replay, a_refresh_limit_ends_the_event_with_a_signal)
{
	struct probe keeps_unit = probe__open(probe__attr(OP_ALL));
	struct probe probe = probe__open(sampling(OP_ALL, PERF_SAMPLE_IP));
	struct timespec patience = { .tv_sec = 30 };
	struct probe_sample sample;
	sigset_t signals;
	siginfo_t info;

	sigemptyset(&signals);
	sigaddset(&signals, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fcntl(probe.fd, F_SETOWN, getpid());
	fcntl(probe.fd, F_SETSIG, SIGRTMIN);
	fcntl(probe.fd, F_SETFL, O_ASYNC);

	for (int limit = 1; limit <= 3; limit++) {
		int samples = 0;

		ASSERT_EQ(0, ioctl(probe.fd, PERF_EVENT_IOC_REFRESH, limit));
		for (int i = 0; i < limit; i++) {
			play(plain_op());
			ASSERT_EQ(SIGRTMIN,
				  sigtimedwait(&signals, &info, &patience));
			EXPECT_EQ(i + 1 == limit ? POLL_HUP : POLL_IN,
				  info.si_code);
		}
		play_many(plain_op(), 5);
		while (probe__sample(&probe, &sample))
			samples++;
		EXPECT_EQ(limit, samples);
	}
	EXPECT_EQ(21 * PROBE_PERIOD, probe__count(&keeps_unit));
}

/* The replayed op is at USER_IP, far from the code that is interrupted. */
TEST_F(replay, dumps_and_chains_are_of_the_interrupted_state)
{
	const uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN |
				PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR;

	for (int raw = 0; raw < 2; raw++) {
		struct perf_event_attr attr =
			sampling(OP_ALL, fields | (raw ? PERF_SAMPLE_RAW : 0));
		bool exact = raw || !host__kernel_is("6.1");
		struct probe_sample sample;
		struct probe probe;

		attr.sample_regs_user = (2 << PERF_REG_X86_IP) - 1;
		attr.sample_regs_intr = attr.sample_regs_user;
		probe = probe__open(attr);
		play(plain_op());
		ASSERT_TRUE(probe__sample(&probe, &sample));
		probe__close(&probe);

		EXPECT_NE(USER_IP, sample.frames[1]);
		EXPECT_EQ(sample.frames[1], sample.user_regs[PERF_REG_X86_IP]);
		EXPECT_EQ(sample.frames[1], sample.intr_regs[PERF_REG_X86_IP]);
		EXPECT_EQ(exact ? USER_IP : sample.frames[1], sample.ip);
		EXPECT_EQ(exact, !!(sample.misc & PERF_RECORD_MISC_EXACT_IP));
	}
}

TEST_F(replay, a_kernel_chain_starts_at_the_interrupted_ip)
{
	struct perf_event_attr attr =
		sampling(OP_ALL, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
					 PERF_SAMPLE_REGS_INTR);
	struct probe_sample sample;
	struct probe probe;
	int in_kernel = 0;

	attr.sample_regs_intr = (2 << PERF_REG_X86_IP) - 1;
	attr.sample_period = 4096;
	probe = probe__open(attr);
	machine__hold(false);
	make_system_calls();
	probe__enable(&probe, false);
	while (probe__sample(&probe, &sample)) {
		in_kernel += sample.frames[0] == PERF_CONTEXT_KERNEL;
		if (sample.frames[0] == PERF_CONTEXT_KERNEL)
			ASSERT_EQ(sample.intr_regs[PERF_REG_X86_IP],
				  sample.frames[1]);
	}
	EXPECT_GT(in_kernel, 50);
}

TEST_F(replay, exclude_self_drops_the_openers_samples_only)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);
	struct probe probe;
	pid_t child;

	attr.config |= 1 << 28;
	probe = probe__open_cpu(attr, 0);
	play_many(plain_op(), 3);
	child = fork();
	if (!child) {
		play_many(plain_op(), 2);
		_exit(0);
	}
	waitpid(child, NULL, 0);
	EXPECT_EQ(2 * PROBE_PERIOD, probe__count(&probe));
}

TEST_F(replay, a_wakeup_sends_sigio)
{
	struct perf_event_attr attr = sampling(OP_ALL, PERF_SAMPLE_IP);
	struct timespec patience = { .tv_sec = 30 };
	struct probe probe;
	sigset_t sigio;

	sigemptyset(&sigio);
	sigaddset(&sigio, SIGIO);
	sigprocmask(SIG_BLOCK, &sigio, NULL);
	attr.wakeup_events = 1;
	probe = probe__open(attr);
	fcntl(probe.fd, F_SETOWN, getpid());
	fcntl(probe.fd, F_SETFL, O_ASYNC);

	play(plain_op());
	EXPECT_EQ(SIGIO, sigtimedwait(&sigio, NULL, &patience));
}

TEST_HARNESS_MAIN
