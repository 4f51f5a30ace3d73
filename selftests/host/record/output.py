#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What ibsrec writes, and that it survives each way that a run can end."""

import collections
import os
import pty
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import recording
import tap
from recording import (CLOCK, Recording, finish, needs_root, perf, perf_fields, perf_symbols,
                       recorder, running, summary, wait_until)

FAST = ["-e", "cpu-clock/period=100000/"]
FOR_EVER = ["--", "spinner", "600000"]


def ibsrec(*words, **options):
    return tap.run("ibsrec", *words, **options)


def kept(result):
    return sum(row[1] for row in summary(result.stderr).values())


def room_for(size):
    """A file size that leaves so much for samples, however many CPUs and cgroups there are."""
    ibsrec(*FAST, "-o", "empty.data", "true")
    return size + os.path.getsize("empty.data") + 256 * os.cpu_count()


class Format(recording.Case):
    def test_perf_reads_names_symbols_and_counts(self):
        result = ibsrec("-e", "cpu-clock/period=1000000,name=tick/,task-clock", "spinner", "300")
        rows = perf_fields("ibs.data", "event,cpu,tid,time,period")
        self.assertEqual(len(rows), kept(result))
        self.assertEqual({row[-1] for row in rows}, {"tick:", "task-clock:"})
        self.assertEqual({row[3] for row in rows if row[-1] == "tick:"}, {"1000000"})
        tap.assert_mostly(perf_symbols("ibs.data"), "spin")
        self.assertRegex(perf("report", "-i", "ibs.data", "--stdio"), r"spinner .*\[\.\] spin\n")

    def test_header_says_what_perfs_own_does(self):
        ibsrec(*CLOCK, "true")
        tap.run("perf", "record", "-N", "-e", "cpu-clock:u", "-o", "perf.data", "true")
        facts = r"# (?:hostname|os release|arch|nrcpus|cpuid|total memory|sibling|CPU \d" \
                r"|node\d+ cpu list|memory nodes| +\d+ \[).*"
        ours, theirs = (re.findall(facts, perf("report", "-i", path, "--header-only", "-I"))
                        for path in ("ibs.data", "perf.data"))
        self.assertGreater(len(theirs), 8)
        self.assertEqual(sorted(ours), sorted(theirs))

    def test_build_ids(self):
        ibsrec(*CLOCK, "spinner", "100")
        path = os.path.realpath(tap.run("sh", "-c", "command -v spinner").stdout.strip())
        build_id = perf("buildid-list", "-i", path).strip()
        self.assertIn(f"{build_id} {path}", perf("buildid-list", "-i", "ibs.data"))
        self.assertIn(f"<{build_id}>", perf("script", "-i", "ibs.data", "--show-mmap-events"))

    def test_call_chains(self):
        ibsrec(*CLOCK, "-g", "planted", "-n", "20", "branch")
        self.assertRegex(perf("script", "-i", "ibs.data", "-F", "ip,sym"),
                         r"random_branch\n(.* plant_branch\n)?.* main\n")

    def test_streams_and_compression(self):
        for words in ["-o", "-"], ["-o", "-", "-z"], ["-z3"]:
            with self.subTest(words), open("stream", "wb") as stream:
                result = ibsrec(*FAST, *words, "sh", "-c", "echo noise; exec spinner 300",
                                stdout=stream)
                path = "stream" if "-" in words else "ibs.data"
                self.assertEqual(sum(perf_symbols(path).values()), kept(result))
                tap.assert_mostly(perf_symbols(path), "spin")
                self.assertEqual("noise" in result.stderr, "-" in words)
                self.assertEqual(os.path.getsize(path) < 24 * kept(result) + room_for(10000),
                                 words != ["-o", "-"])

    def test_a_real_pipe(self):
        text = tap.run("sh", "-c", "ibsrec -e cpu-clock/name=tick/ -o /dev/stdout "
                       "sh -c 'echo noise; spinner 200' | perf report -i - --stdio").stdout
        self.assertRegex(text, r"(?s)event 'tick'.*\[\.\] spin\n")

    def test_totals_are_stored(self):
        result = ibsrec(*CLOCK, "spinner", "200")
        file = Recording("ibs.data")
        self.assertEqual(file.run["finished"], 1)
        self.assertEqual(file.events[0]["kept"], kept(result))
        self.assertGreater(file.events[0]["count"], 190e6)


