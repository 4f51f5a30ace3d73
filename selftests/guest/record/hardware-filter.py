#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# check: zen4
# check-all: zen4@all zen5 zen6
# hardware: no, it needs the model's true counts
"""ibsrec and ibsstat under the hardware filter that they choose."""

import re
import unittest

import rare
import tap

DENSE = rare.planted("-g", 64, "-n", 3, "rare-remote")


class Filtered(tap.InOwnFolder):
    def assert_true(self, run):
        print(f"# {run.count} for a true {run.truth}, from {run.samples} samples")
        self.assertGreater(run.samples, 80)
        self.assertLess(rare.bias(run), 0.05)

    def test_the_default_plan(self):
        run = rare.record(["-a"], DENSE, event=rare.EVENT)
        self.assert_true(run)
        self.assertRegex(run.stderr, "hardware filter l3missonly, since every event implies it")
        self.assertGreater(run.samples / run.interrupts, 0.2)
        self.assertEqual(run.audit["verdict"], "undecided")
        self.assertGreater(run.high - run.low, run.count / 2)

        rows = rare.report("top")["rows"]
        self.assertEqual([row["symbol"] for row in rows[:2]], ["frequent_site", "seldom_site"])
        self.assertAlmostEqual(rows[0]["share"], 75, delta=9)

        totals = {row["name"]: row for row in rare.report("counts")["events"]}
        self.assertAlmostEqual(totals["ibs_op:ALL"]["count"] / rare.true_count(run.stderr, "ops"),
                               1, delta=0.45)
        self.assertLessEqual({"ibs_op:LOAD", "ibs_op:LD_L1_DC_MISS"}, set(totals))

    def test_stock_perf_reads_the_recording(self):
        tap.run("ibsrec", "-e", rare.EVENT, "--samples", 20, "--", "planted", "remote-global")
        self.assertIn("walk_global", tap.run("perf", "report", "-i", "ibs.data", "--stdio").stdout)

    def test_an_ordinary_user(self):
        tap.run("chmod", "777", ".")
        self.assert_true(rare.stat([], DENSE, prefix=rare.NOBODY))

    def test_the_in_tree_driver(self):
        run = rare.record(["--backend", "kernel"], DENSE)
        self.assert_true(run)
        self.assertEqual(run.audit["filter"], "l3missonly")

    def test_a_sound_filter_passes(self):
        run = rare.stat([], rare.planted("-n", 280, "memory-bound"), event="NB_LOCAL_DRAM:u",
                        truth="local_dram")
        self.assert_true(run)
        self.assertEqual(run.audit["verdict"], "passed")
        self.assertLess(run.high - run.low, run.count / 10)

    def test_a_faulty_filter_is_caught(self):
        # Without the module, turns are as uneven as our wake-ups, so the audit needs more slices.
        for tool, options, rounds in ((rare.record, [], 90), (rare.stat, [], 90),
                                      (rare.record, ["--backend", "kernel", "-F", 16000], 270)):
            with self.subTest(tool=tool.__name__, options=options), rare.knob("faulty-filter", 1):
                run = tool(options, rare.planted("-n", rounds, "remote-global"))
                self.assertEqual(run.audit["verdict"], "failed")
                self.assertIn("FAILED", run.stderr)
                self.assertLess(run.audit["filtered"], run.audit["unfiltered"] / 3)
                self.assertLess(abs(run.count - run.truth), run.high - run.low + run.truth / 20)

    def test_a_hand_written_filter_beside_all(self):
        result = tap.run("ibsstat", "--csv", "--all-user", "-e",
                         "ibs_op/NB_REMOTE_DRAM,l3missonly/,ibs_op:ALL", "--", *DENSE)
        counts = [int(n) for n in re.findall(r'event,(?:"[^"]*"|[^,]*),(\d+)', result.stdout)]
        for count, name in zip(counts, ("remote_dram", "ops"), strict=True):
            self.assertAlmostEqual(count / rare.true_count(result.stderr, name), 1, delta=0.25)

    def test_stock_perf_counts_true(self):
        stderr = tap.run("perf", "stat", "-x,", "-e",
                         "ibs_pseudo_op/nb_remote_dram,l3missonly=1/u",
                         "--", *rare.planted("-n", 80, "remote-global")).stderr
        count = int(re.search(r"^(\d+),,ibs_pseudo", stderr, re.M)[1])
        self.assertAlmostEqual(count / rare.true_count(stderr), 1, delta=0.2)

    def test_the_flag_turns_it_off(self):
        run = rare.record(["--no-hardware-filter"], rare.planted("-n", 1, "remote-global"))
        self.assertIsNone(run.audit)
        self.assertLess(run.samples / run.interrupts, 0.2)

    def test_samples_ends_the_run(self):
        tap.run("ibsrec", "-e", rare.EVENT, "--samples", 50, "--",
                "planted", "-n", 1e6, "remote-global", timeout=300)
        self.assertGreaterEqual(rare.report("counts", "-e", rare.EVENT)["events"][0]["samples"], 50)

    def test_for_numa_keeps_its_shares(self):
        result = tap.run("ibsrec", "--for", "numa", "--", "planted", "remote-global")
        self.assertIn("hardware filter l3missonly", result.stderr)
        routes = {row["distance"]: row["share"] for row in rare.report("numa")["routes"]
                  if row["served_by"] == "memory" and row["cpu_node"] == 0}
        self.assertEqual(len(routes), 2)
        self.assertTrue(all(20 < share < 70 for share in routes.values()), routes)

    @unittest.skipIf(tap.CPU == "zen4", "Zen 4 has no latency filter")
    def test_the_latency_filter(self):
        run = rare.stat(["--filter", "weight > 300"], DENSE)
        self.assert_true(run)
        self.assertIn("ldlat=256", run.audit["filter"])


tap.main()
