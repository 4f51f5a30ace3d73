#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A figure is printed only if the recording covers it, and comes from one event."""

import unittest

import perfdata as pd
import tap
from reports import by, notes, pick, report, text

# The words of 2012 for two kinds of branch, and ours for a fact.
MISPREDICTED, BRANCH = 0x30301014, 0x20201014
REMOTE_DRAM, MISS_LATENCY = 0x22221084, 144
VIEWS = "summary counts top memory tlb data numa sharing branches".split()

MISSED, PREDICTED = pd.branch(missed=True, taken=True), pd.branch()
REMOTE = pd.load(source="remote_dram", latency=500)
LOCAL = pd.load(source="local_dram", latency=200)
PROGRAM = [MISSED] * 10 + [PREDICTED] * 30 + [REMOTE] * 8 + [LOCAL] * 12 + [pd.load()] * 60
EVENTS = {"ALL": (0, PROGRAM), "MISPREDICTED_BRANCH": (MISPREDICTED, [MISSED]),
          "BRANCH_RETIRED": (BRANCH, [MISSED, PREDICTED]),
          "NB_REMOTE_DRAM": (REMOTE_DRAM, [REMOTE])}


def recorded(*names, thin=0):
    """PROGRAM, by some events at full rate, and by ALL at one in @thin."""
    recording = pd.Recording()
    for name in names:
        recording.event(f"ibs_op:{name}", "ibs_pseudo_op", config1=EVENTS[name][0], period=4096)
    if thin:
        recording.event("ibs_op:ALL", "ibs_pseudo_op", period=4096 * thin)
    for turn, regs in enumerate(PROGRAM):
        for event, name in enumerate(names, 1):
            if regs in EVENTS[name][1]:
                recording.sample(regs, event, time=turn + 1)
        if thin and turn % thin == 0:
            recording.sample(regs, len(names) + 1, time=turn + 1)
    return recording


def metrics(path, *arguments):
    return by("name", report(path, "counts", *arguments)["metrics"], "value")


def noted(recording, index, name, **keys):
    recording.note(2, index=index, name=name, unit="op", period=4096, **keys)


