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
from machine import build_leveldb_load, in_machine, real_program
from reports import dump, report

RECORD = "ibsrec -q -c 4096"
MISSES = f"{RECORD} -e DC_LOAD_LAT:u"
TRACKED = f"{RECORD} -e ALL_LOAD_STORE:u --alloc=1"
DWARF = "--call-graph dwarf"
REDIS = """{record} -o {output} -- ./redis-server --port 0 --unixsocket /tmp/redis --save '' >/dev/null &
until [ -S /tmp/redis ]; do sleep 0.2; done
./redis-benchmark -s /tmp/redis -q -n {n} -r 100000 -P 50 -t set,get,hset,zadd >/dev/null
kill $!; wait"""
POSTGRESQL = """export PATH=$PWD/pg/bin:$PATH LD_LIBRARY_PATH=$PWD/pg/lib PGHOST=/tmp PGUSER=postgres LC_ALL=C
owner="setpriv --reuid=nobody --regid=nogroup --clear-groups"
cp -r pg /tmp; PATH=/tmp/pg/bin:$PATH; LD_LIBRARY_PATH=/tmp/pg/lib
(cd /tmp; $owner initdb --no-sync -U postgres -A trust -D /tmp/data >/dev/null
 $owner pg_ctl -s -w -t 600 -D /tmp/data -l /tmp/log -o '-k /tmp -c listen_addresses= -c fsync=off' start)
pgbench -i -q -s 1 2>/dev/null
{record} -o {output} -p $(head -1 /tmp/data/postmaster.pid) -- pgbench -n -c 2 -t 150 >/dev/null"""


def record():
    build_leveldb_load()
    for program in real_program("redis").glob("bin/*"):
        shutil.copy(program, ".")
    shutil.copytree(real_program("postgresql"), "pg", ignore=shutil.ignore_patterns("source"))
    in_machine("\n".join([
        REDIS.format(record=MISSES, output="redis.data", n=15000),
        REDIS.format(record=TRACKED, output="redis-tracked.data", n=3000),
        f"{MISSES} -o leveldb.data -- ./leveldb-load /tmp/db1 20000",
        f"{TRACKED} -o leveldb-tracked.data -- ./leveldb-load /tmp/db2 8000",
        f"{RECORD} -e ibs_op:ALL:u {DWARF} -o stacks.data -- ./leveldb-load /tmp/db3 20000",
        f"{RECORD} -e LD_L1_DC_MISS:u {DWARF} -o filtered.data -- ./leveldb-load /tmp/db4 20000",
        POSTGRESQL.format(record=f"{MISSES} --archive", output="postgresql.data")]))


def measure(*command):
    """The best of three: the output, seconds and MiB."""
    runs = [tap.run("/usr/bin/time", "-f", "%e %M", *command, env={**os.environ, "HOME": os.getcwd()})
            for _ in range(3)]
    seconds, kibibytes = min(tuple(map(float, run.stderr.split()[-2:])) for run in runs)
    return runs[0].stdout, seconds, kibibytes / 1024


def coverage(name, binary):
    path = f"{name}.data"
    ours = report(path, "top", "-s", "type", "-d", binary)["rows"]
    typed = sum(row["count"] for row in ours if row["type"] not in (None, "[unknown]"))
    _, *our_cost = measure("ibsreport", "-i", path, "-s", "dso,type,field", "--limit", "0")
    listing, *perfs_cost = measure("perf-6.12", "--buildid-dir", f"{path}.archive", "report", "-i", path,
                                   "--stdio", "-F", "period,dso,type,typeoff", "-s", "dso,type,typeoff")
    rows = [(int(period), rest) for period, rest in re.findall(rf"(?m)^ *(\d+) +{binary} +(.*)", listing)]
    perfs = sum(period for period, rest in rows if not rest.startswith("(unknown)"))
    print(f"{name:11} typed: {typed / sum(row['count'] for row in ours):6.1%}, "
          f"perf {perfs / sum(period for period, _ in rows):6.1%};  "
          "{:.2f} s {:.0f} MiB, perf {:.2f} s {:.0f} MiB".format(*our_cost, *perfs_cost))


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
    blocks = {row["data"]: row["size"] for row in report(tracked, "data")["objects"] if row["kind"] == "heap"}
    verdicts = Counter()
    for guess, truth in zip(dump(untracked), dump(tracked)):
        member = members.get(guess["field"])
        if member and blocks.get(truth["data"]) == sizes[guess["type"]]:
            is_right = 0 <= truth["data_offset"] - member["offset"] < member["size"]
            verdicts[is_right or guess["field"]] += 1
    right = verdicts.pop(True, 0)
    print(f"{name:11} against tracked blocks: {verdicts.total()} wrong of {right + verdicts.total()}",
          dict(verdicts) or "")


def unwinding():
    _, *ours = measure("ibsreport", "-i", "stacks.data", "top", "--children")
    _, *perfs = measure("perf-6.12", "report", "-i", "stacks.data", "--stdio", "--children", "-g", "none")
    print("unwinding", report("stacks.data")["events"][0]["samples"],
          "stacks: {:.2f} s {:.0f} MiB, perf {:.2f} s {:.0f} MiB".format(*ours, *perfs))
    print("bytes with every op's stack:", os.path.getsize("stacks.data"),
          "; with only L1 misses':", os.path.getsize("filtered.data"))


folder = tap.BUILD / "bench-types"
if "--again" not in sys.argv:
    shutil.rmtree(folder, ignore_errors=True)
folder.mkdir(exist_ok=True)
os.chdir(folder)
if "--again" not in sys.argv:
    record()
coverage("postgresql", "postgres")
coverage("redis", "redis-server")
coverage("leveldb", "leveldb-load")
against_blocks("redis")
against_blocks("leveldb")
unwinding()
