#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibsreport on every shape of perf.data, sound or damaged."""

import json
import random
import re
import struct
import unittest
from pathlib import Path

import perfdata as pd
import tap
from reports import by, dump, notes, report, text

EXPECTED = {"ibs_op:ALL": 60, "ibs_op:MISPREDICTED_BRANCH": 10, "ibs_op:NB_REMOTE_DRAM": 20}


def mixed(**options):
    recording = pd.Recording(**options)
    recording.event()
    recording.comm(7, "app")
    recording.mmap(7, 0x7000, 0x1000, "/dev/zero (deleted)", code=False, shared=True)
    for turn in range(10):
        recording.sample(pd.branch(missed=True, taken=True, target=0x401020))
        recording.sample(pd.load(source="remote_dram", latency=400), times=2)
        recording.sample(pd.store(), times=3, tid=8, cpu=1)
        if turn % 3:
            recording.end_round()
    return recording


def samples_of(document):
    found = by("name", document["events"], "samples")
    return {name: found.get(name) for name in EXPECTED}


def counted(data, *arguments):
    Path("x.data").write_bytes(data)
    return report("x.data", "counts", *arguments)


class Formats(unittest.TestCase):
    def check(self, data):
        document = counted(data)
        self.assertEqual(samples_of(document), EXPECTED)
        self.assertNotIn("Warning", notes(document))

    def test_attr_sizes_in_files_and_pipes(self):
        for size in 64, 96, 128, 136, 256:
            self.check(mixed(attr_size=size).as_file())
            self.check(mixed(attr_size=size).as_pipe())

    def test_standard_input(self):
        result = text("-", "counts", "--json", input=mixed().as_pipe(), text=False)
        self.assertEqual(samples_of(json.loads(result.stdout)), EXPECTED)
        result = text("-", input=mixed().as_file(), text=False, status=1)
        self.assertIn(b"name the file with -i", result.stderr)

    def test_both_kinds_of_compressed_record(self):
        for kind in 81, 83:
            recording = mixed()
            recording.records = [pd.compressed(b"".join(recording.records), kind)]
            self.check(recording.as_file())

    def test_unknown_records_and_features(self):
        recording = mixed()
        recording.extra_features = {1: b"tracing", 30: b"x" * 9, 200: b"future"}
        recording.records[5:5] = [pd.record(50, bytes(64)), pd.record(999, bytes(8)),
                                  pd.record(71, struct.pack("<5Q", 24, 0, 0, 0, 0)) + b"\xff" * 24]
        recording.note(99, later="kind")
        self.check(recording.as_file())

    def test_newer_notes_are_refused(self):
        recording = pd.Recording()
        recording.event()
        recording.note(1, version=2)
        self.assertIn("newer ibsrec", text(recording.save(), status=1).stderr)

    def test_records_out_of_order(self):
        recording = pd.Recording()
        recording.event()
        recording.comm(7, "before", time=10)
        recording.sample(time=20)
        recording.sample(time=50)
        recording.end_round()
        recording.comm(7, "after", execs=True, time=40)
        recording.sample(time=30)
        self.assertEqual([(row["time"], row["comm"]) for row in dump(recording.save())],
                         [(20, "before"), (30, "before"), (50, "after")])

    def test_a_long_file_with_notes_and_damage_among_its_samples(self):
        """A thread reads a file ahead, and must wait for the rest before it takes those."""
        chance, recording, expected = random.Random(2), pd.Recording(), {}
        recording.event()
        for nth in range(60):
            expected[f"name{nth}"] = chance.choice((1, 30, 1024, 9000))
            recording.comm(7, f"name{nth}")
            recording.sample(pd.load(), times=expected[f"name{nth}"])
            recording.records.append(chance.choice((pd.record(68, b""), pd.record(999, bytes(8)))))
            if nth % 20 == 10:
                recording.note(99, later="kind")
                recording.records.append(pd.record(9, struct.pack("<Q", 1)))
        document = report(recording.save(), "top", "-s", "comm", "--limit", 0)
        self.assertEqual(by("comm", document["rows"], "samples"), expected)
        self.assertIn("skipped 3 damaged", notes(document))
        first = tap.run("sh", "-c", "ibsreport dump | head -1").stdout
        self.assertIn("name0", first)

    def test_any_order_within_a_round(self):
        recording = pd.Recording()
        recording.event()
        times = random.Random(1).sample(range(1, 10**6), 2500)
        for time in times:
            recording.sample(time=time)
        rows = text(recording.save(), "dump").stdout
        self.assertEqual([int(n) for n in re.findall(r" time=(\d+)", rows)], sorted(times))

    def test_decoded_by_the_files_cpu(self):
        """Source code 2 is a cache with a known state on Zen 4, but not on Zen 3."""
        for cpu, expected in ("zen4", True), ("zen3", None):
            recording = pd.Recording(cpu)
            recording.event()
            recording.sample(pd.load(source="hitm", latency=90))
            self.assertIs(dump(recording.save())[0]["snoop_modified"], expected)
        self.assertIs(dump("ibs.data", "--cpu", "zen4")[0]["snoop_modified"], True)
        self.assertIn("NB_CACHE_MODIFIED",
                      text("ibs.data", "-e", "NB_CACHE_MODIFIED", status=1).stderr)

    def test_without_raw_registers(self):
        recording = pd.Recording(fields=pd.USUAL - pd.RAW | pd.ADDR | pd.WEIGHT | pd.DATA_SRC)
        recording.event()
        load_from_remote_ram = 2 | 0x102 << 5 | 1 << 37
        recording.sample(pd.load(), data_src=load_from_remote_ram, weight=300, times=4)
        recording.sample(data_src=1, times=6)
        counts = report(recording.save(), "counts")
        self.assertEqual(samples_of(counts), {"ibs_op:ALL": 10, "ibs_op:NB_REMOTE_DRAM": 4,
                                              "ibs_op:MISPREDICTED_BRANCH": None})
        self.assertEqual(by("source", report("ibs.data", "memory")["sources"], "p50"),
                         {"remote_dram": 300})
        self.assertEqual(report("ibs.data", "top")["rows"][0]["samples"], 10)
        branches = report("ibs.data", "branches")
        self.assertEqual(branches["sites"], [])
        self.assertIn("Add -R", notes(branches))

    @tap.needs_shared_data
    def test_real_files_without_ibs(self):
        paths = sorted((tap.SHARED_DATA / "perfdata").iterdir())
        self.assertGreater(len(paths), 10)
        compared = 0
        for path in paths:
            errors = text(path, status=1).stderr
            self.assertIn("no IBS samples", errors)
            self.assertNotIn("warning", errors)
            ours = sum(map(int, re.findall(r"(\d+) samples of", errors)))
            self.assertGreater(ours, 0, path)
            stats = tap.run("perf", "report", "--stats", "-f", "-i", path, status=None)
            theirs = re.search(r" SAMPLE events:\s+(\d+)", stats.stdout)
            if theirs and not stats.returncode:
                self.assertEqual(ours, int(theirs[1]), path)
                compared += 1
        self.assertGreater(compared, 5)


