#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ibsrec on the in-tree driver alone.
# check: zen4@6.1,6.12
# check-all: zen3 zen5 zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

tap_exits 'the in-tree driver runs one mode at a time' 1 'separate runs' \
	ibsrec --backend kernel -e ibs_op/LOAD,cycles/,STORE true

rmmod ibs_pseudo
tap_exits 'without the module, it says so and goes on' 0 'not loaded.*in-tree driver' \
	ibsrec -c $((4 * IBS_PERIOD)) -e MISPREDICTED_BRANCH:u -- sh -c 'planted -n 0.5 branch; true'
tap_exits 'unless the module was asked for' 1 'not loaded' ibsrec --backend module true

# An unknown NMI fails the machine's run. On 7.3, 1 start in 8 gives one if both units have a frequency.
[ "$IBS_KERNEL" = 7.3 ] && starts=24 || starts=1
tap_check 'both units start and stop in silence' sh -ec \
	"for _ in \$(seq $starts); do ibsrec -q -o both.data true; done"

# Only ibsrec sees the sysctl set: for real, it would let any unknown NMI end the host.
echo 1 >enabled
for sysctl in unknown_nmi_panic panic_on_unrecovered_nmi; do
	tap_exits "both units are not risked under $sysctl" 1 "kernel.$sysctl makes fatal.*insmod" \
		unshare --mount sh -c \
		"mount --bind enabled /proc/sys/kernel/$sysctl && exec ibsrec -o refused.data true"
done
insmod "$IBS_MODULE"
tap_done
