#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A CPU whose capabilities deny the fetch unit still samples ops.
#
# check: no-fetch
# hardware: no, it needs a CPU without the fetch unit

# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

tap_equal "one PMU" "$(cd /sys/bus/event_source/devices && echo ibs_pseudo*)" ibs_pseudo_op
tap_exits "a plain recording" 0 '[1-9][0-9]* +0 +0 +ibs_op:ALL' ibsrec spinner -l 3
tap_exits "the overview" 0 branch_mispredict_rate ibsstat spinner -l 3
tap_exits "a fetch event is refused" 1 'fetch' ibsrec -e ibs_fetch:ALL true
tap_check "unloading" rmmod ibs_pseudo
insmod "$IBS_MODULE"
tap_done
