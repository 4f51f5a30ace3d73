/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tests of the module start on CPU 0 with no budget, in one of three fixtures:
 *
 * replay:   nothing is sampled but what play() gives.
 * model:    the test depends on the model's counters, its truth or its knobs.
 * anywhere: it runs on silicon too, where knobs do nothing and counters read 0.
 *
 * The register bits here are written out from AMD's definitions, so that a wrong
 * bit in include/ibs cannot cancel out.
 */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include <err.h>
#include <sys/ioctl.h>

#include <ibs/abi.h>

#include "../../machine/guest.h"
#include "harness.h"
#include "module/host.h"
#include "module/probe.h"

/* clang-format off */
#define DEFINE_FIXTURE(name, hold, on_model)		\
	FIXTURE(name) {};				\
	FIXTURE_TEARDOWN_PARENT(name)			\
	{						\
		host__restore();			\
	}						\
	FIXTURE_SETUP(name)				\
	{						\
		if (on_model && !machine__present())	\
			SKIP(return, "needs %s", #name);\
		host__pin(0);				\
		host__set_budget(0, 0);			\
		machine__hold(hold);			\
		machine__reset_counters();		\
	}
/* clang-format on */

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
DEFINE_FIXTURE(replay, true, true)
DEFINE_FIXTURE(model, false, true)
DEFINE_FIXTURE(anywhere, false, false)
#pragma GCC diagnostic pop

#define USER_IP 0x401234ULL
#define USER_DATA 0x7f0012345678ULL
#define KERNEL_ADDRESS 0xffffffff81234560ULL
#define PHYSICAL 0x12345678ULL

#define DATA_BRANCH (1ULL << 37)
#define DATA_MISPREDICTED (1ULL << 36)
#define DATA_RIP_INVALID (1ULL << 38)
#define DATA3_LOAD 0x1ULL
#define DATA3_STORE 0x2ULL
#define DATA3_ADDRESSES 0x60000ULL
#define DATA3_LINEAR_VALID 0x20000ULL
#define DATA3_MISS 0x100080ULL /* of L1 and L2 */
#define DATA2_REMOTE_DRAM 0x13
#define FETCH_COMPLETED (1ULL << 50 | 1ULL << 52)

/* Every address register is filled, whatever its valid bit says. */
static inline struct machine_image op_image(uint64_t data, uint64_t data2,
					    uint64_t data3)
{
	return (struct machine_image){
		.unit = MACHINE_OP,
		.regs = { 0, USER_IP, data, data2, data3, USER_DATA, PHYSICAL,
			  USER_IP + 0x40 },
	};
}

static inline struct machine_image fetch_image(uint64_t ctl)
{
	return (struct machine_image){ .unit = MACHINE_FETCH,
				       .regs = { ctl, USER_IP, PHYSICAL } };
}

static inline struct machine_image plain_op(void)
{
	return op_image(0, DATA2_REMOTE_DRAM, 0);
}

static inline struct machine_image remote_load(uint64_t latency)
{
	return op_image(0x00700002, DATA2_REMOTE_DRAM,
			DATA3_LOAD | DATA3_ADDRESSES | DATA3_MISS |
				latency << 32);
}

static inline void play_many(struct machine_image image, int times)
{
	while (times--)
		if (machine__queue(&image))
			errx(1, "the replay queue is full");
	if (machine__drain())
		errx(1, "the unit is not armed");
}

static inline void play(struct machine_image image)
{
	play_many(image, 1);
}

static inline struct perf_event_attr sampling(unsigned int id, uint64_t fields)
{
	struct perf_event_attr attr = probe__attr(id);

	attr.sample_type = fields;
	return attr;
}

static inline struct perf_event_attr at_period(unsigned int id, uint64_t period)
{
	struct perf_event_attr attr = probe__attr(id);

	attr.sample_period = period;
	return attr;
}

static inline struct perf_event_attr tally(struct perf_event_attr attr,
					   int kind)
{
	attr.config |= kind << 12;
	attr.sample_type = 0;
	return attr;
}

static inline bool is_sampling(const struct probe *probe)
{
	uint64_t before = probe__count(probe);

	host__work(100000);
	return probe__count(probe) > before + 5 * probe->attr.sample_period;
}

/* The errno of opening @attr. */
#define EXPECT_OPEN(errno_, attr) EXPECT_EQ(errno_, probe__refusal(attr))

/* Published estimates from real CPUs were up to 19% off. */
static inline int tolerance(int percent_on_model)
{
	return machine__present() ? percent_on_model : 25;
}

#define EXPECT_NEAR(wanted, got, percent)                    \
	do {                                                 \
		uint64_t middle = (wanted), seen = (got);    \
		uint64_t slack = middle / 100.0 * (percent); \
		EXPECT_GE(seen, middle - slack);             \
		EXPECT_LE(seen, middle + slack);             \
	} while (0)

#endif
