#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Every number in the ABI header keeps the value that selftests/data froze.
# sanitize: no
# shellcheck source=selftests/lib/tap.sh
. "$IBS_SRC/selftests/lib/tap.sh"

header=$IBS_SRC/include/ibs/abi.h
frozen=$IBS_SRC/selftests/data/frozen-abi.txt

awk '/^[^#]/ { printf "_Static_assert((%s) == %s, \"\");\n", $1, $2 }' "$frozen" >frozen.c
tap_check "no value has changed" cc -fsyntax-only -include "$header" frozen.c

# The ends of the facts move when a fact is added.
unfrozen=$(cc -dM -E "$header" | awk '$2 ~ /^IBS_/ && $2 !~ /_END$/ && $3 ~ /^[0-9]/ { print $2 }' |
	grep -vxF "$(cut -d ' ' -f 1 "$frozen")")
tap_equal "every number is frozen" "$unfrozen" ""

printf '#include "%s"\nint x = IBS_TERM_ANY(1, 2) + IBS_CONFIG(SUM, 3);\n' "$header" >alone.c
tap_check "it stands alone, in C89" cc -std=gnu89 -nostdinc -Wall -Werror -fsyntax-only alone.c
tap_done
