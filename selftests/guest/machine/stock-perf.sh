#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The kernel's own IBS driver and stock perf, as independent witnesses of the model.
# On hardware, a failure here shows where silicon differs from it.
#
# check: zen4
# check-all: all zen4@all zen6@7.3

# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

tap_check 'the kernel finds IBS' \
	test -d /sys/bus/event_source/devices/ibs_op -a -d /sys/bus/event_source/devices/ibs_fetch

# On Rome an idle CPU gives that driver unknown NMIs (erratum 1215).
all_cpus=-a
[ "$IBS_CPU" != zen2 ] || all_cpus=

# One unit at a time: in a steady loop, that driver lets one fall into the other's interrupts.
record() {
	perf record ${all_cpus:+"$all_cpus"} -N -B --no-bpf-event "$@" -- \
		planted -n 1 branch remote-global tlb true-sharing
}

tap_check 'perf records ops' \
	record -d -W -o perf.data -e ibs_op/cnt_ctl=1,period=$((4 * IBS_PERIOD))/
tap_check 'perf records fetches' \
	record -o fetch.data -e ibs_fetch/rand_en=1,period=$((8 * IBS_PERIOD))/
tap_done
