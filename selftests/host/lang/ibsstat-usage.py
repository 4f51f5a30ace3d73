#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What ibsstat does without IBS: it reads its options, and guards its output."""

import unittest
from pathlib import Path

import tap


class Usage(unittest.TestCase):
    def test_errors_name_the_cause(self):
        for args, message in [
                (["-M", "branch,nuna"], "did you mean numa"),
                (["-M", "x=LOAD/"], "expected an event"),
                (["-M", "tlb numa"], "',' between metrics"),
                (["-e", "LOAD:S"], "modifier S"),
                (["--filter", "load"], "the -e before it"),
                (["-e", "LOAD,cycles:p"], "take the IBS unit"),
                (["-I", "5"], "at least 0.01s"),
                (["-I", "soon"], "takes a time"),
                (["--interval-count", "2"], "needs -I"),
                (["-c", "100k", "-F", "1k"], "not both"),
                (["-C", "3-1"], "upwards"),
                (["-x;"], "only a comma"),
                (["--csv", "--json"], "CSV or JSON")]:
            with self.subTest(args):
                self.assertIn(message, tap.run("ibsstat", *args, "true", status=2).stderr)

    def test_a_failed_start_keeps_the_old_output(self):
        Path("out").write_text("earlier")
        result = tap.run("ibsstat", "-e", "cs:u", "-o", "out", "./absent", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(Path("out").read_text(), "earlier")


tap.main()
