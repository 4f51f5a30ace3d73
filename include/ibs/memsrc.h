/* SPDX-License-Identifier: GPL-2.0 */
/* An op's facts as PERF_SAMPLE_DATA_SRC, so that perf's memory modes work. */
#ifndef IBS_MEMSRC_H
#define IBS_MEMSRC_H

#include <ibs/image.h>

/* Linux 6.1's headers lack this level. */
#define IBS_MEM_LVLNUM_UNCACHED 0x08

#define IBS_DATA_SRC_CELLS                   \
	(IBS_FACT_CELL(IBS_FACT_OP_ACCESS) | \
	 IBS_FACT_CELL(IBS_FACT_OP_SOURCE) | \
	 IBS_FACT_CELL(IBS_FACT_OP_SNOOP) | IBS_FACT_CELL(IBS_FACT_OP_TLB))

/* Returns a union perf_mem_data_src. */
u64 ibs_image_data_src(struct ibs_image *image);

#endif /* IBS_MEMSRC_H */
