#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records a program that keeps a shadow stack, for callers.verify.py.
# check: zen4@6.1,6.12
# check-all: zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift
rounds=$((12000 * IBS_SCALE))

record() {
	name=$1 program=$2
	shift 2
	tap_check "$name" ibsrec -q -e ibs_op:LOAD:u -c "$IBS_PERIOD" -o "$name.data" "$@" -- \
		"./$program" $rounds
}

record fp with-fp -g
record fp-omitted without-fp -g
record dwarf without-fp --call-graph dwarf,2048
record dense dense --call-graph dwarf,512
record short without-fp --call-graph dwarf,64
tap_check "stock perf" perf record -q -N -e ibs_pseudo_op//u -R -d -c "$IBS_PERIOD" -m 4M \
	--call-graph dwarf,1024 -o perf.data -- ./without-fp $rounds
budget_restore
tap_done
