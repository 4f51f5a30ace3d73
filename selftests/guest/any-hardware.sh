#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What must hold on any CPU with IBS. It changes no setting of the host.
# check: no
# check-all: zen4 zen3
# hardware: yes
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# Silicon is far faster than the model, and its caches are far larger.
size='-n 200 -m 512' period=262144
! ibs-machine counters >/dev/null 2>&1 || size='-n 2' period=16384

# record NAME EVENTS WORKLOAD
record() {
	# shellcheck disable=SC2086 # two options
	tap_check "record $1" ibsrec --backend module -o "$1.data" -c $period -e "$2" -- planted $size "$3"
}

tap_check "the host is ready" ibslist --check
aliases=$(cd /sys/bus/event_source/devices && printf '%s/\n' ibs_pseudo_*/events/* | sed 's|/events||' | paste -sd ,)
tap_check "stock perf opens every alias" perf stat -e "$aliases" true

record branch ibs_op:MISPREDICTED_BRANCH:u branch
record ops '{ibs_op:ALL,ALL_LOAD_STORE,LOAD,STORE,BRANCH_RETIRED}:u' tlb
record fetches '{ibs_fetch:ALL,KILLED,ABORTED,COMPLETED}:u' branch
if [ -d /sys/devices/system/node/node1 ]; then
	record remote ibs_op:NB_REMOTE_DRAM:u remote-global
else
	tap_skip "record remote" "one NUMA node"
fi
tap_done
