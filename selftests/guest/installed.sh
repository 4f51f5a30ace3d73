#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The installed module and tools do the main job, whichever route they took.
# check: no
# check-all: zen4
# hardware: no, it builds packages for the machine's kernel
# machine-options: --no-module
# timeout: 3600
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# main_job ROUTE PREFIX
main_job() {
	bin=$1$2/bin
	tap_check "$1: insmod" insmod "$1"/lib/modules/*/updates/dkms/ibs_pseudo.ko*
	tap_exits "$1: ibslist" 0 NB_REMOTE_DRAM "$bin/ibslist" --names
	tap_check "$1: ibsrec" "$bin/ibsrec" --backend module -o "$1.data" -c 16384 \
		-e ibs_op:NB_REMOTE_DRAM -a -- planted remote-global
	tap_exits "$1: ibsstat" 0 NB_REMOTE_DRAM "$bin/ibsstat" -e NB_REMOTE_DRAM -- true
	tap_check "$1: rmmod" rmmod ibs_pseudo
}

main_job source '/opt/ibs tools'
main_job packages /usr
tap_done
