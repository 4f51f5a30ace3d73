#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# KVM's modules, numbered in the order of loading. Some are built in.
set -e

# A real host loads its own.
[ -z "${IBS_HARDWARE-}" ] || exit 0

kernel=$("$IBS_SRC/selftests/machine/fetch-kernel" "$IBS_KERNEL")
order=0
for name in irqbypass ccp kvm kvm-amd; do
	order=$((order + 1))
	file=$(find "$kernel/modules/" -name "$name.ko*")
	[ -z "$file" ] || xz -dcf "$file" >$order.ko
done
