#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Plain `make` names the libraries that it lacks, in one line.
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

check=$IBS_SRC/tools/packaging/deps/check-libraries
tap_check "silent when all are there" env CC=cc "$check"
tap_exits "one install line" 1 'apt-get install .*libdw-dev .*libzydis-dev zlib1g-dev$' \
	env CC='cc -nostdinc' "$check"
tap_exits "no compiler" 1 'apt-get install gcc ' env CC=no-such-cc "$check"
tap_done
