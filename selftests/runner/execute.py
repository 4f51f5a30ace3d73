# SPDX-License-Identifier: GPL-2.0
"""Run one host program, or one boot's worth of guest tests."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import time

from .catalog import BUILD, SRC, THIS_HOST, program

TEST_ENV = SRC / "selftests/scripts/test-env"
BOOT_TIMEOUT = 3600  # the first boot builds QEMU
POLL_SECONDS = 0.2


class Executor:
    def __init__(self, report, root, results, sanitize, scale):
        self.report = report
        self.machine_command = root / "machine/run"
        self.results = results
        self.sanitize = sanitize
        self.scale = scale
        self.interrupted = False

    def builds(self, test):
        both = self.sanitize and test.sanitize
        return [BUILD, BUILD / "sanitize"] if both else [BUILD]

    def _folder(self, *names):
        folder = self.results.joinpath(*names)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def _run(self, command, log, timeout, poll=lambda: None, **options):
        """Return the status, or words. Nothing started outlives the call."""
        deadline = time.monotonic() + timeout
        with open(log, "w") as output:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output,
                stderr=output, start_new_session=True, **options)
        try:
            while not self.interrupted and time.monotonic() < deadline:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return child.wait(POLL_SECONDS)
                poll()
            return "interrupted" if self.interrupted else "timed out"
        finally:
            _end_session(child.pid)
            child.wait()

    def _on_host(self, test, source, build, folder, variables):
        log = folder.with_name(f"{source.stem}.{build.name}.log")
        start = time.monotonic()
        status = self._run([TEST_ENV, build, program(source, build)], log,
                           test.timeout, cwd=folder,
                           env={**os.environ, **variables})
        return _read(log), status, time.monotonic() - start

    def host_test(self, test, build):
        folder = self._folder(build.name, test.name)
        self.report.add(_label(test.name, build),
                        *self._on_host(test, test.source, build, folder, {}))

    def boot(self, machine, tests):
        place = f"{machine.cpu}@{machine.kernel} {machine.options}".strip()
        top = self._folder(place.replace(" ", "").replace("/", "_"))
        variables = {"IBS_CPU": machine.cpu, "IBS_KERNEL": machine.kernel,
                     "IBS_SCALE": self.scale, "IBS_TOPOLOGY": str(top / "topology.csv"),
                     "IBS_HARDWARE": "1" if machine == THIS_HOST else ""}
        tests = [test for test in tests
                 if self._prepare(test, top, place, variables)]
        if not tests:
            return
        self.report.note(f"starting {place} for {len(tests)} programs")
        for test in self._in_guest(machine, tests, top, place, variables):
            for build in self.builds(test) if test.verify else []:
                self.report.add(
                    _label(f"{test.name}.verify {place}", build),
                    *self._on_host(test, test.verify, build, top / test.name,
                                   variables))

    def _prepare(self, test, top, place, variables):
        (top / test.name).mkdir(parents=True)
        if not test.prepare:
            return True
        output, status, seconds = self._on_host(
            test, test.prepare, BUILD, top / test.name, variables)
        if status:
            self.report.add(f"{test.name}.prepare {place}", output,
                            f"ended with: {status}", seconds)
        return not status

    def _enter(self, machine):
        if machine == THIS_HOST:
            return []
        return [self.machine_command, "--cpu", machine.cpu, "--kernel",
                machine.kernel, "--timeout", "0", *shlex.split(machine.options),
                "--"]

    def _in_guest(self, machine, tests, top, place, variables):
        """Report each test as it ends, and return those that did end."""
        (top / "tests.sh").write_text(_guest_script(tests, variables))
        waiting = list(tests)
        start = time.monotonic()

        def collect():
            while waiting and _read(top / f"{waiting[0].name}.end"):
                name = waiting.pop(0).name
                began, ended = (top / f"{name}.{mark}" for mark in ("begin", "end"))
                # By the host's clock: a guest's can run at another rate.
                self.report.add(f"{name} {place}", _read(top / f"{name}.log"), int(_read(ended)),
                                ended.stat().st_ctime - began.stat().st_ctime)

        status = self._run(
            [TEST_ENV, BUILD, *self._enter(machine), "sh", "./tests.sh"],
            top / "machine.log",
            BOOT_TIMEOUT + sum(test.timeout for test in tests), collect,
            cwd=top)
        collect()
        for test in waiting:
            self.report.add(f"{test.name} {place}",
                            _read(top / f"{test.name}.log"),
                            "the machine stopped before this test ended", 0)
        # The machine's own status says whether the kernel's log was clean.
        console = "".join(f"# {line}\n" for line in
                          _read(top / "machine.log").splitlines())
        verdict = "not ok" if status or waiting else "ok"
        self.report.add(f"machine {place}",
                        f"{console}1..1\n{verdict} 1 ended with {status}\n", 0,
                        time.monotonic() - start)
        return [test for test in tests if test not in waiting]


def _end_session(session):
    """timeout and the harness make process groups of their own, but stay in the session."""
    while members := [pid for pid in os.listdir("/proc")
                      if pid.isdigit() and _runs_in(pid, session)]:
        for pid in members:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        time.sleep(0.01)


def _runs_in(pid, session):
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            state, _, _, its_session = file.read().rpartition(b")")[2].split()[:4]
    except (OSError, ValueError):
        return False
    return int(its_session) == session and state != b"Z"


def _guest_script(tests, variables):
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    lines.append('lscpu --parse=CPU,CORE,SOCKET,NODE >"$IBS_TOPOLOGY"')
    for test in tests:
        name = shlex.quote(test.name)
        command = shlex.join(map(str, (
            "timeout", "-s", "KILL", test.timeout, TEST_ENV, BUILD,
            program(test.source, BUILD))))
        lines += [f": >{name}.begin",
                  f"(cd {name} && exec {command}) </dev/null >{name}.log 2>&1",
                  f"echo $? >{name}.end"]
    return "\n".join(lines) + "\n"


def _label(name, build):
    return name if build == BUILD else f"{name} [ASan, UBSan]"


def _read(path):
    return path.read_text(errors="replace") if path.exists() else ""
