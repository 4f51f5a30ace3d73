#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibsreport's views beside their peers in perf, on a generated recording of two sizes.

With an argument, it only writes the larger recording to that file.
"""

import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile

import perfdata as pd
import tap
from reports import Binary

SIZES = 1_250_000, 5_000_000
CPUS, PROCESSES, PLACES = 16, 32, 20_000
PER_RING = 1000  # samples that one CPU's ring gives in one round
NS_PER_SAMPLE = 250_000  # on one CPU
ROUNDS = 3  # each runs every command, so that a busy spell of the host hits all alike
TIME_AT = 32  # in a sample
PERF = ["perf", "report", "-f", "--stdio"]
COMMANDS = {
    **{view: ["ibsreport", view] for view in ("top", "memory", "data", "sharing", "counts",
                                              "summary")},
    "--html": ["ibsreport", "--html", os.devnull],
    "perf report": [*PERF, "--sort", "sym"],
    "perf --mem-mode": [*PERF, "--mem-mode"],
    "perf c2c": ["perf", "c2c", "report", "-f", "--stdio"],
}
# Ours, its peer, and the least ratio of the peer's time to ours.
TARGETS = [("top", "perf report", 10), ("memory", "perf --mem-mode", 10),
           ("data", "perf --mem-mode", 10), ("sharing", "perf c2c", 10),
           ("counts", "top", 1 / 2), ("summary", "top", 1 / 2), ("--html", "top", 1 / 6)]

HEAP, HEAP_LINES, SHARED_LINES = 0x7f0000000000, 1 << 18, 64
# Where a load is served: its share, its usual latency, and perf's mem_lvl bits.
SOURCES = {"l1": (90, 0, 0x8), "l2": (5, 14, 0x20), "l3": (2, 50, 0x40), "hitm": (0.5, 120, 0x400),
           "local_dram": (2, 300, 0x80), "remote_dram": (0.5, 500, 0x100)}


def random_op(chance):
    """The keywords of one sample: 30% loads, 12% stores, 18% branches."""
    kind = chance.choices(("load", "store", "branch", "other"), (30, 12, 18, 40))[0]
    if kind == "other":
        return {"regs": pd.op(), "data_src": 1}
    if kind == "branch":
        return {"regs": pd.branch(missed=chance.random() < 0.03, taken=chance.random() < 0.6),
                "data_src": 1}

    source = chance.choices(list(SOURCES), [share for share, _, _ in SOURCES.values()])[0]
    _, usual, level = SOURCES[source]
    lines = SHARED_LINES if source == "hitm" else HEAP_LINES
    addr = HEAP + int(lines ** chance.random()) * 64 + chance.randrange(8) * 8
    tlb = chance.choices(("l1_hit", "l2_hit", "miss"), (96, 3, 1))[0]
    more = {"tlb": tlb, "refill": {"l1_hit": 0, "l2_hit": 7, "miss": 80}[tlb]}
    if kind == "store":
        return {"regs": pd.store(addr, **more), "data_src": 4 | (2 | 0x8) << 5}
    latency = int(usual * chance.uniform(0.7, 2))
    return {"regs": pd.load(addr, source, latency, **more), "weight": latency,
            "data_src": 2 | (2 | level) << 5 | (0x10 << 19 if source == "hitm" else 0)}


def generate(path, samples):
    """A server-like profile: a few hot instructions, and a long tail."""
    chance = random.Random(1)
    recording = pd.Recording(nodes=range(CPUS), fields=pd.USUAL | pd.ADDR | pd.WEIGHT | pd.DATA_SRC)
    recording.event()
    binaries = [Binary(shutil.which(name), 0x555500000000 + (nth << 32))
                for nth, name in enumerate(("ibsreport", "ibsrec", "planted"))]
    places = [binary.base + binary.start + chance.randrange(binary.size)
              for binary in chance.choices(binaries, (6, 3, 1), k=PLACES)]
    for pid in range(100, 100 + PROCESSES):
        for thread in range(4):
            recording.comm(pid, "server", tid=pid + 1000 * thread)
        for binary in binaries:
            binary.map_into(recording, pid)
        recording.mmap(pid, HEAP, HEAP_LINES * 64 + 4096, "//anon", code=False)
    side_band = b"".join(recording.records)

    recording.records = []
    for ip in chance.choices(places, [1 / rank for rank in range(1, PLACES + 1)], k=200_000):
        pid, cpu = 100 + chance.randrange(PROCESSES), chance.randrange(CPUS)
        recording.sample(ip=ip, pid=pid, tid=pid + 1000 * (cpu % 4), cpu=cpu, **random_op(chance))
    pieces = [(record[:TIME_AT], record[TIME_AT + 8:]) for record in recording.records]

    with open(path, "wb") as out:
        start = out.write(recording.head(0))
        out.write(side_band)
        for ring in range(samples // PER_RING):
            first = 10**9 + ring // CPUS * PER_RING * NS_PER_SAMPLE + ring % CPUS
            out.write(b"".join(head + struct.pack("<Q", first + n * NS_PER_SAMPLE) + rest
                               for n, (head, rest)
                               in enumerate(chance.choices(pieces, k=PER_RING))))
            if ring % CPUS == CPUS - 1:
                out.write(pd.record(68, b""))
        end = out.tell()
        out.write(recording.tail(end))
        out.seek(0)
        out.write(recording.head(end - start))


def measure(command):
    """Elapsed seconds, CPU seconds and peak MiB. A child of ours would start with our peak."""
    result = tap.run("time", "-f", "%e %U %S %M", *command, stdout=subprocess.DEVNULL)
    elapsed, user, system, peak = map(float, result.stderr.splitlines()[-1].split())
    return elapsed, user + system, peak / 1024


def main():
    print(f"{'samples':>9}  {'command':16} {'wall s':>7} {'CPU s':>7} {'peak MiB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path, walls = os.path.join(folder, "generated.data"), {}
        for samples in SIZES:
            generate(path, samples)
            rounds = [{name: measure([*command, "-i", path]) for name, command in COMMANDS.items()}
                      for _ in range(ROUNDS)]
            for name in COMMANDS:
                walls[name], cpu, peak = min(results[name] for results in rounds)
                print(f"{samples:9}  {name:16} {walls[name]:7.2f} {cpu:7.2f} {peak:9.1f}",
                      flush=True)
    for ours, peer, least in TARGETS:
        ratio = walls[peer] / walls[ours]
        figure = (f"{ratio:.1f} times as fast as {peer}; the target is {least}" if least > 1 else
                  f"{1 / ratio:.1f} times the time of {peer}; the target is {1 / least:.0f}")
        print(f"{ours:8} {figure}{'' if ratio >= least else '  <- MISSED'}")


if len(sys.argv) > 1:
    generate(sys.argv[1], SIZES[-1])
else:
    main()
