#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Each view, on samples whose answer is known exactly."""

import unittest

import perfdata as pd
import tap
from reports import by, dump, notes, pick, report, text

PERIOD = 65536
MS = 10**6
SEGMENT = "/dev/zero (deleted)"


def start(**options):
    recording = pd.Recording(**options)
    recording.event()
    recording.comm(7, "app")
    return recording


class Top(unittest.TestCase):
    def setUp(self):
        recording = start()
        recording.comm(9, "other")
        recording.sample(pd.load(source="l2", latency=12, tlb="l2_hit"), times=3)
        recording.sample(pd.branch(), pid=9, cpu=1, times=2, period=2 * PERIOD)
        recording.sample(ip=0xffffffff81000000)
        self.path = recording.save()

    def test_keys(self):
        for key, expected in {
            "comm": {"app": 4, "other": 2}, "pid": {7: 4, 9: 2}, "cpu": {0: 4, 1: 2},
            "op": {"load": 3, "branch": 2, "other": 1}, "source": {"l2": 3, None: 3},
            "tlb": {"l2_hit": 3, None: 3}, "page_size": {"4k": 3, None: 3},
            "ip": {"0x401000": 5, "0xffffffff81000000": 1},
        }.items():
            self.assertEqual(by(key, report(self.path, "top", "-s", key)["rows"], "samples"),
                             expected)

    def test_rows_weigh_by_period(self):
        rows = report(self.path, "--sort", " OP,\u00a0Comm, ")["rows"]
        self.assertEqual([pick(row, "op", "comm", "share") for row in rows],
                         [("branch", "other", 50), ("load", "app", 37.5), ("other", "app", 12.5)])
        self.assertEqual(len(report(self.path, "-s", "op", "--limit", "2")["rows"]), 2)

    def test_a_filter_goes_with_the_event_before_it(self):
        events = report(self.path, "top", "-e", "ibs_op:ALL", "--filter", "cpu == 1",
                        "-e", "ibs_op:ALL:k", "-e", "DC_LOAD_LAT")["events"]
        self.assertEqual([row["count"] for row in events], [4 * PERIOD, PERIOD, 36 * PERIOD])

    def test_ordinary_events_and_labels(self):
        recording = pd.Recording()
        recording.event("mine")
        recording.sample(event=recording.event("cpu-clock", "software"), times=2)
        recording.sample()
        for arguments in [], ["-e", "mine", "-e", "cpu-clock"]:
            row, = report(recording.save(), "top", *arguments)["rows"]
            self.assertEqual(pick(row, "samples", "samples_2"), (1, 2))
        self.assertEqual(len(dump("ibs.data")), 1)
        text("ibs.data", "--html", "page.html")

    def test_wrong_usage(self):
        for arguments, hint in ((["brances"], "branches"), (["-s", "symbl"], "symbol"),
                                (["-e", "LAOD"], "LOAD"), (["--filter", "mem_dtlb == l1"], "^"),
                                (["--json", "--csv"], "one of"), (["numa", "-s", "pid"], "top"),
                                (["numa", "--csv", "--table", "x"], "routes"), ([self.path], "-i")):
            self.assertIn(hint, text(self.path, *arguments, status=2).stderr)


class Memory(unittest.TestCase):
    def test_sources_percentiles_histogram_and_tlb(self):
        recording = start()
        for latency in range(101, 201):
            recording.sample(pd.load(source="local_dram", latency=latency,
                                     tlb="miss" if latency > 180 else "l1_hit"))
        recording.sample(pd.load(), times=300)
        recording.sample(pd.store(source="remote_dram", latency=999), times=50)
        memory = report(recording.save(), "memory")
        sources = by("source", memory["sources"])
        self.assertEqual(list(sources), ["l1", "local_dram"])
        self.assertEqual(pick(sources["local_dram"], "share", "mean", "p50", "p90", "p99"),
                         (25, 150.5, 150, 190, 199))
        self.assertEqual([pick(row, "from", "to", "samples") for row in memory["histogram"]],
                         [(64, 127, 27), (128, 255, 73)])
        self.assertEqual([pick(row, "source", "tlb", "share") for row in memory["tlb"]],
                         [("l1", "l1_hit", 100), ("local_dram", "l1_hit", 80),
                          ("local_dram", "miss", 20)])

    def test_tlb_of_both_units(self):
        recording = start()
        fetch = recording.event("ibs_fetch//", "ibs_fetch")
        recording.sample(pd.load(tlb="miss", refill=80))
        recording.sample(pd.store(), times=3)
        recording.sample(5 << 50 | 3 << 55, fetch)
        recording.sample(5 << 50, fetch)
        rows = report(recording.save(), "tlb")["outcomes"]
        self.assertEqual([pick(row, "side", "share", "mean") for row in rows
                          if row["tlb"] == "miss"],
                         [("data", 25, 80), ("instruction", 50, None)])


