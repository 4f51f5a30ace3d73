#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Whom ibsrec measures, when, and with what privilege."""

import collections
import os
import re
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import recording
import tap
from recording import (CLOCK, Recording, finish, needs_root, perf, perf_fields, perf_symbols,
                       recorder, running, wait_until)


def spinning(field):
    """How many samples in spin() each value of the field has."""
    rows = perf_fields("ibs.data", f"{field},ip,sym")
    return collections.Counter(row[0] for row in rows if row[-1] == "spin")


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (100 + 3 * os.cpu_count(),) * 2)


def capabilities(status):
    sets = re.findall(r"Cap(Inh|Prm|Eff|Amb):\t(\w+)", status)
    return {name: int(bits, 16) for name, bits in sets}


class Targets(recording.Case):
    def attach(self, target, *words, **options):
        """Records the target from when it is ready until it ends."""
        target.stdout.readline()
        with recorder("ibs.data", *CLOCK, *words, **options) as process:
            finish(target, line="\n")
            return finish(process)

    def test_workloads_threads_and_children(self):
        tap.run("ibsrec", *CLOCK, "sh", "-c", "spinner -t 2 100; spinner 100; true")
        self.assertEqual(len(spinning("tid")), 3)

    def test_running_process_with_threads_old_and_new(self):
        for option in "-t", "-T":
            with self.subTest(option), running("spinner", "-w", option, 3, 100) as target:
                self.attach(target, "-p", target.pid)
                self.assertEqual(len(spinning("tid")), 3)
                self.assertEqual(list(spinning("comm")), ["spinner"])
                os.remove("ibs.data")

    def test_list_of_processes_and_their_running_children(self):
        with running("sh", "-c", "spinner -w 100; true") as parent, \
                running("spinner", "-w", 100) as other, running("spinner", 600000) as stranger:
            parent.stdout.readline()
            other.stdout.readline()
            with recorder("ibs.data", *CLOCK, "-p", f"{parent.pid}, {other.pid},") as process:
                finish(parent, line="\n")
                finish(other, line="\n")
                finish(process)
        pids = spinning("pid")
        self.assertEqual(len(pids), 2)
        self.assertIn(str(other.pid), pids)
        self.assertNotIn(str(stranger.pid), pids)

    def test_one_thread(self):
        with running("spinner", "-w", "-t", 3, 100) as target:
            wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 3)
            tid = max(set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)})
            refusal = tap.run("ibsrec", *CLOCK, "-p", tid, status=1).stderr
            self.assertIn(f"is a thread of process {target.pid}", refusal)
            self.attach(target, "-t", tid)
        self.assertEqual(list(spinning("tid")), [tid])

    @needs_root
    def test_too_many_threads_are_filtered_by_process(self):
        script = f"spinner -w -t {min(250, 70 + os.cpu_count())} 10; spinner 100; true"
        with running("sh", "-c", script) as target, running("spinner", 600000) as stranger:
            text = self.attach(target, "-p", target.pid, preexec_fn=few_descriptors)
        self.assertIn("filtering by process", text)
        self.assertEqual(len(spinning("pid")), 2)
        self.assertGreater(len(spinning("tid")), 50)
        self.assertNotIn(stranger.pid, {sample["pid"] for sample in Recording("ibs.data").samples})
        mappings = perf("script", "-i", "ibs.data", "--show-mmap-events")
        self.assertNotIn(f" {stranger.pid}/", mappings)

    def test_too_many_threads_for_counts_that_cannot_be_shared(self):
        with running("spinner", "-w", "-t", 40, 1) as target:
            target.stdout.readline()
            result = tap.run("prlimit", "--nofile=64", "ibsstat", "-e", "cs,faults",
                             "-p", target.pid, "true", status=1)
        self.assertIn("Raise the hard limit", result.stderr)

    @needs_root
    def test_one_cpu_and_a_process_that_already_runs(self):
        cpu = max(os.sched_getaffinity(0))
        with running("taskset", "-c", cpu, "spinner", "-w", 200) as target:
            target.stdout.readline()
            with recorder("ibs.data", *CLOCK, "-C", f"{cpu},8191") as process:
                finish(target, line="\n")
                process.send_signal(signal.SIGINT)
                self.assertIn("offline or absent", finish(process))
        self.assertIn(str(target.pid), spinning("pid"))
        self.assertEqual({sample["cpu"] for sample in Recording("ibs.data").samples}, {cpu})

    @needs_root
    def test_kernel_symbols(self):
        tap.run("ibsrec", *CLOCK, "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100")
        rows = perf_fields("ibs.data", "ip,sym,dso")
        tap.assert_mostly(collections.Counter(row[1] != "[unknown]" and row[2] for row in rows),
                          "([kernel.kallsyms])")

    def test_a_fixed_period_holds_for_software_events(self):
        tap.run("ibsrec", "-e", "page-faults/period=100/", "planted", "-n", "0.1", "tlb")
        file = Recording("ibs.data")
        self.assertAlmostEqual(len(file.samples), file.events[0]["count"] / 100,
                               delta=os.cpu_count())

    def test_delay(self):
        result = tap.run("ibsrec", *CLOCK, "-D", "1h", "spinner", "50")
        self.assertEqual(Recording("ibs.data").samples, [])
        self.assertIn("never ran while sampling was on", result.stderr)

        with recorder("late", *CLOCK, "-D", "300", "spinner", "600000") as process:
            wait_until(lambda: len(Recording("late").samples) > 50)
            process.terminate()
            finish(process, 143)
        tap.assert_mostly(perf_symbols("late"), "spin")

    def test_duration_ends_the_workload(self):
        tap.run("ibsrec", *CLOCK, "--duration", "0.2", "sleep", "6000")
        self.assertGreaterEqual(Recording("ibs.data").run["duration_ns"], 200e6)

    def test_few_samples_get_advice(self):
        # Each CPU counts towards the period by itself.
        text = tap.run("taskset", "-c", max(os.sched_getaffinity(0)),
                       "ibsrec", "-e", "cpu-clock/period=20000000/", "spinner", "200").stderr
        self.assertRegex(text, r"few samples: \d+ of \d+ .* record for about \d+")

    def test_workload_inherits_nothing_of_ours(self):
        look = "ls /proc/self/fd; grep '^Sig[BI]' /proc/self/status; ulimit -n"
        self.assertEqual(tap.run("ibsrec", *CLOCK, "sh", "-c", look).stdout,
                         tap.run("sh", "-c", look).stdout)

    def test_memory_stays_flat(self):
        if tap.SANITIZED:
            self.skipTest("the sanitizer holds on to freed memory")
        script = "while read -r n; do for _ in $(seq $n); do /bin/true; done; echo; done"
        with recorder("ibs.data", *CLOCK, "sh", "-c", script) as process:
            sizes = []
            for count in 300, 3000:
                print(count, file=process.stdin, flush=True)
                process.stdout.readline()
                status = Path(f"/proc/{process.pid}/status").read_text()
                sizes.append(int(re.search(r"VmData:\s*(\d+)", status)[1]))
            finish(process)
        self.assertLess(sizes[1] - sizes[0], 400, sizes)


