# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Making a real host like the machine that the tests expect, and undoing that.

paranoid=/proc/sys/kernel/perf_event_paranoid
# The kernel lowers this when its driver's interrupts are slow.
sample_rate=/proc/sys/kernel/perf_event_max_sample_rate
cpu1_online=/sys/devices/system/cpu/cpu1/online
pm_test_delay=/sys/module/suspend/parameters/pm_test_delay

# shellcheck source=selftests/lib/cgroup.sh
. "$IBS_SRC/selftests/lib/cgroup.sh"

declare -A found

prepare_host() {
	local file

	for file in $paranoid $sample_rate $cpu1_online $pm_test_delay; do
		[ ! -e "$file" ] || found[$file]=$(<"$file")
	done
	echo 2 >$paranoid
	TMPDIR=$(mktemp -d) && chmod 755 "$TMPDIR" && export TMPDIR || return
	our_tmpdir=$TMPDIR
	[ -e /dev/cpu/0/msr ] || modprobe msr
}

# A test that fails or is interrupted may leave any of these behind.
restore_host() {
	local file

	for file in "${!found[@]}"; do
		[ "$(<"$file")" = "${found[$file]}" ] || echo "${found[$file]}" >"$file"
	done
	! grep -qsF '[core]' /sys/power/pm_test || echo none >/sys/power/pm_test
	[ ! -d $cgroup ] || rmdir $cgroup
	rm -rf "${our_tmpdir-}"
	# The kernel lets go of a closed event a moment later.
	[ ! -d /sys/module/ibs_pseudo ] || { sleep 1 && rmmod ibs_pseudo; }
}

describe_host() {
	uname -srv
	ibslist --version
	grep -m 5 -E '^(model name|cpu family|model|stepping|microcode)\s' /proc/cpuinfo
	grep -H . /sys/devices/system/node/node*/cpulist
	echo "IBS_SCALE=$IBS_SCALE"
	ibslist --check
}
