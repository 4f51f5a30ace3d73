#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

# installed ROUTE PREFIX
installed() {
	prefix=$PWD/$1$2
	tap_exits "$1: ibsreport finds the remote array's reader" 0 walk_global \
		"$prefix/bin/ibsreport" -i "$1.data" top --limit 1
	for tool in ibslist ibsrec ibsstat ibstop ibsreport; do
		tap_exits "$1: man $tool" 0 "^ +$tool" man -M "$prefix/share/man" $tool
		tap_check "$1: completion of $tool" test -s "$prefix/share/bash-completion/completions/$tool"
	done
	tap_check "$1: the ABI header" cmp "$prefix/include/ibs/abi.h" "$IBS_SRC/include/ibs/abi.h"
}

installed source '/opt/ibs tools'
installed packages /usr
tap_equal "uninstalling leaves no file" "$(cat left-after-uninstall)" ""
tap_equal "two packages" "$(for deb in ./*.deb; do dpkg -f "$deb" Package; done | xargs)" \
	"ibs-pseudo-dkms ibs-pseudo-tools"
tap_exits "installing the module's package runs DKMS" 0 dkms/common.postinst \
	dpkg -I ./ibs-pseudo-dkms_*.deb postinst
tap_check "lintian finds no error" lintian --fail-on error ./*.deb
tap_done
