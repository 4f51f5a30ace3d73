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
from reports import Binary, by, notes, pick, report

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


class Promise(tap.InOwnFolder):
    """Two runs of one program get a verdict in at most 1 comparison of 20."""

    PAIRS, MOST_ALARMS = 60, 7  # a true 1 in 20 exceeds that once in a hundred
    LATENCIES = {
        "two levels": lambda rng: 4000 if rng.random() < 0.05 else 20,
        "long tail": lambda rng: min(int(15 * rng.paretovariate(0.9)), 60000),
        "even": lambda rng: rng.randrange(200, 400),
    }

    def run_once(self, path, rng, mean, sample):
        run = pd.Recording()
        run.event()
        run.event("ibs_fetch//", "ibs_fetch")
        OLD.map_into(run)
        for name in MANY:
            for _ in range(sum(rng.random() < 0.1 for _ in range(int(10 * mean)))):
                regs = sample(rng)
                run.sample(regs, 1 + isinstance(regs, int), ip=OLD.symbols[name],
                           period=PERIOD * rng.choice((1, 1, 1, 4)), tid=7 + rng.randrange(2),
                           cpu=rng.randrange(2))
        run.sample(ip=OLD.symbols["main"], times=500)
        return run.save(path)

    def check(self, sample, *event):
        for mean in 1.5, 12:
            rng, alarms = random.Random(mean), 0
            for _ in range(self.PAIRS):
                document = diff(*(self.run_once(path, rng, mean, sample) for path in "ab"), *event)
                self.assertTrue(document["functions"])
                alarms += any(row["verdict"] != "within noise" for table in
                              ("costs", "functions", "lines", "events")
                              for row in document.get(table, ()))
            self.assertLessEqual(alarms, self.MOST_ALARMS, f"{mean} samples a function")

    def test_counts(self):
        self.check(lambda rng: MISSED, *EVENT)

    def test_sums_of_latencies(self):
        for name, latency in self.LATENCIES.items():
            with self.subTest(name):
                self.check(lambda rng: pd.load(source="l3", latency=latency(rng)),
                           "-e", "DC_LOAD_LAT")

    def test_fetch_latencies(self):
        self.check(lambda rng: 5 << 50 | self.LATENCIES["long tail"](rng) << 32,
                   "-e", "ibs_fetch:LATENCY")

    def test_every_cost_at_once(self):
        self.check(lambda rng: rng.choice((
            MISSED, pd.store(), pd.load(tlb="miss", refill=40),
            pd.load(source="remote_dram", latency=self.LATENCIES["long tail"](rng)))))

    def test_a_fixed_cost_leads_though_the_ops_are_the_same(self):
        for cost, slow, fixed in (("ibs_op:L1_L2_DTLB_MISS", pd.load(tlb="miss"), (pd.load(),) * 2),
                                  ("contended accesses", pd.store(),
                                   (pd.store(), pd.store(0x7040)))):
            for path, by_thread in ("a", (slow, slow)), ("b", fixed):
                run = pd.Recording()
                run.event()
                OLD.map_into(run)
                for turn in range(400):
                    run.sample(by_thread[turn % 2], ip=OLD.symbols["hot"], tid=7 + turn % 2,
                               cpu=turn % 2)
                run.save(path)
            self.assertEqual({pick(row, "event", "symbol", "verdict")
                              for row in diff("a", "b")["costs"]},
                             {(cost, None, "fewer"), (cost, "hot", "fewer")})

    def test_stripping_changes_nothing(self):
        tap.run("cp", OLD.path, "app")
        bare = Binary("app")
        tap.run("strip", "app")
        bare.build_id = None
        tap.run("objcopy", "-R", ".note.gnu.build-id", "app")
        counts = {"hot": 300, "calm": 200}
        document = diff(recorded("a", OLD, counts), recorded("b", bare, counts), *EVENT)
        self.assertEqual(set(verdicts(document).values()), {"within noise"})

    def test_a_cut_file_has_no_verdict_that_its_rest_could_overturn(self):
        whole = recorded("b", OLD, {"hot": 2000}, 4000)
        Path("a").write_bytes(Path(whole).read_bytes()[:100_000])
        self.assertEqual(verdicts(diff("a", whole, *EVENT)), {"hot": "n/a"})


class MetricIntervals(tap.InOwnFolder):
    def test_they_cover_the_truth_with_few_samples(self):
        rng, runs, covered = random.Random(2), 100, {"remote_share": 0, "load_miss_latency": 0}
        truth = {"remote_share": 30, "load_miss_latency": 100 * math.exp(0.32)}
        for _ in range(runs):
            run = pd.Recording()
            run.event()
            for _ in range(rng.choice((3, 6, 30))):
                run.sample(pd.load(source="remote_dram" if rng.random() < 0.3 else "local_dram",
                                   latency=round(100 * rng.lognormvariate(0, 0.8))))
            metrics = by("name", report(run.save(), "counts")["metrics"])
            for name, value in truth.items():
                covered[name] += metrics[name]["low"] <= value <= metrics[name]["high"]
        self.assertGreaterEqual(min(covered.values()), 0.9 * runs, covered)


tap.main()
