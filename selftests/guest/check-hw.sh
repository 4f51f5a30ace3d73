#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The script behind `make check-hw`. The machine stands in for hardware, with its
# controls hidden, and with more CPUs than the tests otherwise get.
# check: no
# check-all: zen4
# hardware: no, it runs check-hw in the machine
# machine-options: --no-module --smp 4
# timeout: 7200
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

paranoid=/proc/sys/kernel/perf_event_paranoid

# answering TEXT: of the host tests, which are slow here, one stands for all.
# shellcheck disable=SC2317 # tap_exits calls it
answering() {
	printf '%b\n' "$1" | "$IBS_SRC/selftests/hardware/run" "$IBS_MODULE" . \
		--no-build --no-sanitize guest/ host/include/frozen
}

for ko in *.ko; do
	insmod "$ko"
done
ibs-machine set hide 1 >/dev/null
echo 3 >$paranoid

tap_exits "the model's controls are gone" 1 'not the IBS machine' ibs-machine counters
for answer in no '' yesterday; do
	tap_exits "'$answer' loads nothing" 1 'nothing was loaded' answering "$answer"
done
tap_check "and leaves no report" test ! -e hardware-report.txt

# Once the budget is lifted, a test is running.
hang_up() {
	setsid "$IBS_SRC/selftests/hardware/run" --load=yes "$IBS_MODULE" . --no-build \
		--no-sanitize guest/record/live >/dev/null 2>&1 &
	until grep -qsx 0 /sys/module/ibs_pseudo/parameters/max_rate; do
		kill -0 $! || return
		sleep 0.5
	done
	kill -HUP -$!
	wait $!
}

# left_as_found WHEN
left_as_found() {
	tap_equal "$1, the host is as it was" "$(cat $paranoid; ls /tmp; ls -d /sys/module/ibs_* 2>/dev/null;
		grep -lsx -e ibsrec -e planted -e dmesg /proc/*/comm)" "$as_found"
}

as_found=$(cat $paranoid; ls /tmp)
hang_up
left_as_found "after a hangup"
tap_check "the kernel's messages are kept" grep -q 'check-hw .*: begins' hardware-report.txt

tap_exits "'Y' runs it" 0 '^[1-9][0-9]* passed, 0 failed' answering 'Y\n yes'
for line in 'cpu family' '^ok .* guest/report/planted.verify zen4@' '^ok .* host/include/frozen' \
	'^ok .* guest/module/suspend .*\(2/3' 'SKIP needs replay' '^ok .* shares agree' \
	'^# module +ibs_op/l3missonly/ ' \
	' us \([0-9]+ interrupts' 'CPU 1 is now offline'; do
	tap_check "the report has $line" grep -Eq "$line" hardware-report.txt
done
left_as_found "in the end"
tap_done
