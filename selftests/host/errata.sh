#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each test of an erratum can fail: build the module without the workaround, and
# see that guest/module/generations.c notices.
#
# check: no
# sanitize: no
# hardware: no, it boots the machine
# timeout: 3000

# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

generations=build/selftests/guest/module/generations
make -s -C "$IBS_SRC" $generations >&2 || exit

# without TEST CPU FILE SED-SCRIPT
without() {
	rm -rf tree
	mkdir tree
	cp -r "$IBS_SRC/kmod" "$IBS_SRC/include" tree
	sed -i "$4" "tree/$3"
	if cmp -s "tree/$3" "$IBS_SRC/$3"; then
		tap_fail "$1" "'$4' changes nothing in $3"
	elif ! module=$("$IBS_SRC/selftests/machine/build-module" 6.12 --source tree); then
		tap_fail "$1" "the module does not build"
	else
		# The status is the test's, or the machine's if unknown NMIs came too.
		# shellcheck disable=SC2016
		tap_exits "$1 fails on $2 without its workaround" 0 "^not ok .*$1" sh -c '! "$@"' - \
			"$IBS_SRC/selftests/machine/run" --cpu "$2" --module "$module" -- \
			env IBS_CPU="$2" "$IBS_SRC/$generations" -t "$1"
	fi
}

quirk() {
	without "$1" "$2" kmod/core/cpu.c "/\\[$3\\] =/d"
}

quirk erratum_420 fam10h IBS_ERRATUM_420
quirk erratum_717 fam15h IBS_ERRATUM_717
quirk erratum_718 fam15h IBS_ERRATUM_718
quirk fetch_reset zen1 IBS_QUIRK_FETCH_RESET
without erratum_1215 zen2 kmod/core/cpu.c 's/1U << IBS_ERRATUM_1215/0/'
quirk erratum_1197 zen3 IBS_ERRATUM_1197
without erratum_1238 zen3 kmod/core/cpu.c 's/CORES_ALL & ~CORE_MILAN,/CORES_ALL,/'
quirk erratum_1293 zen3 IBS_ERRATUM_1293
quirk erratum_1347 zen3 IBS_ERRATUM_1347
without thresholds_are_exact zen5 kmod/core/cpu.c 's/NEEDS_L3\] = CORE_ZEN5/NEEDS_L3] = 0/'
without ctl2 zen6 kmod/hw.c 's/return ibs_host.caps & IBS_CAP_CTL2/return false/'
tap_done
