#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
# check: no
# sanitize: no
# hardware: no, it boots the machine
"""The recipe for locks, on a real program."""

import tap
from on_machine import build_leveldb_load, in_machine
from reports import dump, report


class LevelDb(tap.InOwnFolder):
    def test_its_mutex_and_its_lines(self):
        build_leveldb_load()
        in_machine("ibsrec -q --for locks,sharing -c 4096 -- ./leveldb-load /tmp/db 20000")
        document = report("ibs.data", "locks", "--filter", "dso != [kernel*")
        self.assertEqual(document["locks"][0]["lock"], "class leveldb::DBImpl.mutex_")
        self.assertIn("leveldb::DBImpl::Get",
                      [row["symbol"] for row in document["callers"] if row["rank"] == 1])
        self.assertTrue(report("ibs.data", "sharing")["lines"])
        # Nothing in LevelDB calls itself.
        samples = [row for row in dump("ibs.data") if row["dso"] == "leveldb-load"]
        own = [row for row in samples if (row["callers"] or "").split(";")[0] == row["symbol"]]
        self.assertLess(len(own), 0.01 * len(samples), {row["symbol"] for row in own})


tap.main()
