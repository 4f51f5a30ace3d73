/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's basic types, on both sides of the system call. */
#ifndef IBS_TYPES_H
#define IBS_TYPES_H

#include <linux/errno.h>
#include <linux/stddef.h>
#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/kernel.h>
#else
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif
#endif

#define IBS_BIT(n) (1ULL << (n))
#define IBS_BITS(hi, lo) ((2ULL << (hi)) - IBS_BIT(lo))
#define IBS_FIELD_GET(mask, reg) (((reg) & (mask)) >> __builtin_ctzll(mask))
#define IBS_FIELD(mask, value) ((u64)(value) << __builtin_ctzll(mask) & (mask))

enum ibs_unit { IBS_UNIT_FETCH, IBS_UNIT_OP, IBS_NR_UNITS };

#endif /* IBS_TYPES_H */
