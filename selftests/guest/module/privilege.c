// SPDX-License-Identifier: GPL-2.0
/*
 * An ordinary user at perf_event_paranoid 2, and what they must not learn.
 *
 * check: zen4@6.1,6.12
 * check-all: zen4@all zen3
 */
#include <asm/perf_regs.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "module/fixture.h"

#define FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)
/* The general registers, IP and CS; not the data segments. */
#define REGS 0xff0fffULL

static struct perf_event_attr as_user(unsigned int id, uint64_t fields)
{
	struct perf_event_attr attr = sampling(id, fields);

	attr.exclude_kernel = 1;
	return attr;
}

static struct perf_event_attr with_everything(unsigned int id)
{
	struct perf_event_attr attr = as_user(
		id, FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			    PERF_SAMPLE_REGS_INTR);

	attr.sample_regs_user = attr.sample_regs_intr = REGS;
	attr.sample_max_stack = 4;
	/* Newer kernels insist on it. On 6.1 it is up to the module. */
	attr.exclude_callchain_kernel = !host__kernel_is("6.1");
	return attr;
}

/* Small negative numbers are not addresses. */
static bool in_kernel(uint64_t value)
{
	return value >> 47 == 0x1ffff && value < -(1ULL << 20);
}

static void check_no_kernel(struct __test_metadata *_metadata,
			    const struct probe_sample *sample)
{
	ASSERT_EQ(PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
		  sample->misc);
	ASSERT_FALSE(in_kernel(sample->ip) || in_kernel(sample->addr));
	ASSERT_EQ(PERF_CONTEXT_USER, sample->frames[0]);
	ASSERT_EQ(3, sample->intr_regs[PERF_REG_X86_CS] & 3);
	for (size_t i = 0; i < ARRAY_SIZE(sample->user_regs); i++)
		ASSERT_FALSE(in_kernel(sample->user_regs[i]) ||
			     in_kernel(sample->intr_regs[i]));
	ASSERT_FALSE(in_kernel(sample->regs[1]) || in_kernel(sample->regs[5]) ||
		     in_kernel(sample->regs[7]));
}

TEST_F(anywhere, a_user_profiles_their_process_and_sees_no_kernel)
{
	struct probe_sample sample;
	struct probe probe;
	int samples = 0;

	machine__set(MACHINE_SKID, 200);
	host__become_nobody();
	probe = probe__open(with_everything(OP_ALL));
	ASSERT_GE(probe.fd, 0);

	for (int i = 0; i < 30000; i++) {
		host__work(10);
		getppid();
	}
	probe__enable(&probe, false);
	for (; probe__sample(&probe, &sample); samples++) {
		check_no_kernel(_metadata, &sample);
		ASSERT_EQ(0, sample.regs[6]);
	}
	EXPECT_GT(samples, 50);
}

TEST_F(replay, kernel_addresses_reach_neither_samples_nor_counts)
{
	/* In turn: RIP, data address and branch target. */
	static const int regs[] = { 1, 5, 7 };
	struct probe op, fetch, seen;
	struct probe_sample sample;
	struct machine_image image;

	host__become_nobody();
	op = probe__open(as_user(OP_ALL, FIELDS));
	seen = probe__open(tally(as_user(OP_ALL, 0), IBS_TALLY_SEEN));
	fetch = probe__open(as_user(FETCH_ALL, FIELDS));

	for (size_t i = 0; i < ARRAY_SIZE(regs); i++) {
		image = op_image(DATA_BRANCH, 0, DATA3_LOAD | DATA3_ADDRESSES);
		image.regs[regs[i]] = KERNEL_ADDRESS;
		play(image);
	}
	/* With no RIP, there is no telling whose op it was. */
	play(op_image(DATA_RIP_INVALID, 0, 0));
	image = fetch_image(FETCH_COMPLETED);
	image.regs[1] = KERNEL_ADDRESS;
	play(image);

	EXPECT_FALSE(probe__sample(&op, &sample));
	EXPECT_FALSE(probe__sample(&fetch, &sample));
	EXPECT_EQ(0, probe__count(&op) + probe__count(&fetch));
	EXPECT_EQ(0, probe__count(&seen));

	/* A stale kernel address is no reason to lose a sample. */
	image = plain_op();
	image.regs[5] = image.regs[7] = KERNEL_ADDRESS;
	play(image);
	ASSERT_TRUE(probe__sample(&op, &sample));
	EXPECT_EQ(0, sample.addr | sample.regs[5] | sample.regs[7]);
}

