#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# One replay through each backend. backends.verify.py compares the recordings.
# check: zen4@6.1,6.12
# check-all: zen3 zen5 zen4@all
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

tap_exits 'the in-tree driver runs one mode at a time' 1 'separate runs' \
	ibsrec --backend kernel -e ibs_op/LOAD,cycles/,STORE true

rmmod ibs_pseudo
tap_exits 'without the module, it says so and goes on' 0 'not loaded.*in-tree driver' \
	ibsrec -o fallback.data -c 16384 -e MISPREDICTED_BRANCH:u -- \
	sh -c 'planted -n 0.5 branch; true'
tap_exits 'unless the module was asked for' 1 'not loaded' ibsrec --backend module true
insmod "$IBS_MODULE"

tap_done
