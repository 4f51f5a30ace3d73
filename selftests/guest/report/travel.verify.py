#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Another host's recordings get the same names and lines here as they had there."""

import json
import unittest
from pathlib import Path

import tap
from reports import counted_by_perf, counted_by_us, notes, pick, planted_line, report, within

needs_containers = unittest.skipUnless(Path("app").exists(), "travel.sh skipped them")


def places(document, *binaries):
    return [pick(row, "dso", "symbol", "srcline", "samples") for row in document["rows"]
            if row["dso"] in binaries]


class Travel(unittest.TestCase):
    def test_same_names_and_lines_without_the_binaries(self):
        there = json.loads(Path("there.json").read_text())
        here = report("archived.data", "top", "-s", "dso,symbol,line")
        self.assertIn(("traveller", "random_branch", planted_line("branch.c", "branch")),
                      [place[:3] for place in places(here, "traveller")])
        self.assertGreater(len(places(here, "[kernel.kallsyms]")), 10)
        self.assertEqual(places(here, "traveller", "[kernel.kallsyms]"),
                         places(there, "traveller", "[kernel.kallsyms]"))
        data = report("archived.data", "data", "-e", "ibs_op:ALL:u")["objects"]
        self.assertEqual({row["data"] for row in data[:3]},
                         {"remote_array", "local_array", "strided_array"})

    def test_samples_by_symbol_equal_stock_perfs(self):
        ours = counted_by_us("archived.data")
        archive = Path("archived.data.archive")
        # On the host that recorded, perf would read /proc/kcore, which hides the modules.
        kallsyms = [f"--kallsyms={path}" for path in archive.rglob("kallsyms") if tap.ON_HARDWARE]
        theirs = counted_by_perf("archived.data", "ibs_op", *kallsyms,
                                 cache=["--buildid-dir", archive])
        self.assertEqual(ours.total(), theirs.total())
        self.assertGreater(len(within("traveller", theirs)), 2)
        self.assertEqual(within("traveller", ours), within("traveller", theirs))
        # Of several names for one address, each tool may pick its own.
        kernel = [sorted(within("[kernel.kallsyms]", each).values()) for each in (ours, theirs)]
        self.assertGreater(len(kernel[1]), 10)
        self.assertEqual(*kernel)

    def test_without_the_archive_the_rest_still_appears(self):
        Path("empty").mkdir(exist_ok=True)
        top = report("archived.data", "top", "--archive", "empty")
        self.assertRegex(notes(top), "no symbols for /.*/traveller")
        gone = ["traveller"] if tap.ON_HARDWARE else ["traveller", "[kernel.kallsyms]"]
        self.assertEqual({row["symbol"] for row in top["rows"] if row["dso"] in gone},
                         {"[unknown]"})

    @needs_containers
    def test_container_whose_path_names_another_file_here(self):
        first = report("container.data", "-s", "cgroup,dso,symbol")["rows"][0]
        self.assertEqual(pick(first, "cgroup", "dso", "symbol"), ("/ibs-selftest", "app", "spin"))
        Path("empty").mkdir(exist_ok=True)
        top = report("container.data", "top", "--archive", "empty")
        self.assertEqual(top["rows"][0]["symbol"], "[unknown]")
        self.assertIn("build id has changed", notes(top))

    @needs_containers
    def test_jit_in_a_container(self):
        self.assertEqual(report("jit.data", "top")["rows"][0]["symbol"], "jitted")


tap.main()
