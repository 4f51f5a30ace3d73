#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""As stock perf reads them, the files hold the expected samples and no other."""

import json
import unittest
from collections import defaultdict
from pathlib import Path

import tap

PERIOD = 65536
EVENTS = Path("events.txt").read_text().split()


def expected():
    samples = defaultdict(list)
    for line in Path("expected.txt").read_text().splitlines():
        event, ip, value = line.split()
        samples[event].append((int(ip, 16), int(value) * PERIOD))
    return samples


def recorded(file):
    samples = defaultdict(list)
    script = tap.run("perf", "script", "-f", "-i", file, "-F", "period,event,ip").stdout
    for line in script.splitlines():
        period, event, ip = line.split()
        samples[event.rstrip(":")].append((int(ip, 16), int(period)))
    return samples


class EveryEvent(unittest.TestCase):
    def compare(self, file):
        got, wanted = recorded(file), expected()
        self.assertGreater(len(EVENTS), 80)
        self.assertEqual(sorted(got), sorted(EVENTS))
        for event in EVENTS:
            self.assertEqual(got[event], wanted[event], event)

    def test_through_the_module(self):
        self.compare("module.data")

    @unittest.skipIf(tap.CPU == "fam15h", "that driver lets erratum 718's TLB bits stick")
    def test_through_the_kernels_driver(self):
        self.compare("kernel.data")

    def test_ibslist_offers_these_events(self):
        listed = json.loads(tap.run("ibslist", "--cpu", tap.CPU, "--json").stdout)["events"]
        self.assertEqual(sorted(event["name"] for event in listed if event["supported"]),
                         sorted(EVENTS))

    def test_ibsreport_counts_them(self):
        counts = json.loads(tap.run("ibsreport", "counts", "--json", "-i", "module.data").stdout)
        got = {event["name"]: (event["samples"], event["count"]) for event in counts["events"]}
        self.assertEqual(got, {event: (len(samples), sum(period for _, period in samples))
                               for event, samples in expected().items()})


tap.main()
