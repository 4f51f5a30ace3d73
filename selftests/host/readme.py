#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The commands that README.md shows."""
# sanitize: no
# hardware: no, it boots the machine

import unittest

import manual
import tap


class Page(unittest.TestCase):
    def test_every_command_prints_what_is_shown(self):
        manual.follow("README.md")


tap.main()
