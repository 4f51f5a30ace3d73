#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The right view names each planted fault first, and no longer once it is fixed."""

import unittest

import tap
from reports import by, pick, planted_line, report, text
from topology import FAR, NEAR, TWO_NODES, needs_two_nodes

# The kernel's own misses, as it clears the arrays' pages, are not what was planted.
USER = "--filter", "ip < 0x800000000000"
# On a busy host the two virtual CPUs may take turns.
WINDOW = "--window", "2s"


def view(name, *arguments):
    return report(f"{name}.data", *arguments, *USER)


def samples_in(rows, symbol):
    return sum(row["samples"] for row in rows if row["symbol"] == symbol)


class Planted(unittest.TestCase):
    def assert_first(self, fault, arguments, table, symbol, file, data=None):
        rows = view(fault, *arguments)[table]
        self.assertEqual(pick(rows[0], "symbol", "srcline"), (symbol, planted_line(file, fault)))
        if data:
            self.assertRegex(rows[0]["data"], data)
        fixed = view(f"{fault}-fixed", *arguments)[table]
        self.assertLess(samples_in(fixed, symbol), samples_in(rows, symbol) / 10)
        return rows[0]

    def test_random_branch(self):
        site = self.assert_first("branch", ["branches"], "sites", "random_branch", "branch.c")
        self.assertGreater(site["samples"], 5)

    @needs_two_nodes
    def test_remote_global(self):
        for table in "code", "data":
            self.assert_first("remote-global", ["numa"], table, "walk_global", "memory.c",
                              "^remote_array$")
        numa = view("remote-global", "numa")
        self.assertEqual(pick(numa["routes"][0], "cpu_node", "memory_node", "distance"),
                         (NEAR.node, FAR.node,
                          "same_socket" if FAR.socket == NEAR.socket else "other_socket"))

    @needs_two_nodes
    def test_remote_heap(self):
        self.assert_first("remote-heap", ["numa"], "data", "walk_heap", "memory.c", "anonymous")

    @needs_two_nodes
    def test_remote_segment_of_forked_processes(self):
        row = self.assert_first("remote-shared", ["numa"], "data", "walk_shared", "memory.c",
                                "shared memory")
        self.assertEqual(pick(row, "kind", "pid"), ("shared", None))
        rows = view("remote-shared", "top", "-s", "data,pid", "-e", "NB_REMOTE_DRAM")["rows"]
        self.assertEqual([other["data"] for other in rows[:2]], [row["data"]] * 2)
        self.assertEqual(view("remote-shared", "data")["objects"][0]["data"], row["data"])

    def test_tlb_stride(self):
        self.assert_first("tlb", ["tlb"], "code", "walk_pages", "memory.c", "^strided_array$")

    def assert_shared(self, fault, symbol, data, kind, offsets, line=None):
        first = view(fault, "sharing", *WINDOW)["lines"][0]
        self.assertEqual(pick(first, "symbol", "srcline", "sharing", "offsets", "writers"),
                         (symbol, planted_line("sharing.c", line or fault), kind, offsets, 2))
        self.assertRegex(first["data"], data)
        if tap.CPU.startswith("zen") and TWO_NODES:
            self.assertEqual(first["evidence"], "confirmed")
        self.assertEqual(view(f"{fault}-fixed", "sharing", *WINDOW)["lines"], [])

    def test_false_sharing(self):
        self.assert_shared("false-sharing", "bump_own", "^packed_counters$", "false", "0 8")

    def test_true_sharing(self):
        self.assert_shared("true-sharing", "bump_shared", "^shared_counter$", "true", "0")

    def test_sharing_between_processes(self):
        self.assert_shared("process-sharing", "bump_own", "shared memory", "false", "0 8",
                           "false-sharing")

    def test_innocent_patterns_are_not_sharing(self):
        touched = {row["data"] for row in view("innocent", "data")["objects"] if row["samples"] > 9}
        self.assertLessEqual({"migrating_counter", "read_only_table", "private_counter"}, touched)
        self.assertEqual(view("innocent", "sharing", *WINDOW)["lines"], [])

    def test_one_plain_recording_finds_them_all(self):
        findings = by("view", view("everything", *WINDOW)["findings"], "symbol")
        self.assertEqual((findings.get("numa"), findings["tlb"]),
                         ("walk_global" if TWO_NODES else None, "walk_pages"))
        # The branch costs a fiftieth of the largest, so chance may put it under the summary's cut.
        findings = view("everything", "-e", "MISPREDICTED_BRANCH")["findings"]
        self.assertEqual(by("view", findings, "symbol")["branches"], "random_branch")
        self.assertEqual(view("everything", "sharing", *WINDOW)["lines"][0]["data"],
                         "packed_counters")
        self.assertRegex(text("everything.data", "--folded").stdout,
                         r"(?m);main;.*random_branch \d+$")


tap.main()
