#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Recordings made under a hardware filter: what is believed depends on the audit."""

import json
from pathlib import Path

import perfdata as pd
import tap
from reports import by, notes, report

NAME, REMOTE_DRAM, L3MISSONLY = "ibs_op:NB_REMOTE_DRAM", 0x22221084, 1 << 10
REMOTE = pd.load(source="remote_dram", latency=500)
FILTERED, UNFILTERED = 400 * 8192, 10 * 2**20


def audited(verdict):
    """The verdict comes last, as it does from ibsrec."""
    recording = pd.Recording()
    recording.event(NAME, "ibs_pseudo_op", period=8192)
    recording.event(NAME + " (unfiltered)", "ibs_pseudo_op", period=2**20)
    common = {"unit": "op", "config1": REMOTE_DRAM}
    recording.note(2, index=0, id=1, name=NAME, period=8192, l3missonly=1, audit=1, **common)
    recording.note(2, index=1, id=2, name=NAME + " (unfiltered)", period=65536, twin_of=1,
                   short_turns=1, **common)
    recording.note(7, index=0, pmu="ibs_op", filter="l3missonly", verdict="undecided")
    for _ in range(10):
        recording.sample(REMOTE, 1, times=40, pid=1)
        recording.sample(REMOTE, 2, pid=2)
        recording.end_round()
    recording.note(7, index=0, pmu="ibs_op", filter="l3missonly", verdict=verdict,
                   filtered=FILTERED, unfiltered=UNFILTERED)
    return recording


def counted(path, *arguments):
    return by("name", report(path, "counts", *arguments)["events"])[NAME]


class Verdicts(tap.InOwnFolder):
    def test_passed(self):
        row = counted(audited("passed").save())
        self.assertEqual((row["count"], row["biased"]), (FILTERED, False))
        self.assertLess(row["high"], 1.15 * FILTERED)
        self.assertEqual([row["name"] for row in report("ibs.data", "top")["events"]], [NAME])

    def test_undecided_covers_both_intervals(self):
        for arguments in (), ("-e", NAME):
            row = counted(audited("undecided").save(), *arguments)
            self.assertEqual(row["count"], FILTERED)
            self.assertLess(row["low"], FILTERED)
            self.assertGreater(row["high"], 1.5 * UNFILTERED)

    def test_failed_takes_every_figure_from_the_twin(self):
        self.assertEqual(counted(audited("failed").save())["count"], UNFILTERED)
        top = report("ibs.data", "top", "-s", "pid")
        self.assertEqual([row["pid"] for row in top["rows"]], [2])
        self.assertEqual([row["name"] for row in top["events"]], [NAME])
        self.assertEqual(top["audits"][0]["filtered"], FILTERED)
        self.assertIn("FAILED", notes(top))
        self.assertEqual(report("ibs.data", "memory")["sources"][0]["count"], UNFILTERED)
        self.assertEqual(len(tap.run("ibsreport", "dump").stdout.splitlines()), 10)

    def test_the_verdict_is_found_in_a_pipe_and_behind_compression(self):
        recording = audited("failed")
        recording.records[3:] = [pd.compressed(b"".join(recording.records[3:]), 81)]
        self.assertEqual(counted(recording.save())["count"], UNFILTERED)

        result = tap.run("ibsreport", "-i", "-", "--json", "top", input=recording.as_pipe(),
                         text=False)
        self.assertEqual(json.loads(result.stdout)["rows"][0]["count"], UNFILTERED)
        self.assertEqual(list(Path().iterdir()), [Path("ibs.data")])


class Coverage(tap.InOwnFolder):
    def test_a_filter_is_one_more_clause(self):
        recording = pd.Recording()
        recording.event("ibs_pseudo_op/l3missonly=1/", "ibs_pseudo_op", L3MISSONLY, period=8192)
        recording.sample(REMOTE, times=5)
        document = report(recording.save(), "counts")
        counts = by("name", document["events"], "count")
        self.assertEqual(counts[NAME], 5 * 8192)
        self.assertFalse({"ibs_op:ALL", "ibs_op:LOAD", "ibs_op:NB_LOCAL_L3"} & set(counts))
        self.assertIn("was not checked", notes(document))


tap.main()
