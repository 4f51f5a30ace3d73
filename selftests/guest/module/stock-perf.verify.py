#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# sanitize: no
import json
import re
import unittest
from pathlib import Path

import tap
from topology import needs_two_nodes

ALIASES = Path("aliases").read_text().split()


def first_row(*command):
    lines = tap.run(*command).stdout.splitlines()
    return next(line for line in lines if line.strip() and line[0] != "#")


def percent(row):
    return float(row.split("%")[0])


class StockPerf(unittest.TestCase):
    def test_aliases_are_the_supported_events_in_lower_case(self):
        cpu = [] if tap.ON_HARDWARE else ["--cpu", tap.CPU]
        listed = json.loads(tap.run("ibslist", *cpu, "--json").stdout)
        names = [re.sub(r"ibs_(\w+):(.*)", r"ibs_pseudo_\1/\2/", event["name"].lower())
                 for event in listed["events"] if event["supported"]]
        names = [re.sub(r"/(\d+[kmg])_page/", r"/page_\1/", name) for name in names]
        self.assertGreater(len(names), 60)
        self.assertCountEqual(names, ALIASES)

    def test_every_alias_counts_all_the_time(self):
        for perf in "perf", "perf-6.12":
            lines = Path(f"{perf}.stat").read_text().splitlines()
            rows = {row[2]: row for row in (line.split(";") for line in lines) if len(row) > 4}
            for alias in ALIASES:
                self.assertRegex(rows[alias][0], r"^\d+$", f"{perf} {alias}")
                self.assertEqual(rows[alias][4], "100.00", f"{perf} {alias}")

    def test_report_finds_the_random_branch(self):
        row = first_row("perf", "report", "-i", "branch.data", "--stdio", "--no-children",
                        "-g", "none", "--sort", "sym")
        self.assertIn("random_branch", row)
        self.assertGreater(percent(row), 90)

    def test_script_unwinds_to_main(self):
        chains = tap.run("perf", "script", "-i", "branch.data", "-F", "ip,sym").stdout
        chains = [chain for chain in chains.split("\n\n") if "random_branch" in chain]
        self.assertGreater(len(chains), 20)
        self.assertGreater(sum(" main" in chain for chain in chains), 0.9 * len(chains))

    @needs_two_nodes
    def test_mem_mode_finds_the_remote_array(self):
        row = first_row("perf-6.12", "report", "-i", "memory.data", "--stdio", "--mem-mode",
                        "--sort", "mem,sym")
        self.assertRegex(row, r"Remote.*RAM.*walk_global")
        self.assertGreater(percent(row), 90)


tap.main()
