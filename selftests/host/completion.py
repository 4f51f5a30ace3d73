#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What Tab does, in a real interactive bash."""
# sanitize: no

import os
import pty
import re
import subprocess
import unittest
from pathlib import Path

import tap

# Ctrl-T shows the line as it stands.
STARTUP = f"""
. /usr/share/bash-completion/bash_completion
. '{tap.SRC}/tools/packaging/completion/ibs.bash'
bind -x '"\\C-t": echo "<<$READLINE_LINE>>"'
PS1=ready
"""


def read_until(terminal, pattern):
    text = b""
    while not (found := re.search(pattern, text)):
        text += os.read(terminal, 4096)
    return found


def after_tab(typed):
    Path("bashrc").write_text(STARTUP)
    terminal, inner = pty.openpty()
    with subprocess.Popen(["bash", "--rcfile", "bashrc", "-i"], stdin=inner, stdout=inner,
                          stderr=inner, start_new_session=True,
                          env={**os.environ, "HISTFILE": "", "INPUTRC": os.devnull}):
        os.close(inner)
        read_until(terminal, b"ready")
        os.write(terminal, typed.encode() + b"\t\x14")
        line = read_until(terminal, b"<<(.*)>>")[1].decode()
        # This ends the shell: had it left by itself, a read could fail first.
        os.close(terminal)
    return line


class Completion(unittest.TestCase):
    def expect(self, typed, word):
        """Tab turns the last word of what was typed into this one."""
        self.assertEqual(after_tab(typed), f"{typed.rpartition(' ')[0]} {word} ")

    def test_events(self):
        self.expect("ibsrec -e ibs_op:NB_REMOTE_D", "ibs_op:NB_REMOTE_DRAM")
        self.expect("ibsreport -e nb_remote_d", "NB_REMOTE_DRAM")
        self.expect("ibsstat -e ibs_op:LOAD,ibs_op:LOCK", "ibs_op:LOAD,ibs_op:LOCKED")
        self.expect("ibsrec --event=NB_REMOTE_D", "--event=NB_REMOTE_DRAM")
        self.expect(f"{tap.BUILD}/ibslist NB_REMOTE_D", "NB_REMOTE_DRAM")

    def test_metrics(self):
        self.expect("ibsstat -M load_share,branch_misp", "load_share,branch_mispredict_rate")

    def test_options_and_their_values(self):
        self.expect("ibsrec --dur", "--duration")
        self.expect("ibstop --view loc", "locks")
        self.expect("ibsrec --backend k", "kernel")
        self.expect("ibslist --cpu fam10", "fam10h")
        self.assertEqual(after_tab("ibsstat --cpu fam10"), "ibsstat --cpu fam10")
        self.expect("ibsreport top --sort comm,sy", "comm,symbol")

    def test_views(self):
        self.expect("ibsreport sha", "sharing")

    def test_files(self):
        Path("my run.data").touch()
        self.expect("ibsreport -i my", r"my\ run.data")

    def test_the_workload_is_a_command(self):
        self.expect("ibsrec -a -- plante", "planted")


tap.main()
