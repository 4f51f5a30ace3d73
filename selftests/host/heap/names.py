#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A sample is named after the allocation that was live in its process at its time."""

import random
import struct
import unittest
from collections import Counter
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, by, marked_line, notes, pick, report, text

ALLOCATE, FREE, MAP, UNMAP = 1, 2, 3, 4
HEAP, PAGE, UNNAMED = 0x10000000, 4096, "[heap]"
SITES = [f"site{n}" for n in range(6)]
Path("sites.c").write_text("".join(
    f"void {name}(void) {{}}\n" for name in SITES + ["xmalloc"]) + "int main(void) {}\n")
tap.run("cc", "-g", "-o", "sites", "sites.c")
BINARY = Binary("sites")


def name(*sites):
    return " < ".join(f"{site} {marked_line('sites.c', site)}" for site in sites)


class Run(pd.Recording):
    def __init__(self):
        super().__init__()
        self.event()
        self.start(7)

    def start(self, pid):
        self.comm(pid, "sites", execs=True)
        BINARY.map_into(self, pid)
        self.mmap(pid, HEAP, 1 << 24, UNNAMED, code=False)

    def tell(self, kind, offset, size=0, *sites, pid=7, time=None, claimed=None):
        frames = [BINARY.symbols[site] + 1 for site in sites]
        self.binary_note(5, struct.pack(f"<3QIHH{len(frames)}Q", self._now(time), HEAP + offset,
                                        size, pid, kind, claimed or len(frames), *frames))

    def touch(self, offset, **more):
        self.sample(pd.load(HEAP + offset), **more)

    def names(self):
        return Counter({pick(row, "pid", "data"): row["samples"]
                        for row in report(self.save(), "data")["objects"]})


class Names(unittest.TestCase):
    def test_a_block_has_its_bounds(self):
        run = Run()
        run.tell(ALLOCATE, 64, 1000, "site0")
        for offset in (63, 64, 1063, 1064):
            run.touch(offset)
        self.assertEqual(run.names(), {(7, name("site0")): 2, (7, UNNAMED): 2})

    def test_wrappers_are_passed_over_and_one_caller_is_kept(self):
        run = Run()
        run.tell(ALLOCATE, 0, 64, "xmalloc", "site0", "site1", "site2")
        run.tell(ALLOCATE, 64, 64, "xmalloc")
        run.touch(0)
        run.touch(64)
        self.assertEqual(run.names(), {(7, name("site0", "site1")): 1, (7, name("xmalloc")): 1})

    def test_time_counts_and_not_the_place_in_the_file(self):
        run = Run()
        for time in (10000, 20000, 30000, 40000, 41000):
            run.touch(0, time=time)
        run.end_round()
        run.tell(ALLOCATE, 0, 64, "site1", time=35000)
        run.tell(ALLOCATE, 0, 64, "site0", time=15000)
        run.tell(FREE, 0, time=25000)
        self.assertEqual(run.names(),
                         {(7, UNNAMED): 2, (7, name("site0")): 1, (7, name("site1")): 2})

    def test_a_random_history(self):
        """Against a model that keeps an owner for each page of each process."""
        rng, run, wanted = random.Random(1), Run(), Counter()
        blocks, areas = {7: {}}, {7: {}}
        for _ in range(4000):
            pid, site = rng.choice(list(blocks)), rng.choice(SITES)
            first, count = rng.randrange(40), rng.randint(1, 4)
            pages, step = range(first, first + count), rng.random()
            if step < 0.01:
                child = max(blocks) + 1
                run.fork(pid, child)
                blocks[child], areas[child] = dict(blocks[pid]), dict(areas[pid])
            elif step < 0.015:
                run.start(pid)
                blocks[pid], areas[pid] = {}, {}
            elif step < 0.2 and not blocks[pid].keys() & pages:
                run.tell(ALLOCATE, first * PAGE, count * PAGE, site, pid=pid)
                blocks[pid].update({page: (first, site) for page in pages})
            elif step < 0.35:
                first = blocks[pid].get(first, [first])[0]
                run.tell(FREE, first * PAGE, pid=pid)
                blocks[pid] = {page: it for page, it in blocks[pid].items() if it[0] != first}
            elif step < 0.45:
                run.tell(MAP, first * PAGE, count * PAGE, site, "site0", pid=pid)
                areas[pid].update({page: name(site, "site0") for page in pages})
            elif step < 0.55:
                run.tell(UNMAP, first * PAGE, count * PAGE, pid=pid)
                areas[pid] = {page: it for page, it in areas[pid].items() if page not in pages}
            else:
                run.touch(first * PAGE + rng.randrange(PAGE), pid=pid)
                block = blocks[pid].get(first)
                wanted[pid, name(block[1]) if block else areas[pid].get(first, UNNAMED)] += 1
        got = Counter()
        for row in report(run.save(), "data")["objects"]:
            got[pick(row, "pid", "data")] += row["samples"]
        self.assertGreater(len(wanted), 100)
        self.assertEqual(got, wanted)

    def test_shared_memory_is_one_object_in_all_processes(self):
        run = Run()
        run.mmap(7, HEAP, PAGE, "/dev/zero (deleted)", code=False, shared=True, inode=5)
        run.tell(MAP, 0, PAGE, "site0")
        run.fork(7, 8)
        run.touch(0)
        run.touch(0, pid=8)
        rows = report(run.save(), "data")["objects"]
        self.assertEqual([pick(row, "data", "kind", "samples") for row in rows],
                         [(name("site0"), "shared", 2)])

    def test_odd_notes_name_nothing(self):
        run = Run()
        run.tell(99, 0, 64, "site0")
        run.tell(ALLOCATE, 0, 64)
        run.tell(ALLOCATE, 0, 64, "site0", claimed=60000)
        run.tell(ALLOCATE, 64, 2**64 - 1, "site1")
        run.binary_note(5, bytes(8))
        run.touch(0)
        run.touch(64)
        self.assertEqual(run.names(), {(7, UNNAMED): 1, (7, name("site1")): 1})

    def test_losses_are_told(self):
        run = Run()
        run.touch(0)
        run.binary_note(6, struct.pack("<6Q", 64, 1, 100, 12, 34, 5))
        said = notes(report(run.save(), "data"))
        self.assertIn("lost 12 allocations and 34 frees", said)
        self.assertIn("5 processes in another PID namespace", said)

    def test_the_users_name_comes_first(self):
        run = Run()
        run.tell(ALLOCATE, PAGE, PAGE, "site0")
        run.touch(PAGE + 10)
        run.touch(PAGE + 100, times=2)
        Path("regions").write_text("in site0\n0 64 header\n")
        rows = report(run.save(), "data", "--regions", "regions")["objects"]
        self.assertEqual(by("data", rows, "samples"), {"header": 1, name("site0"): 2})
        self.assertIn("header", text("ibs.data", "data", "--regions", "regions").stdout)


class Usage(unittest.TestCase):
    def refused(self, *arguments):
        return tap.run("ibsrec", *arguments, status=2).stderr

    def test_without_a_command(self):
        self.assertIn("only on a command that ibsrec starts", self.refused("--alloc", "-p", "1"))

    def test_a_size_after_a_space(self):
        self.assertIn("--alloc=4k", self.refused("--alloc", "4k", "--", "true"))

    def test_a_bad_size(self):
        self.assertIn("at least 1", self.refused("--alloc=0", "--", "true"))


tap.main()
