#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""For each instruction of many builds, ibsreport has llvm-symbolizer's line and inlining."""
# sanitize: no

import json
import os
import re
import shutil
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, build_go, report

AGREEMENT = 0.999
INSTRUCTIONS_MAX = 20000
C = [*(tap.SRC / "selftests/workloads").glob("*.c"), "-D_GNU_SOURCE", "-pthread"]
CXX = [tap.SRC / "selftests/data/lines/words.cc", "-std=c++17"]
RUST = """fn main() {
    let mut words: Vec<String> = std::env::args().collect();
    words.sort_by_key(|word| word.len());
    println!("{}", words.iter().map(|word| word.to_uppercase()).collect::<String>());
}
"""
GO = """package main
import ("fmt"; "os"; "sort")
func main() { sort.Strings(os.Args); fmt.Println(os.Args) }
"""


def instructions(path):
    """Of the functions; the padding between them belongs to none."""
    listing = tap.run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", path).stdout
    found = [int(address, 16) for address, text in re.findall(r"(?m)^ +(\w+):\t(.*)", listing)
             if not re.search(r"nop|int3|xchg +%ax", text)]
    return found[::len(found) // INSTRUCTIONS_MAX + 1]


def by_llvm(path, addresses):
    lines = tap.run("llvm-symbolizer", "--output-style=JSON", "--obj", path,
                    input="".join(f"{address:#x}\n" for address in addresses)).stdout.splitlines()
    return [(f"{Path(frames[0]['FileName']).name}:{frames[0]['Line']}"
             if frames[0]["Line"] else None, len(frames) > 1)
            for frames in (json.loads(line)["Symbol"] for line in lines)]


class Lines(tap.InOwnFolder):
    def compare(self, store=None, reference="app", **options):
        """@store moves the debug information of app to where it is to be found."""
        binary, addresses = Binary("app"), instructions("app")
        wanted = by_llvm(reference, addresses)
        if store:
            store()
        run = pd.Recording()
        run.event()
        binary.map_into(run)
        for address in addresses:
            run.sample(ip=binary.base + address)
        rows = report(run.save(), "top", "-s", "ip,line,inlined", **options)["rows"]
        ours = {int(row["ip"], 16): (row["srcline"], bool(row["inlined"])) for row in rows}
        wrong = [(hex(address), ours[address], line) for address, line in zip(addresses, wanted)
                 if ours[address] != line]
        print(f"# {len(wrong)} of {len(addresses)} differ")
        self.assertGreater(sum(bool(line) for line, _ in wanted), 0.7 * len(addresses))
        self.assertTrue(any(inlined for _, inlined in wanted))
        self.assertLessEqual(len(wrong), (1 - AGREEMENT) * len(addresses), wrong[:5])

    def build(self, *command):
        tap.run(*command, "-O2", "-g", "-Wl,--build-id", "-o", "app")

    def test_compilers_linkers_and_versions(self):
        for compiler, sources in ("gcc", C), ("clang", C), ("g++", CXX), ("clang++", CXX):
            for version in 4, 5:
                tap.run(compiler, "-O2", f"-gdwarf-{version}", "-ffunction-sections", "-c",
                        *sources)
                objects = list(Path().glob("*.o"))
                for linker in "bfd", "gold", "lld", "mold":
                    with self.subTest(f"{compiler} {linker} DWARF {version}"):
                        self.build(compiler, *objects, f"-fuse-ld={linker}", "-Wl,--gc-sections")
                        self.compare()
                for path in objects:
                    path.unlink()

    def test_link_time_optimisation(self):
        for command in (["gcc", "-flto", *C], ["g++", "-flto", *CXX],
                        ["clang", "-flto", "-fuse-ld=lld", *C],
                        ["clang++", "-flto=thin", "-fuse-ld=lld", *CXX]):
            with self.subTest(command[:2]):
                self.build(*command)
                self.compare()

    def test_ways_of_storing(self):
        def split(place):
            Path(place).parent.mkdir(exist_ok=True)
            tap.run("objcopy", "--only-keep-debug", "--compress-debug-sections=zstd", "app", place)
            tap.run("objcopy", "--strip-all", f"--add-gnu-debuglink={place}", "app")

        def share():
            shutil.copy("app", "twin")
            tap.run("dwz", "-m", Path("common.debug").resolve(), "app", "twin")

        self.build("g++", *CXX)
        shutil.copy("app", "whole")
        stores = {kind: lambda kind=kind: tap.run("objcopy", f"--compress-debug-sections={kind}",
                                                  "app") for kind in ("zlib", "zlib-gnu", "zstd")}
        stores.update(debuglink=lambda: split(".debug/app.debug"), dwz=share)
        for name, store in stores.items():
            with self.subTest(name):
                shutil.copy("whole", "app")
                self.compare(store)

    def test_split_dwarf(self):
        for compiler, version in ("g++", 4), ("g++", 5), ("clang++", 4), ("clang++", 5):
            with self.subTest(f"{compiler} DWARF {version}"):
                tap.run(compiler, "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-c", *CXX)
                self.build(compiler, "words.o")
                self.compare()

    def test_a_dwarf_package_with_a_newer_libdw(self):
        root = tap.run(tap.SRC / "selftests/scripts/conda-package", "elfutils=0.192").stdout.strip()
        tap.run("clang++", "-O2", "-gdwarf-4", "-gsplit-dwarf", "-c", *CXX)
        self.build("clang++", "words.o")
        tap.run("llvm-dwp", "words.dwo", "-o", "app.dwp")
        os.unlink("words.dwo")
        self.compare(env={**os.environ, "LD_LIBRARY_PATH": f"{root}/lib"})

    def test_rust(self):
        tap.run("rustc", "-g", "-O", "-o", "app", "-", input=RUST)
        self.compare()

    def test_go(self):
        build_go(GO)
        self.compare()


tap.main()
