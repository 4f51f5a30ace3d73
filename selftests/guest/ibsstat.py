#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# check: zen4
# check-all: zen4@all fam10h fam15h zen3 zen5
"""ibsstat: exact answers from replayed samples, and sound ones from live workloads."""

import csv
import json
import os
import subprocess
import unittest
from pathlib import Path

import perfdata as pd
import tap
from recording import lift_budget
from topology import TWO_NODES

PERIOD = 65536
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
REPLAY = "taskset -c 1 ibs-machine replay ops"
EVERY_LOAD = ["--json", "-c", PERIOD, "-e", "LOAD"]
CGROUPS = Path("/sys/fs/cgroup")

needs_known_cpu = unittest.skipIf(tap.CPU == "other", "this CPU is none of the model's")


def load(*source):
    return pd.load(0x7000, *source, phys=0x9000)


# 100 ops: 40 branches, 10 of them mispredicted; 30 loads, 12 of them from DRAM.
OPS = ([pd.branch()] * 30 + [pd.branch(missed=True)] * 10 + [pd.op()] * 30 + [load()] * 18
       + [load("local_dram", 200)] * 9 + [load("remote_dram", 500)] * 2
       + [load("remote_dram", 800)])


def by_name(text):
    document = json.loads(text)
    return {row["name"]: row for row in document["events"] + document["metrics"]}


def ibsstat(*args, prefix=(), **options):
    return tap.run(*prefix, "ibsstat", *args, **options)


