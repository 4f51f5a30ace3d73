#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Rare events under the hardware's filters, on each generation that has them.
set -e

cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
for cpu in ${CPUS:-zen4 zen5 zen6}; do
	echo "The model as $cpu"
	"$IBS_SRC/selftests/machine/run" --cpu "$cpu" -- \
		/usr/bin/python3 "$IBS_SRC/selftests/lib/filter_bench.py"
done
