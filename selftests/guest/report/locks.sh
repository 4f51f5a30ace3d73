#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Records the locks of a program and of the kernel, for locks.verify.py.
# check: zen4
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/budget.sh
. "$IBS_SRC/selftests/lib/budget.sh"
budget_lift

tap_check "a program's locks" ibsrec -q --for locks -c "$IBS_PERIOD" -o app.data -- \
	./app $((80000 * IBS_SCALE))
tap_check "the kernel's locks" ibsrec -q --for locks -c "$IBS_PERIOD" --archive -o kernel.data -- \
	dd if=/dev/zero of=/dev/shm/locks bs=4k count=$((20000 * IBS_SCALE)) status=none
rm -f /dev/shm/locks
budget_restore
tap_done
