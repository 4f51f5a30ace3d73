#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ibsrec on real workloads. live.verify.py looks at the recordings.
# check: zen4
# check-all: zen3 zen5 zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
# shellcheck source=selftests/lib/cgroup.sh
. "$IBS_SRC/selftests/lib/cgroup.sh"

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

budget_lift
dense=$((2 * IBS_PERIOD)) sparse=$((16 * IBS_PERIOD))
scratch=$(mktemp -d)

record branch -e ibs_op:MISPREDICTED_BRANCH -c $dense -a -g -- planted branch
record remote -e ibs_op:NB_REMOTE_DRAM -c $dense -a -- planted -n 0.5 remote-global
record local -e ibs_op:NB_REMOTE_DRAM:u -c $dense -- planted -n 0.5 --fixed remote-global
record default -- spinner -l $((3 * IBS_SCALE))
record numa --for numa --no-hardware-filter -c $dense -- planted -n 0.3 remote-global

tap_check 'a group and an ordinary event, compressed, to a pipe' sh -c \
	"ibsrec -e '{LOAD,BRANCH_RETIRED}:u,STORE:pD,cpu-clock/period=10000000,name=clock/' \
		-c $sparse -z -o - spinner -l $((6 * IBS_SCALE)) >stream.data"

# More threads than there are descriptors for, beside a stranger.
mkfifo "$scratch/go" "$scratch/ready"
spinner -w -l -t 8 "$IBS_SCALE" <>"$scratch/go" >"$scratch/ready" &
echo $! >crowd.pid
read -r _ <"$scratch/ready"
# shellcheck disable=SC2016 # for the inner shell
tap_exits 'a crowded process' 0 'filtering by process' \
	prlimit --nofile=$((32 + 16 * $(getconf _NPROCESSORS_ONLN))) \
	ibsrec -o crowd.data -e BRANCH_RETIRED -c $sparse -p $! -- \
	sh -c 'echo >"$0"; exec spinner -l 1000000' "$scratch/go"
echo 1<>"$scratch/go" # in case ibsrec never let it go

spinner -l 1000000 &
stranger=$!
ibsrec -o "$scratch/killed.data" -e BRANCH_RETIRED -c $((4 * IBS_PERIOD)) -p $stranger &
recorder=$!
until [ "$(stat -c %s "$scratch/killed.data" 2>/dev/null || echo 0)" -gt 30000 ]; do
	kill -0 $recorder || break
	sleep 0.2
done
kill -KILL $recorder $stranger
wait $recorder $stranger
mv "$scratch/killed.data" .

# The in-tree driver takes the unit of CPU 1 first, and keeps it.
record holder -q --backend kernel -e ibs_op:ALL -c 1M -C 1 -- sh -c "
	ibsrec -o waiting.data -e LOAD -a -- sleep 0.3 2>waiting.log &&
	taskset -c 1 ibsrec -o task.data -e LOAD -- spinner -l $IBS_SCALE 2>task.log"

if cgroup_make cgroup; then
	record cgroup -e ibs_op:ALL:u -c $sparse -G $cgroup_name -- sh -c "planted -n 0.3 branch
		echo \$\$ >$cgroup/cgroup.procs; exec spinner -l $((2 * IBS_SCALE))"
	rmdir $cgroup
fi

online=/sys/devices/system/cpu/cpu1/online
if [ -w $online ]; then
	record unplugged -e ibs_op:ALL -c $sparse -a -- \
		sh -c "taskset -c 1 spinner -l $IBS_SCALE; echo 0 >$online"
	record offline -e ibs_op:ALL -c $sparse -a -- \
		sh -c "echo 1 >$online; sleep 0.5; taskset -c 1 spinner -l $IBS_SCALE"
else
	tap_skip hotplug "CPU 1 cannot be unplugged"
fi

# The checkout may be where only root can look.
cp "$(command -v ibsrec)" "$(command -v spinner)" "$scratch"
chown 65534 "$scratch"
# shellcheck disable=SC2317 # tap_exits calls it
nobody() (
	cd "$scratch" && setpriv --reuid=65534 --regid=65534 --clear-groups ./ibsrec "$@"
)
tap_exits 'an ordinary user records their own process' 0 'user mode only' \
	nobody -o user.data -e BRANCH_RETIRED -c $sparse ./spinner -l $((2 * IBS_SCALE))
tap_exits 'but not all CPUs' 1 CAP_PERFMON nobody -a true
tap_exits 'nor with a short period' 1 '65536 or more' nobody -c 8192 true
if [ -e /sys/bus/event_source/devices/ibs_op/format/swfilt ]; then
	tap_exits 'a newer in-tree driver serves a user too' 0 'user mode only' \
		nobody --backend kernel true
else
	tap_exits 'nor without the module' 1 'the module does not' nobody --backend kernel true
fi
tap_exits 'root has a shortest period too' 1 '4096 or more' ibsrec -c 1000 true
cp "$scratch/user.data" .
rm -r "$scratch"

budget_restore
tap_done
