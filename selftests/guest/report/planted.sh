#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records each planted fault, and its fixed form, for planted.verify.py.
# check: zen3
# check-all: zen2 zen4@all zen5
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift

# record NAME OPTIONS WORKLOAD...
record() {
	name=$1 options=$2
	shift 2
	# shellcheck disable=SC2086 # several options
	tap_check "record $name" ibsrec -q -c $((2 * IBS_PERIOD)) -o "$name.data" $options -- \
		planted -n 0.5 -m 4 "$@"
}

both() {
	record "$1" "$2" "$1"
	record "$1-fixed" "$2" --fixed "$1"
}

both branch "--for branches"
both remote-global "--for numa"
both remote-heap "--for numa"
both remote-shared "--for memory"
both tlb "--for tlb"
both false-sharing "--for sharing"
both true-sharing "--for sharing"
both process-sharing "--for sharing"
record innocent "--for sharing" migrating read-only forked-private
record everything -g branch remote-global false-sharing tlb
budget_restore
tap_done
