#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# check: zen4
"""ibstop on a live workload: in a terminal emulator, and in batches."""

import json
import re
import subprocess
from pathlib import Path

import tap
import terminal
from reports import by, report


class Live(terminal.Case):
    def setUp(self):
        super().setUp()
        # The model would slow ibstop itself a hundredfold.
        if not tap.ON_HARDWARE:
            tap.run("ibs-machine", "set", "warm-up", 4096)
            self.addCleanup(tap.run, "ibs-machine", "set", "warm-up", 0)
        self.workload = subprocess.Popen(["planted", "-n", "100000", "remote-heap"])
        self.addCleanup(self.workload.wait)
        self.addCleanup(self.workload.kill)
        tap.run("ibsrec", "-q", "-p", self.workload.pid, "-e", "LD_L1_DC_MISS:u", "--samples", 20)

    def test_down_to_a_function_then_pause_and_save(self):
        self.start("ibstop" if tap.ON_HARDWARE else "ibstop -F 400")
        self.wait_for("walk_heap", "[anonymous", "planted",
                      re.compile(r"\d+ samples in .* \d+ lost; cost: [1-9]\d* interrupts/s"))
        self.press("p")
        self.wait_for("PAUSED", "walk_heap")
        self.choose("walk_heap")
        self.wait_for("> walk_heap", "DEFINE_WALK")
        self.press("w")
        self.wait_for("ibsreport -i ibstop-1.data")
        self.press("q")
        self.wait_for("status 0")
        self.assert_restored()
        self.assertEqual(Path("ibstop-1.data").stat().st_mode & 0o777, 0o600)
        self.assertEqual(report("ibstop-1.data", "top", "-e", "DC_LOAD_LAT")["rows"][0]["symbol"],
                         "walk_heap")

    def test_ctrl_c(self):
        self.start("ibstop -e LOAD:u")
        self.wait_for("walk_heap")
        self.press("C-c")
        self.assert_restored()

    def test_batches_with_and_without_the_module(self):
        for backend in "module", "kernel":
            with self.subTest(backend):
                output = tap.run("ibstop", "--json", "-n", 3, "--backend", backend, "-F", 300,
                                 "-e", "ibs_op:ALL:u", "--view", "waits").stdout
                *_, last = intervals = list(map(json.loads, output.splitlines()))
                self.assertEqual(len(intervals), 3)
                self.assertGreater(last["interval"]["samples"], 0)
                self.assertGreater(by("pid", last["processes"])[self.workload.pid]["memory"], 50)

    def test_a_target_an_event_and_its_hardware_filter(self):
        output = tap.run("ibstop", "--batch", "-n", 2, "-p", self.workload.pid,
                         "-e", "NB_REMOTE_DRAM").stdout
        self.assertRegex(output, r"(?s)At \d.*NB_REMOTE_DRAM.*walk_heap")

    def test_the_kernels_names_outlive_our_privilege(self):
        output = tap.run("ibstop", "--json", "-s", "symbol,dso", "-e", "ibs_op:ALL:k", "-d", 60,
                         "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1",
                         "count=200000").stdout
        rows = json.loads(output)["rows"]
        self.assertEqual(rows[0]["dso"], "[kernel.kallsyms]")
        self.assertNotEqual(rows[0]["symbol"][0], "[")


tap.main()
