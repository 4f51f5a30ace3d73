# SPDX-License-Identifier: GPL-2.0
"""Find the tests, and read what each declares about itself."""

import os
import re
from collections import namedtuple
from pathlib import Path

from machine.choices import DEFAULT_KERNEL, FLAVOURS, GENERATIONS, KERNELS, PARTS, WITHOUT_IBS

from . import this_host

SRC = Path(__file__).resolve().parents[2]
BUILD = SRC / "build"
DEFAULT_TIMEOUT = 1200
SUFFIXES = (".c", ".py", ".sh")
DECLARATION = re.compile(
    r"^(?:#|//|/\*| \*) "
    r"(check|check-all|hardware|machine-options|sanitize|timeout):"
    r" (.*?)(?: \*/)?$", re.MULTILINE)

Machine = namedtuple("Machine", "cpu kernel options")
THIS_HOST = Machine(this_host.generation(), os.uname().release, "")


class BadTest(Exception):
    pass


def _expand(word, known, test):
    names = known if word == "all" else word.split(",")
    for name in names:
        if name not in known:
            raise BadTest(f"{test}: '{name}' is not one of: all "
                          + " ".join(known))
    return names


class Test:
    def __init__(self, source, root):
        self.source = source
        self.name = str(source.relative_to(root).with_suffix(""))
        self.in_guest = self.name.startswith("guest/")
        self.declared = dict(DECLARATION.findall(source.read_text()))
        self.timeout = int(self.declared.get("timeout", DEFAULT_TIMEOUT))
        self.sanitize = self.declared.get("sanitize") != "no"
        self.quick = self.declared.get("check") != "no"
        self.why_not_on_hardware = self.declared.get("hardware", "").removeprefix("no, ")
        self.prepare = self._part("prepare")
        self.verify = self._part("verify")
        if self.in_guest and "check" not in self.declared:
            raise BadTest(f"{self.name}: a guest test needs a comment such as"
                          " 'check: zen4@6.12' or 'check: no'")

    def _part(self, role):
        paths = (self.source.with_suffix(f".{role}{s}") for s in SUFFIXES)
        return next((path for path in paths if path.exists()), None)

    def machines(self, everything, cpu=None, kernel=None):
        """Where to run. A cpu or kernel given here replaces the declared."""
        words = self.declared["check"].split() if self.quick else []
        if everything or not words:
            words += self.declared.get("check-all", "").split()
        if not words:
            raise BadTest(f"{self.name}: 'check: no' needs a 'check-all:' line")
        options = self.declared.get("machine-options", "")
        found = set()
        for word in words:
            cpus, _, kernels = word.partition("@")
            if cpus in {*PARTS, *WITHOUT_IBS} - {*GENERATIONS}:
                cpus = [cpus]
            else:
                cpus = [cpu or c for c in _expand(cpus, GENERATIONS, self.name)]
            found.update(
                Machine(c, kernel or k, options) for c in cpus
                for k in (FLAVOURS if kernels == "every" else
                          _expand(kernels or DEFAULT_KERNEL, KERNELS, self.name)))
        return sorted(found)


def program(source, build):
    """What to execute for a source file."""
    if source.suffix != ".c":
        return source
    return build / source.relative_to(SRC).with_suffix("")


def find(root):
    sources = sorted([*root.glob("host/**/*"), *root.glob("guest/**/*")])
    return [Test(source, root) for source in sources
            if source.suffix in SUFFIXES and len(source.suffixes) == 1]
