#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Each lock goes by its field or variable, with those who take it, on the system's own libc."""

import unittest

import tap
from reports import by, notes, report, without_libc_symbols


class Locks(unittest.TestCase):
    recording = staticmethod(lambda: "app.data")

    @classmethod
    def setUpClass(cls):
        cls.document = report(cls.recording(), "locks")
        cls.locks = by("lock", [row for row in cls.document["locks"] if row["samples"] > 5])

    def test_two_mutexes_of_one_object_are_told_apart(self):
        busy, quiet = self.locks["struct server.busy"], self.locks["struct server.quiet"]
        self.assertEqual(int(busy["address"], 16) - int(quiet["address"], 16), 48)
        self.assertTrue(2 < busy["samples"] / quiet["samples"] < 8, (busy, quiet))
        self.assertEqual(busy["threads"], 2)

    def test_the_other_kinds(self):
        for name in "server.cache", "server.spin", "server.references", "global_lock":
            self.assertTrue(any(lock.endswith(name) for lock in self.locks), (name, self.locks))

    def test_who_takes_them(self):
        for lock, taker in ("busy", "count_bytes"), ("quiet", "count_request"):
            rows = [row for row in self.document["callers"] if row["lock"].endswith(lock)]
            right = sum(row["samples"] for row in rows if row["symbol"] == taker)
            self.assertGreater(right, 0.8 * sum(row["samples"] for row in rows), rows)
            self.assertNotIn("libc.so.6", {row["dso"] for row in rows})

    def narrowed(self, term):
        rows = report(self.recording(), "locks", "--filter", term)["locks"]
        return {row["lock"]: row["samples"] for row in rows}

    def test_a_lock_is_chosen_by_the_name_that_is_shown(self):
        """A sample with no caller names no lock, so a few of each row are missing."""
        for lock in "busy", "quiet", "spin", "references":
            name, = (name for name in self.locks if name.endswith(f"server.{lock}"))
            with self.subTest(lock):
                chosen = self.narrowed(f"field == {name}")
                self.assertEqual(list(chosen), [name])
                self.assertGreater(chosen[name], 0.6 * self.locks[name]["samples"])
                self.assertNotIn(name, self.narrowed(f"field != {name}"))
        self.assertLessEqual({"struct server.busy", "struct server.quiet"},
                             set(self.narrowed("type == server")))

    def test_how_far_the_line_travels(self):
        busy = self.locks["struct server.busy"]
        self.assertTrue(any(busy[key] for key in ("same_ccx", "same_node", "other_node")))

    def test_what_cannot_be_seen(self):
        self.assertIn("time asleep", notes(self.document))


class StrippedLibc(Locks):
    recording = staticmethod(lambda: without_libc_symbols("app.data"))


class Kernel(unittest.TestCase):
    def test_the_kernels_locks_name_their_takers(self):
        document = report("kernel.data", "locks")
        self.assertTrue(any("[kernel" in row["lock"] for row in document["locks"]))
        takers = {row["symbol"] for row in document["callers"]}
        self.assertGreater(len(takers), 3)
        self.assertNotIn("_raw_spin_lock", takers)

    def test_a_kernel_lock_is_not_named_after_the_mutex_that_slept(self):
        rows = report("app.data", "locks", "--archive", "kernel.data.archive",
                      "--filter", "type == server")["locks"]
        self.assertTrue(rows)
        self.assertEqual([row for row in rows if int(row["address"], 16) >> 63], [])


tap.main()
