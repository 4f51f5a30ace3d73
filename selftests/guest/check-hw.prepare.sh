#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The guest cannot build, and has no KVM modules of its own.
set -e
make -s -C "$IBS_SRC" -j"$(nproc)" c-tests
exec "$IBS_SRC/selftests/guest/module/excluded.prepare.sh"
