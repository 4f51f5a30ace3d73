#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The module refuses a CPU without IBS, and says why.
#
# check: no-ibs-vm
# hardware: no, it needs a CPU without IBS
# machine-options: --no-module

# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

tap_exits "insmod fails" 1 'No such device' insmod "$IBS_MODULE"
tap_exits "the log names the cause" 0 'ibs_pseudo: no IBS in this virtual machine' dmesg
tap_exits "no PMU is left behind" 2 'No such file' ls /sys/bus/event_source/devices/ibs_pseudo_op
tap_done
