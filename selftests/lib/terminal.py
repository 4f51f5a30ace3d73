# SPDX-License-Identifier: GPL-2.0
"""Runs a command in tmux, a real terminal emulator, on a socket of the test's own."""

import os
import re
import shutil
import tempfile
import time

import tap

PATIENCE_SECONDS = 120 if tap.CPU else 30


class Case(tap.InOwnFolder):
    def tmux(self, *words, **options):
        return tap.run("tmux", "-u", "-S", f"{self.sockets}/tmux", "-f", os.devnull, *words,
                       **options).stdout

    def start(self, command, locale="C.UTF-8"):
        """Afterwards the shell prints the status, and whether the terminal is as it was."""
        self.sockets = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, self.sockets)
        self.addCleanup(self.tmux, "kill-server", status=None)
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c",
                  f'trap : INT QUIT; before=$(stty -g); export LC_ALL={locale}; {command}; '
                  'echo "status $?"; [ "$(stty -g)" = "$before" ] && echo restored; sleep 1000')

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait_for(self, *texts, without=None):
        """Until one screen has all @texts, or patterns. A capture can fall within a redraw."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            screen = self.screen()
            if (all(text.search(screen) if isinstance(text, re.Pattern) else text in screen
                    for text in texts) and not (without and without in screen)):
                return screen
            self.assertLess(time.monotonic(), deadline, f"no {texts} in\n{screen}")
            time.sleep(0.1)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def choose(self, text):
        """Goes down from the first row that has @text."""
        self.press("/", *text, "Enter")
        self.wait_for(f"/{text}  (Esc")
        self.press("Enter")

    def assert_restored(self):
        self.wait_for("restored")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
