#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Which hardware filter ibsrec --explain chooses."""

import re
import unittest

import tap


def explain(cpu, *arguments):
    return tap.run("ibsrec", "--explain", "--cpu", cpu, *arguments).stdout


def chosen(cpu, *arguments):
    return dict(re.findall(r"^ibs_(\w+): hardware filter (\S+),", explain(cpu, *arguments), re.M))


class Plan(unittest.TestCase):
    def test_the_strongest_filter_that_every_event_implies(self):
        for cpu, arguments, filters in [
            ("zen3", "-e NB_REMOTE_DRAM:uk", {}),
            ("zen4", "-e NB_REMOTE_DRAM:uk", {"op": "l3missonly"}),
            ("zen4", "-e NB_REMOTE_DRAM:uk,NB_LOCAL_DRAM:uk", {"op": "l3missonly"}),
            ("zen4", "-e NB_REMOTE_DRAM:uk,MISPREDICTED_BRANCH:uk", {}),
            ("zen4", "-e NB_REMOTE_DRAM:uk,ibs_fetch:ALL:uk", {"op": "l3missonly"}),
            ("zen4", "-e NB_REMOTE_ONLY:uk", {}),  # I/O is not known to pass
            ("zen4", "-e NB_LOCAL_L3:uk", {}),
            ("zen4", "-e LOAD:uk --filter mem_lvl==ram", {"op": "l3missonly"}),
            ("zen4", "-e ibs_fetch:ALL:uk --filter state==l3_miss", {"fetch": "l3missonly"}),
            ("zen4", "--for numa", {"op": "l3missonly"}),
            ("zen4", "--for numa,branches", {}),
            ("zen4", "-e NB_LOCAL_DRAM:uk --filter weight>300", {"op": "l3missonly"}),
            ("zen5", "-e NB_LOCAL_DRAM:uk --filter weight>300", {"op": "l3missonly,ldlat=256"}),
            ("zen5", "-e NB_LOCAL_DRAM:uk --filter weight>=256", {"op": "l3missonly,ldlat=128"}),
            ("zen5", "-e LOAD:uk --filter weight>300", {}),  # erratum 1606
            ("zen6", "-e LOAD:uk --filter weight>9000", {"op": "ldlat=2048"}),
            ("zen6", "-e ibs_fetch:ALL:uk --filter weight>=256", {"fetch": "fetchlat=256"}),
            ("zen6", "-e LOAD:u", {"op": "useronly"}),
            ("zen6", "-e LOAD:k,STORE:k", {"op": "kernelonly"}),
            ("zen6", "-e LOAD:k,STORE:u", {}),
        ]:
            with self.subTest(cpu=cpu, arguments=arguments):
                self.assertEqual(chosen(cpu, *arguments.split()), filters)

    def test_the_reason_for_none_is_given(self):
        for arguments, reason in [
            ("-e NB_REMOTE_DRAM,LOAD", "ibs_op:LOAD has samples that each filter would drop"),
            ("-e NB_REMOTE_DRAM --no-hardware-filter", "--no-hardware-filter was given"),
            ("-e NB_REMOTE_DRAM:D", "is pinned"),
            ("-e {NB_REMOTE_DRAM,task-clock}", "grouped"),
            ("-e ibs_op/NB_REMOTE_DRAM,cycles/", "sets the unit's mode itself"),
        ]:
            with self.subTest(arguments):
                self.assertRegex(explain("zen4", *arguments.split()),
                                 f"no hardware filter was chosen, since .*{reason}")

    def test_a_preset_is_narrowed_only_for_a_filter(self):
        self.assertIn("source == dram", explain("zen4", "--for", "numa"))
        for cpu, presets in ("zen3", "numa"), ("zen4", "numa,branches"):
            self.assertNotIn("source == dram", explain(cpu, "--for", presets))


tap.main()
