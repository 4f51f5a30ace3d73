#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Recordings whose binaries are gone when travel.verify.py reads them on the host.
# check: zen4
# check-all: zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/cgroup.sh
. "$IBS_SRC/selftests/lib/cgroup.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift

scratch=$(mktemp -d)
period=$((4 * IBS_PERIOD))

# The scratch folder holds no archive, so there.json comes from the binaries themselves.
archived() {
	cp "$(command -v planted)" "$scratch/traveller" &&
		ibsrec -q -c "$period" -e ibs_op:ALL --archive -o archived.data -- \
			"$scratch/traveller" -n 0.5 -m 4 branch remote-global tlb &&
		ibsreport -i archived.data --archive "$scratch" top -s dso,symbol,line --json >there.json
}

# In the container, ./app is the spinner, and /tmp and the process ids are its own.
contained() {
	cp "$(command -v planted)" app
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"$0/cgroup.procs" && exec unshare --mount --pid --fork sh -c "$1"' "$cgroup" \
		'mount --bind "$(command -v spinner)" app && mount -t tmpfs none /tmp &&
		exec ./app -w -l '"$2 $((2 * IBS_SCALE))" <>"$scratch/go" >"$scratch/ready" &
	read -r _ <"$scratch/ready" || return
	# shellcheck disable=SC2016
	ibsrec -q -c "$period" -e ibs_op:ALL:u -G "${cgroup_name#/}" -o "$1.data" -- \
		sh -c 'echo >"$1"; while grep -q . "$0/cgroup.procs"; do sleep 0.2; done' \
		"$cgroup" "$scratch/go"
	status=$?
	[ "$status" = 0 ] || echo 1<>"$scratch/go"
	wait
	return "$status"
}

tap_check "record with an archive" archived
if cgroup_make "record containers"; then
	mkfifo "$scratch/go" "$scratch/ready"
	tap_check "record a container" contained container ""
	tap_check "record a JIT in a container" contained jit -j
	rmdir $cgroup
fi
rm -r "$scratch"
budget_restore
tap_done
