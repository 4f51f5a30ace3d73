#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Every view of the shipped recording gives what selftests/data/pinned holds.

After a change that is meant to alter a view, run this test with IBS_UPDATE_PINNED=1
and review the difference.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

import tap
from reports import text

SHIPPED = tap.SRC / "selftests/data/made-on-the-model.data"
PINNED = tap.SRC / "selftests/data/pinned"
VIEWS = {
    **{view: [view] for view in ("summary", "counts", "top", "memory", "tlb", "numa", "sharing",
                                 "branches", "annotate")},
    "data": ["data", "--limit", "40"],
    "top-every-key": ["top", "--limit", "40", "-s",
                      "comm,pid,tid,cpu,dso,symbol,inlined,ip,line,op,source,tlb,page_size,data"],
    "counts-of-events": ["counts", "-e", "DC_LOAD_LAT", "-e", "LOAD", "--filter", "cpu == 1"],
    "counts-filtered": ["counts", "--filter", "cpu == 1"],
    "diff": ["diff", "half.data", "ibs.data"],
}
DUMP_STRIDE = 500


def row_by_row(document):
    """JSON with a line for each row, so that a difference can be read."""
    def table(rows):
        if not isinstance(rows, list):
            return json.dumps(rows)
        return "[" + ",".join("\n  " + json.dumps(row) for row in rows) + "]"
    return "{" + ",".join(f'\n "{key}": {table(rows)}' for key, rows in document.items()) + "\n}\n"


class Pinned(tap.InOwnFolder):
    maxDiff = None

    def setUp(self):
        """The archive holds the only binary. The sources are stand-ins, which no edit changes."""
        super().setUp()
        shutil.copy(SHIPPED, "ibs.data")
        Path("half.data").write_bytes(SHIPPED.read_bytes()[:100_000])
        sources = Path("root/selftests/workloads")
        sources.mkdir(parents=True)
        for name in "branch.c", "memory.c", "sharing.c":
            (sources / name).write_text("".join(f"{name}, line {n}\n" for n in range(1, 100)))

    def output(self, *arguments):
        return text("ibs.data", "--archive", f"{SHIPPED}.archive", "--symfs", "root",
                    *arguments).stdout

    def compare(self, name, document):
        path = PINNED / f"{name}.json"
        if os.environ.get("IBS_UPDATE_PINNED"):
            path.write_text(row_by_row(document))
        self.assertEqual(row_by_row(document), path.read_text())

    def test_views(self):
        for name, arguments in VIEWS.items():
            with self.subTest(name):
                self.compare(name, json.loads(self.output("--json", *arguments)))

    def test_dump(self):
        lines = self.output("dump", "--json")
        self.compare("dump", {
            "some_rows": [json.loads(line) for line in lines.splitlines()[::DUMP_STRIDE]],
            "sha256_of_all": hashlib.sha256(lines.encode()).hexdigest()})

    def test_folded(self):
        self.compare("folded", {"lines": self.output("--folded").splitlines()})


tap.main()