class Data(unittest.TestCase):
    def test_shared_by_file_and_offset_private_by_process(self):
        recording = start()
        recording.mmap(7, 0x50000, 0x4000, "//anon", code=False)
        recording.fork(7, 9)
        recording.mmap(7, 0x10000, 0x4000, "/db", code=False, shared=True, inode=5)
        recording.mmap(9, 0x90000, 0x2000, "/db", offset=0x2000, code=False, shared=True, inode=5)
        for pid, address, latency in (7, 0x13008, 400), (9, 0x91010, 400), (7, 0x50000, 300), \
                (9, 0x50000, 200):
            recording.sample(pd.load(address, "local_dram", latency), pid=pid)
        data = report(recording.save(), "data")
        self.assertEqual([pick(row, "data", "pid", "page", "samples") for row in data["pages"]],
                         [("/db", None, "0x3000", 2), ("[anonymous 0x50000]", 7, "0x50000", 1),
                          ("[anonymous 0x50000]", 9, "0x50000", 1)])
        self.assertEqual([row["kind"] for row in data["mappings"]],
                         ["shared", "anonymous", "anonymous"])

    def test_a_mapping_replaces_only_what_it_overlaps(self):
        recording = start()
        recording.mmap(7, 0x10000, 0x3000, "/old", code=False)
        recording.sample(pd.load(0x11000))
        recording.mmap(7, 0x11000, 0x1000, "/new", code=False)
        for address in 0x10fff, 0x11000, 0x12000, 0x13000:
            recording.sample(pd.load(address))
        recording.comm(7, "next", execs=True)
        recording.sample(pd.load(0x11000))
        self.assertEqual([row["data"] for row in dump(recording.save())],
                         ["/old", "/old", "/new", "/old", "[unknown]", "[unknown]"])