class Coverage(unittest.TestCase):
    def test_unfiltered_file_has_the_true_rates(self):
        path = recorded("ALL").save()
        self.assertEqual(pick(metrics(path), "branch_mispredict_rate", "remote_dram_share",
                              "l1_hit_rate", "load_miss_latency"), (25, 40, 75, 320))
        self.assertEqual(pick(report(path, "branches")["sites"][0], "miss_rate", "taken_rate"),
                         (25, 25))

    def test_only_mispredictions_give_no_miss_rate(self):
        path = recorded("MISPREDICTED_BRANCH").save()
        branches = report(path, "branches")
        self.assertEqual(pick(branches["sites"][0], "samples", "miss_rate", "taken_rate"),
                         (10, None, None))
        self.assertIn("ibsrec --for branches", notes(branches))
        counts = report(path, "counts")
        self.assertEqual({row["value"] for row in counts["metrics"]}, {None})
        rate = by("name", counts["metrics"])["branch_mispredict_rate"]
        self.assertIsNone(rate["value"])
        self.assertIn("BRANCH_RETIRED", rate["record_with"])
        events = by("name", counts["events"], "samples")
        self.assertEqual(events["ibs_op:MISPREDICTED_BRANCH_TAKEN"], 10)
        self.assertNotIn("ibs_op:LOAD", events)
        self.assertNotIn("ibs_op:BRANCH_RETIRED", events)

    def test_only_remote_loads_give_no_shares(self):
        path = recorded("NB_REMOTE_DRAM").save()
        source, = report(path, "memory")["sources"]
        self.assertEqual(pick(source, "samples", "share", "latency_share", "p50"),
                         (8, None, None, 500))
        numa = report(path, "numa")
        self.assertEqual(pick(numa["matrix"][0], "node_0", "node_1"), (None, 8 * 4096))
        self.assertIsNone(numa["routes"][0]["share"])
        self.assertEqual({name: value for name, value in metrics(path).items()
                          if value is not None},
                         {"remote_dram_latency": 500})
        for view in "tlb", "data", "numa", "branches", "sharing":
            self.assertNotRegex(text(path, view).stdout, r"\b(100|0)\.0%", view)

    def test_selecting_afterwards_gives_no_false_rate_either(self):
        path = recorded("ALL").save()
        for narrowed in ("-e", "MISPREDICTED_BRANCH"), ("--filter", "MISPREDICTED_BRANCH"):
            site, = report(path, "branches", *narrowed)["sites"]
            self.assertEqual(pick(site, "samples", "miss_rate"), (10, None))
        source, = report(path, "memory", "--filter", "weight > 300")["sources"]
        self.assertEqual(pick(source, "samples", "share", "p50"), (8, None, None))
        self.assertIsNone(metrics(path, "--filter", "mem_lvl == ram")["l1_hit_rate"])

    def test_a_filter_on_who_keeps_rates(self):
        recording = recorded("ALL")
        recording.sample(MISSED, pid=9, times=3)
        recording.sample(PREDICTED, pid=9)
        site, = report(recording.save(), "branches", "--filter", "pid == 9")["sites"]
        self.assertEqual(site["miss_rate"], 75)

    def test_recorded_filter_text_counts(self):
        for expression, rate in ("pid == 7", 25), ("tag_to_retire > 5", None):
            recording = recorded("ALL")
            noted(recording, 0, "ibs_op:ALL", id=1, filter=expression)
            recording.records.insert(0, recording.records.pop())
            site, = report(recording.save(), "branches")["sites"]
            self.assertEqual(site["miss_rate"], rate)

    def test_a_count_shows_the_filter_that_cut_it(self):
        recording = recorded("NB_REMOTE_DRAM")
        noted(recording, 0, "ibs_op:NB_REMOTE_DRAM", id=1, config1=REMOTE_DRAM,
              filter="weight > 300")
        recording.records.insert(0, recording.records.pop())
        filters = by("name", report(recording.save(), "counts")["events"], "filter")
        self.assertEqual(filters["ibs_op:NB_REMOTE_DRAM"], "weight > 300")

    def test_an_event_that_was_not_recorded_is_not_zero(self):
        path = recorded("MISPREDICTED_BRANCH").save()
        counts = report(path, "counts", "-e", "BRANCH_RETIRED,NB_REMOTE_DRAM")
        self.assertEqual([row["count"] for row in counts["events"]], [None, None])
        self.assertIn("ibsrec -e ibs_op:NB_REMOTE_DRAM", notes(counts))

    def test_kernel_mode_cannot_be_asked_of_user_mode(self):
        recording = pd.Recording()
        recording.event("ibs_op:ALL:u", "ibs_pseudo_op", user_only=True)
        recording.sample(MISSED)
        counts = report(recording.save(), "counts", "-e", "ibs_op:ALL:k,ibs_op:ALL")
        self.assertEqual([row["samples"] for row in counts["events"]], [None, 1])
        self.assertIn("Only user mode", notes(counts))


