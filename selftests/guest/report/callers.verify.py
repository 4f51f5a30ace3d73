#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Callers against the shadow stack, with the model's skid."""

import unittest

import tap
from call_program import Program
from reports import by, dump, notes, report, without_libc_symbols


class Callers(unittest.TestCase):
    def judge(self, path, least_right):
        verdicts, mistakes = Program(1).judge(dump(path))
        total = verdicts["right"] + verdicts["unknown"] + verdicts["wrong"]
        print(f"# {path}: {dict(verdicts)}")
        self.assertGreater(total, 200)
        self.assertLess(verdicts["wrong"], 0.01 * total, mistakes)
        self.assertGreaterEqual(verdicts["right"], least_right * total, mistakes)
        return verdicts

    def test_frame_pointers(self):
        self.judge("fp.data", 0.9)

    def test_copied_stacks(self):
        self.assertGreater(self.judge("dwarf.data", 0.9)["right in libc"], 0)

    def test_libc_without_its_debug_symbols(self):
        for path in "fp.data", "dwarf.data", "perf.data":
            verdicts = self.judge(without_libc_symbols(path), 0.9)
            self.assertGreater(verdicts["right in libc"], 4 * verdicts["unknown in libc"])
        self.judge(without_libc_symbols("dense.data"), 0.7)
        self.judge(without_libc_symbols("fp-omitted.data"), 0)

    def test_calls_too_close_to_tell_apart(self):
        self.judge("dense.data", 0.7)

    def test_stock_perfs_recording(self):
        self.judge("perf.data", 0.9)

    def test_no_wrong_caller_without_frame_pointers(self):
        self.judge("fp-omitted.data", 0)
        self.assertRegex(notes(report("fp-omitted.data", "stacks")), "%.*no frame pointer")

    def test_a_copy_that_is_too_short(self):
        self.judge("short.data", 0)
        self.assertRegex(notes(report("short.data", "stacks")), "% of the stacks.*dwarf,")

    def test_the_same_file_gives_the_same_callers(self):
        first = dump("dense.data")
        for _ in range(4):
            self.assertTrue(dump("dense.data") == first)

    def test_children(self):
        rows = by("symbol", report("dwarf.data", "top", "--children", "-d", "without-fp")["rows"])
        self.assertGreater(rows["main"]["children"], 85)
        self.assertLess(rows["main"]["share"] or 0, 5)

    def test_a_librarys_access_names_the_programs_caller(self):
        for path in "dwarf.data", without_libc_symbols("dwarf.data"):
            rows = report(path, "data", "--filter", "data == shadow, dso == libc*")["lines"]
            self.assertEqual(max(rows, key=lambda row: row["samples"])["caller"], "f3_0")


tap.main()