def waiting_replay():
    """A process that replays when it is sent a line."""
    return subprocess.Popen(["sh", "-c", f"read -r _ && exec {REPLAY}"],
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@unittest.skipIf(tap.ON_HARDWARE, "needs replay")
class Replay(unittest.TestCase):
    def setUp(self):
        Path("ops").write_text("".join(map(pd.replay_line, OPS)))
        tap.run("ibs-machine", "set", "hold", 1)
        self.addCleanup(tap.run, "ibs-machine", "set", "hold", 0)
        lift_budget(self.addCleanup)

    def replay(self, *args, **options):
        return ibsstat("-a", "-c", PERIOD, *args, "--", *REPLAY.split(), **options).stdout

    def assert_one_replay(self, result):
        row = by_name(result.stdout)["ibs_op:LOAD"]
        self.assertEqual((row["seen"], row["count"]), (100, 30 * PERIOD))

    def check_backend(self, backend):
        rows = by_name(self.replay(
            "--backend", backend, "--json",
            "-e", "ibs_op:ALL,MISPREDICTED_BRANCH,NB_REMOTE_DRAM,DC_LOAD_LAT,LOCKED",
            "-e", "LOAD/name=slow/", "--filter", "weight > 200",
            "-e", "DC_LOAD_LAT/name=here/", "--filter", "cpu == 1, mem_remote == 1",
            "-e", "LOAD/name=elsewhere/", "--filter", "cpu == 0",
            "-M", "branch_mispredict_rate,numa,load_miss_latency,remote_dram_latency",
            "-M", "mispredicts_per_kop,return_mispredict_rate,mine=LOAD/BRANCH_RETIRED"))

        for name, samples, total in [
                ("ibs_op:ALL", 100, 100), ("ibs_op:MISPREDICTED_BRANCH", 10, 10),
                ("ibs_op:NB_REMOTE_DRAM", 3, 3), ("ibs_op:DC_LOAD_LAT", 12, 3600),
                ("ibs_op:LOCKED", 0, 0), ("slow", 3, 3), ("here", 3, 1800), ("elsewhere", 0, 0)]:
            self.assertEqual([rows[name][key] for key in ("samples", "count", "seen")],
                             [samples, total * PERIOD, 100], name)
        for name, value in [
                ("branch_mispredict_rate", 25), ("remote_share", 25), ("remote_latency_share", 50),
                ("load_miss_latency", 300), ("remote_dram_latency", 600),
                ("mispredicts_per_kop", 100), ("mine", 0.75), ("return_mispredict_rate", None)]:
            self.assertEqual(rows[name]["value"], value, name)

        # Wilson's intervals for 10 and 0 in 100; the sum counts as 8.64 samples of 416.7.
        for name, low, high in [("ibs_op:MISPREDICTED_BRANCH", 5.523, 17.437),
                                ("ibs_op:LOCKED", 0, 3.699), ("ibs_op:DC_LOAD_LAT", 1900, 6575)]:
            self.assertAlmostEqual(rows[name]["low"] / PERIOD, low, delta=high / 200)
            self.assertAlmostEqual(rows[name]["high"] / PERIOD, high, delta=high / 200)

    def test_module(self):
        self.check_backend("module")

    def test_in_tree_driver(self):
        self.check_backend("kernel")

    def test_intervals_and_cpus_add_up_in_csv(self):
        text = self.replay("-x,", "-A", "-I", "50", "-e", "LOAD/name='=1+1'/")
        totals = {}
        for row in csv.DictReader(text.splitlines()):
            self.assertEqual(row["name"], "'=1+1")
            totals[row["cpu"]] = totals.get(row["cpu"], 0) + int(row["count"])
        self.assertEqual(totals, {"0": 0, "1": 30 * PERIOD})

    def counts_by(self, key, *options):
        rows = json.loads(self.replay("--json", "-e", "LOAD,DC_LOAD_LAT", *options))["events"]
        return {(row[key], row["name"][7:]): row["count"] // PERIOD for row in rows if row["count"]}

    def test_by_the_machines_shape(self):
        """CPU 1 is a node, a socket and a CCX of its own."""
        options = {"node": "--per-node", "socket": "--per-socket", "ccx": "--per-cache"}
        for key, option in options.items():
            with self.subTest(option):
                self.assertEqual(self.counts_by(key, option),
                                 {(1, "LOAD"): 30, (1, "DC_LOAD_LAT"): 3600})

    def test_by_thread_and_by_cgroup(self):
        for backend in "module", "kernel":
            for key, name in ("comm", "ibs-machine"), ("cgroup", "/"):
                option = "--per-thread" if key == "comm" else "--per-cgroup"
                with self.subTest(backend=backend, option=option):
                    self.assertEqual(self.counts_by(key, option, "--backend", backend),
                                     {(name, "LOAD"): 30, (name, "DC_LOAD_LAT"): 3600})

    def test_a_thread_that_moves_has_its_last_name(self):
        """With ibsstat stopped, one pass over the rings finds both names, on either CPU."""
        for first, last in (0, 1), (1, 0):
            script = (f"kill -STOP $PPID; taskset -c {first} taskset -c {last} "
                      "ibs-machine replay ops; kill -CONT $PPID")
            with self.subTest(last=last):
                text = ibsstat("-a", "--per-thread", *EVERY_LOAD, "--", "sh", "-c", script).stdout
                self.assertEqual([(row["comm"], row["samples"])
                                  for row in json.loads(text)["events"]], [("ibs-machine", 30)])

    def test_repeats_give_the_mean_and_its_spread(self):
        """The runs have 30, 60 and 90 loads: the standard error of their mean is 30 / sqrt(3)."""
        Path("more").write_text("")
        [row] = json.loads(ibsstat("-a", "-r", 3, *EVERY_LOAD, "--", "sh", "-c",
                                   "cat ops >>more; "
                                   "taskset -c 1 ibs-machine replay more").stdout)["events"]
        self.assertEqual((row["count"], row["samples"]), (60 * PERIOD, 180))
        self.assertAlmostEqual(row["spread_percent"], 28.8675, places=3)
        self.assertAlmostEqual(row["high"] / PERIOD, 60 + 4.303 * 17.3205, places=1)

    def test_prometheus(self):
        """ibsstat.verify.sh gives the file to promtool."""
        odd = CGROUPS / 'ibs "odd" \\name'
        odd.mkdir()
        self.addCleanup(odd.rmdir)
        ibsstat("-a", "-c", PERIOD, "-e", "LOAD", "-M", "load_share", "--per-cgroup", "-I", 100,
                "--prometheus", "ibs.prom", "--", "sh", "-c",
                f'echo $$ >"$0/cgroup.procs"; {REPLAY}; sleep 0.3; {REPLAY}', odd)
        self.assertIn(r'ibs_events_total{event="ibs_op:LOAD",cgroup="/ibs \"odd\" \\name"} '
                      f"{60 * PERIOD}\n", Path("ibs.prom").read_text())
        self.assertEqual(list(Path().glob("ibs.prom?*")), [])

    def test_a_thread_and_not_its_neighbour(self):
        for backend in "module", "kernel":
            with self.subTest(backend), waiting_replay() as chosen, waiting_replay() as other:
                # ibsstat ends with the chosen thread, which is let go second.
                pipes = [process.stdin.fileno() for process in (other, chosen)]
                script = (f"echo >&{pipes[0]}; cat <&{other.stdout.fileno()} >&2;"
                          f"echo >&{pipes[1]}; exec sleep 6000")
                self.assert_one_replay(ibsstat(
                    *EVERY_LOAD, "--backend", backend, "-t", chosen.pid, "bash", "-c", script,
                    pass_fds=[*pipes, other.stdout.fileno()]))

    def test_a_cgroup_and_nothing_outside(self):
        (CGROUPS / "counted").mkdir()
        self.addCleanup((CGROUPS / "counted").rmdir)
        script = f"{REPLAY}; echo $$ >{CGROUPS}/counted/cgroup.procs; exec {REPLAY}"
        for backend in "module", "kernel":
            with self.subTest(backend):
                words = [*EVERY_LOAD, "--backend", backend, "-G", "counted", "sh", "-c", script]
                if backend == "kernel" and os.uname().release.startswith("6.1."):
                    self.assertIn("cannot follow a cgroup", ibsstat(*words, status=1).stderr)
                else:
                    self.assert_one_replay(ibsstat(*words))

    def test_addresses_for_a_user_whom_the_sysctl_trusts(self):
        paranoid = Path("/proc/sys/kernel/perf_event_paranoid")
        self.addCleanup(paranoid.write_text, paranoid.read_text())
        paranoid.write_text("0")
        no_capability = ["setpriv", "--bounding-set=-perfmon,-sys_admin"]
        events = ["-e", "LOAD/name=range/u", "--filter", "addr == 0x7000",
                  "-e", "LOAD/name=bit/u", "--filter", "phys_addr & 0x1000"]
        rows = by_name(self.replay("--json", *events, prefix=no_capability))
        self.assertEqual([rows[name]["samples"] for name in ("range", "bit")], [30, 30])

        result = tap.run(*no_capability, "ibsrec", "-c", PERIOD, *events, *REPLAY.split())
        self.assertRegex(result.stderr, r"100 +30 +70 +0  range .*\n +100 +30 +70 +0  bit ")

    def test_overview(self):
        text = self.replay()
        self.assertRegex(text, r"\nbranch_mispredict_rate +1\d\.\d +4\d\.\d +25.0 +% +40 ")
        self.assertRegex(text, r"\nremote_dram +10.0% +600.0 +50.0% +3\n")
        self.assertEqual("icache_miss_rate" in text, tap.CPU != "zen3")


class Live(unittest.TestCase):
    def test_overview_fits_a_screen_and_shows_the_fault(self):
        text = ibsstat("--all-user", "planted", "-n", 1, "remote-global").stdout
        self.assertLessEqual(len(text.splitlines()), 24)
        self.assertRegex(text, r"\nremote_dram +\d" if TWO_NODES else r"\nlocal_dram +\d")

    def test_a_fix_shows_in_the_metric(self):
        broken, fixed = [by_name(ibsstat(
            "-j", "--all-user", "-c", tap.PERIOD, "-M", "branch_mispredict_rate",
            "planted", *option, "-n", 0.3, "branch").stdout)["branch_mispredict_rate"]["value"]
            for option in ([], ["--fixed"])]
        self.assertGreater(broken, 3 * fixed + 1)

    def test_every_metric_without_privilege(self):
        loop = f"i=0; while [ $((i += 1)) -lt {2000 * tap.SCALE} ]; do :; done"
        result = ibsstat("-j", "-M", "all", "-e", "task-clock", "/bin/sh", "-c", loop,
                         prefix=NOBODY)
        rows = by_name(result.stdout)
        self.assertIn("user mode only", result.stderr)
        self.assertLessEqual(set(tap.run("ibslist", "--names", "metrics").stdout.split()),
                             set(rows))
        self.assertGreater(rows["task-clock"]["count"], 0)
        self.assertGreater(rows["branch_share"]["value"], 0)
        self.assertGreater(min(row["running_percent"] for row in rows.values()), 99)

    def test_a_running_process_by_intervals(self):
        child = os.spawnlp(os.P_NOWAIT, "sh", "sh", "-c", "while :; do :; done")
        try:
            text = ibsstat("-j", "-p", child, "-I", "0.3s", "--interval-count", 3,
                           "-e", "LOAD").stdout
        finally:
            os.kill(child, 9)
            os.waitpid(child, 0)
        rows = [json.loads(line) for line in text.splitlines()]
        self.assertEqual(len(rows), 3)
        self.assertGreater(sum(row["samples"] for row in rows), 0)

    def test_the_status_is_the_workloads(self):
        text = ibsstat("-e", "ibs_op/LOAD,cycles/", "sh", "-c", "exit 7", status=7).stdout
        self.assertIn("is biased", text)

    def test_the_workloads_output_stays_apart(self):
        result = ibsstat("--json", "-e", "LOAD", "--", "echo", "hello")
        self.assertEqual((len(by_name(result.stdout)), result.stderr.strip()[-5:]), (1, "hello"))
        result = tap.run("sh", "-c", "ibsstat -e LOAD --log-fd 3 -- echo hello 3>log")
        self.assertEqual(result.stdout, "hello\n")
        self.assertIn("ibs_op:LOAD", Path("log").read_text())

    def test_output_that_cannot_be_written(self):
        result = ibsstat("-e", "cs", "-o", "/dev/full", "true", status=1)
        self.assertIn("No space left", result.stderr)
        result = tap.run("ibsstat -I 10 -e cs | head -n 1; exit $PIPESTATUS",
                         shell=True, executable="bash")
        self.assertEqual(result.stderr, "")

    def test_ordinary_events_need_no_backend(self):
        rows = by_name(ibsstat("-j", "--backend", "kernel", "-e", "task-clock", "true").stdout)
        self.assertGreater(rows["task-clock"]["count"], 0)

    @needs_known_cpu
    @tap.needs_fetch
    def test_the_in_tree_driver_and_erratum_718(self):
        for backend, event in ("kernel", "LOAD"), ("kernel", "ATTEMPTED"), ("module", "LOAD"):
            text = ibsstat("--backend", backend, "-e", event, "true").stderr
            self.assertEqual("erratum 718" in text,
                             (tap.CPU, backend, event) == ("fam15h", "kernel", "LOAD"))

    def test_whole_cpus_need_privilege(self):
        self.assertRegex(ibsstat("-a", "true", prefix=NOBODY, status=1).stderr,
                         "whole CPUs needs CAP_PERFMON")

    @needs_known_cpu
    def test_a_metric_that_the_cpu_lacks(self):
        result = ibsstat("-M", "op_cache_miss_rate", "true", status=None)
        self.assertEqual("OP_CACHE_MISSES is missing" in result.stderr,
                         tap.CPU not in ("zen4", "zen5", "zen6"))


class Check(unittest.TestCase):
    def test_ready(self):
        host = json.loads(tap.run("ibslist", "--check", "--json").stdout)["host"]
        self.assertTrue(host["ibs"] and host["module"] and host["may_all_cpus"])
        self.assertFalse(host["container"])

    def test_a_container_without_the_capability(self):
        text = tap.run("unshare", "--pid", "--fork", "setpriv",
                       "--bounding-set=-perfmon,-sys_admin", "ibslist", "--check").stdout
        self.assertRegex(" ".join(text.split()), "needs CAP_PERFMON.*--cap-add PERFMON")


tap.main()