TEST_F(replay, physical_addresses_are_scrubbed_for_that_user_only)
{
	struct probe root = probe__open(as_user(OP_ALL, FIELDS)), op, fetch;
	struct probe_sample sample;

	host__become_nobody();
	op = probe__open(as_user(OP_ALL, FIELDS));
	fetch = probe__open(as_user(FETCH_ALL, FIELDS));
	play(remote_load(100));
	play(fetch_image(FETCH_COMPLETED));

	ASSERT_TRUE(probe__sample(&op, &sample));
	EXPECT_EQ(0, sample.regs[6]);
	EXPECT_EQ(DATA3_ADDRESSES, sample.regs[4] & DATA3_ADDRESSES);
	ASSERT_TRUE(probe__sample(&fetch, &sample));
	EXPECT_EQ(0, sample.regs[2]);
	ASSERT_TRUE(probe__sample(&root, &sample));
	EXPECT_EQ(PHYSICAL, sample.regs[6]);
	EXPECT_OPEN(EACCES, as_user(OP_ALL, PERF_SAMPLE_PHYS_ADDR));
}

/* Or the user could find that address, by what they map. */
TEST_F(replay, a_fetch_tells_nothing_of_anothers_data_address)
{
	struct probe root = probe__open(sampling(OP_ALL, FIELDS)), fetch;
	struct machine_image image = remote_load(100);
	struct probe_sample sample;

	host__become_nobody();
	fetch = probe__open(as_user(FETCH_ALL, PERF_SAMPLE_DATA_PAGE_SIZE));
	image.regs[5] = (uintptr_t)&image;
	play(image);
	play(fetch_image(FETCH_COMPLETED));

	ASSERT_TRUE(probe__sample(&root, &sample));
	ASSERT_TRUE(probe__sample(&fetch, &sample));
	EXPECT_EQ(0, sample.data_page_size);
}

TEST_F(replay, an_nmi_inside_the_kernel_shows_user_registers)
{
	struct machine_image image = plain_op();
	struct probe_sample sample;
	struct probe probe;

	host__become_nobody();
	probe = probe__open(with_everything(OP_ALL));
	image.flags = MACHINE_NMI_IN_KERNEL;
	play_many(image, 20);

	for (int i = 0; i < 20; i++) {
		ASSERT_TRUE(probe__sample(&probe, &sample));
		check_no_kernel(_metadata, &sample);
		EXPECT_EQ(USER_IP, sample.ip);
	}
}

static bool is_address_byte(bool fetch, int idx)
{
	return fetch ? idx >= 8 && idx < 24 :
		       (idx >= 8 && idx < 16) || idx >= 40;
}

TEST_F(anywhere, no_term_or_sum_reads_an_address)
{
	host__become_nobody();
	for (int fetch = 0; fetch < 2; fetch++) {
		for (int idx = 1; idx < (fetch ? 31 : 63); idx++) {
			struct perf_event_attr attr =
				as_user(fetch ? FETCH_ALL : OP_ALL, 0);
			bool byte = is_address_byte(fetch, idx);
			bool word = byte || is_address_byte(fetch, idx + 1);

			for (int type = 1; type <= 4; type++) {
				attr.config1 = 0x01010000 | type << 12 | idx;
				EXPECT_OPEN((type == 1 ? byte : word) * EACCES,
					    attr);
			}
			attr.config1 = 0;
			attr.config = idx;
			EXPECT_OPEN(word * EACCES, attr);
		}
	}
}

static void play_remote_load(void)
{
	play(remote_load(100));
}

