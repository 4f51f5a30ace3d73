#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# check: zen4
"""What the recorder finds out about a running process's memory, and the kernel's."""

import subprocess
from pathlib import Path

import tap
from reports import by, report
from topology import FAR, needs_two_nodes

RECORD = ["ibsrec", "-q", "-e", "ALL_LOAD_STORE", "-c", tap.PERIOD * 4]


class Memory(tap.InOwnFolder):
    @needs_two_nodes
    def test_a_running_process(self):
        with subprocess.Popen(["planted", "-n", "100000", "remote-heap"]) as server:
            try:
                tap.run(*RECORD, "-p", server.pid, "-D", 2000, "--samples", 300)
            finally:
                server.kill()
        row = report("ibs.data", "data")["mappings"][0]
        self.assertEqual(row["policy"], f"bind:{FAR.node}")
        self.assertEqual(row["pages_by_node"], f"N{FAR.node}={row['resident'] // 4096}")
        self.assertGreaterEqual(row["resident"], 8 << 20)
        self.assertIsNotNone(row["huge_share"])
        rows = report("ibs.data", "-s", "memory_node", "-e", "NB_REMOTE_DRAM")["rows"]
        nodes = by("memory_node", rows)
        self.assertEqual(list(nodes), [FAR.node])

    def test_the_kernels_kinds_of_memory(self):
        self.addCleanup(Path("/dev/shm/kinds").unlink)
        tap.run(*RECORD, "--", "dd", "if=/dev/zero", "of=/dev/shm/kinds", "bs=4k",
                f"count={20000 * tap.SCALE}")
        kinds = by("data", [row for row in report("ibs.data", "data")["mappings"]
                            if row["kind"] == "kernel"], "samples")
        for kind in "stack", "slab", "page cache", "per-CPU data", "vmemmap":
            self.assertIn(f"[kernel {kind}]", kinds)
        self.assertLess(kinds.get("[kernel memory]", 0), 0.05 * sum(kinds.values()))


tap.main()
