#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A name is the right one or none, through all that a long-running server does."""

import os
import re
import struct
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, build_go, by, dump, marked_line, notes, pick, report, text

TEXT, MODULE = 0xffffffff81000000, 0xffffffffc0000000
GUEST_KERNEL, GUEST_USER = 4, 5


def build(source, *flags, name="app", compiler="cc"):
    path = Path(f"{name}.cc" if compiler == "c++" else f"{name}.c")
    path.write_text(source)
    tap.run(compiler, "-O1", "-g", "-Wl,--build-id", path, *flags, "-o", name)
    return Binary(name)


def start(*binaries, **options):
    run = pd.Recording(**options)
    run.event()
    for binary in binaries:
        binary.map_into(run)
    return run


def column(run, key, *arguments):
    return [row[key] for row in dump(run.save(), *arguments)]


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


class Code(tap.InOwnFolder):
    def test_a_guests_addresses_are_not_the_hosts(self):
        app = build("long table[8]; int main(void) {}")
        run = start(app)
        for misc in 2, GUEST_USER, GUEST_KERNEL:
            run.sample(pd.load(app.symbols["table"]), ip=app.symbols["main"], misc=misc)
        self.assertEqual([pick(row, "symbol", "data") for row in dump(run.save())],
                         [("main", "table")] + [("[guest]", "[guest memory]")] * 2)

    def test_a_bpf_program_while_it_is_loaded(self):
        run = start()
        for name, flags in ("bpf_prog_a", 0), ("bpf_prog_a", 1), ("bpf_prog_b", 0):
            run.side_band(17, struct.pack("<QIHH", MODULE, 64, 1, flags) + pd.padded(name), 0)
            run.sample(ip=MODULE + 8)
        self.assertEqual(column(run, "symbol"), ["bpf_prog_a", "[unknown]", "bpf_prog_b"])

    def test_a_symbol_inside_another(self):
        app = build('asm(".text\\nwhole: nop\\npart: nop\\n.size part, 1\\nnop\\n.size whole, 3");'
                    "int main(void) {}")
        run = start(app)
        for offset in range(3):
            run.sample(ip=app.symbols["whole"] + offset)
        self.assertEqual(column(run, "symbol"), ["whole", "part", "whole"])

    def test_code_that_was_copied_onto_huge_pages(self):
        app = build("int main(void) {}")
        run = start(app)
        run.mmap(7, app.base + app.start & ~0xfff, 0x1000, "/anon_hugepage (deleted)")
        run.sample(ip=app.symbols["main"])
        self.assertEqual(column(run, "symbol"), ["main"])

    def test_an_upgraded_binary_does_not_name_the_old_ones_samples(self):
        old = build("void before(void) {} int main(void) {}")
        run = start()
        old.map_into(run, build_id=None, inode=5)
        run.mmap(8, old.base + old.start, old.size, f"{old.path} (deleted)", old.offset, inode=4)
        build("void after(void) {} int main(void) {}")
        run.sample(ip=old.symbols["before"], pid=8)
        self.assertEqual(column(run, "symbol"), ["[unknown]"])

    def test_overloads_are_told_apart(self):
        app = build("void put(int) {} void put(char *) {} void get(int) {} int main() {}",
                    compiler="c++")
        run = start(app)
        for name in "_Z3puti", "_Z3putPc", "_Z3geti":
            run.sample(ip=app.symbols[name])
        self.assertEqual(column(run, "symbol"), ["put(int)", "put(char*)", "get"])

    def test_a_stripped_go_program(self):
        build_go("package main\nfunc main() { println() }\n")
        app = Binary("app")
        tap.run("strip", "app")
        run = start(app)
        run.sample(ip=app.symbols["main.main"] + 1)
        self.assertEqual(column(run, "symbol"), ["main.main"])

    def test_the_unnamed_share_and_its_true_reason(self):
        app = build("int main(void) {}")
        run = start(app)
        run.sample(ip=app.symbols["main"], times=3)
        run.sample(ip=0x1000)
        os.unlink("app")
        Path(f"ibs.data.archive/.build-id/{app.build_id[:2]}").mkdir(parents=True)
        loop = Path(f"ibs.data.archive/.build-id/{app.build_id[:2]}/{app.build_id[2:]}")
        loop.symlink_to(loop.name)
        said = notes(report(run.save(), "top"))
        self.assertIn("100% of the samples have no function name", said)
        self.assertRegex(said, "75% are in app: .*Too many levels of symbolic links")
        self.assertRegex(said, r"25% are in \[unknown\]: no mapping")

    def test_ibsrecs_own_samples_are_overhead(self):
        run = start()
        run.note(1, backend="module", family=25, model=17, caps=0xbff, recorder_pid=9)
        run.mmap(7, 0x500000, 0x1000, "/usr/lib/ibs_pseudo/libibsalloc.so")
        run.sample(times=6)
        run.sample(pid=9)
        run.sample(ip=0x500000)
        document = report(run.save(), "top", "-s", "pid,dso")
        self.assertEqual([pick(row, "samples", "share") for row in document["rows"]], [(6, 100)])
        self.assertIn("Overhead: ibsrec and its --alloc made 25%", notes(document))


