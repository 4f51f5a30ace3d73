#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibsreport's views beside their peers in perf, on a generated recording of two sizes."""

import os
import random
import shutil
import struct
import subprocess
import tempfile

import perfdata as pd
import tap
from reports import Binary

SIZES = 1_250_000, 5_000_000
CPUS, PROCESSES, PLACES = 16, 32, 20_000
PER_RING = 1000  # samples that one CPU's ring gives in one round
RUNS = 3
TIME_AT = 32  # in a sample
COMMANDS = {"ibsreport top": ["ibsreport", "top", "-i"],
            "perf report": ["perf", "report", "-f", "--stdio", "--sort", "sym", "-i"]}


def generate(path, samples):
    """A server-like profile: a few hot instructions, and a long tail."""
    chance = random.Random(1)
    recording = pd.Recording(nodes=range(CPUS))
    recording.event()
    binaries = [Binary(shutil.which(name), 0x555500000000 + (nth << 32))
                for nth, name in enumerate(("ibsreport", "ibsrec", "planted"))]
    places = [binary.base + binary.start + chance.randrange(binary.size)
              for binary in chance.choices(binaries, (6, 3, 1), k=PLACES)]
    for pid in range(100, 100 + PROCESSES):
        recording.comm(pid, "server")
        for binary in binaries:
            binary.map_into(recording, pid)
    side_band = b"".join(recording.records)

    recording.records = []
    kinds = pd.op(), pd.branch(), pd.load(), pd.store(), pd.load(source="l2", latency=14)
    for ip in chance.choices(places, [1 / rank for rank in range(1, PLACES + 1)], k=200_000):
        recording.sample(chance.choice(kinds), ip=ip, pid=100 + chance.randrange(PROCESSES),
                         cpu=chance.randrange(CPUS))
    pieces = [(record[:TIME_AT], record[TIME_AT + 8:]) for record in recording.records]

    with open(path, "wb") as out:
        start = out.write(recording.head(0))
        out.write(side_band)
        for ring in range(samples // PER_RING):
            first = 10**9 + ring // CPUS * CPUS * PER_RING + ring % CPUS
            out.write(b"".join(head + struct.pack("<Q", first + n * CPUS) + rest for n, (head, rest)
                               in enumerate(chance.choices(pieces, k=PER_RING))))
            if ring % CPUS == CPUS - 1:
                out.write(pd.record(68, b""))
        end = out.tell()
        out.write(recording.tail(end))
        out.seek(0)
        out.write(recording.head(end - start))


def measure(command):
    """CPU seconds, elapsed seconds and peak MiB. A child of ours would start with our peak."""
    result = tap.run("time", "-f", "%U %S %e %M", *command, stdout=subprocess.DEVNULL)
    user, system, elapsed, peak = map(float, result.stderr.splitlines()[-1].split())
    return user + system, elapsed, peak / 1024


def main():
    print(f"{'samples':>9}  {'command':14} {'CPU s':>7} {'wall s':>7} {'peak MiB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "generated.data")
        for samples in SIZES:
            generate(path, samples)
            best = [min(measure(command + [path]) for _ in range(RUNS))
                    for command in COMMANDS.values()]
            for name, (cpu, wall, peak) in zip(COMMANDS, best):
                print(f"{samples:9}  {name:14} {cpu:7.2f} {wall:7.2f} {peak:9.1f}", flush=True)
    speed, memory = best[1][0] / best[0][0], best[0][2] / best[1][2]
    print(f"{speed:.1f} times as fast (target: 5, {'met' if speed >= 5 else 'missed'}), in "
          f"{memory:.3f} of the memory (target: 0.25, {'met' if memory <= 0.25 else 'missed'})")


main()
