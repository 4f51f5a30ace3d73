#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0

import unittest

import tap
from recording import Recording, perf_symbols


class Fallback(unittest.TestCase):
    def test_a_live_child_without_the_module(self):
        self.assertEqual(Recording("ibs.data").run["backend"], "kernel")
        tap.assert_mostly(perf_symbols("ibs.data"), "random_branch", 0.5)


tap.main()
