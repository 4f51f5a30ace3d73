#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""diff finds the fix of the planted branch, and nothing between two runs without it."""

import json
import unittest

import tap
from reports import by, pick, planted_line


def diff(*paths):
    return json.loads(tap.run("ibsreport", "diff", "--json", *paths).stdout)


class Diff(unittest.TestCase):
    def test_the_fix(self):
        document = diff()
        function, line = document["functions"][0], document["lines"][0]
        self.assertEqual(pick(function, "symbol", "verdict"), ("random_branch", "fewer"))
        self.assertEqual(pick(line, "srcline", "verdict"),
                         (planted_line("branch.c", "branch"), "fewer"))
        # Half of 500,000 tosses of a coin.
        self.assertLess(abs(function["count_change"] + 250000 * tap.SCALE),
                        function["count_change_noise"] * 2)
        self.assertLess(function["rate_after"], function["rate_before"] / 10)

    def test_two_runs_of_one_binary(self):
        row = by("symbol", diff("ibs.data.old", "again.data")["functions"])["random_branch"]
        self.assertGreater(row["samples_after"], 20)
        # Wider than the verdict's own bound, which by design 1 run in 100 or so exceeds.
        self.assertLess(abs(row["count_change"]), row["count_change_noise"] * 1.7)
        if abs(row["count_change"]) < row["count_change_noise"] * 0.9:
            self.assertEqual(row["verdict"], "within noise")


tap.main()
