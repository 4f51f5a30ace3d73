#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The cost of an interrupt, beside the kernel's own driver. The kernel runs with
# its default mitigations, since their thunks are part of every NMI.
exec "$IBS_SRC/selftests/machine/run" --no-module --append mitigations=auto "$@" -- \
	"$IBS_BUILD/selftests/bench/module"
