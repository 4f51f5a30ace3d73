#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Stock perf alone is enough. stock-perf.verify.py reads the recordings.
#
# check: zen4
# check-all: zen4@all zen3 zen6 fam10h

# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

pmus=/sys/bus/event_source/devices
(cd $pmus && ls ibs_pseudo_*/events/*) | sed 's|/events/|/|; s|$|/|' >aliases
events=$(paste -sd, aliases)
# Every term, each with a value that this CPU accepts.
terms=$(cd $pmus && ls ibs_pseudo_*/format/*) || exit
terms=$(echo "$terms" | sed 's|\(.*\)/format/\(.*\)|\1/all,\2=0/|' | paste -sd,)

for perf in perf perf-6.12; do
	tap_check "$perf opens every alias and term" \
		$perf stat -x';' -o $perf.stat -e "$events,$terms" true
done

tap_check "perf record -g" perf record -q -N -g -c $((2 * IBS_PERIOD)) -o branch.data \
	-e ibs_pseudo_op/mispredicted_branch/u planted -n 1 branch
tap_check "perf-6.12 record of memory, with no -c" perf-6.12 record -q -N -d -W \
	-o memory.data -e ibs_pseudo_op/nb_remote_dram/u planted remote-global
tap_done
