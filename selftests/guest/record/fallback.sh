#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ibsrec on the in-tree driver alone.
# check: zen4@6.1,6.12
# check-all: zen3 zen5 zen4@all
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

tap_exits 'the in-tree driver runs one mode at a time' 1 'separate runs' \
	ibsrec --backend kernel -e ibs_op/LOAD,cycles/,STORE true

rmmod ibs_pseudo
tap_exits 'without the module, it says so and goes on' 0 'not loaded.*in-tree driver' \
	ibsrec -c $((4 * IBS_PERIOD)) -e MISPREDICTED_BRANCH:u -- sh -c 'planted -n 0.5 branch; true'
tap_exits 'unless the module was asked for' 1 'not loaded' ibsrec --backend module true
insmod "$IBS_MODULE"
tap_done
