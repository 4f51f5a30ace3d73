#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Where the samples of live.sh fell, according to stock perf."""

import collections
import json
import re
import unittest
from pathlib import Path

import tap
from recording import Recording, perf, perf_fields, summary
from topology import FIRST_OF_NODE, needs_two_nodes

OP_DATA3, DC_PHYS_AD = 4, 6
# LinAddrValid and PhyAddrValid. A few loads lack one, on silicon and on the model.
ADDRESSES_VALID = 1 << 17 | 1 << 18


def in_planted(name, **options):
    """The symbols of the workload's user-mode samples."""
    rows = perf_fields(f"{name}.data", "comm,ip,sym", **options)
    return collections.Counter(row[-1] for row in rows
                               if row[0] == "planted" and len(row[-2]) < 16)


def log(name):
    return Path(f"{name}.log").read_text()


def needs(name):
    return unittest.skipUnless(Path(f"{name}.log").exists(), "live.sh skipped it")


class Live(unittest.TestCase):
    def test_mispredictions_are_in_the_random_branch(self):
        tap.assert_mostly(in_planted("branch"), "random_branch", 0.9, least=25)

    @needs_two_nodes
    def test_remote_loads_are_in_the_walk(self):
        tap.assert_mostly(in_planted("remote"), "walk_global", 0.9, least=25)

    @needs_two_nodes
    def test_bound_locally_it_vanishes(self):
        self.assertLess(in_planted("local")["walk_global"],
                        0.03 * in_planted("remote")["walk_global"])
        self.assertRegex(log("local"), "NB_REMOTE_DRAM:u: (no|few) samples")

    def test_both_perfs_show_our_names_and_call_chains(self):
        for program in "perf", "perf-6.12":
            with self.subTest(program):
                report = perf("report", "-i", "branch.data", "--stdio", program=program)
                self.assertRegex(report, r"(?s)'ibs_op:MISPREDICTED_BRANCH'.*\[\.\] random_branch")
                self.assertRegex(perf("script", "-i", "branch.data", program=program),
                                 r"MISPREDICTED_BRANCH: *\n.* random_branch.*\n.* (plant_|main)")

    def test_both_perfs_read_a_compressed_stream(self):
        for program in "perf", "perf-6.12":
            with self.subTest(program):
                report = perf("report", "-i", "stream.data", "--stdio", program=program)
                for event in "ibs_op:BRANCH_RETIRED:u", "clock":
                    self.assertRegex(report, rf"event '{event}'\n(.+\n)+.* spin\n")

    @needs_two_nodes
    def test_perf_shows_where_loads_were_served(self):
        report = perf("report", "-i", "remote.data", "--stdio", "--mem-mode", "-s", "mem")
        self.assertRegex(report, r"100.00% .*Remote.* RAM")

    def test_a_crowded_process_alone_is_kept(self):
        samples = Recording("crowd.data").samples
        self.assertEqual({s["pid"] for s in samples}, {int(Path("crowd.pid").read_text())})
        self.assertGreater(len({s["tid"] for s in samples}), 1)

    def test_our_reader_recovers_all_after_sigkill(self):
        file = Recording("killed.data")
        self.assertFalse(file.run["finished"])
        counts = json.loads(tap.run("ibsreport", "-i", "killed.data", "counts", "--json").stdout)
        samples = len(file.samples)
        self.assertIn(("ibs_op:BRANCH_RETIRED", samples, 4 * tap.PERIOD * samples),
                      [(event["name"], event["samples"], event["count"])
                       for event in counts["events"]])

    def test_the_summary_adds_up(self):
        file = Recording("branch.data")
        seen, kept, dropped, lost = summary(log("branch"))["ibs_op:MISPREDICTED_BRANCH"]
        self.assertEqual((kept, lost), (len(perf_fields("branch.data", "cpu")), 0))
        self.assertTrue(0.8 < seen / file.event("ibs_op:ALL")["kept"] < 1.5)
        self.assertEqual(dropped, seen - kept)
        self.assertEqual(sum(s["period"] for s in file.samples), file.events[0]["count"])
        self.assertNotIn("waiting", log("branch") + log("default"))

    def test_identity_and_topology(self):
        header = perf("report", "-i", "branch.data", "--header-only", "-I")
        self.assertIn("cpuid : AuthenticAMD,", header)
        self.assertIn("ibs_pseudo_op = ", header)
        for node, cpu in FIRST_OF_NODE.items():
            self.assertRegex(header, rf"node{node} cpu list : {cpu.number}\b")
        self.assertGreaterEqual(int(re.search(r"memory nodes \(nr (\d+)", header)[1]),
                                len(FIRST_OF_NODE))

    @tap.needs_fetch
    def test_the_default_is_both_units_at_4000_a_second(self):
        file = Recording("default.data")
        self.assertEqual({event["name"]: event["freq"] for event in file.events.values()},
                         {"ibs_op:ALL": 3000, "ibs_fetch:ALL": 1000})
        for name in "ibs_op:ALL", "ibs_fetch:ALL":
            self.assertGreater(len(file.samples_of(name)), 0)
            self.assertEqual(len(file.samples_of(name)), file.event(name)["kept"])

    def test_a_purpose_brings_a_thinned_stream(self):
        file = Recording("numa.data")
        self.assertTrue(file.samples_of("ibs_op:NB_LOCAL_ONLY"))
        self.assertAlmostEqual(len(file.samples_of("ibs_op:ALL")) * 16 / file.events[0]["seen"], 1,
                               delta=0.15)

    def test_a_load_has_its_physical_address_if_that_is_valid(self):
        file = Recording("numa.data")
        loads = file.samples_of("ibs_op:NB_LOCAL_ONLY") + file.samples_of("ibs_op:NB_REMOTE_ONLY")
        valid = [s for s in loads if s["regs"][OP_DATA3] & ADDRESSES_VALID == ADDRESSES_VALID]
        self.assertGreater(len(valid), 0.8 * len(loads))
        for sample in valid:
            self.assertEqual(sample["phys_addr"], sample["regs"][DC_PHYS_AD])
            self.assertEqual(sample["phys_addr"] % 4096, sample["addr"] % 4096)
            self.assertNotEqual(sample["phys_addr"], 0)

    def test_waiting_is_told_by_cpu(self):
        for name in "waiting", "task":
            with self.subTest(name):
                file = Recording(f"{name}.data")
                self.assertIn("kept waiting for the IBS unit", log(name))
                self.assertRegex(log(name), r"CPU 1: lost 0 records, waited .* s \((9\d|100)\.")
                self.assertNotIn("CPU 0:", log(name))
                self.assertGreater(file.cpus[1]["waiting_ns"], 0.9 * file.cpus[1]["enabled_ns"])
                self.assertNotIn(1, {sample["cpu"] for sample in file.samples})
        self.assertIn("something else held the hardware", log("task"))

    @needs("cgroup")
    def test_cgroup(self):
        names = collections.Counter(row[0] for row in perf_fields("cgroup.data", "comm"))
        self.assertGreater(names["spinner"], 10)
        self.assertNotIn("planted", names)
        self.assertRegex(perf("report", "-i", "cgroup.data", "--stdio", "--sort", "cgroup"),
                         r"100.00%  /ibs-selftest")

    @needs("unplugged")
    def test_a_cpu_that_goes_offline_keeps_its_totals(self):
        file = Recording("unplugged.data")
        self.assertIn(1, {sample["cpu"] for sample in file.samples})
        self.assertEqual(file.events[0]["kept"], len(file.samples))
        self.assertNotIn("line", log("branch"))

    @needs("offline")
    def test_a_cpu_that_comes_late_is_followed(self):
        self.assertRegex(log("offline"), "a gap: .* on CPU 1, the CPU had been offline")
        self.assertIn(["spinner", "[001]"], perf_fields("offline.data", "comm,cpu"))

    def test_an_ordinary_user_sees_user_mode(self):
        samples = Recording("user.data").samples
        self.assertGreater(len(samples), 5)
        self.assertFalse(any(s["ip"] >> 63 or "phys_addr" in s for s in samples))


tap.main()
