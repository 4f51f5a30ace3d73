#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records a program, and its rebuild at the same path, for before-after.verify.py.
# check: zen4
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift

record() {
	ibsrec -q -e ibs_op:MISPREDICTED_BRANCH:u -c "$IBS_PERIOD" "$@" -- ./app -n 0.5 branch
}

cp before/app app
tap_check "before the fix" record --archive
tap_check "the same again" record -o again.data --archive
cp after/app app
tap_check "after the fix" record
budget_restore
tap_done
