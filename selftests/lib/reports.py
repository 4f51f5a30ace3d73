# SPDX-License-Identifier: GPL-2.0
"""Runs ibsreport, and finds the facts that its answers are compared with."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import tap

# No test may reach the user's own build-id cache.
os.environ["PERF_BUILDID_DIR"] = str(Path("no-cache").resolve())


def text(path, *arguments, **options):
    return tap.run("ibsreport", "-i", path, *arguments, **options)


def report(path, *arguments, **options):
    return json.loads(text(path, "--json", *arguments, **options).stdout)


def dump(path, *arguments):
    return [json.loads(line)
            for line in text(path, "--json", "dump", *arguments).stdout.splitlines()]


def by(key, rows, value=None):
    """Rows, or one value of each, by a key that must be unique."""
    result = {row[key]: row[value] if value else row for row in rows}
    assert len(result) == len(rows), f"{key} repeats in {rows}"
    return result


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def notes(document):
    return "\n".join(document["notes"])


def counted_by_perf(path, event, *options, cache=()):
    """Samples for each binary and symbol."""
    listing = tap.run("perf", *cache, "script", "-f", "-i", path, "-F", "event,ip,sym,dso",
                      *options).stdout
    rows = re.findall(r"(?m)^ *(\S+): +\w+ (.*) \((.*)\)$", listing)
    return Counter((Path(dso).name, symbol) for name, symbol, dso in rows if name.startswith(event))


def counted_by_us(path, column="samples"):
    counts = Counter()
    for row in report(path, "top")["rows"]:
        counts[row["dso"], row["symbol"]] += row[column]
    return +counts


def within(binary, counts):
    """Without the PLT, which perf 6.1 counts as _init, and what has no name."""
    return {symbol: count for (dso, symbol), count in counts.items()
            if dso == binary and not re.search(r"^_init$|@plt$|^\[", symbol)}


def marked_line(source, mark):
    """FILE:LINE of the line that holds @mark."""
    for number, line in enumerate(Path(source).read_text().splitlines(), 1):
        if mark in line:
            return f"{Path(source).name}:{number}"
    raise AssertionError(f"no {mark} in {source}")


def planted_line(file, fault):
    return marked_line(tap.SRC / "selftests/workloads" / file, f"/* planted: {fault} */")


def build_go(source):
    """Builds ./app, with a build id."""
    Path("main.go").write_text(source)
    tap.run("go", "build", "-o", "app", "-ldflags", "-B 0x1234567812345678", "main.go",
            env={**os.environ, "GOCACHE": str(tap.BUILD / "go-cache"), "CGO_ENABLED": "0"})


class Binary:
    """An ELF file as binutils see it, loaded at @base."""

    def __init__(self, path, base=0x555500000000):
        self.path = Path(path).resolve()
        headers = tap.run("readelf", "-hlnW", path).stdout
        self.base = base if re.search(r"Type:\s+DYN", headers) else 0
        found = re.search(r"Build ID: (\w+)", headers)
        self.build_id = found and found[1]
        code = re.search(r"LOAD\s+(\w+) (\w+) \w+ (\w+) \w+ R E", headers)
        self.offset, self.start, self.size = (int(number, 16) for number in code.groups())
        listing = tap.run("nm", "--defined-only", path).stdout.splitlines()
        self.symbols = {name: int(address, 16) + self.base
                        for address, _, name in (line.split(None, 2) for line in listing)}

    def map_into(self, recording, pid=7, **more):
        slack = self.start % 4096
        more.setdefault("build_id", self.build_id)
        recording.mmap(pid, self.base + self.start - slack, self.size + slack, self.path,
                       offset=self.offset - slack, **more)


def without_libc_symbols(path):
    """A copy of a recording whose libc has another build id, so that no debug file fits it."""
    libc = Path("/usr/lib/x86_64-linux-gnu/libc.so.6")
    old = bytes.fromhex(re.search(r"Build ID: (\w+)", tap.run("readelf", "-n", libc).stdout)[1])
    new = old[::-1]
    copy = Path(f"stripped-{path}")
    archived = Path(f"{copy}.archive/.build-id/{new.hex()[:2]}/{new.hex()[2:]}/elf")
    archived.parent.mkdir(parents=True, exist_ok=True)
    archived.write_bytes(libc.read_bytes().replace(old, new))
    copy.write_bytes(Path(path).read_bytes().replace(old, new))
    assert "libc.so.6 is stripped" in notes(report(copy, "top", "-d", "libc.so.6"))
    return copy