class Files(recording.Case):
    def test_mode_and_old_file(self):
        Path("ibs.data").write_text("earlier")
        ibsrec(*CLOCK, "true", umask=0)
        self.assertEqual(os.stat("ibs.data").st_mode & 0o777, 0o600)
        self.assertEqual(Path("ibs.data.old").read_text(), "earlier")
        self.assertEqual(sorted(os.listdir()), ["ibs.data", "ibs.data.old"])

    def test_a_failed_start_touches_nothing(self):
        files = {"ibs.data": "earlier", "ibs.data.old": "PERFILE2 earliest"}
        for name, text in files.items():
            Path(name).write_text(text)
        for status, cause, words in [
                (127, "cannot run no-such-command", ["no-such-command"]),
                (126, "cannot run ./ibs.data", ["./ibs.data"]),
                (2, "did you mean", ["-e", "NB_REMOTE_DRAN", "true"]),
                (1, "no process 4194303", ["-p", "4194303"]),
                (1, "no such CPU", ["-C", "8191", "touch", "ran"]),
                (1, "cgroup", ["-G", "no/such", "touch", "ran"]),
                (1, "no room for samples", ["--max-size", "1k", "touch", "ran"]),
                (1, "cannot write no/such", ["-o", "no/such", "touch", "ran"]),
                (1, "Is a directory", ["-o", ".", "true"]),
                (1, "--archive=DIR", ["-o", "-", "--archive", "true"]),
                (2, "names no folder", ["--archive=", "true"]),
                (2, "not both", ["-c", "5000", "-F", "99", "true"]),
                (2, "do not go with", ["-a", "-p", "1"]),
                (2, "not one of numa", ["--for", "speed", "true"]),
                (2, "-m", ["-m", "lots", "true"])]:
            with self.subTest(words):
                self.assertIn(cause, ibsrec(*CLOCK, *words, status=status).stderr)
                self.assertEqual({name: Path(name).read_text() for name in os.listdir()}, files)

    def test_a_link_stays_a_link(self):
        Path("real").write_text("earlier")
        os.symlink("real", "link")
        ibsrec(*CLOCK, "-o", "link", "true")
        self.assertEqual(os.readlink("link"), "real")
        self.assertEqual(Path("real.old").read_text(), "earlier")
        self.assertTrue(Recording("link").run["finished"])

    def test_a_fifo_is_written_to(self):
        os.mkfifo("fifo")
        with recording.running("sh", "-c", "cat fifo >copy") as reader:
            ibsrec(*CLOCK, "-o", "fifo", "spinner", "100")
            finish(reader)
        tap.assert_mostly(perf_symbols("copy"), "spin")


