#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Types and unwinding on real programs, recorded on the model, beside perf 6.12."""

import os
import re
import shutil
import struct
import sys
from collections import Counter
from pathlib import Path

import tap
from on_machine import build_leveldb_load, in_machine, real_program
from reports import dump, report

FOLDER = tap.BUILD / "bench-types"
ENVIRONMENT = {**os.environ, "HOME": str(FOLDER)}
RECORD = "ibsrec -q -c 4096"
MISSES = f"{RECORD} -e DC_LOAD_LAT:u"
TRACKED = f"{RECORD} -e ALL_LOAD_STORE:u --alloc=1"
DWARF = "--call-graph dwarf"
REDIS = """
{record} -o {output} -- ./redis-server --port 0 --unixsocket /tmp/redis --save '' >/dev/null &
until [ -S /tmp/redis ]; do sleep 0.2; done
./redis-benchmark -s /tmp/redis -q -n {n} -r 100000 -P 50 -t set,get,hset,zadd >/dev/null
kill $!; wait"""
POSTGRESQL = """
export PATH=$PWD/pg/bin:$PATH LD_LIBRARY_PATH=$PWD/pg/lib PGHOST=/tmp PGUSER=postgres LC_ALL=C
owner="setpriv --reuid=nobody --regid=nogroup --clear-groups"
(cd /tmp; $owner initdb --no-sync -U postgres -A trust -D /tmp/data >/dev/null
 $owner pg_ctl -s -w -t 600 -D /tmp/data -l /tmp/log \\
    -o '-k /tmp -c listen_addresses= -c fsync=off' start)
pgbench -i -q -s 1 2>/dev/null
{record} -o {output} -p $(head -1 /tmp/data/postmaster.pid) -- pgbench -n -c 2 -t 300 >/dev/null"""


def record():
    build_leveldb_load()
    for program in real_program("redis").glob("bin/*"):
        shutil.copy(program, ".")
    shutil.copytree(real_program("postgresql"), "pg", ignore=shutil.ignore_patterns("source"))
    in_machine("\n".join([
        REDIS.format(record=MISSES, output="redis.data", n=40000),
        REDIS.format(record=TRACKED, output="redis-tracked.data", n=3000),
        f"{MISSES} -o leveldb.data -- ./leveldb-load /tmp/db1 20000",
        f"{TRACKED} -o leveldb-tracked.data -- ./leveldb-load /tmp/db2 8000",
        f"{RECORD} -e ibs_op:ALL:u {DWARF} -o stacks.data -- ./leveldb-load /tmp/db3 10000",
        f"{RECORD} -e LD_L1_DC_MISS:u {DWARF} -o filtered.data -- ./leveldb-load /tmp/db4 10000",
        POSTGRESQL.format(record=MISSES, output="postgresql.data")]))


def measure(*command):
    """The best of three: the output, seconds and MiB."""
    runs = [tap.run("/usr/bin/time", "-f", "%e %M", *command, env=ENVIRONMENT) for _ in range(3)]
    seconds, kibibytes = min(tuple(map(float, run.stderr.split()[-2:])) for run in runs)
    return runs[0].stdout, seconds, kibibytes / 1024


