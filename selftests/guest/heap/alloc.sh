#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records with --alloc, for alloc.verify.py.
# check: zen4
# check-all: zen3 zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift
dense=$((2 * IBS_PERIOD))

# says NAME TEXT IBSREC-ARGUMENT...
says() {
	name=$1 text=$2
	shift 2
	ibsrec -e ibs_op:LOAD:u -o other.data "$@" >said 2>&1 || echo "failed" >said
	tap_check "$name" grep -q -e "$text" said
}

tap_check "every kind of allocation" \
	ibsrec -q --alloc -e ibs_op:ALL_LOAD_STORE:u -c "$IBS_PERIOD" -o all.data -- ./allocations
tap_check "through the kernel's driver, compressed" \
	ibsrec -q --alloc --backend kernel -z -c $dense -e ibs_op:LOAD:u -a -o kernel.data -- \
	./allocations execed
tap_check "below the threshold" \
	ibsrec -q --alloc=1M -c $dense -e ibs_op:LOAD:u -o small.data -- ./allocations execed
tap_check "a block on the other node" \
	ibsrec -q --alloc -e ibs_op:NB_REMOTE_ONLY:u -c $dense -o numa.data -- \
	planted -n 0.3 -m 4 remote-heap

says "a static program is reported" "saw no program" --alloc -- ./static
# shellcheck disable=SC2016 # for the workload's shell
LD_PRELOAD=libm.so.6 says "the user's own preload stays" "libibsalloc.so:libm.so.6" \
	--alloc -- sh -c 'echo "$LD_PRELOAD"'
tap_check "another PID namespace" \
	ibsrec -q --alloc -c $dense -e ibs_op:LOAD:u -o namespace.data -- \
	unshare --pid --fork ./allocations execed
tap_check "a static child" \
	ibsrec -q --alloc -c "$IBS_PERIOD" -o static.data -- sh -c './static; true'
tap_check "every allocation" ibsrec -q --alloc=1 -e ibs_op:ALL:u -c $dense -o every.data -- \
	awk 'BEGIN { for (i = 0; i < 3000; i++) table[i] = i "" }'
for allocator in tcmalloc:libtcmalloc_minimal.so.4 jemalloc:libjemalloc.so.2; do
	tap_check "${allocator%:*}" env LD_PRELOAD="${allocator#*:}" \
		ibsrec -q --alloc -c $dense -e ibs_op:LOAD:u -o "${allocator%:*}.data" -- ./allocations new
done
budget_restore
tap_done
