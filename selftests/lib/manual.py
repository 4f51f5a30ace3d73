# SPDX-License-Identifier: GPL-2.0
"""Run the commands in a page's console blocks, and compare what they print."""

import itertools
import os
import re
import shutil
from pathlib import Path

import tap

MACHINE = tap.SRC / "selftests/machine"
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^[$#] (?:sudo )?(?=\S)((?:.*\\\n)*.*)\n((?:(?![$#] \S).*\n)*)",
                     re.MULTILINE)
# Figures differ from run to run, and so do the widths of their columns and bars.
FIGURE = re.compile(r"0x[0-9a-f]+|[-+]?\d[\d,.]*(?: (?:thousand|million|billion))?|#+")
# These need no IBS, and an emulator would only slow them.
ON_HOST = re.compile(r"(build/)?(ibsreport|make|perf (report|script))\b")
APP = """#!/bin/sh
exec planted -n 0.5 branch remote-global
"""


def commands(page):
    text = (tap.SRC / page).read_text()
    return [command for block in BLOCK.findall(text) for command in COMMAND.findall(block)]


def without_figures(text):
    return " ".join(FIGURE.sub(lambda found: "" if "#" in found[0] else "0", text).split())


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
    """Returns the lines that the page shows and the commands did not print."""
    lines = [f"{{ {command}\n}} 2>&1 | tee output.{nth}" for nth, (command, _) in enumerate(group)]
    script = ["bash", "-e", "-o", "pipefail", "-x", "-c", "\n".join(lines)]
    if not on_host:
        shutil.copy(tap.run(MACHINE / "build-module", "6.12").stdout.strip(), folder / "kmod")
        loads = any(command.startswith("insmod") for command, _ in group)
        script = [MACHINE / "run", *["--no-module"] * loads, "--", *script]
    tap.run(*script, cwd=folder, env={**os.environ, "PAGER": "cat"})
    return [f"{command}: {line}" for nth, (command, shown) in enumerate(group)
            for line in shown.splitlines() if without_figures(line.removesuffix("..."))
            not in without_figures((folder / f"output.{nth}").read_text())]


def follow(page):
    """Fails unless the page shows commands, and each succeeds and prints what is shown."""
    shown = commands(page)
    if not shown:
        raise AssertionError(f"{page} shows no command")
    folder = Path("checkout")
    lay_out(folder)
    missing = []
    for on_host, group in itertools.groupby(shown, lambda pair: bool(ON_HOST.match(pair[0]))):
        missing += run_together(list(group), on_host, folder)
    if missing:
        raise AssertionError(f"{page} shows what is not printed:\n" + "\n".join(missing))