def keep_only(path, ips):
    """Turns every other sample into a record that perf skips."""
    data = bytearray(Path(path).read_bytes())
    at, size = struct.unpack_from("QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, size, _, ip = struct.unpack_from("IHHQQ", data, at)
        if kind == 9 and ip not in ips:
            struct.pack_into("I", data, at, 68)
        at += size
    Path("part.data").write_bytes(data)
    return "part.data"


def perf_types(path):
    return ["perf-6.12", "report", "-i", path, "--stdio", "-n", "--show-total-period",
            "-s", "type,typeoff"]


def crashes_perf(path, functions):
    command = perf_types(keep_only(path, set().union(*functions)))
    return tap.run(*command, status=None, env=ENVIRONMENT).returncode != 0


def perf_survives(path, functions, kept=None):
    """Perf 6.12 crashes on some functions, or beside those `kept`. Returns the others."""
    if not crashes_perf(path, functions + (kept or [])):
        return functions
    half = len(functions) // 2
    if not half:
        return []
    first = perf_survives(path, functions[:half], kept)
    return first + perf_survives(path, functions[half:], None if kept is None else kept + first)


def coverage(name, binary):
    path, functions = f"{name}.data", {}
    samples = dump(path, "-d", binary)
    for sample in samples:
        functions.setdefault(sample["symbol"], set()).add(int(sample["ip"], 16))
    ips = set().union(*perf_survives(path, perf_survives(path, list(functions.values())), []))
    part = [sample for sample in samples if int(sample["ip"], 16) in ips]
    path = keep_only(path, ips)
    _, *our_cost = measure("ibsreport", "-i", path, "-s", "type,field", "--limit", "0")
    listing, *perfs_cost = measure(*perf_types(path))
    rows = re.findall(r"(?m)^ *\S+% +\d+ +(\d+) +(.*)", listing)
    perfs = sum(int(period) for period, rest in rows if not rest.startswith("(unknown)"))

    def cycles(samples, typed=False):
        return sum(sample["period"] for sample in samples if sample["field"] or not typed)

    print(f"{name}: {len(samples)} samples, {cycles(samples, True) / cycles(samples):.1%} typed. "
          f"Perf survives {cycles(part) / cycles(samples):.1%} of the cycles, and types "
          f"{perfs / cycles(part):.1%} of those; we {cycles(part, True) / cycles(part):.1%}. "
          "There {:.2f} s {:.0f} MiB, perf {:.2f} s {:.0f} MiB".format(*our_cost, *perfs_cost))


def without_heap_notes(path):
    """Gives each of those notes a kind that no reader knows."""
    data = re.sub(rb"(?s)(IBSNOTE\0.{10})\x05\0", lambda found: found[1] + struct.pack("H", 999),
                  Path(path).read_bytes())
    Path("untracked.data").write_bytes(data)
    return "untracked.data"


def against_blocks(name):
    """A field that only the instruction gave, against the place in a block of that type's size."""
    tracked = f"{name}-tracked.data"
    untracked = without_heap_notes(tracked)
    layout = report(untracked, "types")
    sizes = {row["type"]: row["size"] for row in layout["types"]}
    members = {f"{row['type']}.{row['member']}": row for row in layout["fields"] if row["member"]}
    blocks = {row["data"]: row["size"] for row in report(tracked, "data")["objects"]
              if row["kind"] == "heap"}
    verdicts = Counter()
    for guess, truth in zip(dump(untracked), dump(tracked)):
        member = members.get(guess["field"])
        if member and blocks.get(truth["data"]) == sizes[guess["type"]]:
            is_right = 0 <= truth["data_offset"] - member["offset"] < member["size"]
            verdicts[is_right or guess["field"]] += 1
    right = verdicts.pop(True, 0)
    print(f"{name:11} against tracked blocks: {verdicts.total()} wrong of",
          right + verdicts.total(), dict(verdicts) or "")


def unwinding():
    _, *ours = measure("ibsreport", "-i", "stacks.data", "top", "--children")
    _, *perfs = measure("perf-6.12", "report", "-i", "stacks.data", "--stdio", "--children",
                        "-g", "none")
    print("unwinding", report("stacks.data")["events"][0]["samples"],
          "stacks: {:.2f} s {:.0f} MiB, perf {:.2f} s {:.0f} MiB".format(*ours, *perfs))
    print("bytes with every op's stack:", os.path.getsize("stacks.data"),
          "; with only L1 misses':", os.path.getsize("filtered.data"))


if "--again" not in sys.argv:
    shutil.rmtree(FOLDER, ignore_errors=True)
FOLDER.mkdir(exist_ok=True)
os.chdir(FOLDER)
if "--again" not in sys.argv:
    record()
coverage("postgresql", "postgres")
coverage("redis", "redis-server")
coverage("leveldb", "leveldb-load")
against_blocks("redis")
against_blocks("leveldb")
unwinding()
