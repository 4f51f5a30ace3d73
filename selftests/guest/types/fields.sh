#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records programs whose every access is known, for fields.verify.py.
# check: zen4
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift

record() {
	ibsrec -q -e ibs_op:ALL_LOAD_STORE:u -c "$IBS_PERIOD" -o "$1.data" -- \
		"./$1" $((9000 * IBS_SCALE)) >"$1.txt"
}

for program in app-gcc app-clang app-g++ app-clang++ app-rustc kinds; do
	tap_check "$program" record $program
done
budget_restore
tap_done
