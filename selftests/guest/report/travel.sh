#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Recordings whose binaries are gone when travel.verify.py reads them on the host.
# check: zen4
# check-all: zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

cgroup=/sys/fs/cgroup/travel

# The guest's /tmp ends with the guest.
archived() {
	cp "$(command -v planted)" /tmp/traveller &&
		ibsrec -q -c 16384 -e ibs_op:ALL --archive -o archived.data -- \
			/tmp/traveller -n 0.5 -m 4 branch remote-global &&
		ibsreport -i archived.data --archive /var/tmp top -s dso,symbol,line --json >there.json &&
		rm /tmp/traveller
}

# In the container, ./app is the spinner, and /tmp and the process ids are its own.
contained() {
	cp "$(command -v planted)" app
	mkfifo /tmp/go /tmp/ready
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"$0/cgroup.procs" && exec unshare --mount --pid --fork sh -c "$1"' "$cgroup" \
		'mount --bind "$(command -v spinner)" app && mount -t tmpfs none /tmp &&
		exec ./app -w -l '"$2"' 2' <>/tmp/go >/tmp/ready &
	read -r _ </tmp/ready || return
	# shellcheck disable=SC2016
	ibsrec -q -c 16384 -e ibs_op:ALL:u -G travel -o "$1.data" -- \
		sh -c 'echo >/tmp/go; while grep -q . "$0/cgroup.procs"; do sleep 0.2; done' "$cgroup"
	status=$?
	wait
	rm /tmp/go /tmp/ready
	return "$status"
}

mkdir $cgroup
tap_check "record with an archive" archived
tap_check "record a container" contained container ""
tap_check "record a JIT in a container" contained jit -j
rmdir $cgroup
tap_done