class Numa(unittest.TestCase):
    def test_matrix_and_distances(self):
        recording = start(nodes=(0, 0, 1))
        for cpu, node, latency, times in (0, 0, 100, 5), (0, 1, 200, 3), (1, 2, 400, 2):
            recording.sample(pd.load(source="local_dram" if cpu == node else "remote_dram",
                                     latency=latency, phys=(node + 1) * pd.MEMORY_BLOCK + 64),
                             cpu=cpu, times=times, ip=0x401000 + node)
        numa = report(recording.save(), "numa")
        self.assertEqual([[row[f"node_{n}"] // PERIOD for n in range(3)] for row in numa["matrix"]],
                         [[5, 3, 0], [0, 0, 2], [0, 0, 0]])
        self.assertEqual([pick(row, "distance", "share") for row in numa["routes"]],
                         [("other_socket", 20), ("same_socket", 30), ("local", 50)])

    def test_a_device_is_no_cache(self):
        recording = start()
        for times, source in enumerate(("local_dram", "l3", "local_io"), 1):
            recording.sample(pd.load(source=source, latency=100), times=times)
        self.assertEqual(by("served_by", report(recording.save(), "numa")["routes"], "samples"),
                         {"memory": 1, "cache": 2, "other": 3})

    def test_without_physical_addresses(self):
        for nodes, expected in ((0, 1), (1, "other_socket")), ((0, 0, 1), (None, "remote")):
            recording = start(nodes=nodes)
            recording.sample(pd.load(source="remote_dram", latency=300))
            numa = report(recording.save(), "numa")
            self.assertEqual(pick(numa["routes"][0], "memory_node", "distance"), expected)
        self.assertEqual(pick(numa["matrix"][0], "node_1", "node_2"), (None, None))


class Sharing(unittest.TestCase):
    def lines(self, first, second, cpu="zen4", gap=MS, shared=False, cpu_of_second=1, **other):
        """Two parties take turns; the second is another thread, unless @other says not."""
        recording = start(cpu=cpu)
        recording.mmap(7, 0x7000, 0x1000, SEGMENT if shared else "//anon", code=False,
                       shared=shared)
        recording.fork(7, 9)
        for turn in range(1, 11):
            recording.sample(first, time=2 * turn * gap)
            recording.sample(second, time=(2 * turn + 1) * gap, cpu=cpu_of_second,
                             **{"tid": 8, **other})
        self.view = report(recording.save(), "sharing")
        return [pick(row, "sharing", "evidence", "offsets") for row in self.view["lines"]]

    def test_false_and_true_by_offset_and_width(self):
        self.assertEqual(self.lines(pd.store(0x7000), pd.load(0x7008, "hitm", 150)),
                         [("false", "confirmed", "0 8")])
        self.assertEqual(pick(self.view["lines"][0], "threads", "readers", "writers",
                              "hitm_samples"),
                         (2, 1, 1, 10))
        self.assertEqual({pick(row, "tid", "op", "offset", "width")
                          for row in self.view["accesses"]},
                         {(7, "store", 0, 8), (8, "load", 8, 8)})
        self.assertEqual(self.lines(pd.store(0x7000, width=16), pd.load(0x7008, "hitm", 150)),
                         [("true", "confirmed", "0 8")])

    def test_hitm_in_the_own_l3_confirms_nothing(self):
        own_l3 = pd.op(data2=1, data3=pd.load(0x7008, "hitm", 50)[2], addr=0x7008)
        self.assertEqual(self.lines(pd.store(0x7000), own_l3), [("false", "suspected", "0 8")])

    def test_one_file_under_two_names(self):
        recording = start()
        for pid, name in (7, "/run/ring"), (9, "/host/run/ring (deleted)"):
            recording.mmap(pid, 0x7000, 0x1000, name, code=False, shared=True, inode=44)
        for turn in range(10):
            recording.sample(pd.store(), pid=(7, 9)[turn % 2], cpu=turn % 2)
        self.assertEqual(len(report(recording.save(), "sharing")["lines"]), 1)

    def test_threads_that_follow_one_another_share_nothing(self):
        for overlap, lines in (False, 0), (True, 1):
            recording = start()
            for tid in range(10, 30):
                recording.fork(7, tid, thread=True)
                recording.sample(pd.store(), tid=tid, cpu=tid % 2)
                recording.exit(7, tid - overlap)
            self.assertEqual(len(report(recording.save(), "sharing")["lines"]), lines)

    def test_zen3_only_suspects(self):
        self.assertEqual(self.lines(pd.store(0x7000), pd.load(0x7008, "hitm", 150), cpu="zen3"),
                         [("false", "suspected", "0 8")])
        self.assertIsNone(self.view["lines"][0]["hitm_samples"])

    def test_across_processes_only_in_shared_memory(self):
        self.assertEqual(self.lines(pd.store(), pd.store(), pid=9, tid=9, shared=True),
                         [("true", "suspected", "0")])
        self.assertEqual(self.lines(pd.store(), pd.store(), pid=9, tid=9), [])

    def test_two_threads_on_one_cpu_move_no_line(self):
        self.assertEqual(len(self.lines(pd.store(0x7000), pd.store(0x7008), cpu_of_second=1)), 1)
        self.assertEqual(self.lines(pd.store(0x7000), pd.store(0x7008), cpu_of_second=0), [])

    def test_a_line_that_moved_conflicts_with_a_plain_store_only_within_the_window(self):
        for gap, lines in (19 * MS, 1), (21 * MS, 0):
            recording = start()
            for time in range(100 * MS, 1000 * MS, 100 * MS):
                recording.sample(pd.load(0x7008, "hitm", 150), time=time)
                recording.sample(pd.store(0x7000), time=time + gap, tid=8, cpu=1)
            self.assertEqual(len(report(recording.save(), "sharing")["lines"]), lines)

    def test_innocent_patterns(self):
        self.assertEqual(self.lines(pd.store(), pd.load(source="hitm", latency=150), tid=7), [])
        self.assertEqual(self.lines(pd.load(), pd.load()), [])
        self.assertEqual(self.lines(pd.store(0x7038), pd.store(0x7040)), [])
        self.assertEqual(self.lines(pd.store(), pd.store(), gap=500 * MS), [])
        self.assertEqual(len(report("ibs.data", "sharing", "--window", "0.6s")["lines"]), 1)


class Branches(unittest.TestCase):
    def test_ranking_rates_and_targets(self):
        recording = start()
        recording.sample(pd.branch(missed=True), ip=0x1000, times=2)
        recording.sample(pd.branch(), ip=0x1000, times=198)
        recording.sample(pd.branch(True, True, 0x5000), ip=0x2000, times=6)
        recording.sample(pd.branch(False, True, 0x6000), ip=0x2000, times=3)
        recording.sample(pd.branch(target=0x7000), ip=0x2000, times=3)
        recording.sample(pd.branch(), ip=0x3000, times=500)
        rows = report(recording.save(), "branches")["sites"]
        self.assertEqual([pick(row, "ip", "share", "miss_rate", "taken_rate") for row in rows],
                         [("0x2000", 75, 50, 75), ("0x1000", 25, 1, 0)])
        self.assertEqual(rows[0]["targets"], "[unknown]+0x5000, [unknown]+0x6000")

    def test_a_sample_without_a_valid_rip_is_no_instructions(self):
        recording = start()
        recording.sample(pd.branch(True, True, 0x5000), ip=0x2000, times=5)
        recording.sample(pd.op(data=0xf << 35, target=0x6000), ip=0x2000)
        rows = report(recording.save(), "branches")["sites"]
        self.assertEqual([pick(row, "ip", "targets") for row in rows],
                         [("0x2000", "[unknown]+0x5000"), (None, None)])
        self.assertEqual([row["exact"] for row in dump("ibs.data")], [True] * 5 + [False])


class Timeline(unittest.TestCase):
    def test_slices_add_up_and_a_thread_has_its_last_name(self):
        recording = start()
        recording.sample(time=MS, times=2)
        for nth, name in enumerate(["app", "other", "app"]):
            recording.comm(7, name, time=1000 * MS + 10 * nth)
            recording.sample(time=1000 * MS + 10 * nth + 5, cpu=1)
        rows = report(recording.save(), "timeline")["rows"]
        self.assertEqual([pick(row, "by", "id", "comm", "samples") for row in rows],
                         [("thread", 7, "app", 5), ("cpu", 0, None, 2), ("cpu", 1, None, 3)])
        counts = [int(count) for count in rows[0]["counts"].split()]
        self.assertEqual((counts[0], sum(counts[1:-1]), counts[-1]), (2 * PERIOD, 0, 3 * PERIOD))


class Dump(unittest.TestCase):
    def test_only_valid_fields_and_the_same_keys(self):
        recording = start()
        fetch = recording.event("ibs_fetch//", "ibs_fetch")
        recording.sample(pd.load(0x7008, "remote_dram", 321, phys=0x9008, width=4))
        recording.sample(pd.op(data=7 << 34, data2=0x13, data3=0xff << 32, addr=0xdead, target=5))
        recording.sample(5 << 50 | 33 << 32, fetch)
        load, stale, fetched = dump(recording.save())
        self.assertEqual(pick(load, "addr", "phys_addr", "source", "miss_latency", "width",
                              "remote"),
                         ("0x7008", "0x9008", "remote_dram", 321, 4, True))
        self.assertEqual(pick(stale, "addr", "source", "miss_latency", "target", "mispredicted"),
                         (None,) * 5)
        self.assertEqual(pick(fetched, "unit", "fetch_latency", "fetch_completed", "load"),
                         ("fetch", 33, True, None))
        header, first, *_ = text("ibs.data", "dump", "--csv").stdout.split("\n")
        self.assertIn(',"0000000000007008","0000000000009008",', first)
        self.assertEqual([list(load), list(fetched)], [header.split(",")] * 2)


class Summary(unittest.TestCase):
    def test_findings_are_in_order_of_cost_and_fit_a_screen(self):
        recording = start()
        recording.sample(pd.branch(missed=True), times=10)
        recording.sample(pd.load(source="remote_dram", latency=100), times=10)
        recording.sample(pd.load(tlb="miss", refill=50), times=10)
        recording.sample(pd.load(source="local_dram", latency=60000))
        findings = report(recording.save())["findings"]
        self.assertEqual([pick(row, "view", "cycles") for row in findings],
                         [("numa", 1000 * PERIOD), ("tlb", 500 * PERIOD),
                          ("branches", 200 * PERIOD)])
        self.assertLess(len(text("ibs.data").stdout.splitlines()), 40)

    def test_an_event_that_never_matched(self):
        self.assertIn("no IBS samples", notes(report(start().save())))


tap.main()
