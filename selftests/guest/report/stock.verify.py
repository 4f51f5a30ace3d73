#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibsreport reads stock perf's recordings, and counts by symbol as perf does."""

import unittest

import tap
from reports import by, counted_by_perf, counted_by_us, notes, pick, report, within
from topology import TWO_NODES

# The two walks are alike where no memory is remote.
DRAM = "NB_REMOTE_DRAM" if TWO_NODES else "NB_LOCAL_DRAM"
WALKS = {"walk_global": "remote_array", **({} if TWO_NODES else {"walk_local": "local_array"})}


class Stock(unittest.TestCase):
    def test_samples_by_symbol(self):
        for event, column in [("ibs_op", "samples")] + [("ibs_fetch", "samples_2")] * tap.HAS_FETCH:
            ours, theirs = counted_by_us("raw.data", column), counted_by_perf("raw.data", event)
            self.assertEqual(ours.total(), theirs.total())
            self.assertGreater(len(within("planted", theirs)), 2)
            self.assertEqual(within("planted", ours), within("planted", theirs))

    def test_any_event_can_be_asked_afterwards(self):
        for event, symbols in (DRAM, WALKS), ("MISPREDICTED_BRANCH", ["random_branch"]):
            rows = report("raw.data", "top", "-e", event)["rows"]
            self.assertIn([row["symbol"] for row in rows if row["dso"] == "planted"][0], symbols)
        self.assertIn("sampled by cycles", notes(report("raw.data")))
        self.assertNotIn("biased", notes(report("piped.data")))

    def test_without_raw_registers(self):
        first = report("cooked.data", "data", "-e", f"{DRAM}:u")["objects"][0]
        self.assertIn(pick(first, "symbol", "data"), WALKS.items())
        self.assertIn("Add -R", notes(report("cooked.data", "branches")))

    def test_a_filter_in_the_attr_is_honoured(self):
        counts = report("piped.data", "counts")
        events = by("name", counts["events"], "samples")
        listing = tap.run("perf", "script", "-f", "-i", "piped.data", "-F", "event").stdout
        self.assertEqual(events["ibs_op:MISPREDICTED_BRANCH"], len(listing.splitlines()))
        self.assertNotIn("ibs_op:LOAD", events)
        self.assertIsNone(by("name", counts["metrics"], "value")["branch_mispredict_rate"])


tap.main()
