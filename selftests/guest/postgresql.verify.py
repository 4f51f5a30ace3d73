#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The report points at the shared buffers and at the functions that read them."""

import json
import re
import unittest
from pathlib import Path

import tap
from reports import by, pick, report, text

# Those that look at the pages of a table or of an index.
PAGE_READERS = re.compile(r"heap|HeapTuple|_bt_|slot_|tts_buffer")
REGIONS = ("--regions", "regions.txt")


@unittest.skipUnless(Path("scan.sql").exists(), "postgresql.sh skipped")
class PostgreSQL(unittest.TestCase):
    def test_the_backends_share_one_segment(self):
        first = report("remote.data", "numa")["data"][0]
        self.assertEqual(pick(first, "kind", "pid"), ("shared", None))
        self.assertGreater(first["share"], 50)
        self.assertGreater(len(report("remote.data", "top", "-s", "pid")["rows"]), 1)

    def test_the_shared_buffers(self):
        document = report("remote.data", "numa", *REGIONS)
        self.assertEqual(document["data"][0]["data"], "Buffer Blocks")
        self.assertGreater(document["data"][0]["share"], 50)
        self.assertNotIn("regions.txt", str(document["notes"]))

    def test_the_functions_that_read_them(self):
        document = report("remote.data", "numa", *REGIONS)
        self.assertEqual(pick(document["code"][0], "dso", "data"), ("postgres", "Buffer Blocks"))
        readers = [row["symbol"] for row in document["code"] if row["data"] == "Buffer Blocks"]
        self.assertTrue(any(map(PAGE_READERS.match, readers)), readers)

    def test_the_fields_that_they_read(self):
        first = report("remote.data", "numa", *REGIONS)["code"][0]
        self.assertRegex(first["field"], "HeapTupleHeaderData|PageHeaderData|ItemIdData")

    def test_lightweight_locks(self):
        locks = [row["lock"] for row in report("locks.data", "locks")["locks"]]
        self.assertRegex(" ".join(locks), "content_lock|LWLock")

    def test_the_summary_says_so(self):
        self.assertRegex(" ".join(text("remote.data", *REGIONS).stdout.split()),
                         "another node.* mostly on struct .* in Buffer Blocks")

    def test_local_memory_is_the_cure(self):
        output = tap.run("ibsreport", "diff", "--json", "remote.data", "local.data").stdout
        events = by("event", json.loads(output)["events"])
        remote = next(row for name, row in events.items() if "REMOTE" in name)
        self.assertEqual(remote["verdict"], "fewer")
        self.assertLess(remote["count_after"], remote["count_before"] / 3)


tap.main()
