#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0

import unittest
from collections import Counter

import tap
from recording import perf_fields

NAMES = [row[0].split(":") for row in perf_fields("ibs.data", "event")]
OP, FETCH = (Counter(name[1] for name in NAMES if name[0] == unit)
             for unit in ("ibs_op", "ibs_fetch"))


class Nesting(unittest.TestCase):
    def test_op_events_nest(self):
        self.assertTrue(0 < OP["LOAD"] <= OP["ALL_LOAD_STORE"] < OP["ALL"], OP)
        self.assertLessEqual(OP["ALL_LOAD_STORE"], OP["LOAD"] + OP["STORE"])
        self.assertTrue(0 < OP["BRANCH_RETIRED"] < OP["ALL"], OP)

    @tap.needs_fetch
    def test_every_fetch_has_one_fate(self):
        self.assertGreater(FETCH["COMPLETED"], 0)
        self.assertEqual(FETCH["KILLED"] + FETCH["ABORTED"] + FETCH["COMPLETED"], FETCH["ALL"])


tap.main()
