#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What ibsrec --alloc costs a program. It runs on the host, so the event is a
# software one that hardly fires.
set -eu

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
ibsrec -q -e major-faults --alloc -o "$folder/ibs.data" -- "$IBS_BUILD/selftests/bench/alloc"
