#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What a run takes of a host with many CPUs, beside perf with both units.
set -e

if [ "${1-}" != in-guest ]; then
	cd "$(mktemp -d)"
	trap 'rm -rf "$PWD"' EXIT
	for cpus in ${CPUS:-16 64}; do
		echo "The model with $cpus CPUs"
		"$IBS_SRC/selftests/machine/run" --smp "$cpus" -- \
			"$IBS_SRC/selftests/bench/large-host.sh" in-guest
	done
	exit
fi

printf '%12s %12s %12s %12s\n' 'start-up ms' descriptors 'rings KiB' 'birth ms'
perf='perf record -q -B -N --no-bpf-event -o perf.data -c 1000000 -e ibs_op// -e ibs_fetch//'
for tool in 'time -o /dev/null' 'ibsrec -q -c 1M' "$perf" 'ibsrec -q -c 1M -a' "$perf -a"; do
	$tool "$IBS_BUILD/selftests/bench/large-host"
	echo "  $tool"
done
