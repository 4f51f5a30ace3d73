# SPDX-License-Identifier: GPL-2.0
"""Judge each program's TAP, and print the TAP of the whole run."""

import re
import threading

CASE = re.compile(r"(not )?ok\b")
SKIP = re.compile(r"#\s*SKIP\b", re.IGNORECASE)
PLAN = re.compile(r"1\.\.(\d+)")
KSFT_SKIP = 4


class Outcome:
    """One program's cases. Ending badly counts as one more failed case."""

    def __init__(self, output, status):
        self.lines = output.splitlines()
        self.passed = self.failed = 0
        self.skips = []
        plan = None
        for line in self.lines:
            if PLAN.match(line):
                plan = line
            elif CASE.match(line):
                self._count(line)
        self.problem = self._problem(plan, status)
        if self.problem:
            self.failed += 1
        elif not self.passed + self.failed + len(self.skips):
            self.skips.append(plan)

    def _count(self, line):
        if line.startswith("not "):
            self.failed += 1
        elif SKIP.search(line):
            self.skips.append(line)
        else:
            self.passed += 1

    def _problem(self, plan, status):
        ran = self.passed + self.failed + len(self.skips)
        if isinstance(status, str):
            return status
        if status < 0:
            return f"killed by signal {-status}"
        if status and not self.failed and not (
                status == KSFT_SKIP and not self.passed):
            return f"exit status {status}"
        if not plan:
            return "no plan"
        if int(PLAN.match(plan)[1]) != ran:
            return f"planned {plan}, ran {ran}"
        if not ran and not SKIP.search(plan):
            return "no cases"
        return None


class Report:
    def __init__(self, verbose):
        self.verbose = verbose
        self.lock = threading.Lock()
        self.programs = self.passed = self.failed = self.skipped = 0
        self.failures = []
        print("TAP version 13", flush=True)

    def note(self, text):
        with self.lock:
            print(f"# {text}", flush=True)

    def add(self, name, output, status, seconds):
        """Record a program. A status in words says why there is none."""
        outcome = Outcome(output, status)
        with self.lock:
            self.programs += 1
            self.passed += outcome.passed
            self.failed += outcome.failed
            self.skipped += len(outcome.skips)
            if outcome.failed:
                self.failures.append(name)
            self._print(name, outcome, seconds)

    def _print(self, name, outcome, seconds):
        whole = self.verbose or outcome.failed
        for line in outcome.lines if whole else outcome.skips:
            print(f"#   {line}")
        if outcome.problem:
            print(f"#   {name}: {outcome.problem}")
        verdict = "not ok" if outcome.failed else "ok"
        cases = outcome.passed + outcome.failed + len(outcome.skips)
        skip = "" if outcome.passed or outcome.failed else " # SKIP"
        print(f"{verdict} {self.programs} {name}"
              f" ({outcome.passed}/{cases}, {seconds:.1f} s){skip}", flush=True)

    def finish(self):
        print(f"1..{self.programs}")
        for name in self.failures:
            print(f"# failed: {name}")
        print(f"{self.passed} passed, {self.failed} failed,"
              f" {self.skipped} skipped")
        return 1 if self.failed else 0
