#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A server with debug information, where an ordinary user can run it.
set -e

built=$("$IBS_SRC/selftests/scripts/real-program" postgresql)
mkdir pg
cp -a "$built/bin" "$built/lib" "$built/share" pg
