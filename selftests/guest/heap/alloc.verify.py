#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What each function of allocations.cc reads is named after the line that allocated it."""

import re
import unittest

import tap
from reports import marked_line, pick, planted_line, report
from topology import needs_two_nodes

SOURCE = tap.SRC / "selftests/data/allocations.cc"
UNNAMED = {"small", "shrunk", "remapped"}
READERS = set(re.findall(r"READER\((\w+)\)", SOURCE.read_text())) - {"name"}


def line(name):
    return marked_line(SOURCE, f"site: {name}")


def read_by(document, name):
    """The rows of a reader, but for the stack from which it returns."""
    rows = [row for row in document["lines"] if row["symbol"] == f"read_{name}"
            and row["srcline"]]
    return [row["data"] for row in rows if row["samples"] > 1 or row["kind"] == "heap"]


class Alloc(unittest.TestCase):
    def test_every_reader(self):
        document = report("all.data", "data")
        self.assertGreater(len(READERS), 25)
        for name in sorted(READERS):
            with self.subTest(reader=name):
                names = read_by(document, name)
                self.assertEqual(len(names), 1, names)
                if name in UNNAMED:
                    self.assertRegex(names[0], r"^\[(heap|anonymous)")
                else:
                    places = re.findall(r"\S+:\d+", names[0])
                    self.assertEqual(places[name in ("left", "right")], line(name))
                    self.assertNotRegex(names[0], r"\.h:|std::|xmalloc")

    def test_false_sharing_in_a_block(self):
        # A busy host lets the machine's two CPUs run only in turns.
        first = report("all.data", "sharing", "--window", "2s")["lines"][0]
        self.assertEqual(pick(first, "sharing", "symbol"), ("false", "bump"))
        self.assertIn(f"in_threads {line('counters')}", first["data"])

    @needs_two_nodes
    def test_a_remote_block(self):
        first = report("numa.data", "numa")["data"][0]
        self.assertIn(f"allocate_array {planted_line('memory.c', 'allocation')} < ", first["data"])

    def test_the_kernels_driver(self):
        self.assertEqual(read_by(report("kernel.data", "data"), "execed"),
                         [f"main {line('execed')}"])

    def test_another_pid_namespace(self):
        self.assertEqual(read_by(report("namespace.data", "data"), "execed"),
                         [f"main {line('execed')}"])

    def test_new_under_other_allocators(self):
        for allocator in "tcmalloc", "jemalloc":
            with self.subTest(allocator):
                self.assertIn(line("only new"),
                              read_by(report(f"{allocator}.data", "data"), "new")[0])

    def test_an_untracked_process_is_named(self):
        rows = report("static.data", "data")["untracked"]
        self.assertEqual([row["comm"] for row in rows], ["static"])
        self.assertIn("static", rows[0]["reason"])

    def test_the_library_is_overhead(self):
        document = report("every.data", "top", "-s", "dso")
        self.assertNotIn("libibsalloc.so", {row["dso"] for row in document["rows"]})
        self.assertIn("Overhead: ibsrec and its --alloc", " ".join(document["notes"]))

    def test_the_threshold(self):
        self.assertEqual(read_by(report("small.data", "data"), "execed"), ["[heap]"])

    def test_stock_perf_reads_it(self):
        self.assertIn("read_malloc", tap.run("perf", "script", "-f", "-i", "all.data").stdout)


tap.main()
