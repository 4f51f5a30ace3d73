#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The recordings of any-hardware.sh, as stock perf reads them."""

import unittest
from collections import Counter
from pathlib import Path

import tap


def column(name, fields):
    script = tap.run("perf", "script", "-f", "-i", f"{name}.data", "-F", fields).stdout
    return Counter(line.split()[-1] for line in script.splitlines())


def samples_by_event(name):
    return Counter({event.split(":")[1]: count for event, count in column(name, "event").items()})


class AnyHardware(unittest.TestCase):
    def expect_mostly_in(self, name, function):
        functions = column(name, "ip,sym")
        self.assertGreater(functions.total(), 20)
        self.assertGreater(functions[function], 0.8 * functions.total(), functions)

    def test_mispredictions_fall_on_the_random_branch(self):
        self.expect_mostly_in("branch", "random_branch")

    @unittest.skipUnless(Path("remote.data").exists(), "one NUMA node")
    def test_remote_loads_fall_on_the_remote_array(self):
        self.expect_mostly_in("remote", "walk_global")

    def test_op_events_nest(self):
        count = samples_by_event("ops")
        self.assertTrue(0 < count["LOAD"] <= count["ALL_LOAD_STORE"] < count["ALL"], count)
        self.assertLessEqual(count["ALL_LOAD_STORE"], count["LOAD"] + count["STORE"])
        self.assertTrue(0 < count["BRANCH_RETIRED"] < count["ALL"], count)

    def test_every_fetch_has_one_fate(self):
        count = samples_by_event("fetches")
        self.assertGreater(count["COMPLETED"], 0)
        self.assertEqual(count["KILLED"] + count["ABORTED"] + count["COMPLETED"], count["ALL"])


tap.main()
