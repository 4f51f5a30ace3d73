#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The script behind `make check-hw`, with the machine standing in for hardware.
# check: no
# check-all: zen4
# machine-options: --no-module
# timeout: 3600
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# answering TEXT
answering() {
	echo "$1" | "$IBS_SRC/selftests/hardware/run" "$IBS_MODULE" . --no-build --no-sanitize
}

for answer in no '' yesterday; do
	tap_exits "'$answer' loads nothing" 1 'nothing was loaded' answering "$answer"
done
tap_check "and leaves no report" test ! -e hardware-report.txt
tap_exits "'Y' runs it" 0 '^[1-9][0-9]* passed, 0 failed' answering Y
for line in 'cpu family' '^ok .* guest/any-hardware' '^ok .* guest/module/sharing' '^ok .* shares agree' ' us \([0-9]+ interrupts'; do
	tap_check "the report has $line" grep -Eq "$line" hardware-report.txt
done
tap_check "the module is unloaded" test ! -d /sys/module/ibs_pseudo
tap_done
