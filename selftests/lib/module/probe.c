// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "module/host.h"
#include "module/probe.h"
#include "oracle.h"

#define EXIT_SKIP 4
#define PAGE 4096
#define RING_SIZE (512 * 1024)

int probe__pmu_type(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type",
		 name);
	return host__read_number(path);
}

struct perf_event_attr probe__intree_attr(const char *pmu)
{
	return (struct perf_event_attr){
		.type = probe__pmu_type(pmu),
		.size = sizeof(struct perf_event_attr),
		.sample_period = PROBE_PERIOD,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

struct perf_event_attr probe__attr(unsigned int id)
{
	struct perf_event_attr attr;

	if (oracle_is_fetch(id) && !(host__caps() & CAP_FETCH))
		errx(EXIT_SKIP, "this CPU has no fetch unit");
	attr = probe__intree_attr(oracle_is_fetch(id) ? "ibs_pseudo_fetch" :
							"ibs_pseudo_op");
	attr.config1 = id << 16 | 0xf000;
	return attr;
}

struct probe probe__open_at(struct perf_event_attr attr, pid_t pid, int cpu,
			    int leader, unsigned long flags)
{
	struct probe probe = { .attr = attr };

	probe.fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags);
	if (probe.fd < 0) {
		probe.fd = -errno;
	} else if (attr.sample_type) {
		probe.page = mmap(NULL, PAGE + RING_SIZE,
				  PROT_READ | PROT_WRITE, MAP_SHARED, probe.fd,
				  0);
		if (probe.page == MAP_FAILED)
			err(1, "mapping a ring");
		/* The event ran before it had a ring. */
		ioctl(probe.fd, PERF_EVENT_IOC_RESET, 0);
	}
	return probe;
}

void probe__close(struct probe *probe)
{
	if (probe->page)
		munmap(probe->page, PAGE + RING_SIZE);
	close(probe->fd);
}

int probe__refusal(struct perf_event_attr attr)
{
	struct probe probe = probe__open(attr);

	if (probe.fd < 0)
		return -probe.fd;
	probe__close(&probe);
	return 0;
}

struct probe_reading probe__read(const struct probe *probe)
{
	struct probe_reading reading;

	if (read(probe->fd, &reading, sizeof(reading)) != sizeof(reading))
		err(1, "reading event %d", probe->fd);
	return reading;
}

void probe__enable(const struct probe *probe, bool on)
{
	if (ioctl(probe->fd,
		  on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		err(1, "switching event %d", probe->fd);
}

int probe__reject_all_by_bpf(const struct probe *probe)
{
	static const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_PERF_EVENT,
		.insn_cnt = sizeof(program) / sizeof(*program),
		.insns = (uintptr_t)program,
		.license = (uintptr_t) "GPL",
	};
	int fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	int refusal;

	if (fd < 0)
		err(1, "cannot load a BPF program");
	refusal = ioctl(probe->fd, PERF_EVENT_IOC_SET_BPF, fd) ? errno : 0;
	close(fd);
	return refusal;
}

struct cursor {
	const char *ring;
	uint64_t at;
};

static void take(struct cursor *cursor, void *to, size_t size)
{
	size_t offset = cursor->at % RING_SIZE;
	size_t first = size < RING_SIZE - offset ? size : RING_SIZE - offset;

	memcpy(to, cursor->ring + offset, first);
	memcpy((char *)to + first, cursor->ring, size - first);
	cursor->at += size;
}

static void take_list(struct cursor *cursor, uint64_t *nr, uint64_t *list)
{
	take(cursor, nr, 8);
	take(cursor, list, *nr * 8);
}

static void take_regs(struct cursor *cursor, uint64_t *regs, uint64_t mask)
{
	uint64_t abi;

	take(cursor, &abi, 8);
	for (; abi && mask; mask &= mask - 1)
		take(cursor, &regs[__builtin_ctzll(mask)], 8);
}

static void parse(struct cursor *cursor, const struct perf_event_attr *attr,
		  struct probe_sample *sample)
{
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_IP)
		take(cursor, &sample->ip, 8);
	if (type & PERF_SAMPLE_TID) {
		take(cursor, &sample->pid, 4);
		take(cursor, &sample->tid, 4);
	}
	if (type & PERF_SAMPLE_ADDR)
		take(cursor, &sample->addr, 8);
	if (type & PERF_SAMPLE_PERIOD)
		take(cursor, &sample->period, 8);
	if (type & PERF_SAMPLE_READ)
		take_list(cursor, &sample->nr_counts, sample->counts);
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_list(cursor, &sample->nr_frames, sample->frames);
	if (type & PERF_SAMPLE_RAW) {
		take(cursor, &sample->raw_size, 4);
		take(cursor, &sample->caps, 4);
		take(cursor, sample->regs, sample->raw_size - 4);
	}
	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(cursor, sample->user_regs, attr->sample_regs_user);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		take(cursor, &sample->weight, 8);
	if (type & PERF_SAMPLE_DATA_SRC)
		take(cursor, &sample->data_src, 8);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(cursor, sample->intr_regs, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		take(cursor, &sample->phys_addr, 8);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		take(cursor, &sample->data_page_size, 8);
}

bool probe__sample(struct probe *probe, struct probe_sample *sample)
{
	struct perf_event_mmap_page *page = probe->page;
	struct perf_event_header header = {};

	while (header.type != PERF_RECORD_SAMPLE) {
		struct cursor cursor = { (char *)page + PAGE, page->data_tail };
		uint64_t end;

		if (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) ==
		    cursor.at)
			return false;

		take(&cursor, &header, sizeof(header));
		end = page->data_tail + header.size;
		if (header.type == PERF_RECORD_LOST)
			errx(1, "the ring overflowed");
		if (header.type == PERF_RECORD_SAMPLE) {
			*sample = (struct probe_sample){ .misc = header.misc };
			parse(&cursor, &probe->attr, sample);
			if (cursor.at != end)
				errx(1, "a sample's size is wrong");
		}
		__atomic_store_n(&page->data_tail, end, __ATOMIC_RELEASE);
	}
	return true;
}
