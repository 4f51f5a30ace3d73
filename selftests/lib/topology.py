# SPDX-License-Identifier: GPL-2.0
"""The CPUs and nodes that a guest test ran on. A real host may have any number."""

import os
import unittest
from collections import namedtuple
from pathlib import Path

Cpu = namedtuple("Cpu", "number core socket node")

CPUS = [Cpu(*(int(cell or 0) for cell in line.split(",")))
        for line in Path(os.environ["IBS_TOPOLOGY"]).read_text().splitlines() if line[0] != "#"]
FIRST_OF_NODE = {cpu.node: cpu for cpu in reversed(CPUS)}
TWO_NODES = len(FIRST_OF_NODE) > 1
# planted runs on the first CPU, and puts remote memory on the last node.
NEAR, FAR = CPUS[0], FIRST_OF_NODE[max(FIRST_OF_NODE)]

needs_two_nodes = unittest.skipUnless(TWO_NODES, "there is only one NUMA node")
