#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""--pprof as Go's pprof reads it, --bolt's checks, and --pack."""

import io
import os
import re
import shutil
import tarfile
from pathlib import Path

import perfdata as pd
import tap
from reports import Binary, notes, report, text

SHIPPED = tap.SRC / "selftests/data/made-on-the-model.data"


def pprof(*arguments):
    return tap.run("go", "tool", "pprof", "-symbolize=none", *arguments, "out.pb.gz",
                   env={**os.environ, "HOME": os.getcwd()}).stdout


class Pprof(tap.InOwnFolder):
    def setUp(self):
        super().setUp()
        text(SHIPPED, "--pprof", "out.pb.gz")

    def test_each_events_total_is_ours(self):
        for name, event in ("ibs_op_all_u", "ibs_op:ALL"), ("ibs_op_dc_load_lat", "DC_LOAD_LAT"):
            listing = pprof("-top", "-noinlines", "-nodefraction=0", f"-sample_index={name}")
            theirs = {symbol: int(count) for count, symbol
                      in re.findall(r"(?m)^ *([1-9]\d*)\w* .*% +(\w+)$", listing)}
            rows = report(SHIPPED, "top", "-e", event)["rows"]
            self.assertEqual(theirs, {row["symbol"]: row["count"] for row in rows})

    def test_frames_mappings_and_labels(self):
        raw = pprof("-raw")
        self.assertRegex(raw, r"next_random \S*branch.c:11 .*\n +random_branch \S*branch.c:20")
        self.assertRegex(raw, r"planted 1a59b6dd11fd7a84a99c5ea306cf55b701c6a085")
        self.assertRegex(raw, r"PeriodType: \w+ count")
        for label in "thread:[planted]", "data_source:[remote_dram]", "field:[remote_array[]]":
            self.assertIn(label, raw)

    def test_ids_run_from_1_in_the_order_of_the_file(self):
        decoded = tap.run("sh", "-c", "zcat out.pb.gz | protoc-c --decode_raw").stdout
        for field in 3, 4, 5:
            ids = list(map(int, re.findall(rf"(?m)^{field} {{\n  1: (\d+)", decoded)))
            self.assertEqual(ids, list(range(1, max(len(ids), 1) + 1)))

    def test_no_type_is_taken_for_cpu_time(self):
        text(SHIPPED, "-e", "LOAD/name=on_CPU0/", "--pprof", "out.pb.gz")
        self.assertIn("on_core0/count", pprof("-raw"))

    def test_a_full_disk(self):
        for option in "--pprof", "--pack", "--bolt":
            self.assertIn("No space", text(SHIPPED, option, "/dev/full", status=1).stderr)


class Edges(tap.InOwnFolder):
    def test_only_edges_that_the_code_has(self):
        Path("app.s").write_text(".globl main\n.type main, @function\nmain: cmp $1, %edi\n"
                                 "jump: je out\nnext: nop\nout: ret\n.size main, . - main\n")
        tap.run("cc", "-Wl,-z,noexecstack", "app.s", "-o", "app")
        app, run = Binary("app"), pd.Recording()
        at = app.symbols
        run.event(period=16)
        app.map_into(run)
        fused = pd.op(data=1 << 37 | 1 << 35 | 1 << 39, target=at["out"])
        run.sample(fused, ip=at["main"], times=3)
        run.sample(pd.branch(missed=True), ip=at["jump"])
        run.sample(pd.branch(taken=True, target=at["main"]), ip=at["jump"])
        run.sample(pd.branch(taken=True, target=at["out"]), ip=at["next"])
        result = text(run.save(), "--bolt", "-")
        jump, out, following = (f"{at[name] - app.base:x}" for name in ("jump", "out", "next"))
        self.assertCountEqual(result.stdout.splitlines(),
                              [f"B {jump} {out} 48 0", f"B {jump} {following} 16 16"])
        self.assertIn("2 samples are left out", result.stderr)


class Pack(tap.InOwnFolder):
    def setUp(self):
        super().setUp()
        os.mkdir("tmp")
        self.environment = {**os.environ, "TMPDIR": os.path.abspath("tmp")}

    def record(self):
        os.makedirs("work/src")
        Path("work/src/app.c").write_text("int main(void) { return 0; } /* the secret */\n")
        tap.run("sh", "-c", "cd work/src; cc -g ../src/app.c -o ../app; cd ..; "
                "objcopy --only-keep-debug app app.debug; cp app whole; strip app; "
                "objcopy --add-gnu-debuglink=app.debug app")
        app, run = Binary("work/whole"), pd.Recording()
        app.path = app.path.with_name("app")
        run.event()
        app.map_into(run)
        run.sample(ip=app.symbols["main"])
        return run.save("work/ibs.data")

    def test_it_needs_nothing_else(self):
        path = self.record()
        text(path, "--pack", "plain.tar.zst")
        text(path, "--pack", "sources.tar.zst", "--sources")
        self.assertNotIn("secret", text("plain.tar.zst", "annotate").stdout)
        shutil.rmtree("work")
        self.assertRegex(text("plain.tar.zst", "top", "-s", "symbol,srcline").stdout,
                         "main +app.c:1")
        self.assertIn("secret", text("sources.tar.zst", "annotate", env=self.environment).stdout)
        self.assertEqual(os.listdir("tmp"), [])

    def test_the_shipped_recording_reads_the_same(self):
        text(SHIPPED, "--pack", "all.tar.zst")
        self.assertEqual(report("all.tar.zst", "sharing"), report(SHIPPED, "sharing"))
        self.assertNotIn("Warning", notes(report("all.tar.zst")))
        self.assertIn("is the input", text("all.tar.zst", "--pack", "all.tar.zst", status=1).stderr)

    def test_no_path_leads_outside(self):
        outside = os.path.abspath("outside")
        for name, kind in [("../../outside", tarfile.REGTYPE), (outside, tarfile.REGTYPE),
                           ("ibs.data", tarfile.SYMTYPE), ("ibs.data", tarfile.LNKTYPE),
                           ("ibs.data", tarfile.FIFOTYPE)]:
            with self.subTest(name=name, kind=kind):
                entry = tarfile.TarInfo(name)
                entry.type, entry.linkname = kind, "" if kind == tarfile.REGTYPE else str(SHIPPED)
                with tarfile.open("bad.tar", "w") as archive:
                    archive.addfile(entry, io.BytesIO())
                self.assertIn("cannot unpack",
                              text("bad.tar", status=1, env=self.environment).stderr)
                self.assertEqual((os.path.exists(outside), os.listdir("tmp")), (False, []))

    def test_a_cut_pack(self):
        text(SHIPPED, "--pack", "all.tar.zst")
        Path("cut.tar.zst").write_bytes(Path("all.tar.zst").read_bytes()[:-2000])
        self.assertIn("cut.tar.zst: ", text("cut.tar.zst", status=1).stderr)


tap.main()