class Damage(unittest.TestCase):
    def test_not_a_recording(self):
        Path("empty").write_bytes(b"")
        Path("words").write_text("these words are not a recording")
        for path, cause in (("empty", "empty"), ("words", "not a recording"), (".", "folder"),
                            ("absent", "No such file")):
            self.assertIn(cause, text(path, status=1).stderr)

    def test_truncated(self):
        """The features that name the PMUs and the CPU are lost with the end."""
        recording = mixed()
        whole = len(recording.head(0)) + sum(map(len, recording.records[:-1]))
        document = counted(recording.as_file()[:whole + 20])
        self.assertEqual(samples_of(document), {**EXPECTED, "ibs_op:ALL": 59})
        self.assertIn(f"truncated at offset {whole}", notes(document))
        self.assertIn("decoding as zen4", notes(document))

    def test_truncation_is_told_beside_another_error(self):
        recording = mixed()
        Path("x.data").write_bytes(recording.as_file()[:len(recording.head(0)) + 20])
        self.assertIn("truncated", text("x.data", "-e", "NO_SUCH_EVENT", status=None).stderr)

    def test_truncated_with_both_units(self):
        recording = mixed()
        recording.sample(5 << 50, recording.event("ibs_fetch//", "ibs_fetch"))
        recording.records.insert(0, recording.records.pop())
        document = counted(recording.head(0) + b"".join(recording.records))
        self.assertEqual(samples_of(document), EXPECTED)
        self.assertEqual(by("name", document["events"], "samples")["ibs_fetch:ALL"], 1)

    def test_never_finished(self):
        recording = mixed()
        document = counted(recording.head(0) + b"".join(recording.records) + b"\x09\0\0")
        self.assertEqual(samples_of(document), EXPECTED)
        self.assertIn("never finished", notes(document))

    def test_damaged_records(self):
        recording = mixed()
        offset = len(recording.head(0)) + sum(map(len, recording.records[:8]))
        recording.records.insert(8, pd.record(9, struct.pack("<Q", 1)))
        document = counted(recording.as_file())
        self.assertEqual(samples_of(document), EXPECTED)
        self.assertIn(f"the first at offset {offset}", notes(document))

        recording.records[8] = bytes(8)
        document = counted(recording.as_file())
        self.assertEqual(samples_of(document)["ibs_op:ALL"], 6)
        self.assertIn(f"damaged record at offset {offset}", notes(document))

    def test_random_damage_never_crashes_a_view(self):
        chance = random.Random(5)
        originals = mixed().as_file(), mixed().as_pipe()
        for turn in range(60):
            data = bytearray(originals[turn % 2])
            for _ in range(chance.choice((1, 4, 30))):
                at = chance.randrange(chance.choice((400, len(data))))
                data[at:at + 4] = chance.choice((b"\xff" * 4, bytes(4), chance.randbytes(4)))
            Path("x.data").write_bytes(data)
            result = text("x.data", "--html", "x.html", status=None, timeout=300)
            self.assertIn(result.returncode, (0, 1), f"turn {turn}: {result.stderr}")
            self.assertNotRegex(result.stderr, "Sanitizer|runtime error|out of memory")


tap.main()
