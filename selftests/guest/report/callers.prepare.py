#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
from pathlib import Path

import tap
from call_program import Program

Path("app.c").write_text(Program(1).source(work=16))
Path("dense.c").write_text(Program(1).source(work=0))
tap.run("cc", "-O2", "dense.c", "-o", "dense")
tap.run("cc", "-O2", "-g", "-fno-omit-frame-pointer", "app.c", "-o", "with-fp")
tap.run("cc", "-O2", "-fomit-frame-pointer", "app.c", "-o", "without-fp")
