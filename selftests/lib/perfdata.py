# SPDX-License-Identifier: GPL-2.0
"""Writes perf.data files of made-up IBS samples, as stock perf would lay them out.

It shares nothing with the tools, so that a wrong bit cannot cancel out.
"""

import struct
from pathlib import Path

IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD = 1, 2, 4, 8, 0x20, 0x80, 0x100
RAW, WEIGHT, DATA_SRC, IDENTIFIER = 0x400, 0x4000, 0x8000, 0x10000
REGS_USER, STACK_USER = 0x1000, 0x2000
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | RAW

PMUS = {"software": 1, "ibs_fetch": 10, "ibs_op": 11, "ibs_pseudo_fetch": 12, "ibs_pseudo_op": 13}
CPUS = {"zen3": (25, 1, 0x3ff), "zen4": (25, 17, 0xbff), "zen5": (26, 2, 0x81bff)}
COUNT_OPS = 1 << 19
KERNEL_CONTEXT, USER_CONTEXT = 2**64 - 128, 2**64 - 512
MEMORY_BLOCK = 1 << 27
DEFAULT_IP = 0x401000


def op(data=0, data2=0, data3=0, addr=0, phys=0, target=0):
    """The registers that follow IbsOpRip."""
    return (data | 20 << 16, data2, data3, addr, phys, target)


def branch(missed=False, taken=False, target=0):
    return op(data=1 << 37 | missed << 36 | taken << 35, target=target)


def access(kind, addr, source="l1", latency=0, phys=0, width=8, tlb="l1_hit", refill=0):
    """Sources are in the encoding of Zen 4; DRAM is the same on all."""
    data3 = kind | 3 << 17 | width.bit_length() << 22 | latency << 32 | refill << 48
    data3 |= {"l1_hit": 0, "l2_hit": 4, "miss": 12}[tlb]
    data3 |= (source != "l1") << 7 | (source not in ("l1", "l2")) << 20
    data2 = {"l1": 0, "l2": 0, "l3": 0x21, "hitm": 2, "far_cache": 0x35,
             "local_dram": 3, "remote_dram": 0x13, "local_io": 7}[source]
    return op(data2=data2, data3=data3, addr=addr, phys=phys)


def load(addr=0x7000, source="l1", latency=0, **more):
    return access(1, addr, source, latency, **more)


def store(addr=0x7000, **more):
    return access(2, addr, **more)


def replay_line(regs, ip=DEFAULT_IP):
    """The op of @regs, for `ibs-machine replay`."""
    return "op " + " ".join(f"{reg:x}" for reg in (0, ip, *regs)) + "\n"


def padded(text, size=8):
    raw = (text if isinstance(text, bytes) else text.encode()) + b"\0"
    return raw + bytes(-len(raw) % size)


