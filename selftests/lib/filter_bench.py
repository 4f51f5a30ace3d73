# SPDX-License-Identifier: GPL-2.0
"""The part of bench/filter.sh that runs in the IBS machine."""

import sys

import rare
import tap

# 1 remote load in 1000 ops, then a memory-bound phase.
WORKLOAD = rare.planted("-n", 2, "rare-remote", "memory-bound")
# Denser, so that sampling error leaves the 5% in sight.
DENSE = ("-g", 100, "-n", 12)


def stock_perf():
    before = rare.interrupts()
    stderr = tap.run("perf", "record", "-e", "ibs_op/cnt_ctl=1/", "-R", "-o", "ibs.data",
                     "--", *WORKLOAD).stderr
    taken = rare.interrupts() - before
    return rare.run_of(rare.report("counts", "-e", rare.USER_EVENT), stderr, taken)


def show(name, run, baseline=None):
    useful = run.samples / run.interrupts
    gain = f"{useful / (baseline.samples / baseline.interrupts):5.0f} x" if baseline else ""
    print(f"  {name:34} {run.interrupts:10} {run.samples:8} {useful:10.4f} {gain:>8} "
          f"{100 * (run.count / run.truth - 1):+8.1f}% {100 / run.samples ** 0.5:6.1f}%")


def show_split():
    rows = rare.report("top", "-e", rare.USER_EVENT)["rows"]
    print("    sites, truly 75:25: " + ":".join(f"{row['share']:.0f}" for row in rows[:2]))


def main():
    sys.stdout.reconfigure(line_buffering=True)
    print(f"  {'':34} {'interrupts':>10} {'useful':>8} {'for each':>10} {'gain':>8} "
          f"{'off by':>9} {'sigma':>7}")
    show("perf record -e ibs_op/cnt_ctl=1/", stock_perf())
    unfiltered = rare.record(["-a", "--no-hardware-filter"], WORKLOAD)
    show("ibsrec -a --no-hardware-filter", unfiltered)
    show_split()
    show("ibsrec -a", rare.record(["-a"], WORKLOAD), unfiltered)
    show_split()

    print("  1 remote load in 100 ops:")
    for workload in "rare-remote", "rare-switching":
        for options in [], ["-a"]:
            show(" ".join(["ibsrec", *options, workload]),
                 rare.record(options, rare.planted(*DENSE, workload)))

    with rare.knob("faulty-filter", 1):
        run = rare.record([], rare.planted("-n", 40, "remote-global"))
    show("faulty filter", run)
    print(f"    audit {run.audit['verdict']} after {run.audit['unfiltered_samples']} "
          "unfiltered samples")


main()
