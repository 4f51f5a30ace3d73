#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The options that each command declares, against its --help and its man page."""

import re
import unittest

import tap

COMMANDS = sorted(path.name for path in tap.SRC.glob("tools/ibs*"))
FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][a-z-]*")


def declared(command):
    return tap.run(command, "--completions", command, "-").stdout.split()


def in_man_page(command):
    """The flags that head a paragraph: a mention in passing documents nothing."""
    page = (tap.SRC / f"Documentation/man/{command}.1").read_text()
    tags = [tag.replace("\\-", "-") for tag in re.findall(r"^\.T[PQ]\n(.*)", page, re.MULTILINE)]
    return {flag for tag in tags for flag in FLAG.findall(tag)}


class Options(unittest.TestCase):
    def test_no_flag_is_declared_twice(self):
        for command in COMMANDS:
            with self.subTest(command):
                flags = declared(command)
                self.assertIn("--event", flags)
                self.assertCountEqual(flags, set(flags))

    def test_the_man_page_documents_exactly_the_declared_flags(self):
        for command in COMMANDS:
            with self.subTest(command):
                self.assertEqual(in_man_page(command), set(declared(command)))

    def test_help_lists_every_flag(self):
        for command in COMMANDS:
            with self.subTest(command):
                text = tap.run(command, "--help").stdout
                forms = re.findall(r"^ {2,6}(-\S+(?: --\S+)?)", text, re.MULTILINE)
                self.assertEqual(FLAG.findall(" ".join(forms)), declared(command))

    def test_an_unknown_option_is_wrong_usage(self):
        for command in COMMANDS:
            with self.subTest(command):
                self.assertIn(f"Try '{command} --help'",
                              tap.run(command, "--no-such", status=2).stderr)

    def test_optional_arguments_and_abbreviations(self):
        explain = ["ibsrec", "--expl", "--cpu=zen4", "-e", "LOAD"]
        tap.run(*explain, "-z", "--comp=3", "--archive", "--alloc", "--", "true")
        self.assertIn("-z must be at most", tap.run(*explain, "-z99", status=2).stderr)

    def test_options_after_the_workload_are_its_own(self):
        text = tap.run("ibsrec", "--explain", "--cpu", "zen4", "true", "--version").stdout
        self.assertIn("ibs_op:ALL", text)


tap.main()