class OneSource(unittest.TestCase):
    def test_overlapping_recorded_events_change_no_figure(self):
        alone = recorded("ALL").save("alone.data")
        for names in ("ALL", "BRANCH_RETIRED"), ("NB_REMOTE_DRAM", "MISPREDICTED_BRANCH", "ALL"):
            path = recorded(*names).save()
            for view in VIEWS[3:]:
                self.assertEqual(report(path, view), report(alone, view), view)
            self.assertEqual(metrics(path), metrics(alone))
            self.assertEqual(by("name", report(path, "counts")["events"], "count"),
                             by("name", report(alone, "counts")["events"], "count"))

    def test_the_page_counts_a_recorded_event_once(self):
        page = text(recorded("MISPREDICTED_BRANCH").save(), "--html", "-").stdout
        counts = page.split("<h2>Counts</h2>")[1].split("</section>")[0]
        self.assertEqual(counts.count("<tr><td>ibs_op:MISPREDICTED_BRANCH</td>"), 1)

    def test_overlapping_selected_events_change_no_figure(self):
        path = recorded("ALL").save()
        for view in VIEWS[3:]:
            self.assertEqual(report(path, view, "-e", "LOAD,NB_REMOTE_DRAM"),
                             report(path, view, "-e", "LOAD"), view)
        row, = report(path, "top", "-e", "LOAD", "-e", "NB_REMOTE_DRAM")["rows"]
        self.assertEqual(pick(row, "samples", "samples_2"), (80, 8))

    def test_dense_and_thin_events_each_give_what_they_know_best(self):
        path = recorded("MISPREDICTED_BRANCH", "NB_REMOTE_DRAM", thin=2).save()
        site, = report(path, "branches")["sites"]
        self.assertEqual(pick(site, "samples", "branch_samples", "miss_rate"), (10, 20, 25))
        sources = by("source", report(path, "memory")["sources"])
        self.assertEqual(pick(sources["remote_dram"], "samples", "share"), (8, 10))
        self.assertEqual(pick(sources["l1"], "samples", "share"), (30, 75))

    def test_a_thin_event_that_saw_nothing_proves_no_100_percent(self):
        recording = recorded("MISPREDICTED_BRANCH", "NB_REMOTE_DRAM", thin=1000)
        self.assertIsNone(report(recording.save(), "branches")["sites"][0]["miss_rate"])
        source, = report("ibs.data", "memory")["sources"]
        self.assertEqual(pick(source, "share", "latency_share"), (None, None))
        self.assertIsNone(report("ibs.data", "numa")["routes"][0]["share"])
        self.assertIsNone(metrics("ibs.data")["remote_dram_share"])

    def test_totals_supply_the_denominator(self):
        recording = recorded("MISPREDICTED_BRANCH")
        recording.note(1, backend="module", finished=1)
        noted(recording, 1, "ibs_op:BRANCH_RETIRED", config1=BRANCH, count=40 * 4096, kept=40)
        self.assertEqual(metrics(recording.save())["branch_mispredict_rate"], 25)
        self.assertIsNone(metrics("ibs.data", "--filter", "pid == 7")["branch_mispredict_rate"])

    def test_a_latency_event_weighs_by_its_period_in_ops(self):
        recording = pd.Recording()
        recording.event("ibs_op:DC_LOAD_LAT", "ibs_pseudo_op", config=MISS_LATENCY, period=4096)
        recording.sample(pd.load(source="local_dram", latency=100), period=4096 * 100, times=3)
        recording.sample(pd.load(source="local_dram", latency=900), period=4096 * 900)
        source, = report(recording.save(), "memory")["sources"]
        self.assertEqual(pick(source, "count", "mean", "p50"), (4 * 4096, 300, 100))


class Bias(unittest.TestCase):
    def test_labels(self):
        for config, label in (0, "sampled by cycles"), (pd.COUNT_OPS | 1 << 16, "hardware filter"):
            recording = pd.Recording()
            recording.event(config=config)
            recording.sample(REMOTE)
            for view in VIEWS:
                self.assertIn(label, notes(report(recording.save(), view)))
        self.assertIsNone(report("ibs.data", "memory")["sources"][0]["share"])
        self.assertNotIn("biased", notes(report(recorded("ALL").save())))

    def test_losses_are_shown_by_cpu(self):
        recording = recorded("ALL")
        recording.note(1, backend="module", finished=1, lost_records=17)
        recording.note(3, cpu=1, lost_records=17, enabled_ns=8000000, waiting_ns=2000000)
        counts = report(recording.save(), "counts")
        self.assertEqual(counts["cpus"], [{"cpu": 1, "lost_records": 17, "waiting_ms": 2,
                                           "waiting_share": 25}])
        self.assertRegex(notes(report("ibs.data")), r"(?s)17 records were lost.*25\.0% of the time")


tap.main()
