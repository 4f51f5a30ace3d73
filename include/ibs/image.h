/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sample image of abi.h. It is lazy: a register is read, and a fact
 * decoded, when it is asked for and its cell is not yet filled.
 */
#ifndef IBS_IMAGE_H
#define IBS_IMAGE_H

#include <ibs/cpu.h>

/* A cell is a register or a fact: one bit of a u32. */
#define IBS_FIRST_FACT_CELL 16
#define IBS_REG_CELL(reg) (1U << (reg))
#define IBS_REG_CELLS (IBS_REG_CELL(IBS_REGS_MAX) - 1)
#define IBS_FACT_CELL(idx) \
	(1U << (IBS_FIRST_FACT_CELL + ((idx)-IBS_FACTS_START) / 2))

/* The two numbers that every op has. ibs_image_from_raw() fills them. */
#define IBS_RETIRE_CELLS                            \
	(IBS_FACT_CELL(IBS_FACT_OP_TAG_TO_RETIRE) | \
	 IBS_FACT_CELL(IBS_FACT_OP_COMP_TO_RETIRE))

struct ibs_image;
typedef u64 (*ibs_read_fn)(const struct ibs_image *image, unsigned int reg);

struct ibs_image {
	union {
		u64 regs[IBS_REGS_MAX];
		/* One spare word, as a byte is tested by loading two. */
		u16 words[IBS_FACTS_OP_END / 2 + 1];
		u8 bytes[IBS_FACTS_OP_END + 2];
	};
	u32 filled; /* cells */
	enum ibs_unit unit;
	const struct ibs_cpu *cpu;
	ibs_read_fn read;
	const void *source; /* for @read */
	unsigned int nr_source_regs;
};

static inline void ibs_image_init(struct ibs_image *image,
				  const struct ibs_cpu *cpu, enum ibs_unit unit,
				  ibs_read_fn read)
{
	image->filled = 0;
	image->unit = unit;
	image->cpu = cpu;
	image->read = read;
}

/*
 * @raw is a PERF_SAMPLE_RAW payload, capabilities first, and must outlive the
 * image. Returns -EINVAL if it is too short to be one.
 */
int ibs_image_from_raw(struct ibs_image *image, const struct ibs_cpu *cpu,
		       enum ibs_unit unit, const void *raw, size_t size);

/* The cell that holds byte @idx, or 0 if that lies outside the image. */
u32 ibs_image_cell(const struct ibs_cpu *cpu, enum ibs_unit unit,
		   unsigned int idx);
u32 ibs_image_address_cells(const struct ibs_cpu *cpu, enum ibs_unit unit);

/*
 * Bits of IbsOpData3 of which one must be set for the op image's u16 at @idx to
 * have any of @bits. 0 if there are none such.
 */
u32 ibs_image_data3_needed(unsigned int idx, u16 bits);

#ifndef __KERNEL__
/*
 * Of two samples of one unit and CPU with the same result, every fact that is a
 * set of flags is equal, and the same numbers are 0. So are OpData's flags.
 */
u64 ibs_image_pattern(struct ibs_image *image);

/*
 * As IBS_FACT_OP_SOURCE, but also for a store that missed L2. Only Zen is known
 * to report those (tools/perf/Documentation/perf-amd-ibs.txt).
 */
u16 ibs_image_line_source(struct ibs_image *image);
#endif

void ibs_image_fill(struct ibs_image *image, u32 cells);

static inline void ibs_image_need(struct ibs_image *image, u32 cells)
{
	if (cells & ~image->filled)
		ibs_image_fill(image, cells);
}

/* An address that is not valid, or a register that the CPU lacks, is 0. */
static inline u64 ibs_image_reg(struct ibs_image *image, unsigned int reg)
{
	ibs_image_need(image, IBS_REG_CELL(reg));
	return image->regs[reg];
}

/* @idx is one of IBS_FACT_*, of the image's unit. */
static inline u16 ibs_image_fact(struct ibs_image *image, unsigned int idx)
{
	ibs_image_need(image, IBS_FACT_CELL(idx));
	return image->words[idx / 2];
}

/* The u16 at any byte whose cells are filled. */
static inline u16 ibs_image_u16(const struct ibs_image *image, unsigned int idx)
{
	u16 value;

	__builtin_memcpy(&value, &image->bytes[idx], sizeof(value));
	return value;
}

/* The address of the sampled op or fetch; 0 if the hardware lost it. */
static inline u64 ibs_image_ip(struct ibs_image *image)
{
	return ibs_image_reg(image, image->unit == IBS_UNIT_OP ?
					    IBS_REG_OP_RIP :
					    IBS_REG_FETCH_LINEAR);
}

/* The branch target, or 0. */
static inline u64 ibs_image_target(struct ibs_image *image)
{
	if (image->unit != IBS_UNIT_OP ||
	    !(image->cpu->caps & IBS_CAP_BRANCH_TARGET))
		return 0;
	return ibs_image_reg(image, IBS_REG_OP_TARGET);
}

/* A bogus sample describes nothing that ran, and must be dropped. */
static inline bool ibs_image_bogus(struct ibs_image *image)
{
	return image->unit == IBS_UNIT_FETCH &&
	       ibs_cpu_quirk(image->cpu, IBS_ERRATUM_1197) &&
	       !ibs_image_ip(image);
}

#endif /* IBS_IMAGE_H */
