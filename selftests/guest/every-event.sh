#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Record every event that the CPU supports, at once, from a replayed list.
# check: zen3 zen4
# check-all: all zen4,zen6@all
# hardware: no, it replays samples
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# Over its budget, the module would lengthen the period.
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"

budget_lift
ibs-machine set hold 1 >/dev/null
for backend in module kernel; do
	tap_check "ibsrec --backend $backend" ibsrec --backend $backend -o $backend.data -a -c 65536 -m 16M \
		-e "$(paste -sd , events.txt)" -- ibs-machine replay images.txt
done
ibs-machine set hold 0 >/dev/null
budget_restore
tap_done
