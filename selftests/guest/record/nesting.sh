#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Events of one group see the same samples, so their counts must fit together.
# check: zen4
# check-all: zen3
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

fetches='{ibs_fetch:ALL,KILLED,ABORTED,COMPLETED}:u'
[ -d /sys/bus/event_source/devices/ibs_pseudo_fetch ] || fetches=

tap_check "record" ibsrec --backend module -c $((4 * IBS_PERIOD)) \
	-e '{ibs_op:ALL,ALL_LOAD_STORE,LOAD,STORE,BRANCH_RETIRED}:u,'"$fetches" \
	-- planted -n 0.5 -m 4 tlb branch
tap_done
