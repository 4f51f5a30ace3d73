# SPDX-License-Identifier: GPL-2.0
"""For tests of ibsrec: a reader that shares nothing with the product's, and stock perf."""

import collections
import contextlib
import functools
import os
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path

import tap
from perfdata import CALLCHAIN, RAW

SAMPLE, EVENT_UPDATE = 9, 78
# The one-word fields of a sample, by their bit in sample_type.
LEADING = [(16, "id"), (0, "ip"), (1, "task"), (2, "time"), (3, "addr"), (7, "cpu"), (8, "period")]
TRAILING = [(24, "weight"), (15, "data_src"), (18, "regs_abi"), (18, "sp"),
            (19, "phys_addr"), (21, "cgroup")]

CLOCK = ["-e", "cpu-clock/period=1000000/"]
PATIENCE = 600


@functools.cache
def works(*command):
    return tap.run(*command, status=None).returncode == 0


needs_root = unittest.skipUnless(os.geteuid() == 0 and works("unshare", "--mount", "true"),
                                 "needs root, with CAP_SYS_ADMIN")


class Recording:
    """A finished file or stream, or one that was cut short; not a compressed one."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        self.types, self.run, self.events, self.cpus = {}, {}, {}, {}
        self.records, self.samples = [], []
        start, end = 16, len(data)
        if struct.unpack_from("Q", data, 8)[0] != 16:
            step, attrs, attrs_size, start, size = struct.unpack_from("5Q", data, 16)
            end = start + size if size else end
            for at in range(attrs, attrs + attrs_size, step):
                self._attr(data, at, struct.unpack_from("Q", data, at + step - 16)[0])
        while start + 8 <= end:
            kind, _, size = struct.unpack_from("IHH", data, start)
            assert size >= 8, f"an empty record at {start}"
            if start + size > end:
                break
            self._record(kind, data[start:start + size])
            start += size

    def _attr(self, data, at, ids):
        self.types[struct.unpack_from("Q", data, ids)[0]] = \
            struct.unpack_from("Q", data, at + 24)[0]

    def _record(self, kind, record):
        self.records.append((kind, record))
        if kind == 64:
            self._attr(record, 8, 8 + 128)
        elif kind == SAMPLE:
            self.samples.append(self._sample(record))
        elif kind == EVENT_UPDATE and record[8:16] == b"IBSNOTE\0":
            _, note, size = struct.unpack_from("HHI", record, 24)
            if note <= 3:
                self._note(note, record[32:32 + size].decode())

    def _note(self, note, text):
        pairs = collections.defaultdict(int)
        for key, value in (pair.split("=", 1) for pair in text.split("\0")[:-1]):
            pairs[key] = int(value) if value.isdigit() else value
        if note == 1:
            self.run = pairs
        else:
            (self.events if note == 2 else self.cpus)[pairs["index"] + pairs["cpu"]] = pairs

    def _sample(self, record):
        words = list(struct.unpack(f"{len(record) // 8}Q", record))[1:]
        fields = self.types[words[0]]
        sample = {name: words.pop(0) for bit, name in LEADING if fields >> bit & 1}
        sample["tid"], sample["pid"] = divmod(sample.pop("task"), 1 << 32)
        if fields & CALLCHAIN:
            sample["chain"] = [words.pop(0) for _ in range(words.pop(0))]
        if fields & RAW:
            sample["caps"], size = divmod(words.pop(0), 1 << 32)
            sample["regs"] = [words.pop(0) for _ in range(size // 8)]
        sample.update({name: words.pop(0) for bit, name in TRAILING if fields >> bit & 1})
        assert not words, "a sample is longer than its sample_type says"
        return sample

    def event(self, name):
        return next(event for event in self.events.values() if event["name"] == name)

    def samples_of(self, name):
        wanted = self.event(name)["id"]
        return [sample for sample in self.samples if sample["id"] == wanted]


def perf(*words, program="perf", **options):
    """What stock perf prints. It must not complain about the file."""
    options.setdefault("env", {**os.environ, "HOME": os.getcwd(), "PERF_PAGER": "cat"})
    result = tap.run(program, *words, **options)
    for word in "WARNING", "failed", "Failed", "invalid", "problem", "out of order", "Couldn't":
        assert word not in result.stderr, result.stderr
    return result.stdout


def perf_fields(path, fields, *words, **options):
    """The fields of each sample, as "perf script" gives them."""
    text = perf(*words, "script", "-i", path, "-G", "-F", fields, **options)
    return [line.split() for line in text.splitlines()]


def perf_symbols(path, *words, **options):
    rows = perf_fields(path, "ip,sym", *words, **options)
    return collections.Counter(row[1] for row in rows)


def summary(text):
    """The table that ibsrec ends with: name -> (seen, kept, dropped, lost)."""
    rows = (line.split(None, 4) for line in text.splitlines())
    return {row[4]: tuple(map(int, row[:4])) for row in rows
            if len(row) == 5 and all(word.isdigit() for word in row[:4])}


def lift_budget(add_cleanup):
    """Over its budget, as on a loaded host, the module would lengthen the period."""
    for limit in Path("/sys/module/ibs_pseudo/parameters").glob("max_*"):
        add_cleanup(limit.write_text, limit.read_text())
        limit.write_text("0")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextlib.contextmanager
def running(*command, **options):
    """A process with pipes, which does not outlive the block."""
    pipe = subprocess.PIPE
    with subprocess.Popen([str(word) for word in command], stdin=pipe, stdout=pipe, stderr=pipe,
                          text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def recorder(path, *words, **options):
    """An ibsrec that has started to record."""
    with running("ibsrec", "-o", path, *words, **options) as process:
        wait_until(lambda: Path(path).exists() or process.poll() is not None)
        assert Path(path).exists(), process.stderr.read()
        yield process


def finish(process, status=0, line=None):
    """Waits for a process, and returns its stderr."""
    text = process.communicate(line, timeout=PATIENCE)[1]
    assert process.returncode == status, f"status {process.returncode}\n{text}"
    return text


class Case(tap.InOwnFolder):
    """A test of real software events."""

    def setUp(self):
        if not works("perf", "stat", "-e", "cpu-clock:u", "true"):
            self.skipTest("not even perf may open events here")
        super().setUp()
