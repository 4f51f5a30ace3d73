#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The test runner lets no failure pass. The machine here is a stand-in."""
# sanitize: no

import shutil
import signal
import unittest
import unittest.mock
from pathlib import Path

import tap
from recording import finish, running, wait_until

GOOD = "echo 1..1; echo ok 1 fine"
MACHINE = 'echo "$*" >>"$(dirname "$0")/boots"; while [ "$1" != -- ]; do shift; done; shift; '


class Runner(unittest.TestCase):
    def setUp(self):
        self.root = Path("tree").resolve()
        shutil.rmtree(self.root, ignore_errors=True)
        self.write("machine/run", MACHINE + '"$@"')

    def write(self, name, body, *declarations):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(["#!/bin/sh", *(f"# {d}" for d in declarations), body, ""]))
        path.chmod(0o755)

    def command(self, *arguments):
        return [tap.SRC / "selftests/run", "--no-build", "--no-sanitize", "--root", self.root,
                "--results", self.root / "out", *arguments]

    def run_tests(self, *arguments, status=None):
        return tap.run(*self.command(*arguments), status=status)

    def expect(self, passed, failed, skipped, *arguments):
        result = self.run_tests(*arguments, status=int(failed > 0))
        self.assertEqual(result.stdout.splitlines()[-1],
                         f"{passed} passed, {failed} failed, {skipped} skipped")

    def test_endings(self):
        for body, *counts in [
                (GOOD, 1, 0, 0),
                ("echo 1..2; echo ok 1; echo not ok 2", 1, 1, 0),
                ("echo 1..2; echo ok 1; echo 'ok 2 b # SKIP why'", 1, 0, 1),
                ("echo '1..0 # SKIP why'; exit 4", 0, 0, 1),
                ("echo ok 1", 1, 1, 0),
                ("echo 1..2; echo ok 1", 1, 1, 0),
                ("echo 1..0", 0, 1, 0),
                ("true", 0, 1, 0),
                (GOOD + "; exit 3", 1, 1, 0),
                (GOOD + "; kill -SEGV $$", 1, 1, 0),
                (GOOD + r"; printf '\377\n'", 1, 0, 0)]:
            with self.subTest(body):
                self.write("host/a.sh", body)
                self.expect(*counts)

    def test_a_hang_fails(self):
        self.write("host/a.sh", "sleep 1000", "timeout: 1")
        self.expect(0, 1, 0)

    def test_no_process_outlives_a_signal(self):
        self.write("guest/a.sh", "timeout 999 sh -c 'echo $$ >pid; exec sleep 999'", "check: zen4")
        for number in signal.SIGTERM, signal.SIGHUP:
            shutil.rmtree(self.root / "out", ignore_errors=True)
            with self.subTest(number), running(
                    *self.command("--hardware"),
                    preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as runner:
                wait_until(lambda: any(path.read_text() for path in self.root.rglob("pid")))
                sleeper = Path("/proc", next(self.root.rglob("pid")).read_text().strip())
                runner.send_signal(number)
                finish(runner, status=1)
                self.assertFalse((sleeper / "exe").exists())

    def test_slow_tests_wait_for_all(self):
        self.write("host/a.sh", GOOD)
        self.write("host/b.sh", GOOD, "check: no")
        self.expect(1, 0, 0)
        self.expect(2, 0, 0, "--all")
        self.expect(1, 0, 0, "host/b")

    def test_one_boot_for_each_machine(self):
        self.write("guest/a.sh", GOOD, "check: zen3 zen4@6.1,6.12", "check-all: all")
        self.write("guest/b.sh", GOOD, "check: zen4")
        self.expect(4 + 3, 0, 0)
        self.assertEqual(len((self.root / "machine/boots").read_text().splitlines()), 3)
        self.expect(10 + 9, 0, 0, "--all")
        self.expect(1 + 1, 0, 0, "--cpu", "zen5", "--kernel", "7.3", "guest/a")

    def test_a_failed_boot_fails_each_test(self):
        self.write("guest/a.sh", GOOD, "check: zen4")
        self.write("machine/run", "exit 0")
        self.expect(0, 2, 0)

    def test_the_machines_verdict_counts(self):
        self.write("guest/a.sh", GOOD, "check: zen4")
        self.write("machine/run", MACHINE + '"$@"; exit 125')
        self.expect(1, 1, 0)

    def test_parts_share_a_folder(self):
        self.write("guest/a.prepare.sh", "echo $IBS_CPU >in")
        self.write("guest/a.sh", f"cp in out && {GOOD}", "check: zen3")
        self.write("guest/a.verify.sh", f"grep -q zen3 out && {GOOD}")
        self.expect(3, 0, 0)
        self.write("guest/a.prepare.sh", "exit 1")
        self.expect(0, 1, 0)

    def test_hardware_tests_run_without_a_machine(self):
        self.write("guest/a.sh", GOOD, "check: zen4", "hardware: no, it replays")
        self.write("guest/b.sh", f'[ "$IBS_HARDWARE" ] && {GOOD}', "check: no", "check-all: zen4")
        self.write("host/c.sh", GOOD)
        self.expect(3, 0, 1, "--hardware")
        self.assertIn("SKIP it replays", self.run_tests("--hardware", "guest/a").stdout)
        self.assertFalse((self.root / "machine/boots").exists())

    def test_only_guest_tests_are_scaled(self):
        self.write("guest/a.sh", f"[ $IBS_SCALE.$IBS_PERIOD = 8.8192 ] && {GOOD}", "check: zen4")
        self.write("host/b.sh", f"[ $IBS_SCALE.$IBS_PERIOD = 1.4096 ] && {GOOD}")
        with unittest.mock.patch.dict("os.environ", IBS_SCALE="8"):
            self.expect(3, 0, 0)

    def test_mistakes_are_refused(self):
        self.write("guest/a.sh", GOOD, "check: zen4")
        self.assertIn("no test", self.run_tests("nothing", status=2).stderr)
        self.write("guest/a.sh", GOOD, "check: zen9")
        self.assertIn("zen9", self.run_tests(status=2).stderr)
        self.write("guest/a.sh", GOOD)
        self.assertIn("check: ", self.run_tests(status=2).stderr)


tap.main()
