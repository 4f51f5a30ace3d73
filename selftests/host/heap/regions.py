#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibsreport --regions: the file as people write it, and what it names."""

import unittest
from pathlib import Path

import perfdata as pd
import tap
from reports import notes, report, text

ARENA, SEGMENT = "[anonymous 0x100000]", "[shared memory 5]"


def recording():
    """Each address has a power of two of samples, so a sum tells which were named."""
    run = pd.Recording()
    run.event()
    for pid, segment in ((7, 0x500000), (8, 0x900000)):
        run.mmap(pid, 0x100000, 0x10000, "//anon", code=False)
        run.mmap(pid, segment, 0x10000, "/dev/zero (deleted)", code=False, shared=True, inode=5)
    for bit, (pid, address) in enumerate([(7, 0x100000), (7, 0x100fff), (7, 0x101000),
                                          (8, 0x100000), (7, 0x500100), (8, 0x900100)]):
        run.sample(pd.load(address, "remote_dram", 500), pid=pid, times=1 << bit)
    return run.save()


PATH = recording()


def ask(content, view="data"):
    Path("regions.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return report(PATH, view, "--regions", "regions.txt")


def named(document):
    sums = {}
    for row in document["objects"]:
        if row["kind"] == "region":
            sums[row["data"]] = sums.get(row["data"], 0) + row["samples"]
    return sums


class Names(unittest.TestCase):
    def test_every_spelling_of_one_region(self):
        for content in (
                "0x100000 4096 my pool\n", "1048576 0x1000 my pool", "0X100000\t4K\tmy pool\r\n",
                "\ufeff# pools\r\n\r\n  0x100000   4 KiB   my pool  \r\n", "1M 4kb my pool\r",
                "100000-101000 my pool", "0x100000 - 0x101000 my pool", "1048576|4096|my pool",
                '0x100000,4096,"my pool"', '"0x100000";"4096";"my pool"',
                " 1048576 | 4096 | my pool", "0x100000\u00a04096\u00a0my pool\u00a0",
                "start,size,name\n0x100000,4096,my pool,,\n,,\n"):
            with self.subTest(content=content):
                document = ask(content)
                self.assertEqual(named(document), {"my pool": 1 + 2 + 8})
                self.assertNotIn("regions.txt", notes(document))

    def test_the_smaller_wins_and_of_equals_the_later(self):
        content = "0x100fff 1 old\n0x100fff 1 byte\n0x100000 64K all\n"
        self.assertEqual(named(ask(content)), {"byte": 2, "all": 1 + 4 + 8})

    def test_a_heading_says_what_each_column_is(self):
        for table in ("start,end,name\n0x100000,0x101000,pool\n",
                      "name;size;start;owner\npool;4096;0x100000;db\n",
                      "Start\tEnd\tName\tNote\n0x100000\t0x101000\tpool\thot, big\n"):
            with self.subTest(table):
                self.assertEqual(named(ask(table)), {"pool": 1 + 2 + 8})

    def test_pid(self):
        content = "PID 8\n0x100000 64K child\npid all\n0x100000 1 any\n"
        self.assertEqual(named(ask(content)), {"child": 8, "any": 1})

    def test_offsets_in_a_segment_hold_wherever_it_is_mapped(self):
        rows = ask("in Shared Memory\n256 8 lock\n")["objects"]
        self.assertEqual([(row["data"], row["samples"]) for row in rows if row["kind"] == "region"],
                         [("lock", 16 + 32)])

    def test_every_in_that_matches_holds(self):
        for other in "512 8 elsewhere", "0 64K larger":
            content = f"in shared\n256 8 lock\nin shared memory 5\n{other}\n"
            self.assertEqual(named(ask(content)), {"lock": 16 + 32})

    def test_a_region_keeps_its_size_around_a_smaller(self):
        rows = ask("0x100000 64K all\n0x102000 1 byte\n")["objects"]
        self.assertEqual({row["size"] for row in rows if row["data"] == "all"}, {65536})

    def test_other_views_use_them(self):
        self.assertIn("'data': 'lock'", str(ask("in shared\n256 8 lock\n", "numa")))

    def test_several_files(self):
        Path("a").write_text("pid 8\n0x100000 1 a")
        Path("b").write_text("0x101000 1 b")
        self.assertEqual(named(report(PATH, "data", "--regions", "a", "--regions", "b")),
                         {"a": 8, "b": 4})

    def test_a_name_stays_text(self):
        ask("0x100000 1 \x1b[2J<b>")
        self.assertNotIn("\x1b", text(PATH, "data", "--regions", "regions.txt").stdout)

    def test_many_regions(self):
        content = "".join(f"{0x100000 + n} 1 r{n}\n" for n in range(100000))
        self.assertEqual(named(ask(content)), {"r0": 9, "r4095": 2, "r4096": 4})


class BadInput(unittest.TestCase):
    def test_a_bad_line_is_named_and_the_rest_holds(self):
        for line, why in (("7f0000 4096 x", "needs 0x"), ("0000100000 4096 x", "needs 0x"),
                          ("0x100000 big x", "SIZE"), ("100000-end x", "two hexadecimal"),
                          ("0x100000 4,096 x", "thousands"), ("1 048 576 64 x", "thousands"),
                          ("0x100000 4096", "no NAME"), ("2000-1000 x", "END is below"),
                          ("0xffffffffffffffff 2 x", "64 bits"), ("0x1" + "0" * 20, "START"),
                          ("pid me\n0x100000 1 x", "process id"), ("in\n0x100000 1 x", "in takes")):
            with self.subTest(line=line):
                document = ask(f"0x101000 1 good\n{line}\n")
                self.assertRegex(notes(document), f"regions.txt:2: .*{why}")
                self.assertEqual(named(document), {"good": 4})

    def test_a_bad_file_is_named_and_the_report_appears(self):
        Path("utf16").write_text("0x100000 1 x", "utf-16")
        Path("long").write_text("1" * 5000)
        Path("empty").write_text("")
        for path, why in (("absent", "No such file"), (".", "directory"), ("utf16", "UTF-8"),
                          ("/dev/zero", "not text"), ("long", "longer"), ("empty", "no region")):
            with self.subTest(path=path):
                result = text(PATH, "data", "--regions", path)
                self.assertRegex(result.stderr, f"{path}.*{why}")
                self.assertIn(ARENA, result.stdout)
                self.assertIn(SEGMENT, result.stdout)

    def test_many_bad_lines_are_summed_up(self):
        self.assertIn("995 more lines", notes(ask("0x1\n" * 1000)))

    def test_addresses_of_another_run(self):
        self.assertIn("no sample lies in any", notes(ask("0x7000000 4096 x")))


tap.main()
