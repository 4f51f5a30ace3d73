#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibsreport diff pairs the right rows, and calls a change only what is one."""

import json
import math
import random
import re
import unittest
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, by, notes, pick

PERIOD, MISSED = 65536, pd.branch(missed=True)
EVENT = ("-e", "MISPREDICTED_BRANCH")
MISPREDICTED = 0x30301014
MANY = [f"f{n}" for n in range(40)]
SOURCE = """void hot(void)
{
    asm("first: nop");
    asm("second: nop");
}
void calm(void) {}
int main(void) {}
""" + "".join(f"void {name}(void) {{}}\n" for name in MANY)


def build(path, source):
    """A label marks a line, but must not be taken for a function."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).with_name("app.c").write_text(source)
    tap.run("cc", "-g", "-o", path, Path(path).with_name("app.c"))
    binary = Binary(path)
    tap.run("objcopy", "-N", "first", "-N", "second", path)
    return binary


OLD = build("old/app", SOURCE)
EDITED = "void added(void)\n{\n}\n" + SOURCE.replace(
    "void calm(void)", 'void calm(void) asm("calm.constprop.0"); void calm(void)')
NEW, RENAMED = build("new/app", EDITED), build("new/app2", EDITED)


def recorded(path, binary, misses, ops=0, period=PERIOD, **event):
    run = pd.Recording()
    run.event(period=period, **event)
    binary.map_into(run)
    for symbol, times in misses.items():
        run.sample(MISSED, ip=binary.symbols[symbol], times=times)
    run.sample(ip=binary.symbols["main"], times=max(ops - sum(misses.values()), 0))
    return run.save(path)


def diff(*arguments):
    return json.loads(tap.run("ibsreport", "diff", "--json", *arguments).stdout)


def verdicts(document):
    return by("symbol", document["functions"], "verdict")


class Pairing(unittest.TestCase):
    def setUp(self):
        recorded("a", OLD, {"first": 400, "second": 100, "calm": 100}, 2000)

    def test_a_rebuilt_binary(self):
        for binary in (NEW, RENAMED):
            recorded("b", binary, {"second": 100, "calm.constprop.0": 105, "added": 80}, 2000)
            document = diff("a", "b", *EVENT)
            self.assertEqual([pick(row, "symbol", "verdict") for row in document["functions"]],
                             [("hot", "fewer"), ("added", "more"), ("calm", "within noise")])
            self.assertEqual(
                [pick(row, "line_before", "line", "samples_before", "samples_after")
                 for row in document["lines"] if row["symbol"] == "hot"],
                [(None, 3, 400, 0), (4, 7, 100, 100)])

    def test_a_binary_that_is_gone_is_compared_whole(self):
        gone = build("gone/app", SOURCE + "int other;\n")
        recorded("b", gone, {"first": 400, "calm": 200}, 2000)
        gone.path.unlink()
        document = diff("b", "a", *EVENT)
        self.assertEqual(verdicts(document), {"[all of app]": "within noise"})
        self.assertEqual(document["lines"], [])
        self.assertIn("b has no symbols for app", notes(document))

    def test_stripped_functions_pair_only_within_one_build(self):
        for name, source in (("one", SOURCE), ("two", EDITED)):
            binary = build(f"{name}/app", source)
            tap.run("strip", binary.path)
            recorded(name + ".data", binary, {"first": 400, "main": 100})
        self.assertEqual(len(verdicts(diff("one.data", "one.data"))), 2)
        self.assertEqual(list(verdicts(diff("one.data", "two.data"))), ["[unknown] in app"])
        idle = recorded("idle.data", binary, {})
        self.assertEqual(list(verdicts(diff("two.data", idle)).values()), ["fewer"] * 2)

    def test_the_default_is_the_file_that_was_replaced(self):
        recorded("ibs.data.old", OLD, {"first": 400})
        recorded("ibs.data", OLD, {"first": 40})
        self.assertEqual(diff()["events"][0]["count_change"], -360 * PERIOD)
        self.assertEqual(diff("a")["events"][0]["samples_before"], 2000)

    def test_unlike_recordings_are_not_compared(self):
        for event, why in (({"config": 0}, "sampled by cycles"), ({"user_only": True}, "mode"),
                           ({"pmu": "ibs_pseudo_op", "config1": 0x38381014}, "cover")):
            recorded("b", OLD, {"first": 1}, **event)
            document = diff("a", "b", *EVENT)
            self.assertEqual(document["functions"], [])
            self.assertRegex(notes(document), f"MISPREDICTED_BRANCH is left out: .*{why}")

    def test_events_of_other_names_need_e(self):
        recorded("b", OLD, {"first": 400}, name="x", pmu="ibs_pseudo_op", config1=MISPREDICTED)
        self.assertIn("Only b recorded x", notes(diff("a", "b")))
        row = by("symbol", diff("a", "b", *EVENT)["functions"])["hot"]
        self.assertEqual(pick(row, "samples_before", "samples_after", "rate_after"),
                         (500, 400, None))

    def test_events_of_one_name_pair_in_order(self):
        run = pd.Recording()
        for times in 100, 300:
            run.sample(event=run.event("twin"), times=times)
        self.assertEqual([pick(row, "samples_before", "samples_after")
                          for row in diff(run.save("b"), "b")["events"]], [(100, 100), (300, 300)])

    def test_every_format(self):
        self.assertRegex(tap.run("ibsreport", "diff", "a", "a").stdout, "within noise .* hot")
        self.assertRegex(tap.run("ibsreport", "diff", "a", "a", "--csv").stdout, "^verdict,")
        self.assertIn("within noise", tap.run("ibsreport", "diff", "a", "a", "--html", "-").stdout)

    def test_wrong_operands(self):
        self.assertIn("absent", tap.run("ibsreport", "diff", "absent", "a", status=1).stderr)
        self.assertIn("too many", tap.run("ibsreport", "diff", "a", "a", "a", status=2).stderr)
        self.assertIn("pipe", tap.run("ibsreport", "diff", "-", "-", status=2).stderr)


class Figures(unittest.TestCase):
    def row(self, before, after):
        paths = recorded("a", OLD, *before), recorded("b", OLD, *after)
        return by("symbol", diff(*paths, *EVENT)["functions"])["hot"]

    def test_counts_and_rates(self):
        row = self.row(({"first": 900}, 3000), ({"first": 400}, 2000))
        self.assertEqual(pick(row, "count_before", "count_after", "count_change"),
                         (900 * PERIOD, 400 * PERIOD, -500 * PERIOD))
        self.assertEqual(pick(row, "rate_before", "rate_after"), (300000, 200000))
        # Poisson: 1.96 deviations for one count; 2.64 for each of 3 rows' 2 changes.
        self.assertAlmostEqual((row["count_before_high"] - row["count_before_low"]) / PERIOD,
                               2 * 1.96 * 30, delta=1)
        self.assertAlmostEqual(row["count_change_noise"] / PERIOD, 2.64 * math.sqrt(1300), delta=2)

    def test_a_longer_run_has_the_same_rate(self):
        row = self.row(({"first": 300}, 1000), ({"first": 900}, 3000))
        self.assertEqual(row["verdict"], "more, same rate")

    def test_the_period_does_not_matter(self):
        row = self.row(({"first": 100}, 500), ({"first": 400}, 2000, PERIOD // 4))
        self.assertEqual(pick(row, "verdict", "count_change"), ("within noise", 0))

    def test_a_few_long_periods_are_few_samples(self):
        run = pd.Recording()
        run.event()
        OLD.map_into(run)
        run.sample(MISSED, ip=OLD.symbols["hot"], times=1000)
        before = run.save("a")
        run.sample(MISSED, ip=OLD.symbols["hot"], times=2, period=PERIOD * 200)
        self.assertEqual(verdicts(diff(before, run.save("b"), *EVENT)), {"hot": "within noise"})

    def test_few_samples_prove_nothing(self):
        self.assertEqual(self.row(({"first": 3}, 100), ({}, 100))["verdict"], "within noise")

    def test_a_fix_that_leaves_no_sample(self):
        only = {"name": "x", "pmu": "ibs_pseudo_op", "config1": MISPREDICTED}
        document = diff(recorded("a", OLD, {"first": 50}, **only), recorded("b", OLD, {}, **only))
        self.assertEqual(verdicts(document), {"hot": "fewer"})
        self.assertIn("rates are n/a", notes(document))

    def test_runs_of_one_program_seldom_differ_in_any_row(self):
        """With 95% for each row by itself, nearly every pair of runs would."""
        rng, alarms = random.Random(1), 0
        for _ in range(20):
            paths = [recorded(path, OLD, {name: sum(rng.random() < 0.02 for _ in range(1500))
                                          for name in MANY}) for path in "ab"]
            text = tap.run("ibsreport", "diff", *paths).stdout
            self.assertIn("within noise", text)
            alarms += bool(re.search("^(fewer|more|lower|higher)", text, re.M))
        self.assertLessEqual(alarms, 2)


tap.main()
