#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The NMI button and watchdogs reach the kernel while ibsrec runs with its defaults.
#
# check: zen4
# check-all: zen4@all zen2 zen6
# hardware: no, only the model can send an NMI that nobody claims

# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

SENT=600
most_lost=14 # a loss of 1 in 100 exceeds it in 1 run of 700
counter=/sys/module/unknown_nmis/parameters/count
insmod unknown_nmis.ko || exit

# arrive NAME IBSREC-OPTION...: the NMIs sent to CPU 1, and no others.
arrive() {
	name=$1
	shift
	before=$(cat $counter)
	taskset 1 ibsrec -q -o nmis.data -a "$@" -- ibs-machine send-nmis 1 $SENT
	arrived=$(($(cat $counter) - before))
	echo "# $name: $arrived of $SENT"
	tap_exits "$name" 0 '' test $arrived -ge $((SENT - most_lost)) -a $arrived -le $SENT
}

arrive "an idle CPU"
arrive "an idle CPU under a hardware filter" -e NB_REMOTE_DRAM
taskset 2 sh -c 'while :; do :; done' &
busy=$!
arrive "a busy CPU under a hardware filter" -e NB_REMOTE_DRAM
arrive "a busy CPU, at a period like silicon's" -c 262144

# Under any driver, an NMI is taken for a sample's if one lands before the handler looks.
# The default rate gives an emulator on a busy host so short a period that several in 100 do.
most_lost=60
arrive "a busy CPU"
kill $busy
rmmod unknown_nmis
tap_done
