# SPDX-License-Identifier: GPL-2.0
"""Choose tests, build what they need, and share them among workers."""

import argparse
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from machine.choices import GENERATIONS

from . import catalog
from .catalog import BUILD, SRC
from .execute import Executor
from .results import Report


def parse_arguments():
    parser = argparse.ArgumentParser(description="Build and run the tests.")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME",
        help="a test's name, such as host/events, or a part of it")
    add("--all", action="store_true", help="slow tests and every machine too")
    add("--cpu", choices=GENERATIONS, help="run guest tests on this CPU")
    add("--kernel", help="run guest tests on this kernel")
    add("--hardware", action="store_true",
        help="use this host's IBS, with the module loaded, for the machine")
    add("--no-sanitize", action="store_true", help="leave out ASan and UBSan")
    add("--no-build", action="store_true", help="use what is already built")
    add("--list", action="store_true", help="show what would run, and where")
    add("--root", type=Path, default=SRC / "selftests",
        help="the folder that holds host/, guest/ and machine/")
    add("--results", type=Path, default=BUILD / "results",
        help="where tests run and leave their files")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("-v", "--verbose", action="store_true", help="show every case")
    return parser.parse_args()


def choose(tests, args):
    everything = args.all or args.hardware
    if not tests:
        raise catalog.BadTest("there is no test to run")
    if not args.names:
        return [test for test in tests if everything or test.quick]
    chosen = []
    for name in args.names:
        found = [test for test in tests if test.name == name] or [
            test for test in tests if name in test.name
            and (everything or test.quick)] or [
            test for test in tests if name in test.name]
        if not found:
            raise catalog.BadTest(f"no test is named '{name}': see --list")
        chosen += found
    return [test for test in tests if test in chosen]


def group_by_machine(tests, args):
    if args.hardware:
        return [(catalog.THIS_HOST, [test for test in tests if test.in_guest])]
    boots = {}
    for test in tests:
        if test.in_guest:
            for machine in test.machines(args.all, args.cpu, args.kernel):
                boots.setdefault(machine, []).append(test)
    # The longest first, so that the workers end together.
    return sorted(boots.items(), key=lambda boot: -sum(test.timeout for test in boot[1]))


def build(tests, executor, jobs):
    sources = {BUILD: []}
    for test in tests:
        sources[BUILD] += [test.source, test.prepare]
        on_host = test.verify if test.in_guest else test.source
        for folder in executor.builds(test) if on_host else []:
            sources.setdefault(folder, []).append(on_host)
    for folder, files in sources.items():
        goals = {str(catalog.program(file, folder).relative_to(SRC))
                 for file in files if file and file.suffix == ".c"}
        goals |= ({"test-programs"} if folder == BUILD
                  else {"tools", "VARIANT=sanitize"})
        executor.report.note(f"building in {folder.relative_to(SRC)}/")
        if subprocess.call(["make", "-s", f"-j{jobs}", *sorted(goals)], cwd=SRC,
                           stdout=sys.stderr):
            return False
    return True


def run(work, executor, jobs):
    def interrupt(*_):
        executor.interrupted = True

    def start(job):
        if not executor.interrupted:
            job()

    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(start, work))


def main():
    args = parse_arguments()
    # Tests that run make must not inherit the variables of `make check`.
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "T", "V", "CPU", "KERNEL"):
        os.environ.pop(name, None)
    scale = os.environ.pop("IBS_SCALE", "1")  # for guest tests only
    root = args.root.resolve()
    try:
        tests = choose(catalog.find(root), args)
        unfit = [test for test in tests if args.hardware and test.why_not_on_hardware]
        tests = [test for test in tests if test not in unfit]
        boots = group_by_machine(tests, args)
    except catalog.BadTest as error:
        print(error, file=sys.stderr)
        return 2
    if args.list:
        for test in tests:
            print(test.name, *(f"{machine.cpu}@{machine.kernel}" for
                               machine, group in boots if test in group))
        return 0

    report = Report(args.verbose)
    executor = Executor(report, root, args.results.resolve(),
                        not args.no_sanitize, scale)
    for test in unfit:
        report.add(test.name, f"1..0 # SKIP {test.why_not_on_hardware}", 0, 0)
    if args.no_build or build(tests, executor, args.jobs):
        work = [partial(executor.boot, *boot) for boot in boots]
        # On hardware, these unplug the CPUs that host tests would run on.
        if args.hardware:
            run(work, executor, 1)
            work = []
        work += [partial(executor.host_test, test, folder) for test in tests
                 if not test.in_guest for folder in executor.builds(test)]
        run(work, executor, args.jobs)
    else:
        report.add("build", "", "make failed", 0)
    return report.finish() or int(executor.interrupted)
