#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
from pathlib import Path

import tap
from field_program import Program

for seed, compiler in enumerate(["gcc", "clang", "g++", "clang++"]):
    source = Path(f"app-{compiler}.{'cc' if '+' in compiler else 'c'}")
    source.write_text(Program(seed, "+" in compiler).source())
    tap.run(compiler, "-O2", "-g", "-w", source, "-o", f"app-{compiler}")
tap.run("rustc", "-O", "-g", "-o", "app-rustc", tap.SRC / "selftests/data/programs/fields.rs")
tap.run("cc", "-O2", "-g", "-o", "kinds", tap.SRC / "selftests/data/programs/kinds.c")
