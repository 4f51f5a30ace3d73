#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The module that counts unknown NMIs.
set -e

machine=$IBS_SRC/selftests/machine
cp "$("$machine/build-module" "$IBS_KERNEL" --source "$machine/unknown-nmis" \
	--output "$IBS_SRC/build/unknown-nmis/$IBS_KERNEL")" .
