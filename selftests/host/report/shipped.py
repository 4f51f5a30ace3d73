#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The recording in the repository stays readable, with its names, in every later version.

It is never made anew. Its archive holds the planted workload as it was then.
"""

import unittest

import tap
from reports import by, notes, pick, report

SHIPPED = tap.SRC / "selftests/data/made-on-the-model.data"


class Shipped(unittest.TestCase):
    def test_summary(self):
        summary = report(SHIPPED)
        # As ibsrec counted them when it wrote the file.
        self.assertEqual(by("name", summary["events"], "samples"),
                         {"ibs_op:ALL:u": 7441, "ibs_fetch:ALL:u": 1754})
        self.assertEqual([pick(row, "view", "symbol", "srcline", "data")
                          for row in summary["findings"]],
                         [("numa", "walk_shared", "memory.c:37", "[shared memory 3]"),
                          ("memory", "walk_local", "memory.c:34", "local_array"),
                          ("sharing", "bump_own", "sharing.c:37", "packed_counters"),
                          ("tlb", "walk_pages", "memory.c:38", "strided_array"),
                          ("branches", "random_branch", "branch.c:21", None)])
        self.assertIn("IBS machine", summary["recording"]["cpu"])
        self.assertNotIn("Warning", notes(summary))

    def test_sharing_is_confirmed_on_zen4(self):
        line, = report(SHIPPED, "sharing")["lines"]
        self.assertEqual(pick(line, "sharing", "evidence", "offsets"),
                         ("false", "confirmed", "0 8"))


tap.main()
