#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The field of each sample, against the addresses that the program itself printed."""

import re
import unittest
from collections import Counter
from pathlib import Path

import tap
from field_program import Program
from reports import dump, notes, report


def fields_of(path, function):
    return Counter(sample["field"] for sample in dump(path)
                   if function in sample["symbol"] and sample["exact"])


class Fields(unittest.TestCase):
    def test_generated_programs(self):
        for seed, compiler in enumerate(["gcc", "clang", "g++", "clang++"]):
            verdicts, mistakes = Program(seed, "+" in compiler).judge(
                Path(f"app-{compiler}.txt").read_text(), dump(f"app-{compiler}.data"))
            sums = Counter()
            for (_, verdict), count in verdicts.items():
                sums[verdict] += count
            print(f"# {compiler}: {dict(sums)}")
            with self.subTest(compiler):
                self.assertGreater(sums.total(), 400)
                self.assertLess(sums["wrong"], 0.005 * sums.total(), mistakes)
                self.assertGreater(sums["right"], 0.9 * sums.total(), mistakes)
                for place in "heap", "global", "thread-local", "stack", "shared":
                    self.assertGreater(verdicts[place, "right"], verdicts[place, "unknown"],
                                       (place, mistakes))

    def test_kinds_of_field(self):
        for function, field in [("bit_field", "struct packet.urgent|length"),
                                ("in_union", "struct packet.value"),
                                ("of_typedef", "pair_t.second"),
                                ("compared", "struct packet.checksum"), ("untyped", None)]:
            with self.subTest(function):
                self.assertEqual(set(fields_of("kinds.data", function)),
                                 {field, "(stack operation)"})

    def test_rust(self):
        for function, field in ("count_hit", "stats.hits"), ("sum_misses", "stats.misses"):
            found = set(fields_of("app-rustc.data", function)) - {"(stack operation)"}
            self.assertEqual(len(found), 1, found)
            self.assertRegex(found.pop() or "", f"(Session|sessions.*)\\.{field}$")

    def test_the_layout_is_paholes(self):
        rows = [row for row in report("kinds.data", "types")["fields"]
                if row["type"] == "struct packet"]
        listing = tap.run("pahole", "-C", "packet", "kinds").stdout
        theirs = {name: int(offset) for name, offset
                  in re.findall(r"(?m)^\t\S.* (\w+)(?:\[\d+\])?; +/\* +(\d+)", listing)}
        ours = {row["member"]: row["offset"] for row in rows if row["member"] in theirs}
        self.assertEqual(ours, theirs)
        self.assertGreaterEqual(len(ours), 5)
        self.assertEqual([row["size"] for row in rows if row["kind"] == "hole"][-1],
                         int(re.findall(r"XXX (\d+) bytes? hole", listing)[-1]))
        self.assertIn(64, [row["offset"] for row in rows if row["kind"] == "cache_line"])

    def test_the_share_with_a_type_and_the_reasons(self):
        self.assertRegex(notes(report("kinds.data", "data")), r"% have a type(.|\n)*void \*")

    def test_instructions(self):
        document = report("kinds.data", "annotate", "compared")
        rows = [row for row in document["instructions"] if row["samples"]]
        self.assertRegex(next(row for row in rows if row["field"] == "struct packet.checksum")
                         ["text"], r"cmpq \$0x4d, 0x8\(%rdi\)")


tap.main()