@needs_root
class Privilege(recording.Case):
    def as_nobody(self, *caps):
        """The start of a command that runs ibsrec as an ordinary user, in a folder of theirs."""
        home = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, home)
        shutil.copy(shutil.which("ibsrec"), home)
        shutil.chown(home, 65534)
        os.chdir(home)
        given = ",".join(["-all", *(f"+{cap}" for cap in caps)])
        return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                f"--inh-caps={given}", f"--ambient-caps={given}", "./ibsrec", *CLOCK]

    def test_ibsrec_gives_up_its_capabilities(self):
        with recorder("ibs.data", *CLOCK, "-a") as process:
            status = Path(f"/proc/{process.pid}/status")
            wait_until(lambda: not any(capabilities(status.read_text()).values()))
            process.terminate()
            finish(process)

    def test_the_workload_gets_none(self):
        result = tap.run(*self.as_nobody("perfmon"), "-a", "cat", "/proc/self/status")
        self.assertEqual(capabilities(result.stdout), dict(Inh=0, Prm=0, Eff=0, Amb=0))

    def test_an_ordinary_user(self):
        if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
            self.skipTest("kernel.perf_event_paranoid is not 2")
        command = self.as_nobody()
        self.assertIn("user mode only", tap.run(*command, "true").stderr)
        self.assertIn("CAP_PERFMON", tap.run(*command, "-a", "true", status=1).stderr)
        self.assertIn("CAP_PERFMON", tap.run(*command, "-p", os.getpid(), status=1).stderr)

    def test_root_in_another_users_folder(self):
        os.chown(".", 65534, 65534)
        Path("ibs.data").write_text("earlier")
        tap.run("ibsrec", *CLOCK, "--archive", "spinner", "50")
        self.assertEqual(sorted(os.listdir()), ["ibs.data", "ibs.data.archive", "ibs.data.old"])


tap.main()
