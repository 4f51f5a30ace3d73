// SPDX-License-Identifier: GPL-2.0
/*
 * exclude_guest, with a KVM guest, and exclude_idle.
 *
 * check: zen4
 * check-all: zen4@all
 */
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/mman.h>

#include "module/fixture.h"

#define GUEST_OPS (200 * 0x10000)

/* In real mode: 200 times, count CX down from 0x10000; then halt. */
static const uint8_t guest_code[] = {
	0xbb, 200,  0, /* mov $200, %bx */
	0xe2, 0xfe, /* 1: loop 1b */
	0x4b, /* dec %bx */
	0x75, 0xfb, /* jnz 1b */
	0xf4, /* hlt */
};

static int create_vcpu(void)
{
	int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region memory = {
		.guest_phys_addr = 0xfffff000,
		.memory_size = 4096,
		.userspace_addr = (uintptr_t)page,
	};

	/* Where a CPU starts after reset. */
	memcpy((char *)page + 0xff0, guest_code, sizeof(guest_code));
	if (ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory))
		err(1, "creating a guest");
	return ioctl(vm, KVM_CREATE_VCPU, 0);
}

TEST_F(anywhere, a_guests_ops_count_only_if_asked_for)
{
	struct perf_event_attr attr = probe__attr(OP_ALL);
	struct probe all, host_only, chains;
	struct probe_sample sample;
	int in_guest = 0;
	int vcpu;

	if (machine__present())
		ASSERT_EQ(
			0,
			system("for ko in *.ko; do insmod $ko || exit; done"));
	if (!machine__present() && access("/dev/kvm", W_OK))
		SKIP(return, "there is no /dev/kvm");
	vcpu = create_vcpu();
	all = probe__open(attr);
	chains = probe__open(sampling(OP_ALL, PERF_SAMPLE_CALLCHAIN));
	attr.exclude_guest = 1;
	host_only = probe__open(attr);

	ASSERT_EQ(0, ioctl(vcpu, KVM_RUN, 0));
	probe__enable(&all, false);
	probe__enable(&host_only, false);
	EXPECT_NEAR(GUEST_OPS, probe__count(&all) - probe__count(&host_only),
		    tolerance(15));

	while (probe__sample(&chains, &sample)) {
		if ((sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) <
		    PERF_RECORD_MISC_GUEST_KERNEL)
			continue;
		in_guest++;
		ASSERT_EQ(0, sample.nr_frames);
	}
	EXPECT_GT(in_guest, GUEST_OPS / PROBE_PERIOD / 2);
}

TEST_F(anywhere, the_idle_tasks_ops_count_only_if_asked_for)
{
	struct perf_event_attr attr = at_period(OP_ALL, 4096);
	struct probe all, busy;

	attr.exclude_idle = 1;
	busy = probe__open_cpu(attr, 0);
	attr.exclude_idle = 0;
	all = probe__open_cpu(attr, 0);

	for (int i = 0; i < 500; i++)
		usleep(2000);
	probe__enable(&all, false);
	probe__enable(&busy, false);
	EXPECT_GT(probe__count(&busy), 0);
	EXPECT_GT(probe__count(&all), probe__count(&busy) + 50 * 4096);
}

TEST_HARNESS_MAIN
