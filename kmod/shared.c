// SPDX-License-Identifier: GPL-2.0
/* The code shared with the tools. Kbuild compiles only what is in this folder. */
#include "hw.h"

#define IBS_IMAGE_READ ibs_hw_read_reg

#include <ibs/cpu.c>
#include <ibs/events.c>
#include <ibs/facts.c>
#include <ibs/filter.c>
#include <ibs/image.c>
#include <ibs/memsrc.c>
