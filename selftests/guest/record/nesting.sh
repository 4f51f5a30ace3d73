#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Events of one group see the same samples, so their counts must fit together.
# check: zen4
# check-all: zen3
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

tap_check "record both units" ibsrec --backend module -c $((4 * IBS_PERIOD)) \
	-e '{ibs_op:ALL,ALL_LOAD_STORE,LOAD,STORE,BRANCH_RETIRED}:u' \
	-e '{ibs_fetch:ALL,KILLED,ABORTED,COMPLETED}:u' -- planted -n 0.5 -m 4 tlb branch
tap_done
