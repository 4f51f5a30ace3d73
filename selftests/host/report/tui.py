#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The screens, on a recording."""

import os
import re
import signal
from pathlib import Path

import perfdata as pd
import tap
import terminal

SHIPPED = tap.SRC / "selftests/data/made-on-the-model.data"
COLOUR = r"\x1b\[(\d+;)*3[1-7]m"


class Screens(terminal.Case):
    def browse(self, *texts, path=SHIPPED, prefix="", **options):
        self.start(f"{prefix} sh -c 'echo $$ >pid; exec ibsreport --tui -i {path}'", **options)
        return self.wait_for("Processes", "q:quit", *texts)

    def test_the_first_screen_fits_80_by_24(self):
        self.browse("9195 samples", "Cgroups", "Functions", "Data", "bump_own", "packed_counters")
        self.press("q")
        self.wait_for("status 0")
        self.assert_restored()

    def test_from_a_process_to_its_instructions_and_back(self):
        self.browse()
        self.press("Enter")
        self.wait_for("> 195", "random_branch")
        self.choose("random_branch")
        self.wait_for("> 195 > random_branch", "branch.c:21")
        self.press("NPage", "NPage")
        self.wait_for("imul")
        self.press("BSpace")
        self.wait_for("/random_branch", without="imul")

    def test_from_data_to_its_fields(self):
        self.browse()
        self.choose("packed_")
        self.wait_for("> packed_counters", "packed_counters[]")

    def test_every_view_event_and_order(self):
        self.browse()
        for key, text in [("2", "bump_own"), ("e", "DC_LOAD_LAT"), ("s", "memory.c:37"),
                          ("6", "NUMA"), ("Tab", "TLB"), ("?", "save the recent samples")]:
            self.press(key)
            self.wait_for(text, without="Reading the samples")

    def test_sorting_by_a_column(self):
        self.browse()
        self.press(">", ">", ">")
        self.wait_for(re.compile(r"Functions.*\n.*v Walks.*\n.*walk_pages"))

    def test_a_resize(self):
        self.browse()
        self.tmux("resize-window", "-x", 120, "-y", 40)
        self.wait_for("walk_local", re.compile(r"\A(.*\n){39}.*q:quit"))
        self.tmux("resize-window", "-x", 20, "-y", 4)
        self.press("Down", "q")
        self.assert_restored()

    def test_colour(self):
        self.browse(prefix="env -u NO_COLOR")
        self.assertRegex(self.screen("-e"), COLOUR)

    def test_no_color(self):
        self.browse(prefix="NO_COLOR=1")
        self.assertNotRegex(self.screen("-e"), COLOUR)

    def odd_names(self):
        run = pd.Recording()
        run.event()
        run.comm(7, "\x1b[2J\u00e9\u65e5\n")
        run.sample(pd.load(source="local_dram", latency=300))
        return run.save()

    def test_names_stay_text(self):
        self.browse("\\x1b[2J\u00e9\u65e5\\x0a", path=self.odd_names())

    def test_a_locale_without_utf8(self):
        screen = self.browse(r"\x1b[2J\xc3\xa9", path=self.odd_names(), locale="C")
        self.assertTrue(screen.isascii())

    def test_any_end_restores_the_terminal(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGABRT:
            with self.subTest(number.name):
                self.browse()
                os.kill(int(Path("pid").read_text()), number)
                self.assert_restored()
                self.assertEqual(re.search(r"status (\d+)", self.screen())[1], str(128 + number))
                self.tmux("kill-server")

    def test_without_a_terminal(self):
        self.assertIn("need a terminal",
                      tap.run("ibsreport", "--tui", "-i", SHIPPED, status=1).stderr)


tap.main()
