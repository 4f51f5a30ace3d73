// SPDX-License-Identifier: GPL-2.0
/* The code shared with the tools. Kbuild compiles only what is in this folder. */
#include "hw.h"

#define IBS_IMAGE_READ ibs_hw_read_reg

#include "core/cpu.c"
#include "core/events.c"
#include "core/facts.c"
#include "core/filter.c"
#include "core/image.c"
#include "core/memsrc.c"
