#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
c++ -O2 -g -pthread -o app "$IBS_SRC/selftests/data/programs/locks.cc"