class Kernel(tap.InOwnFolder):
    SOURCE = "int counter;\nvoid work(void)\n{\n\tcounter++; /* here */\n}\n"

    def test_lines_come_from_installed_debug_files(self):
        kernel = build(self.SOURCE, "-nostdlib", "-static", "-mcmodel=kernel", "-fno-pie",
                       f"-Wl,-Ttext-segment={TEXT:#x},-e,work", name="vmlinux")
        put("net.ko.c", self.SOURCE.replace("work", "poll"))
        tap.run("cc", "-O1", "-g", "-r", "-Wl,--build-id", "net.ko.c", "-o", "net.ko")
        module_id = re.search(r"Build ID: (\w+)", tap.run("readelf", "-n", "net.ko").stdout)[1]
        put("root/usr/lib/debug/boot/vmlinux-6.12.0", Path("vmlinux").read_bytes())
        put("root/lib/modules/6.12.0/net.ko", Path("net.ko").read_bytes())
        moved = 0x200000
        work = kernel.symbols["work"] + moved
        put(f"ibs.data.archive/.build-id/{kernel.build_id[:2]}/{kernel.build_id[2:]}/kallsyms",
            f"{TEXT + moved:x} T _text\n{work:x} T work\n{work + 64:x} T _etext\n"
            f"{MODULE:x} t poll\t[net]\n{MODULE + 64:x} t other\t[net]\n")
        run = start()
        run.mmap(-1, TEXT + moved, 0x100000, "[kernel.kallsyms]_text", TEXT + moved,
                 build_id=kernel.build_id)
        run.mmap(-1, MODULE, 0x1000, "/lib/modules/6.12.0/net.ko", build_id=module_id)
        run.sample(ip=work)
        run.sample(ip=MODULE)
        rows = report(run.save(), "top", "-s", "symbol,line", "--symfs", "root")["rows"]
        self.assertEqual(by("symbol", rows, "srcline"), {"work": marked_line("vmlinux.c", "here"),
                                                         "poll": marked_line("net.ko.c", "here")})


class Data(tap.InOwnFolder):
    def test_arrays_of_gibibytes(self):
        app = build("char first[3L << 30], second[3L << 30]; int main(void) {}", "-mcmodel=large")
        run = start(app)
        for name in "first", "second":
            run.sample(pd.load(app.symbols[name] + (3 << 30) - 8), ip=app.symbols["main"])
        self.assertEqual(column(run, "data"), ["first", "second"])

    def test_a_miss_in_a_map_does_not_name_the_rest_of_it(self):
        app = build("char table[1 << 16]; int main(void) {}")
        run, table, heap = start(app), app.symbols["table"], 0x7f0000000000
        bss = table + 0x2000 & ~0xfff
        run.mmap(7, bss, 1 << 20, "//anon", code=False)
        run.mmap(7, heap, 0x4000, "//anon", code=False)
        for address in bss + 0x80000, bss, heap, heap + 0x1000:
            run.sample(pd.load(address), ip=app.symbols["main"])
        run.mmap(7, heap + 0x1000, 0x1000, "/later", code=False)
        run.sample(pd.load(heap + 0x1000), ip=app.symbols["main"])
        self.assertEqual(column(run, "data"), [f"[anonymous {bss:#x}]", "table",
                                               *[f"[anonymous {heap:#x}]"] * 2, "/later"])

    def test_a_node_without_memory_has_no_local_memory(self):
        run = start()
        run.extra_features[14] = struct.pack("<I", 2) + b"".join(
            struct.pack("<IQQ", node, 1 - node, 0) + pd.string(str(node)) for node in (0, 1))
        run.sample(pd.load(source="local_dram", latency=300, phys=pd.MEMORY_BLOCK), cpu=1)
        self.assertEqual(pick(report(run.save(), "numa")["routes"][0], "cpu_node", "memory_node"),
                         (1, 0))


