# SPDX-License-Identifier: GPL-2.0
"""TAP for Python tests: write unittest cases, and end with tap.main()."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

SRC = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IBS_BUILD", SRC / "build"))
SHARED_DATA = SRC.parent / "shared" / "data"
SANITIZED = BUILD.name == "sanitize"
# The CPU that a guest test, or the guest part of this test, ran on.
CPU = os.environ.get("IBS_CPU")
ON_HARDWARE = bool(os.environ.get("IBS_HARDWARE"))
SCALE = int(os.environ.get("IBS_SCALE", 1))
PERIOD = int(os.environ.get("IBS_PERIOD", 4096))
HAS_FETCH = not ON_HARDWARE or Path("/sys/bus/event_source/devices/ibs_pseudo_fetch").exists()

needs_fetch = unittest.skipUnless(HAS_FETCH, "this CPU has no fetch unit")
needs_shared_data = unittest.skipUnless(
    SHARED_DATA.is_dir(), "the real samples are not in ../shared/data")


def run(*command, status=0, **options):
    """Run a command, insist on its status (None: any), return the result."""
    if options.setdefault("text", True):
        options.setdefault("errors", "surrogateescape")
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    words = [str(word) for word in command]
    result = subprocess.run(words, **options)
    if status is not None and result.returncode != status:
        raise AssertionError(f"{' '.join(words)}: status {result.returncode},"
                             f" not {status}\n{result.stderr}")
    return result


def assert_mostly(counts, key, share=0.7, least=1):
    """@key has that share of a Counter, and at least so many."""
    if counts[key] < least or counts[key] <= share * counts.total():
        raise AssertionError(f"not mostly {key}: {counts}")


class InOwnFolder(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.mkdir(self.id())
        os.chdir(self.id())


class _Result(unittest.TestResult):
    count = 0

    def _report(self, verdict, test, directive="", error=None):
        self.count += 1
        name = test.id().replace("__main__.", "").replace("#", "")
        print(f"{verdict} {self.count} {name}{directive}")
        if error:
            for line in self._exc_info_to_string(error, test).splitlines():
                print("#", line)
        sys.stdout.flush()

    def addSuccess(self, test):
        self._report("ok", test)

    def addSkip(self, test, reason):
        self._report("ok", test, f" # SKIP {reason}")

    def addFailure(self, test, err):
        super().addFailure(test, err)
        self._report("not ok", test, error=err)

    addError = addFailure

    def addSubTest(self, test, subtest, err):
        if err:
            self.addFailure(subtest, err)


def main():
    """Run the cases of the main module, or those named as arguments."""
    sys.stdout.reconfigure(errors="backslashreplace")
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{name}*" for name in sys.argv[1:]] or None
    result = _Result()
    print("TAP version 13")
    loader.loadTestsFromModule(sys.modules["__main__"]).run(result)
    print(f"1..{result.count}")
    sys.exit(not result.wasSuccessful())
