// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "host/capabilities.h"
#include "util/alloc.h"

int capabilities__keep(uint64_t keep)
{
	cap_t caps = must(cap_get_proc());
	int err;

	/* This empties the ambient set too, which must be a subset of it. */
	cap_clear_flag(caps, CAP_INHERITABLE);
	for (cap_value_t cap = 0; cap < cap_max_bits(); cap++) {
		if (keep & CAPABILITY(cap))
			continue;
		cap_set_flag(caps, CAP_PERMITTED, 1, &cap, CAP_CLEAR);
		cap_set_flag(caps, CAP_EFFECTIVE, 1, &cap, CAP_CLEAR);
	}
	err = cap_set_proc(caps) ? -errno : 0;
	cap_free(caps);
	return err;
}

bool capabilities__has(cap_value_t capability)
{
	cap_t caps = must(cap_get_proc());
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(caps, capability, CAP_EFFECTIVE, &value);
	cap_free(caps);
	return value == CAP_SET;
}
