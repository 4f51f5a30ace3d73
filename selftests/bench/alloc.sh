#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What ibsrec --alloc costs a program. It runs on the host, so the event is a
# software one that hardly fires.
set -eu

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
ibsrec -q -e major-faults --alloc -o "$folder/ibs.data" -- "$IBS_BUILD/selftests/bench/alloc"

echo "User-mode ops for a malloc and a free, 8 calls deep, on the model:"
cd "$folder"
# shellcheck disable=SC2016 # for the guest's shell
"$IBS_SRC/selftests/machine/run" -- sh -c '
	for tool in env "ibsrec -q -e major-faults --alloc=1" heaptrack; do
		printf "%8s  %s\n" "$($tool "$0" 2>&1 | sed -n "s/^ops //p")" "$tool"
	done' "$IBS_BUILD/selftests/bench/alloc"
