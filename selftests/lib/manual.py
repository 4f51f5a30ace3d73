# SPDX-License-Identifier: GPL-2.0
"""Run the commands in a page's console blocks."""

import itertools
import os
import re
import shutil
from pathlib import Path

import tap

MACHINE = tap.SRC / "selftests/machine"
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^[$#] (?:sudo )?(?=\S)((?:.*\\\n)*.*)", re.MULTILINE)
# These need no IBS, and an emulator would only slow them.
ON_HOST = re.compile(r"(build/)?(ibsreport|make|perf (report|script))\b")
APP = """#!/bin/sh
exec planted -n 0.5 branch remote-global
"""


def commands(page):
    text = (tap.SRC / page).read_text()
    return [command for block in BLOCK.findall(text) for command in COMMAND.findall(block)]


def lay_out(folder):
    """As a reader's checkout, with a program of theirs in it."""
    folder.mkdir()
    for name in ("Makefile", "Documentation", "include", "selftests", "tools"):
        (folder / name).symlink_to(tap.SRC / name)
    (folder / "build").symlink_to(tap.BUILD)
    shutil.copytree(tap.SRC / "kmod", folder / "kmod")
    (folder / "app").write_text(APP)
    (folder / "app").chmod(0o755)


def run_together(group, on_host, folder):
    script = ["bash", "-e", "-o", "pipefail", "-x", "-c", "\n".join(group)]
    if not on_host:
        shutil.copy(tap.run(MACHINE / "build-module", "6.12").stdout.strip(), folder / "kmod")
        loads = any(command.startswith("insmod") for command in group)
        script = [MACHINE / "run", *["--no-module"] * loads, "--", *script]
    tap.run(*script, cwd=folder, env={**os.environ, "PAGER": "cat"})


def follow(page):
    """Fails unless the page shows commands, and each succeeds."""
    shown = commands(page)
    if not shown:
        raise AssertionError(f"{page} shows no command")
    folder = Path("checkout")
    lay_out(folder)
    for on_host, group in itertools.groupby(shown, lambda line: bool(ON_HOST.match(line))):
        run_together(list(group), on_host, folder)