TEST_F(replay, a_child_keeps_its_parents_verdict)
{
	struct perf_event_attr attr = as_user(OP_ALL, FIELDS);
	struct probe_sample sample;
	struct probe probe;

	/* Opened without privilege, and forked with it. */
	attr.inherit = 1;
	host__write_number("/proc/sys/kernel/perf_event_paranoid", 2);
	ASSERT_EQ(0, seteuid(65534));
	probe = probe__open_at(attr, 0, 0, -1, 0);
	ASSERT_EQ(0, seteuid(0));

	ASSERT_TRUE(host__finish(host__spawn(play_remote_load)));
	ASSERT_TRUE(probe__sample(&probe, &sample));
	EXPECT_EQ(0, sample.regs[6]);
}

TEST_F(anywhere, the_period_floor_is_higher)
{
	struct perf_event_attr attr = as_user(OP_ALL, 0);
	uint64_t period = 65535;
	struct probe probe;

	host__become_nobody();
	attr.sample_period = period;
	EXPECT_OPEN(EINVAL, attr);

	probe = probe__open(as_user(OP_ALL, 0));
	EXPECT_EQ(-1, ioctl(probe.fd, PERF_EVENT_IOC_PERIOD, &period));
}

/* Silicon is so fast that no frequency which the kernel allows comes near the floor. */
TEST_F(model, a_frequency_does_not_get_under_the_floor)
{
	struct perf_event_attr attr = as_user(OP_ALL, 0);
	uint64_t nmis = host__nmis();

	host__become_nobody();
	attr.freq = 1;
	attr.sample_freq = 50000;
	ASSERT_GE(probe__open(attr).fd, 0);
	host__work(400000);
	EXPECT_LT(host__nmis() - nmis, 400000 * 40 / 65536);
}

TEST_F(replay, users_cannot_take_every_place)
{
	struct perf_event_attr attr = as_user(OP_ALL, 0);
	struct probe probes[300], root;
	int running = 0;

	host__write_number("/proc/sys/kernel/perf_event_paranoid", 2);
	ASSERT_EQ(0, seteuid(65534));
	attr.disabled = attr.pinned = 1;
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = probe__open(attr);
	ASSERT_EQ(0, seteuid(0));
	prctl(PR_TASK_PERF_EVENTS_ENABLE);

	root = probe__open_cpu(probe__attr(OP_ALL), 0);
	play(plain_op());
	EXPECT_EQ(PROBE_PERIOD, probe__count(&root));
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		struct probe_reading reading;

		/* A pinned event that found no place reads as empty. */
		running += read(probes[i].fd, &reading, sizeof(reading)) > 0;
	}
	EXPECT_EQ(256, running);
}

static __attribute__((noinline)) void rival_work(void)
{
	for (;;) {
		for (int i = 0; i < 2000; i++)
			asm volatile("nop");
		sched_yield();
	}
}

/* The NMI is made so late that it often crosses a context switch. */
TEST_F(anywhere, another_tasks_sample_is_not_ours)
{
	struct probe cpu = probe__open_cpu(at_period(OP_ALL, 16384), 0), mine;
	struct perf_event_attr attr = as_user(OP_ALL, PERF_SAMPLE_IP);
	pid_t rival = host__spawn(rival_work);
	struct probe_sample sample;
	int samples = 0;

	ASSERT_GE(cpu.fd, 0);
	machine__set(MACHINE_SKID, 8000);
	/* Only a sample's NMI is delayed, not one that follows a stop. */
	machine__set(MACHINE_LATE_NMI_ODDS, 0);
	attr.sample_period = 16384;
	mine = probe__open(attr);
	kill(rival, SIGCONT);
	for (int i = 0; i < 2000; i++) {
		host__work(300);
		sched_yield();
	}
	kill(rival, SIGKILL);

	for (; probe__sample(&mine, &sample); samples++)
		ASSERT_GT(sample.ip - (uintptr_t)rival_work, 48);
	EXPECT_GT(samples, 50);
}

TEST_HARNESS_MAIN
