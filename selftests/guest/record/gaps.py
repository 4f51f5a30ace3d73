#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A long run follows the host, tells what it cannot follow, and fits its limits."""
# check: zen4
# check-all: zen4@all
# hardware: no, it unplugs CPUs and counts on the model's speed

import json
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

import tap
from recording import finish, lift_budget, recorder, running, wait_until
from reports import by, report

ONLINE = "/sys/devices/system/cpu/cpu1/online"
CGROUP = "/sys/fs/cgroup/ibs-gaps"
BRANCHES = ["-e", "BRANCH_RETIRED:u", "-c", "16384"]
WORK = "taskset -c 1 spinner -l 3"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def counted_by_spinner():
    return by("comm", report("ibs.data", "top", "-s", "comm")["rows"], "count")["spinner"]


def stat_rows(*words, **options):
    return json.loads(tap.run(*words, **options).stdout)["events"]


class Following(tap.InOwnFolder):
    @classmethod
    def setUpClass(cls):
        lift_budget(cls.addClassCleanup)
        tap.run("ibsrec", *BRANCHES, "sh", "-c", WORK)
        cls.once = counted_by_spinner()

    def test_a_cpu_that_comes_back(self):
        tap.run("ibsrec", *BRANCHES, "-a", "sh", "-c",
                f"{WORK}; echo 0 >{ONLINE}; echo 1 >{ONLINE}; sleep 1; {WORK}")
        self.assertAlmostEqual(counted_by_spinner() / self.once, 2, delta=0.5)
        gap, = report("ibs.data", "counts")["gaps"]
        self.assertEqual(gap["cpus"], "1")
        self.assertIn("offline", gap["cause"])
        self.assertTrue(0 < gap["start"] < gap["end"])

    def test_a_cgroup_that_is_made_again(self):
        job = f"sh -c 'echo $$ >{CGROUP}/cgroup.procs; exec {WORK}'"
        os.mkdir(CGROUP)
        self.addCleanup(os.rmdir, CGROUP)
        tap.run("ibsrec", *BRANCHES, "-G", "ibs-gaps", "sh", "-c",
                f"{job}; rmdir {CGROUP}; mkdir {CGROUP}; sleep 1; {job}")
        self.assertAlmostEqual(counted_by_spinner() / self.once, 2, delta=0.5)

    def test_a_set_user_id_program_is_a_gap(self):
        with tempfile.TemporaryDirectory() as folder:
            program = shutil.copy(shutil.which("spinner"), f"{folder}/other")
            os.chown(program, 4321, 0)
            os.chmod(program, 0o4755)
            tap.run("ibsrec", *BRANCHES, "sh", "-c", f"{WORK}; {program} -l 1; true")
        counts = report("ibs.data", "counts", "-e", "BRANCH_RETIRED:u")
        self.assertRegex(counts["gaps"][0]["cause"], "other.*set-user-ID")
        self.assertIsNone(counts["events"][0]["high"])

    def test_lost_samples_widen_the_interval_without_the_module(self):
        script = f"kill -STOP $PPID; {WORK}0; kill -CONT $PPID"
        row, = stat_rows("ibsstat", "--backend", "kernel", "-j", "-e", "BRANCH_RETIRED:u", "-c",
                         "4096", "sh", "-c", script)
        self.assertLess(row["count"], 7 * self.once)
        self.assertTrue(row["high"] is None or row["high"] > 9 * self.once, row)

    def test_our_own_ops_are_in_no_count(self):
        tap.run("ibsrec", "-a", "-e", "ibs_op:ALL:u", "-c", "8192", "sh", "-c", WORK)
        top = report("ibs.data", "top", "-s", "comm")
        self.assertNotIn("ibsrec", by("comm", top["rows"]))
        self.assertIn("Overhead: ibsrec itself", " ".join(top["notes"]))


class Limits(tap.InOwnFolder):
    def test_each_node_has_a_thread_that_drains_it(self):
        with recorder("ibs.data", "-a", "cat") as process:
            tasks = Path(f"/proc/{process.pid}/task")
            wait_until(lambda: len(list(tasks.iterdir())) >= 3)
            time.sleep(0.2)
            allowed = [os.sched_getaffinity(int(task.name)) for task in tasks.iterdir()]
            finish(process)
        self.assertIn({0}, allowed)
        self.assertIn({1}, allowed)

    def test_a_second_run_of_a_user_shrinks_its_rings(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(shutil.which("ibsrec"), folder)
            os.chown(folder, 65534, 65534)
            command = ["prlimit", f"--memlock={256 << 10}", *NOBODY, "./ibsrec", "-q", "-o"]
            with running(*command, "first", "cat", cwd=folder) as first:
                wait_until(Path(folder, "first").exists)
                maps = tap.run(*command, "second", "sh", "-c", "cat /proc/$PPID/maps",
                               cwd=folder).stdout
                finish(first)
        sizes = [int(end, 16) - int(start, 16)
                 for start, end in re.findall(r"(\w+)-(\w+) .*perf_event", maps)]
        self.assertTrue(sizes and max(sizes) <= 132 << 10, sizes)

    def test_more_events_than_places_are_each_counted_in_full(self):
        lift_budget(self.addCleanup)
        events = [word for n in range(200) for word in ("-e", f"BRANCH_RETIRED/name=b{n}/u")]
        rows = stat_rows("ibsstat", "-j", "-c", "16384", *events, "spinner", "-l", "3")
        alone, = stat_rows("ibsstat", "-j", *BRANCHES, "spinner", "-l", "3")
        self.assertEqual(len(rows), 200)
        for row in rows:
            self.assertAlmostEqual(row["count"] / alone["count"], 1, delta=0.3)


tap.main()