def string(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def strings(texts):
    return struct.pack("<I", len(texts)) + b"".join(map(string, texts))


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def compressed(data, kind):
    """One zstd frame of stored blocks, cut into records wherever it happens to."""
    frame = b"\x28\xb5\x2f\xfd\x00\x38"
    for at in range(0, len(data), 1000):
        block = data[at:at + 1000]
        frame += struct.pack("<I", len(block) << 3)[:3] + block
    pieces = [frame[at:at + 333] for at in range(0, len(frame), 333)]
    if kind == 83:
        pieces = [struct.pack("<Q", len(p)) + p + bytes(-len(p) % 8) for p in pieces]
    return b"".join(record(kind, piece) for piece in pieces)


class Recording:
    """@nodes gives each node's socket. Node n has CPU n, and memory block n + 1."""

    def __init__(self, cpu="zen4", fields=USUAL, nodes=(0, 1), attr_size=128):
        self.family, self.model, self.caps = CPUS[cpu]
        self.fields, self.nodes, self.attr_size = fields, nodes, attr_size
        self.host, self.release = "elsewhere", "6.12.0"
        self.events, self.records, self.extra_features = [], [], {}
        self.time = 1000

    def event(self, name="ibs_op//", pmu="ibs_op", config=None, config1=0, period=65536,
              user_only=False):
        """Returns the event's id."""
        if config is None:
            config = COUNT_OPS if pmu == "ibs_op" else 0
        flags = 1 << 18 | user_only << 5
        attr = struct.pack("<IIQQQQQIIQ", PMUS[pmu], self.attr_size, config, period,
                           self.fields, 0, flags, 0, 0, config1)
        self.events.append((name, attr.ljust(self.attr_size, b"\0"), period))
        return len(self.events)

    def _now(self, time):
        if time is None:
            self.time += 1000
        return self.time if time is None else time

    def _fields(self, *pairs):
        return b"".join(value if isinstance(value, bytes) else struct.pack("<Q", value)
                        for field, value in pairs if self.fields & field)

    def side_band(self, kind, body, misc=2, time=None):
        trailer = self._fields((TID, 0), (TIME, self._now(time)), (CPU, 0), (IDENTIFIER, 1))
        self.records.append(record(kind, body + trailer, misc))

    def comm(self, pid, name, tid=None, execs=False, **when):
        self.side_band(3, struct.pack("<II", pid, tid or pid) + padded(name), execs << 13, **when)

    def fork(self, parent, child, thread=False, **when):
        self.side_band(7, struct.pack("<IIIIQ", parent if thread else child, parent, child, parent,
                                      0), 0, **when)

    def exit(self, pid, tid, **when):
        self.side_band(4, struct.pack("<IIIIQ", pid, pid, tid, pid, 0), 0, **when)

    def mmap(self, pid, start, size, name, offset=0, code=True, shared=False, inode=0,
             build_id=None, **when):
        identity = struct.pack("<IIQQ", 0, 1, inode, 0)
        if build_id:
            identity = struct.pack("<I20s", len(build_id) // 2, bytes.fromhex(build_id))
        body = struct.pack("<iiQQQ", pid, pid, start, size, offset) + identity
        body += struct.pack("<II", 5 if code else 3, 1 if shared else 2) + padded(str(name))
        misc = (1 if pid == -1 else 2) | (not code) << 13 | bool(build_id) << 14
        self.side_band(10, body, misc, **when)

    def binary_note(self, kind, payload, version=1):
        """One of ibsrec's own records."""
        head = struct.pack("<8sQHHI", b"IBSNOTE", 0, version, kind, len(payload))
        self.records.append(record(78, head + payload + bytes(-len(payload) % 8)))

    def note(self, kind, version=1, **keys):
        text = "".join(f"{key}={value}\0" for key, value in keys.items())
        self.binary_note(kind, text.encode(), version)

    def sample(self, regs=op(), event=1, ip=DEFAULT_IP, pid=7, tid=None, cpu=0, time=None,
               times=1, period=None, chain=(), data_src=0, weight=0, misc=None, user=None):
        """@regs is from op(), or else an IbsFetchCtl. @user is the registers and the stack."""
        if isinstance(regs, int):
            raw = struct.pack("<II4Q", 36, self.caps, regs | 3 << 48, ip, 0, 0)
        else:
            raw = struct.pack("<II8Q", 68, self.caps, 3 << 17, ip, *regs)
        for _ in range(times):
            self.records.append(record(9, self._fields(
                (IDENTIFIER, event), (IP, ip), (TID, (tid or pid) << 32 | pid),
                (TIME, self._now(time)), (ADDR, 0 if isinstance(regs, int) else regs[3]),
                (CPU, cpu), (PERIOD, period or self.events[event - 1][2]),
                (CALLCHAIN, struct.pack(f"<{len(chain) + 1}Q", len(chain), *chain)),
                (RAW, raw), (REGS_USER, user or b""), (WEIGHT, weight), (DATA_SRC, data_src)),
                misc or (1 if ip >> 63 else 2)))

    def end_round(self):
        self.records.append(record(68, b""))

    def features(self):
        count = len(self.nodes)
        names = [str(node) for node in range(count)]
        described = b"".join(attr + struct.pack("<I", 1) + string(name) + struct.pack("<Q", n + 1)
                             for n, (name, attr, _) in enumerate(self.events))
        return dict(sorted({
            3: string(self.host), 4: string(self.release), 6: string("x86_64"),
            7: struct.pack("<II", count, count),
            9: string(f"AuthenticAMD,{self.family},{self.model},1"),
            12: struct.pack("<II", len(self.events), self.attr_size) + described,
            13: strings(names) + strings(names) + b"".join(
                struct.pack("<II", cpu, socket) for cpu, socket in enumerate(self.nodes)),
            14: struct.pack("<I", count) + b"".join(
                struct.pack("<IQQ", node, 1, 1) + string(str(node)) for node in range(count)),
            16: struct.pack("<I", len(PMUS)) + b"".join(
                struct.pack("<I", number) + string(name) for name, number in PMUS.items()),
            22: struct.pack("<QQQ", 1, MEMORY_BLOCK, count) + b"".join(
                struct.pack("<4Q", node, 64, 64, 2 << node) for node in range(count)),
            **self.extra_features}.items()))

    def head(self, data_size):
        """All that a file has before its records."""
        count, entry = len(self.events), self.attr_size + 16
        attrs_at = 104 + 8 * count
        bits = sum(1 << bit for bit in self.features())
        return (struct.pack("<8s8Q", b"PERFILE2", 104, entry, attrs_at, entry * count,
                            attrs_at + entry * count, data_size, 0, 0)
                + bits.to_bytes(32, "little") + struct.pack(f"<{count}Q", *range(1, count + 1))
                + b"".join(attr + struct.pack("<QQ", 104 + 8 * n, 8)
                           for n, (_, attr, _) in enumerate(self.events)))

    def tail(self, data_end):
        features = self.features().values()
        at, table = data_end + 16 * len(features), b""
        for feature in features:
            table += struct.pack("<QQ", at, len(feature))
            at += len(feature)
        return table + b"".join(features)

    def as_file(self):
        data = b"".join(self.records)
        start = self.head(len(data)) + data
        return start + self.tail(len(start))

    def as_pipe(self):
        head = [record(64, attr + struct.pack("<Q", n + 1))
                for n, (_, attr, _) in enumerate(self.events)]
        head += [record(80, struct.pack("<Q", bit) + body) for bit, body in self.features().items()]
        return struct.pack("<8sQ", b"PERFILE2", 16) + b"".join(head + self.records)

    def save(self, path="ibs.data"):
        Path(path).write_bytes(self.as_file())
        return path
