// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "fake-top.h"

/* IbsOpData2 and IbsOpData3 of Zen 4. */
#define FROM_REMOTE_DRAM 0x13
#define LOAD_THAT_HITS (1ULL | 3ULL << 17)
#define LOAD_THAT_MISSES \
	(LOAD_THAT_HITS | 1ULL << 7 | 1ULL << 20 | 500ULL << 32)

#define RING_BYTES (4 << 20)

void fake_top__open(struct fake_top *top, u64 span_ns)
{
	history__init(&top->history);
	top->history.span_ns = span_ns;
	top->rings.receive = history__receive;
	top->rings.receiver = &top->history;
	if (fake_rings__open(&top->rings, "ibs_op:ALL", FAKE_TOP_CPUS,
			     RING_BYTES, 0, NULL))
		abort();
	top->browser = (struct browser){ .path = "live",
					 .given_options = &top->options,
					 .view_options.limit = 500,
					 .history = &top->history };
}

void fake_top__close(struct fake_top *top)
{
	fake_rings__close(&top->rings);
	browser__exit(&top->browser);
	history__exit(&top->history);
}

static void put(struct fake_top *top, const void *start, size_t size,
		const char *name)
{
	struct sample_tail tail = { .time = top->time += 10000 };
	struct blob record = {};

	blob__add(&record, start, size);
	if (name)
		blob__add_name(&record, name);
	blob__add(&record, &tail, sizeof(tail));
	blob__end_record(&record, 0);
	if (!fake_rings__put(&top->rings, (int)(random() % FAKE_TOP_CPUS),
			     record.data))
		abort();
	blob__exit(&record);
}

void fake_top__task(struct fake_top *top, u32 type, u32 pid, u32 parent)
{
	struct perf_record_task task = { { .type = type }, pid,
					 parent,	   pid,
					 parent,	   top->time };

	put(top, &task, sizeof(task), NULL);
}

void fake_top__name(struct fake_top *top, u32 pid, const char *name)
{
	struct perf_record_comm comm = { { .type = PERF_RECORD_COMM },
					 pid,
					 pid };

	put(top, &comm, sizeof(comm), name);
}

void fake_top__map(struct fake_top *top, u32 pid, u64 start, u64 size,
		   const char *name, bool is_code)
{
	struct perf_record_mmap2 mmap = {
		.header = { .type = PERF_RECORD_MMAP2,
			    .misc = PERF_RECORD_MISC_USER |
				    (is_code ? 0 :
					       PERF_RECORD_MISC_MMAP_DATA) },
		.pid = pid,
		.tid = pid,
		.start = start,
		.len = size,
		.prot = is_code ? PROT_EXEC : PROT_READ,
		.flags = MAP_PRIVATE,
	};

	put(top, &mmap, sizeof(mmap), name);
}

void fake_top__load(struct fake_top *top, u32 pid, u64 ip, u64 address,
		    bool misses)
{
	int cpu = (int)(random() % FAKE_TOP_CPUS);
	struct fake_sample sample = fake_rings__sample(&top->rings, cpu, 0);

	sample.head.pid = pid;
	sample.head.tid = pid;
	sample.head.ip = ip;
	sample.time = top->time += 10000;
	sample.regs[IBS_REG_OP_RIP] = ip;
	sample.regs[IBS_REG_OP_LINEAR] = address;
	sample.regs[IBS_REG_OP_DATA2] = misses ? FROM_REMOTE_DRAM : 0;
	sample.regs[IBS_REG_OP_DATA3] = misses ? LOAD_THAT_MISSES :
						 LOAD_THAT_HITS;
	if (!fake_rings__put(&top->rings, cpu, &sample))
		abort();
}