class Jit(tap.InOwnFolder):
    def setUp(self):
        super().setUp()
        self.run_ = start()
        self.run_.mmap(7, 0x400000, 0x2000, "//anon")

    def test_a_forked_worker_runs_its_parents_code(self):
        put("ibs.data.archive/jit/perf-7.map", "401000 10 parents\n")
        put("ibs.data.archive/jit/perf-8.map", "401010 10 own\n")
        self.run_.fork(7, 8)
        for pid, ip in (8, 0x401000), (8, 0x401010), (7, 0x401010):
            self.run_.sample(ip=ip, pid=pid)
        self.assertEqual(column(self.run_, "symbol"), ["parents", "own", "[unknown]"])

    def test_a_map_as_editors_save_it(self):
        self.run_.sample()
        for content in "\ufeff401000 10 hot\r\n".encode(), b"401000\t10\thot":
            put("ibs.data.archive/jit/perf-7.map", content)
            self.assertEqual(column(self.run_, "symbol"), ["hot"])

    def test_a_bad_line_is_told(self):
        put("ibs.data.archive/jit/perf-7.map", "401000 10 hot\n401010 ten cold\n")
        self.run_.sample()
        self.assertRegex(text(self.run_.save(), "top").stderr, "perf-7.map:2: expected START SIZE")


class WhatPerfWrites(tap.InOwnFolder):
    def test_precise_cycles_are_ibs_samples(self):
        run = pd.Recording()
        attr = struct.pack("<IIQQQQQ", 0, 128, 0, 65536, run.fields, 0, 1 << 18 | 2 << 15)
        run.events.append(("cycles:pp", attr.ljust(128, b"\0"), 65536))
        run.sample(pd.load(source="remote_dram", latency=500))
        self.assertEqual(column(run, "source"), ["remote_dram"])

    def test_the_folder_of_threads(self):
        run = start()
        run.extra_features[24] = struct.pack("<Q", 1)
        put("folder/data", run.as_file())
        for part in 0, 1:
            run.records = []
            for turn in range(3):
                run.sample(time=2000 + 2 * turn + part, cpu=part)
            put(f"folder/data.{part}", b"".join(run.records))
        self.assertEqual([row["cpu"] for row in dump("folder")], [0, 1] * 3)

    def test_a_deferred_call_chain(self):
        app = build("void leaf(void) {} int main(void) { leaf(); }", "-O0")
        run = start(app, fields=pd.USUAL | pd.CALLCHAIN)
        run.sample(ip=TEXT, chain=(pd.KERNEL_CONTEXT, TEXT, 2**64 - 640, 77))
        run.side_band(22, struct.pack("<5Q", 77, 3, pd.USER_CONTEXT, app.symbols["leaf"] + 4,
                                      app.symbols["main"] + 9))
        self.assertIn(";main;leaf;", text(run.save(), "--folded").stdout)


class Privacy(tap.InOwnFolder):
    def test_a_page_is_as_private_as_its_recording(self):
        run = start()
        run.sample()
        run.save()
        Path("old.html").write_text("earlier")
        for mode in 0o644, 0o640, 0o600:
            os.chmod("ibs.data", mode)
            for page in f"{mode}.html", "old.html":
                text("ibs.data", "--html", page, umask=0o022)
                self.assertEqual(os.stat(page).st_mode & 0o777, mode)


tap.main()