class Endings(recording.Case):
    def wait_for_samples(self):
        wait_until(lambda: len(Recording("ibs.data").samples) > 100)

    def assert_whole(self, path="ibs.data", least=100):
        file = Recording(path)
        symbols = perf_symbols(path)
        self.assertEqual(file.run["finished"], 1)
        self.assertGreater(len(file.samples), least)
        self.assertEqual(sum(symbols.values()), len(file.samples))
        tap.assert_mostly(symbols, "spin")
        self.assertIn("cpuid", perf("report", "-i", path, "--header-only"))

    def test_status_is_the_workloads(self):
        ibsrec(*CLOCK, "sh", "-c", "exit 42", status=42)

    def test_crash(self):
        result = ibsrec(*CLOCK, "sh", "-c", "spinner 300; ulimit -c 0; kill -SEGV $$", status=139)
        self.assertIn("Segmentation fault", result.stderr)
        self.assert_whole()

    def test_signals(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            def default():
                signal.signal(number, signal.SIG_DFL)

            with self.subTest(number), \
                    recorder("ibs.data", *CLOCK, *FOR_EVER, preexec_fn=default) as process:
                self.wait_for_samples()
                process.send_signal(number)
                finish(process, 128 + number)
                self.assert_whole()
                os.remove("ibs.data")

    def test_ctrl_c_and_status_line(self):
        pid, terminal = pty.fork()
        if not pid:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execvp("ibsrec", ["ibsrec", *CLOCK, *FOR_EVER])
        screen = b""
        while b"overhead" not in screen:
            screen += os.read(terminal, 4096)
        self.wait_for_samples()
        os.write(terminal, b"\x03")
        while b"dropped" not in screen:
            screen += os.read(terminal, 4096)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 130)
        os.close(terminal)
        self.assertRegex(screen.decode(), r"\d+ interrupts/s, \d+ samples/s.*overhead about")
        self.assert_whole()

    def test_sigkill_leaves_all_that_decoding_needs(self):
        with recorder("ibs.data", *CLOCK, *FOR_EVER) as process:
            self.wait_for_samples()
            os.killpg(process.pid, signal.SIGKILL)
        file = Recording("ibs.data")
        self.assertFalse(file.run["finished"])
        self.assertEqual(file.events[0]["period"], 1000000)
        vendor = re.search(r"vendor_id\s*: (\w+)", Path("/proc/cpuinfo").read_text())[1]
        self.assertTrue(any(f"{vendor},".encode() in record for _, record in file.records))

    def test_max_size(self):
        most = room_for(50000)
        for words in [], ["-z"], ["-o", "-"]:
            with self.subTest(words), open("stream", "wb") as stream:
                result = ibsrec(*FAST, "--max-size", most, *words, *FOR_EVER, stdout=stream)
                path = "stream" if "-" in words else "ibs.data"
                self.assertIn("has reached --max-size", result.stderr)
                self.assertLessEqual(os.path.getsize(path), most)
                tap.assert_mostly(perf_symbols(path), "spin")

    def test_file_size_limit(self):
        most = room_for(90000) | 1

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

        result = ibsrec(*FAST, *FOR_EVER, status=1, preexec_fn=limit)
        self.assertIn("File too large", result.stderr)
        self.assert_whole(least=1000)

    @needs_root
    def test_full_disk(self):
        os.mkdir("disk")
        size = room_for(120000)
        script = f'mount -t tmpfs -o size={size} none disk && ! "$@" && cp disk/full .'
        result = tap.run("unshare", "-m", "sh", "-c", script, "sh",
                         "ibsrec", *FAST, "-o", "disk/full", *FOR_EVER)
        self.assertIn("No space left on device", result.stderr)
        self.assertGreater(os.path.getsize("full"), size - 8192)
        self.assert_whole("full", least=1000)

    def test_reader_goes_away(self):
        with subprocess.Popen(["ibsrec", *FAST, "-o", "-", *FOR_EVER], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            os.read(process.stdout.fileno(), 16)
            process.stdout.close()
            self.assertIn("Broken pipe", process.stderr.read())
        self.assertEqual(process.returncode, 1)

    def test_lost_records_are_counted(self):
        with recorder("ibs.data", *FAST, "-m", "1", "spinner", "-w", "300") as process:
            process.stdout.readline()
            process.send_signal(signal.SIGSTOP)
            process.stdin.write("\n")
            process.stdin.flush()
            pid = process.pid
            workload = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
            wait_until(lambda: ") Z" in Path(f"/proc/{workload}/stat").read_text())
            process.send_signal(signal.SIGCONT)
            text = finish(process)
        file = Recording("ibs.data")
        (seen, written, dropped, lost), = summary(text).values()
        self.assertGreater(lost, 500)
        self.assertEqual((seen, written, dropped), (written + lost, len(file.samples), 0))
        self.assertEqual(file.events[0]["lost"], lost)
        for cpu, totals in file.cpus.items():
            if totals["lost_records"]:
                self.assertIn(f"CPU {cpu}: lost {totals['lost_records']} records", text)
        self.assertGreaterEqual(sum(cpu["lost_records"] for cpu in file.cpus.values()), lost)

    def test_losses_are_told_while_a_young_thread_lives(self):
        with running("spinner", "-w", "-T", "2", "1000000") as target:
            target.stdout.readline()
            with recorder("ibs.data", *FAST, "-m", "1", "-p", target.pid) as process:
                wait_until(lambda: "CapEff:\t0000000000000000" in
                           Path(f"/proc/{process.pid}/status").read_text())
                time.sleep(0.2)
                process.send_signal(signal.SIGSTOP)
                print(file=target.stdin, flush=True)
                wait_until(lambda: int(Path(f"/proc/{target.pid}/stat").read_text().split()[13])
                           > 40)
                process.send_signal(signal.SIGCONT)
                process.send_signal(signal.SIGINT)
                (_, _, _, lost), = summary(finish(process)).values()
        self.assertGreater(lost, 500)

    def test_a_cut_is_a_gap_in_the_file(self):
        ibsrec(*FAST, "--max-size", "64k", *FOR_EVER, status=None)
        self.assertIn(b"cause=the file was cut short by --max-size", Path("ibs.data").read_bytes())


class NothingIsDestroyed(recording.Case):
    def test_a_file_that_is_being_written(self):
        with recorder("ibs.data", *CLOCK, "cat") as first:
            inode = os.stat("ibs.data").st_ino
            for _ in range(3):
                self.assertIn("still writing", ibsrec(*CLOCK, "true", status=1).stderr)
            finish(first)
        self.assertEqual(os.stat("ibs.data").st_ino, inode)

    def test_a_users_own_old_file(self):
        ibsrec(*CLOCK, "true")
        Path("ibs.data.old").write_text("notes")
        self.assertIn("is no recording", ibsrec(*CLOCK, "true", status=1).stderr)
        self.assertEqual(Path("ibs.data.old").read_text(), "notes")

    def test_ibsstat_keeps_recordings_and_logs(self):
        count = ["ibsstat", "-e", "task-clock"]
        ibsrec(*CLOCK, "true")
        recorded = Path("ibs.data").read_bytes()
        tap.run(*count, "-o", "ibs.data", "true", status=1)
        self.assertEqual(Path("ibs.data").read_bytes(), recorded)
        Path("log").write_text("earlier\n")
        tap.run(*count, "-o", "log", "--append", "true")
        with open("log", "a") as log:
            tap.run(*count, "-o", "/dev/stdout", "true", stdout=log)
        self.assertRegex(Path("log").read_text(), "(?s)^earlier\n.*task-clock.*task-clock")


class Events(recording.Case):
    def test_the_leader_reads_its_group(self):
        ibsrec("-e", "{cpu-clock/period=1000000/,task-clock}:S", "spinner", "200")
        periods = collections.Counter()
        for period, name in recording.perf_fields("ibs.data", "event,period"):
            periods[name.split("-")[0]] += int(period)
        self.assertAlmostEqual(periods["task"] / 2e8, 1, delta=0.3)

    @recording.needs_root
    def test_a_pmu_with_a_cpumask_counts_once(self):
        """The software PMU plays one that counts for a whole socket."""
        Path("pmus/socket").mkdir(parents=True)
        for name, text in ("type", "1"), ("cpumask", "0"):
            Path("pmus/socket", name).write_text(text + "\n")
        tap.run("unshare", "--mount", "sh", "-c",
                "mount --bind pmus /sys/bus/event_source/devices && strace -fo trace"
                " -e perf_event_open ibsstat -a -e page-faults true",
                env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
        self.assertEqual(re.findall(r"PAGE_FAULTS.*}, -1, (\d+),", Path("trace").read_text()),
                         ["0"])

    def test_a_kernel_that_knows_no_newer_attr_field(self):
        tap.run("cc", "-shared", "-fPIC", "-o", "old.so", tap.SRC / "selftests/data/old-kernel.c")
        ibsrec(*CLOCK, "spinner", "100",
               env={**os.environ, "LD_PRELOAD": str(Path("old.so").resolve()),
                    "ASAN_OPTIONS": "verify_asan_link_order=0"})
        self.assertGreater(len(Recording("ibs.data").samples), 50)


tap.main()
