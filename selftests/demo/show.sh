# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh

# Print a command as a user would type it, and run it.
show() {
	printf '\n$ %s\n' "$*"
	"$@"
}
