#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Both backends give the samples and the totals that the images call for."""

import unittest
from pathlib import Path

import tap
from recording import Recording

PERIOD = 65536
FILES = {backend: Recording(f"{backend}.data") for backend in ("module", "kernel")}
IMAGES = [line.split() for line in Path("images").read_text().splitlines()]
OPS, FETCHES = ([[int(word, 16) for word in image[1:]] for image in IMAGES if image[0] == unit]
                for unit in ("op", "fetch"))

# What each image adds to an event, in periods.
VALUES = {
    "remote": lambda regs: regs[3] == 0x13,
    "latency": lambda regs: regs[4] >> 32,
    "branch": lambda regs: regs[2] >> 36 == 3,
    "rest": lambda regs: regs[4] & 1 and (regs[4] >> 32 > 300 or regs[1] < 0x400040),
    "itlb": lambda regs: regs[0] >> 55,
}


class Backends(unittest.TestCase):
    def test_samples_and_totals(self):
        for backend, file in FILES.items():
            for name, value in VALUES.items():
                with self.subTest(f"{backend} {name}"):
                    images = FETCHES if name == "itlb" else OPS
                    wanted = [(regs[1], PERIOD * value(regs)) for regs in images if value(regs)]
                    self.assertGreater(len(wanted), 20)
                    self.assertEqual([(s["ip"], s["period"]) for s in file.samples_of(name)],
                                     wanted)
                    totals = [file.event(name)[key]
                              for key in ("seen", "kept", "count", "squares")]
                    self.assertEqual(totals, [len(images), len(wanted),
                                              sum(weight for _, weight in wanted),
                                              sum(weight ** 2 // PERIOD for _, weight in wanted)])

    def test_every_field_is_the_same(self):
        def fields(file, name):
            return [(s["cpu"], s["caps"], s["regs"][1:], s.get("addr"), s.get("phys_addr"),
                     s.get("weight"), s.get("data_src")) for s in file.samples_of(name)]

        for name in VALUES:
            with self.subTest(name):
                self.assertEqual(fields(FILES["kernel"], name), fields(FILES["module"], name))

    def test_a_slower_event_takes_its_share(self):
        for backend, file in FILES.items():
            with self.subTest(backend):
                periods = [sample["period"] for sample in file.samples_of("thin")]
                self.assertEqual(periods, [4 * PERIOD] * (len(OPS) // 4))

    def test_parents_have_totals_and_no_samples(self):
        for backend, file in FILES.items():
            with self.subTest(backend):
                self.assertEqual(file.run["backend"], backend)
                totals = {(event["event"], event["exclude_kernel"]): event["count"] // PERIOD
                          for event in file.events.values() if not event["id"]}
                self.assertEqual(totals["ibs_op:ALL", 0], len(OPS))
                self.assertEqual(totals["ibs_fetch:ALL", 0], len(FETCHES))
                self.assertEqual(totals["ibs_op:LOAD", 0], sum(regs[4] & 1 for regs in OPS))
                self.assertEqual(totals["ibs_op:BRANCH_RETIRED", 1],
                                 sum(regs[2] >> 37 for regs in OPS))


tap.main()
