#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The machine's launcher: what reaches the command, what comes back, and what fails a run."""
# sanitize: no
# hardware: no, it boots the machine

import os
import subprocess
import unittest
from pathlib import Path

import tap

MACHINE = tap.SRC / "selftests/machine"
MACHINE_FAILED = 125

WARNING_MODULE = """
#include <linux/module.h>
static int __init warn(void) { WARN_ON(1); return 0; }
module_init(warn);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Warns when it is loaded");
"""

# Start the op unit behind every driver's back, and run until it interrupts.
STRAY_NMI = r"""
printf '\0\1\2\0\0\0\0\0' | dd of=/dev/cpu/0/msr bs=8 seek=$((0xc0011033)) oflag=seek_bytes
taskset 1 ls /
"""


def run(*arguments, **options):
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return tap.run(MACHINE / "run", "--no-build", *arguments, **options)


class Run(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # What a first run says of its progress would get in the way.
        run("--", "true")

    def test_arguments_streams_and_status(self):
        words = ["a  b", "", "$HOME `id` *", "it's \"x\"\n", "--cpu", "é\udcff"]
        script = 'cat; printf "[%s]" "$@"; echo problem >/dev/stderr; exit 42'
        result = run("--", "sh", "-c", script, "sh", *words, input="piped\n", status=42)
        self.assertEqual(result.stdout, "piped\n" + "".join(f"[{word}]" for word in words))
        self.assertEqual(result.stderr, "problem\n")

    def test_only_the_current_folder_reaches_the_host(self):
        folder = Path("a folder, it's odd")
        folder.mkdir()
        script = "echo kept >file && touch /tmp/x /dev/shm/x && ! touch ../escaped"
        run("--", "sh", "-c", script, cwd=folder)
        self.assertEqual((folder / "file").read_text(), "kept\n")
        self.assertFalse(os.path.exists("escaped"))

    def test_root_owns_what_it_makes_whoever_runs_the_machine(self):
        run("--", "setpriv", "--bounding-set=-all", "sh", "-c", "mkdir made && touch made/file")
        self.assertEqual(Path("made/file").stat().st_uid, os.geteuid())

    def test_a_daemon_does_not_keep_it_waiting(self):
        result = run("--", "sh", "-c", "setsid sleep 9999 & head -c 3000000 /dev/zero")
        self.assertEqual(len(result.stdout), 3000000)

    def test_a_kernel_warning_fails_the_run(self):
        for folder in "tree/kmod", "tree/include":
            os.makedirs(folder)
        Path("tree/kmod/Kbuild").write_text("obj-m := warning.o\n")
        Path("tree/kmod/warning.c").write_text(WARNING_MODULE)
        module = tap.run(MACHINE / "build-module", "6.12", "--source", "tree").stdout.strip()
        result = run("--module", module, "--", "true", status=MACHINE_FAILED)
        self.assertRegex(result.stderr, r"WARNING: .*warning\.c")

    def test_an_unknown_nmi_fails_the_run(self):
        result = run("--", "sh", "-c", STRAY_NMI, status=MACHINE_FAILED)
        self.assertIn("NMI received for unknown reason", result.stderr)

    def test_a_hang_shows_the_console(self):
        result = run("--timeout", "1", "--", "sleep", "9999", status=MACHINE_FAILED)
        self.assertRegex(result.stderr, "timed out after 1 s. The console said")

    def test_an_unknown_cpu_lists_the_known(self):
        self.assertIn("zen6", run("--cpu", "zen9", status=2).stderr)


tap.main()
