#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# sanitize: no
# hardware: no, it boots the machine
"""BOLT and clang take our profile of zlib's minigzip, and it then takes fewer branches."""

import gzip
import re
from pathlib import Path

import tap
from on_machine import in_machine, real_program
from reports import text

INPUT = (tap.SRC / "LICENSE").read_bytes() * 4 + b"".join(
    path.read_bytes() for path in sorted((tap.SRC / "kmod").glob("*.[ch]")))
RECORD = "ibsrec -q -e ibs_op:BRANCH_RETIRED:u -c 4096 -- sh -c 'for i in $(seq 9); do {} done'"


def build(compiler, output, *flags):
    source = real_program("zlib") / "source"
    tap.run(compiler, "-O2", "-g", "-w", "-DHAVE_UNISTD_H", f"-I{source}", *flags, "-o", output,
            *source.glob("*.c"), source / "test/minigzip.c")


def taken_branches(*programs):
    """By the model's own count. Each program must still compress."""
    in_machine("\n".join(f"ibs-machine truth sh -c './{program} <input >{program}.gz' "
                         f"2>{program}.txt" for program in programs))
    for program in programs:
        assert gzip.decompress(Path(f"{program}.gz").read_bytes()) == INPUT
    counts = [int(re.search(r"taken\S* +(\d+)", Path(f"{program}.txt").read_text())[1])
              for program in programs]
    print(f"# taken branches: {dict(zip(programs, counts))}")
    return counts


class Optimisers(tap.InOwnFolder):
    def record(self):
        Path("input").write_bytes(INPUT)
        in_machine(RECORD.format("./before <input >/dev/null;"))

    def test_bolt(self):
        build("cc", "before", "-Wl,--emit-relocs")
        self.record()
        self.assertRegex(text("ibs.data", "--bolt", "edges").stderr, "profile of .*/before,")
        listing = tap.run("objdump", "-d", "--no-show-raw-insn", "before").stdout
        branches = set(re.findall(r"(?m)^ +(\w+):\t(?:notrack )?(?:j|call)", listing))
        self.assertLessEqual({line.split()[1] for line in open("edges")}, branches)
        result = tap.run("llvm-bolt-19", "before", "-o", "after", "--pa", "-p", "edges",
                         "--reorder-blocks=ext-tsp", "--reorder-functions=cdsort")
        self.assertNotRegex(result.stdout + result.stderr, "invalid|stale")
        before, after = taken_branches("before", "after")
        self.assertLess(after, 0.98 * before)

    def test_clang(self):
        build("clang", "before", "-fdebug-info-for-profiling")
        self.record()
        text("ibs.data", "--profgen", "ranges")
        tap.run("llvm-profgen-14", "--binary=before", "--unsymbolized-profile=ranges",
                "--format=text", "--output=profile")
        self.assertRegex(Path("profile").read_text(), "^(longest_match|deflate_slow):")
        build("clang", "after", "-fdebug-info-for-profiling", "-fprofile-sample-use=profile")
        before, after = taken_branches("before", "after")
        self.assertLess(after, 0.98 * before)


tap.main()
