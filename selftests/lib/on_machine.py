# SPDX-License-Identifier: GPL-2.0
"""For host tests that build, record in the machine, look, and build again."""

import json

import tap

LIFT_BUDGET = f'. "{tap.SRC}/selftests/lib/budget.sh"; [ ! -d $budget_parameters ] || budget_lift'


def in_machine(script, *options):
    """Runs a shell script there, with no interrupt budget. Returns what it printed."""
    return tap.run(tap.SRC / "selftests/machine/run", *options, "--",
                   "bash", "-e", "-c", f"{LIFT_BUDGET}\n{script}").stdout


def real_program(name):
    return tap.Path(tap.run(tap.SRC / "selftests/scripts/real-program", name).stdout.strip())


def diff(before, after, *arguments):
    return json.loads(tap.run("ibsreport", "diff", "--json", *arguments, before, after).stdout)


def build_leveldb_load():
    source = real_program("leveldb") / "source"
    tap.run("c++", "-O2", "-g", f"-I{source}/include", "-pthread", "-o", "leveldb-load",
            tap.SRC / "selftests/data/programs/leveldb-load.cc", source / "libleveldb.a")
