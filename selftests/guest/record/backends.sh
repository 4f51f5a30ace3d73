#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# One replay through each backend. backends.verify.py compares the recordings.
# check: zen4@6.1,6.12
# check-all: zen3 zen5 zen4@all
# hardware: no, it replays samples
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift
ibs-machine set hold 1 >/dev/null

for backend in module kernel; do
	tap_check "replay through the $backend backend" \
		ibsrec --backend $backend -o $backend.data -c 65536 \
		-e ibs_op/NB_REMOTE_DRAM,name=remote/ \
		-e ibs_op/DC_LOAD_LAT,name=latency/ \
		-e ibs_op/MISPREDICTED_BRANCH,name=branch/u \
		-e ibs_op/ALL,name=thin,period=262144/ \
		-e ibs_fetch/L1_ITLB_MISSES_L2_ITLB_HITS,name=itlb/ \
		-e ibs_op/LOAD,name=rest/ --filter 'weight > 300 || ip < 0x400040' \
		-- taskset -c 1 ibs-machine replay images
done

ibs-machine set hold 0 >/dev/null
budget_restore
tap_done
