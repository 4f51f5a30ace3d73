# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh

cgroup_name=/ibs-selftest
cgroup=/sys/fs/cgroup$cgroup_name

# cgroup_make TEST: skips the test on a host whose cgroups are of version 1.
cgroup_make() {
	if [ ! -e /sys/fs/cgroup/cgroup.procs ]; then
		tap_skip "$1" "/sys/fs/cgroup is not cgroup2"
		return 1
	fi
	mkdir -p $cgroup
}
