#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Two builds of planted. The second has its branch fixed, and its lines moved.
set -e
for build in before after; do
	mkdir -p $build
	cp "$IBS_SRC"/selftests/workloads/* $build
done
sed -i -e '1a\\n\n' -e 's|plan->fixed ? 0 : UINT64_MAX / 2|plan->fixed|' after/branch.c
for build in before after; do
	cc -D_GNU_SOURCE -O1 -g -pthread -o $build/app $build/*.c
done
