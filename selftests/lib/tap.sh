# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# TAP for shell tests. Source it, make checks, and end with tap_done.

tap_count=0
tap_failures=0

tap_pass() {
	tap_count=$((tap_count + 1))
	printf 'ok %d %s\n' "$tap_count" "$1"
}

# tap_fail NAME [DETAIL...]
tap_fail() {
	tap_count=$((tap_count + 1))
	tap_failures=$((tap_failures + 1))
	printf 'not ok %d %s\n' "$tap_count" "$1"
	shift
	printf '%s\n' "$@" | sed 's/^/# /'
}

# tap_skip NAME REASON
tap_skip() {
	tap_pass "$1 # SKIP $2"
}

# tap_skip_all REASON
tap_skip_all() {
	printf '1..0 # SKIP %s\n' "$1"
	exit 0
}

# tap_check NAME COMMAND...: the command succeeds.
tap_check() {
	tap_name=$1
	shift
	tap_exits "$tap_name" 0 '' "$@"
}

# tap_exits NAME STATUS REGEX COMMAND...: the command ends with STATUS, and a
# line of its stdout or stderr matches REGEX.
tap_exits() {
	tap_name=$1 tap_wanted=$2 tap_regex=$3
	shift 3
	tap_status=0
	tap_output=$("$@" 2>&1) || tap_status=$?
	if [ "$tap_status" != "$tap_wanted" ]; then
		tap_fail "$tap_name" "$*: status $tap_status, not $tap_wanted" "$tap_output"
	elif ! printf '%s\n' "$tap_output" | grep -Eq -- "$tap_regex"; then
		tap_fail "$tap_name" "$*: nothing matches $tap_regex" "$tap_output"
	else
		tap_pass "$tap_name"
	fi
}

# tap_equal NAME GOT EXPECTED
tap_equal() {
	if [ "$2" = "$3" ]; then
		tap_pass "$1"
	else
		tap_fail "$1" "got:      $2" "expected: $3"
	fi
}

tap_done() {
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}
