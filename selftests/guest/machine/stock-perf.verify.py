#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What stock perf makes of the model's samples: each planted fault where it was planted."""

import unittest
from collections import Counter, namedtuple

import tap
from topology import CPUS, FAR, NEAR, needs_two_nodes

Sample = namedtuple("Sample", "source weight symbol")

# Fields of perf_mem_data_src.
LOAD = 1 << 1
LOCAL_DRAM = 1 << 12
REMOTE_DRAM = 1 << 13
HITM = 1 << 23
TLB_MISS = 1 << 28


def script(fields, event):
    """The fields of @event's samples in the workload's own code."""
    path = "fetch.data" if event == "ibs_fetch" else "perf.data"
    lines = tap.run("perf", "script", "-i", path, "--dsos", "planted",
                    "-F", f"event,ip,sym{fields}").stdout.splitlines()
    return [line.split()[1:] for line in lines if event in line]


# The kernel's driver takes every miss of these for an L2 hit.
needs_sources = unittest.skipIf(tap.CPU in ("fam10h", "fam15h"), "the kernel decodes Zen alone")


class StockPerf(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.ops = [Sample(int(words[0], 16), int(words[-3]), words[-1])
                   for words in script(",data_src,weight", "ibs_op")]

    def having(self, bits):
        return [op for op in self.ops if op.source & bits == bits]

    def assert_falls_in(self, function, bits):
        tap.assert_mostly(Counter(op.symbol for op in self.having(bits)), function, 0.8)

    def test_both_units_see_every_workload(self):
        wanted = {"random_branch", "walk_global", "walk_local", "walk_pages", "bump_shared"}
        self.assertLessEqual(wanted, {op.symbol for op in self.ops})
        self.assertLessEqual(wanted, {words[-1] for words in script("", "ibs_fetch")})

    def test_page_walks(self):
        if tap.CPU == "fam15h":
            # The kernel lacks the workaround for erratum 718, so the miss bit sticks.
            self.assertIn("walk_pages", {op.symbol for op in self.having(TLB_MISS)})
        else:
            self.assert_falls_in("walk_pages", TLB_MISS)

    @needs_sources
    @needs_two_nodes
    def test_remote_memory(self):
        self.assert_falls_in("walk_global", LOAD | REMOTE_DRAM)

    @needs_sources
    @unittest.skipIf(FAR.socket == NEAR.socket, "no node is on another socket")
    def test_remote_memory_is_slower(self):
        local, remote = (sorted(op.weight for op in self.having(LOAD | level))
                         for level in (LOCAL_DRAM, REMOTE_DRAM))
        self.assertGreater(remote[len(remote) // 2], 1.5 * local[len(local) // 2])
        self.assertGreater(len(set(remote)), 20)

    @needs_sources
    @unittest.skipIf(tap.CPU == "zen3", "Zen 3 has no hit state")
    @unittest.skipIf(CPUS[0].core == CPUS[1].core, "the first two CPUs are one core")
    def test_modified_lines(self):
        """A core's own dirty lines are HITM in its L3 too, so other functions have some."""
        self.assertGreater([op.symbol for op in self.having(HITM)].count("bump_shared"), 5)
        self.assertNotIn("random_branch", {op.symbol for op in self.having(HITM)})


tap.main()
