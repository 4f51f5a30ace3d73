#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ibsrec on real workloads. live.verify.py looks at the recordings.
# check: zen4
# check-all: zen3 zen5 zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# record NAME ARGUMENT...
record() {
	name=$1
	shift
	if ibsrec -o "$name.data" "$@" 2>"$name.log"; then
		tap_pass "$name"
	else
		tap_fail "$name" "$(cat "$name.log")"
	fi
}

# The host's load must not stretch the periods.
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift

record branch -e ibs_op:MISPREDICTED_BRANCH -c 8192 -a -g -- planted branch
record remote -e ibs_op:NB_REMOTE_DRAM -c 8192 -a -- planted -n 0.5 remote-global
record local -e ibs_op:NB_REMOTE_DRAM -c 8192 -a -- planted -n 0.5 --fixed remote-global
record default -- spinner -l 3
record numa --for numa -c 8192 -- planted -n 0.3 remote-global

tap_check 'a group and an ordinary event, compressed, to a pipe' sh -c \
	'ibsrec -e "{LOAD,BRANCH_RETIRED}:u,STORE:pD,cpu-clock/period=10000000,name=clock/" \
		-c 65536 -z -o - spinner -l 6 >stream.data'

# More threads than there are descriptors for, beside a stranger.
mkfifo /tmp/go /tmp/ready
spinner -w -l -t 4 1 <>/tmp/go >/tmp/ready &
echo $! >crowd.pid
read -r _ </tmp/ready
tap_exits 'a crowded process' 0 'filtering by process' prlimit --nofile=64 \
	ibsrec -o crowd.data -e BRANCH_RETIRED -c 65536 -p $! -- \
	sh -c 'echo >/tmp/go; exec spinner -l 1000000'
rm /tmp/go /tmp/ready

spinner -l 1000000 &
stranger=$!
ibsrec -o /tmp/killed.data -e BRANCH_RETIRED -c 16384 -p $stranger &
recorder=$!
until [ "$(stat -c %s /tmp/killed.data 2>/dev/null || echo 0)" -gt 30000 ]; do
	kill -0 $recorder || break
	sleep 0.2
done
kill -KILL $recorder $stranger
wait
mv /tmp/killed.data .

# The in-tree driver takes the unit of CPU 1 first, and keeps it.
record holder -q --backend kernel -e ibs_op:ALL -c 1M -C 1 -- sh -c '
	ibsrec -o waiting.data -e LOAD -a -- sleep 0.3 2>waiting.log &&
	taskset -c 1 ibsrec -o task.data -e LOAD -- spinner -l 1 2>task.log'

mkdir /sys/fs/cgroup/inside
# shellcheck disable=SC2016 # for the inner shell
record cgroup -e ibs_op:ALL:u -c 65536 -G /inside -- sh -c '
	planted -n 0.3 branch; echo $$ >/sys/fs/cgroup/inside/cgroup.procs; exec spinner -l 2'
rmdir /sys/fs/cgroup/inside

online=/sys/devices/system/cpu/cpu1/online
record unplugged -e ibs_op:ALL -c 65536 -a -- sh -c "taskset -c 1 spinner -l 1; echo 0 >$online"
record offline -e ibs_op:ALL -c 65536 -a -- sh -c "spinner -l 1; echo 1 >$online"

# The checkout may be where only root can look.
cp "$(command -v ibsrec)" "$(command -v spinner)" /tmp
# shellcheck disable=SC2317 # tap_exits calls it
nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups /tmp/ibsrec -o /tmp/user.data "$@"
}
tap_exits 'an ordinary user records their own process' 0 'user mode only' \
	nobody -e BRANCH_RETIRED -c 65536 /tmp/spinner -l 2
tap_exits 'but not all CPUs' 1 CAP_PERFMON nobody -a true
tap_exits 'nor with a short period' 1 '65536 or more' nobody -c 8192 true
if [ -e /sys/bus/event_source/devices/ibs_op/format/swfilt ]; then
	tap_exits 'a newer in-tree driver serves a user too' 0 'user mode only' \
		nobody --backend kernel -o /tmp/swfilt.data true
	rm /tmp/swfilt.data
else
	tap_exits 'nor without the module' 1 'the module does not' nobody --backend kernel true
fi
tap_exits 'root has a shortest period too' 1 '4096 or more' ibsrec -c 1000 true
cp /tmp/user.data .
rm /tmp/ibsrec /tmp/spinner /tmp/user.data

budget_restore
tap_done
