#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The commands that Documentation/recipes.md shows."""
# sanitize: no
# hardware: no, it boots the machine
# check: no
# timeout: 3600

import unittest

import manual
import tap


class Page(unittest.TestCase):
    def test_every_command_prints_what_is_shown(self):
        manual.follow("Documentation/recipes.md")


tap.main()
