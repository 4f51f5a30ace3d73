#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# As users build: optimised, and without frame pointers.
set -e
c++ -O2 -g -pthread -o allocations "$IBS_SRC/selftests/data/allocations.cc"
echo 'int main(void) { return 0; }' | cc -static -o static -x c -
