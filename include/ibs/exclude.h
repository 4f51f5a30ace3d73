/* SPDX-License-Identifier: GPL-2.0 */
/* What attr.exclude_kernel and attr.exclude_user mean for an IBS sample. */
#ifndef IBS_EXCLUDE_H
#define IBS_EXCLUDE_H

#include <ibs/image.h>

static inline bool ibs_is_kernel_address(u64 address)
{
	return address >> 63;
}

/*
 * A user-mode op can hold a kernel address: an exception reads the IDT and
 * jumps to its handler. exclude_kernel drops such a sample too.
 */
static inline bool ibs_mode_excluded(struct ibs_image *image, bool in_kernel,
				     bool exclude_kernel, bool exclude_user)
{
	if (in_kernel)
		return exclude_kernel;
	if (exclude_user)
		return true;
	return exclude_kernel && image->unit == IBS_UNIT_OP &&
	       (ibs_is_kernel_address(
			ibs_image_reg(image, IBS_REG_OP_LINEAR)) ||
		ibs_is_kernel_address(ibs_image_target(image)));
}

#endif /* IBS_EXCLUDE_H */
