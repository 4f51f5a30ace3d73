#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""ibslist, as its users run it."""

import csv
import ctypes
import errno
import json
import struct
import unittest

import tap
from choices import GENERATIONS


def ibslist(*args, **options):
    return tap.run("ibslist", *args, **options)


def listed(cpu, *patterns):
    document = json.loads(ibslist("--cpu", cpu, "--json", *patterns).stdout)
    return {item["name"]: item for item in document["events"] + document["metrics"]}


def block_perf_event_open():
    """Have this process's own perf_event_open fail, as a container runtime does."""
    load_number, jump_if_equal, give, fail, allow = 0x20, 0x15, 0x06, 0x50000, 0x7fff0000
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in [
        (load_number, 0, 0, 0), (jump_if_equal, 0, 1, 298),
        (give, 0, 0, fail | errno.EPERM), (give, 0, 0, allow)]))
    prctl = ctypes.CDLL(None).prctl
    no_new_privs, set_seccomp, filter_mode = 38, 22, 2
    prctl(no_new_privs, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    prctl(set_seccomp, ctypes.c_ulong(filter_mode), struct.pack("HP", 4, ctypes.addressof(code)))


class Listing(unittest.TestCase):
    def test_json(self):
        event = listed("zen4")["ibs_op:MISPREDICTED_BRANCH"]
        wanted = {"id": "F104", "supported": True, "reason": None,
                  "config": "0x0", "config1": "0x30301014", "config2": "0x0"}
        self.assertEqual({key: event[key] for key in wanted}, wanted)

    @tap.needs_shared_data
    def test_every_2012_name_and_id(self):
        events = listed("fam10h")
        with open(tap.SHARED_DATA / "events-2012.tsv") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        self.assertEqual(len(rows), 61)
        for row in rows:
            self.assertEqual(events[row["name"]]["id"], row["id"])

    def test_text_shows_each_once_and_marks_the_unsupported(self):
        for cpu in GENERATIONS:
            text, items = ibslist("--cpu", cpu).stdout, listed(cpu)
            for name in items:
                self.assertEqual(text.count(f"  {name} "), 1, name)
            supported = [name for name, item in items.items() if item["supported"]]
            self.assertEqual(text.count("unsupported: "), len(items) - len(supported))
            self.assertEqual(ibslist("--cpu", cpu, "--names").stdout.split(), supported)
            self.assertNotIn("\033", text)

    def test_a_metric_names_its_missing_event(self):
        metric = listed("ZEN3")["icache_miss_rate"]
        self.assertFalse(metric["supported"])
        self.assertRegex(metric["reason"], "ibs_fetch:ICACHE_MISSES is missing.*erratum 1238")
        self.assertTrue(listed("zen4")["icache_miss_rate"]["supported"])

    def test_patterns(self):
        for pattern in "nb_remote_dram", "F246", "0xf246", "IBS_NB_REMOTE_DRAM", "ibs_op:nb_r*am":
            self.assertEqual(list(listed("zen4", pattern)), ["ibs_op:NB_REMOTE_DRAM"])
        self.assertIn("ibs_op:RETURNS", listed("zen4", "branch"))
        self.assertEqual({**listed("zen4", "events"), **listed("zen4", "metrics")}, listed("zen4"))
        self.assertIn("did you mean NB_REMOTE_DRAM", ibslist("nb_remote_darm", status=1).stderr)

    def test_verbose(self):
        text = ibslist("--cpu", "zen4", "-v", "F104").stdout
        self.assertIn("BrnRet & BrnMisp", text)
        self.assertIn("config1=0x30301014", text)

    def test_the_reference_pages_are_current(self):
        tap.run(tap.SRC / "selftests/scripts/update-reference", "--check")


class Explaining(unittest.TestCase):
    def test_what_runs_where(self):
        text = ibslist("--cpu", "zen4", "-e", "F104", "--filter", "ins_lat>99,cpu==1").stdout
        self.assertRegex(text, r"module +0x30301014 .*\n +0x0064308c  tag_to_retire >= 100\n"
                               r" +tool +cpu == 1\n")

    def test_the_manual_names_every_value(self):
        page = (tap.SRC / "Documentation/filters.md").read_text()
        terms = ("mem_op mem_lvl mem_snoop mem_remote mem_lock mem_dtlb mem_blk mem_hops"
                 " op_type access source snoop tlb state").split()
        for term in terms:
            event = "ibs_fetch:ALL" if term == "state" else "ibs_op:ALL"
            error = ibslist("-e", event, "--filter", f"{term} == x", status=2).stderr
            row = next(line for line in page.splitlines() if line.startswith(f"| `{term}`"))
            for value in error.splitlines()[0].split("takes: ")[1].split()[:-1]:
                self.assertIn(f"`{value}`", page if value[0].isdigit() else row)

    def test_the_caret_counts_characters(self):
        error = ibslist("-e", "LOAD,\u00a0\tibs_op:LAOD", status=2, encoding="utf-8").stderr
        text, caret = error.splitlines()[1:]
        self.assertEqual(text[caret.index("^"):], "LAOD")

    def test_input_stays_text(self):
        self.assertNotIn("\033", ibslist("-e", "\033[2J", status=2).stderr)
        self.assertNotIn("\033", ibslist("--cpu", "zen4", "-e", "LOAD/name=\033[2J/").stdout)

    def test_statuses(self):
        ibslist("--cpu", "zen4", "-e", "LOAD", "--filter", "mem_hops > hops1", status=1)
        ibslist("--cpu", "zen4", "-e", "LOAD", "--filter", "mem_dtlb == l1", status=2)
        self.assertIn("zen1 zen2", ibslist("--cpu", "milan", status=2).stderr)
        ibslist("--nonsense", status=2)
        with open("/dev/full", "w") as full:
            self.assertIn("No space", ibslist(stdout=full, status=1).stderr)


class Checking(unittest.TestCase):
    def test_agrees_with_proc_cpuinfo(self):
        with open("/proc/cpuinfo") as file:
            flags = next(line for line in file if line.startswith("flags")).split()
        result = ibslist("--check", "--json", status=None)
        host = json.loads(result.stdout)["host"]
        self.assertEqual(host["ibs"], "ibs" in flags)
        self.assertEqual(host["hypervisor"] is not None, "hypervisor" in flags)
        self.assertEqual(result.returncode, 0 if host["ready"] else 1)

    def test_seccomp(self):
        text = ibslist("--check", preexec_fn=block_perf_event_open, status=1).stdout
        self.assertIn("a seccomp filter blocks the perf_event_open system call", text)


tap.main()
