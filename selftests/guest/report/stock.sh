#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Recordings for stock.verify.py to compare with perf's own reading of them.
# check: no
# check-all: zen3 zen4@6.1,6.12
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

work="planted -n 0.5 -m 4 branch remote-global"
period=$((4 * IBS_PERIOD))

# Before Linux 6.2 the in-tree driver samples only whole CPUs.
scope=
case $(uname -r) in 6.1.*) scope=-a ;; esac

# stock NAME OPTION...
stock() {
	name=$1
	shift
	# shellcheck disable=SC2086 # a command and its arguments
	perf record -q -N --no-bpf-event -c $period $scope "$@" -o "$name.data" -- $work
}

piped() {
	# shellcheck disable=SC2086
	perf record -q -N --no-bpf-event -c $period -e ibs_pseudo_op/mispredicted_branch/ -R -z -o - \
		-- $work >piped.data
}

tap_check "perf record, raw" stock raw -e ibs_op// -e ibs_fetch// -R
tap_check "perf record, not raw" stock cooked -e ibs_op/cnt_ctl=1/ -d -W
tap_check "perf record, our PMU, to a pipe" piped
tap_done
