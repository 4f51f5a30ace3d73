# SPDX-License-Identifier: GPL-2.0
"""Counts a known program again and again, while all else happens to the machine.

A count must lie in its interval, or come with word of what is missing. The machine
fails the run on any kernel report.
"""

import collections
import contextlib
import json
import sys
import time
from pathlib import Path

import tap
from recording import finish, recorder, running
from reports import by, report

MILLIONS = 4
BRANCHES = MILLIONS * 1e6
BIAS = 0.05  # the loader's branches, and the way out of each interrupt
EVENT = ["-e", "BRANCH_RETIRED:u", "-c", "65536"]
ONLINE = "/sys/devices/system/cpu/cpu3/online"
DISTURBANCES = [
    f"echo 0 >{ONLINE}; sleep 5; echo 1 >{ONLINE}; sleep 15",
    "/bin/true; sleep 1",
    "ibsstat -e NB_REMOTE_DRAM -C 0,1,3 sleep 5; sleep 5",
    "ibs-machine send-nmis 1 20; sleep 1",
    "perf record -B -N --no-bpf-event -o /dev/null -e ibs_op// -c 1000000 sleep 1;"
    " perf stat -a -e ibs_pseudo_op/load/ sleep 3; sleep 10",
]


def judge(row, said):
    low, high = row["low"] or 0, row["high"] or float("inf")
    if low <= BRANCHES * (1 + BIAS) and BRANCHES <= high:
        return "within its interval"
    if "gap" in said or "waiting" in said:
        return "marked"
    print(f"# {row} {said}", flush=True)
    width = high - low
    return "just outside" if low - width < BRANCHES < high + width else "wrong"


def main():
    end, outcomes = time.monotonic() + int(sys.argv[1]), collections.Counter()
    tap.run("insmod", "unknown_nmis.ko")
    tap.run("ibs-machine", "set", "warm-up", "64")
    with contextlib.ExitStack() as stack:
        whole = stack.enter_context(recorder("whole.data", *EVENT, "-a", "cat"))
        for script in DISTURBANCES:
            stack.enter_context(running("sh", "-c", f"while :; do {script}; done >/dev/null 2>&1"))
        while time.monotonic() < end:
            result = tap.run("ibsstat", "-j", *EVENT, "spinner", "-l", MILLIONS)
            outcomes[judge(json.loads(result.stdout)["events"][0], result.stderr)] += 1
        finish(whole)
    top = report("whole.data", "top", "-s", "comm")
    share = by("comm", top["rows"], "count")["spinner"] / (BRANCHES * outcomes.total())
    print(f"# {outcomes.total()} runs: {dict(outcomes)}")
    print(f"# one recording of it all has {share:.3f} of their branches, and"
          f" {len(top['gaps'])} gaps")
    print("# foreign NMIs:", Path("/sys/module/unknown_nmis/parameters/count").read_text())
    assert not outcomes["wrong"] and outcomes["just outside"] <= 0.1 * outcomes.total()
    assert outcomes["within its interval"] > outcomes.total() / 2
    assert 0.7 < share < 1.1


main()
