#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Options and filter terms that narrow a view, and the sort keys of the machine's shape."""

import re
import shlex
import struct

import perfdata as pd
import tap
from reports import by, notes, report, text

SHIPPED = tap.SRC / "selftests/data/made-on-the-model.data"
SECOND = 10**9


def samples(path, *arguments):
    return sum(row["samples"] for row in report(path, "top", *arguments)["rows"])


class Narrowing(tap.InOwnFolder):
    def setUp(self):
        """Each second one thread has 2^n branches, of which a quarter or a half mispredict."""
        super().setUp()
        run = pd.Recording(nodes=(0, 0, 1, 1))
        run.event()
        run.extra_features[20] = struct.pack("<II", 1, 2) + b"".join(
            struct.pack("<4I", 3, 64, 1, 1) + pd.string("Unified") + pd.string("32M") +
            pd.string(cpus)
            for cpus in ("0", "1-3"))
        tasks = [(7, 7, "one"), (7, 8, "two words"), (9, 9, "a,b"), (10, 10, "other")]
        for pid, tid, name in tasks:
            run.comm(pid, name, tid)
        for n, (pid, tid, _) in enumerate(tasks):
            where = {"pid": pid, "tid": tid, "cpu": n, "time": (100 + n) * SECOND}
            missed = (100 << n) // (2 if n == 1 else 4)
            run.sample(pd.branch(missed=True), times=missed, **where)
            run.sample(pd.branch(), times=(100 << n) - missed, **where)
        run.save()

    def test_each_option_and_its_term(self):
        for option, term, expected in [
                ("--pid 7", "pid == 7", 300), ("--pid 7,10", "pid == 7 || pid == 10", 1100),
                ("--tid 8", "tid == 8", 200), ("-C 1-2", "cpu == 1 || cpu == 2", 600),
                ("--cpu 3", "cpu == 3", 800), ("--comms 'one, other'", "comm == o*", 900),
                ("-c 'two words'", "comm == 'two words'", 200),
                ("--time 0.5s,2.5s", "time > 0.5s, time < 2.5s", 600),
                ("--time 101.5,", "time >= 1500ms", 1200), ("--time 0%-50%", "time < 1.5s", 300)]:
            with self.subTest(option):
                self.assertEqual(samples("ibs.data", *shlex.split(option)), expected)
                self.assertEqual(samples("ibs.data", "--filter", term), expected)

    def test_a_rate_holds_within_the_part(self):
        for narrowing in ("--tid", "8"), ("--filter", "comm == two*"), ("--time", "0.5s,1.5s"):
            rows = by("name", report("ibs.data", "counts", *narrowing)["metrics"])
            self.assertEqual(rows["branch_mispredict_rate"]["value"], 50)

    def test_ranking_by_a_metric(self):
        rows = report("ibs.data", "-M", "branch_mispredict_rate", "-s", "tid")["rows"]
        self.assertEqual([(row["tid"], row["value"]) for row in rows[:2]], [(8, 50), (10, 25)])
        # Wilson's interval for 100 of 200 is 43.1 to 56.9.
        self.assertAlmostEqual(rows[0]["low"], 43.1, delta=1.5)
        self.assertAlmostEqual(rows[0]["high"], 56.9, delta=1.5)

    def test_the_machines_shape(self):
        for key, expected in [("node", {0: 100, 1: 200, 2: 400, 3: 800}),
                              ("socket", {0: 300, 1: 1200}), ("ccx", {0: 100, 1: 1400})]:
            self.assertEqual(by(key, report("ibs.data", "-s", key)["rows"], "samples"), expected)

    def test_bad_input_names_the_fix(self):
        for arguments, cause in [("--time soon", "--time"), ("--pid x", "pid"),
                                 ("-M nonsense", "metric"), ("numa --children", "top view")]:
            self.assertIn(cause, text("ibs.data", *arguments.split(), status=2).stderr)

    def test_a_report_says_what_it_is_narrowed_to(self):
        self.assertIn("tid 8", notes(report("ibs.data", "--tid", "8")))


class Names(tap.InOwnFolder):
    def test_code_and_data(self):
        """The counts are those of shipped.py's recording, by stock perf."""
        for arguments, expected in [
                (("-S", "walk_shared"), 1044), (("--filter", "symbol == walk_shared"), 1044),
                (("-S", "walk_shared,bump_*"), 2342), (("-d", "planted"), 7441),
                (("-d", "libc*"), 0), (("--filter", "data == remote_array"), 116),
                (("--filter", "field == remote_array[], load"), 116),
                (("--filter", "field == remote_array, load"), 116),
                (("--filter", "field == remote_arr"), 0),
                (("--filter", "type == 'long unsigned int'"), 540)]:
            with self.subTest(arguments):
                self.assertEqual(samples(SHIPPED, "-e", "ibs_op:ALL", *arguments), expected)

    def test_each_findings_command_runs_as_printed(self):
        tap.run("cp", SHIPPED, "it's mine")
        tap.run("cp", "-r", f"{SHIPPED}.archive", "it's mine.archive")
        for finding in report("it's mine")["findings"]:
            self.assertIn(finding["command"], finding["text"])
            self.assertTrue(re.search(finding["symbol"],
                                      tap.run("sh", "-c", finding["command"]).stdout))


tap.main()
