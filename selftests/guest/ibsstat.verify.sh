#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

[ -e ibs.prom ] || tap_skip_all "only a replay writes ibs.prom"
tap_check "promtool takes the file" sh -c 'promtool check metrics <ibs.prom'
tap_done
