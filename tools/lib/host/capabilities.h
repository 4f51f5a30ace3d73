/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up privilege. */
#ifndef TOOLS_HOST_CAPABILITIES_H
#define TOOLS_HOST_CAPABILITIES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/capability.h>

#define CAPABILITY(cap) (1ULL << (cap))

/*
 * Drops for good all but those in @keep. None is left to be inherited, though a
 * program that root runs gets root's capabilities afresh, as always.
 */
int capabilities__keep(uint64_t keep);

bool capabilities__has(cap_value_t capability);

#endif
