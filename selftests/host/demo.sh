#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The demo runs the three commands, and its report names each fault first.
# sanitize: no
# hardware: no, it boots the machine
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

"$IBS_SRC/selftests/demo/run" demo >output 2>&1
tap_equal "it succeeds" $? 0
sed 's/^/# /' output

tap_equal "its commands" "$(awk '$1 == "$" { print $2 }' output | uniq | xargs)" \
	"insmod ibslist ibsrec ibsreport"

# first_row VIEW
first_row() {
	sed -n "/^\$ ibsreport.* $1 /,\$p" output | grep -m 1 '\.c:[0-9]'
}
tap_exits "the remote array" 0 'walk_global' first_row top
tap_exits "the random branch" 0 'random_branch' first_row branches
tap_check "it uses the hardware filter" grep -q 'hardware filter l3missonly' output
tap_check "it ends on a field and a fix" grep -q 'In struct queue, separate head from tail' output
tap_done
