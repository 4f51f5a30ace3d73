// SPDX-License-Identifier: GPL-2.0
/*
 * attrs COUNT SEED: open our two PMUs with random attributes, and try random
 * calls on the events that open. Each attribute starts valid and is then
 * changed in a few places, so that many get past the first check.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../machine/guest.h"
#include "dice.h"
#include "module/host.h"

#define PAGE 4096
#define KEPT_OPEN 12
#define NOBODY 65534

static int fds[KEPT_OPEN];
static struct perf_event_attr attrs[KEPT_OPEN];
static unsigned long opened, calls;

/* Powers of two and their neighbours are where the limits are. */
static uint64_t any_number(void)
{
	if (one_in(4))
		return any_bits() >> below(64);
	return (1ULL << below(one_in(4) ? 64 : 28)) + below(3) - 1;
}

static uint64_t any_term(void)
{
	unsigned int idx =
		ONE_OF(below(76), IBS_FACTS_START + below(26), below(256));

	if (one_in(8))
		return any_bits() >> 32;
	if (one_in(3))
		return IBS_TERM_EVENT(0xf000 + 0x100 * below(4) + below(0x50));
	return IBS_TERM(1 + below(4), idx, any_number() & 0xffff);
}

static uint64_t any_config_field(void)
{
	return ONE_OF(IBS_CONFIG(SUM, IBS_FACTS_START + 2 * below(12)),
		      IBS_CONFIG(SUM, below(256)), IBS_CONFIG(CYCLES, 1),
		      IBS_CONFIG(RAND_EN, 1), IBS_CONFIG(L3MISSONLY, 1),
		      IBS_CONFIG(TALLY, below(4)),
		      IBS_CONFIG(LATENCY, 64 * below(40)), 1ULL << below(64));
}

static void mutate(struct perf_event_attr *attr)
{
	uint64_t *flags = (uint64_t *)&attr->read_format + 1;
	const size_t first = offsetof(struct perf_event_attr, size);

	switch (below(10)) {
	case 0:
		attr->config ^= any_config_field();
		break;
	case 1:
		attr->config1 = any_term() | (one_in(2) ? any_term() << 32 : 0);
		break;
	case 2:
		attr->config1 |= any_term() << 32;
		attr->config2 = any_term() | (one_in(2) ? any_term() << 32 : 0);
		break;
	case 3:
		attr->freq = one_in(3);
		attr->sample_period = any_number();
		break;
	case 4:
		attr->sample_type =
			(any_bits() & any_bits() & (PERF_SAMPLE_MAX - 1)) |
			PERF_SAMPLE_PERIOD;
		attr->sample_regs_user = any_bits() & 0xff0fff;
		attr->sample_regs_intr = any_bits() & 0xff0fff;
		attr->sample_stack_user = 8 * below(512);
		break;
	case 5:
		attr->read_format = below(PERF_FORMAT_MAX);
		break;
	case 6:
		attr->exclude_kernel = true;
		attr->exclude_hv = one_in(2);
		break;
	case 7:
		/* Any bit but the type's: other PMUs are not ours to test. */
		((char *)attr)[first + below(sizeof(*attr) - first)] ^=
			1 << below(8);
		break;
	default:
		*flags ^= 1ULL << below(40);
	}
}

static int open_random(struct perf_event_attr *attr)
{
	int other = below(KEPT_OPEN), leader = one_in(4) ? fds[other] : -1;
	int cpu = one_in(2) ? -1 : (int)below(5);
	pid_t pid = cpu >= 0 && one_in(2) ? -1 : 0;
	bool unprivileged = one_in(4);
	/* The kernel reads as many bytes as attr.size says. */
	static union {
		struct perf_event_attr attr;
		char page[PAGE];
	} padded;
	int fd;

	padded.attr = leader >= 0 && one_in(2) ? attrs[other] : any_event();
	padded.attr.exclude_kernel |= unprivileged;
	for (int changes = below(6); changes; changes--)
		mutate(&padded.attr);
	*attr = padded.attr;

	if (unprivileged && seteuid(NOBODY))
		err(1, "seteuid");
	fd = syscall(SYS_perf_event_open, &padded, pid, cpu, leader,
		     one_in(16) ? below(16) : 0);
	if (unprivileged && seteuid(0))
		err(1, "seteuid");
	return fd;
}

/* Long enough for a few interrupts, with a ring that may well overflow. */
static void run_with_ring(int fd)
{
	size_t size = PAGE * (1 + (1 << below(3)));
	void *ring = mmap(NULL, size,
			  one_in(2) ? PROT_READ : PROT_READ | PROT_WRITE,
			  MAP_SHARED, fd, 0);

	host__work(6000);
	if (ring != MAP_FAILED)
		munmap(ring, size);
}

static void call_random(int slot)
{
	uint64_t buffer[256] = { any_number() };
	struct perf_event_attr changed = attrs[slot];
	int fd = fds[slot];

	calls += fd >= 0;
	switch (below(16)) {
	case 0 ... 5:
		ioctl(fd,
		      ONE_OF(PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
			     PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH,
			     PERF_EVENT_IOC_PAUSE_OUTPUT),
		      below(3));
		break;
	case 6 ... 9:
		ioctl(fd, PERF_EVENT_IOC_PERIOD, buffer);
		break;
	case 10:
		ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, fds[below(KEPT_OPEN)]);
		break;
	case 11:
		mutate(&changed);
		ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &changed);
		break;
	case 12:
		ioctl(fd,
		      ONE_OF(PERF_EVENT_IOC_ID, PERF_EVENT_IOC_SET_FILTER,
			     PERF_EVENT_IOC_SET_BPF, _IO('$', below(256))),
		      buffer);
		break;
	case 13:
		run_with_ring(fd);
		break;
	default:
		(void)!read(fd, buffer, one_in(2) ? sizeof(buffer) : below(64));
	}
}

int main(int argc, char **argv)
{
	unsigned long count;

	if (argc != 3 || !machine__present())
		errx(2, "usage, in the IBS machine: attrs COUNT SEED");
	count = strtoul(argv[1], NULL, 0);
	dice_seed = strtoull(argv[2], NULL, 0);
	memset(fds, -1, sizeof(fds));
	machine__reset_counters();

	for (unsigned long i = 0; i < count; i++) {
		struct perf_event_attr attr;
		int fd = open_random(&attr), slot = below(KEPT_OPEN);

		if (fd < 0)
			continue;
		opened++;
		close(fds[slot]);
		fds[slot] = fd;
		attrs[slot] = attr;
		call_random(slot);
		call_random(below(KEPT_OPEN));
	}
	printf("%lu opened, %lu calls, %lu interrupts\n", opened, calls,
	       machine__counters(MACHINE_ALL_CPUS).nmis);
	if (count >= 100 && (opened < count / 10 || opened == count))
		errx(1, "too few were opened, or refused, to test anything");
	return 0;
}
